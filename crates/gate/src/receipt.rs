//! The record of a decision. It holds no payload, argument, query, credential or token.

use std::fmt;
use std::time::Duration;

use jiff::Timestamp;
use jiff::fmt::temporal::DateTimePrinter;
use serde::{Serialize, Serializer};
use serde_json::value::{RawValue, to_raw_value};
use weir_cut::{Draft, Page};
use weir_policy::{Digest, Mode, Policy};
use weir_session::Level;
use weir_store::{ResultId, Spend};

use crate::admission::{Change, Clamp};
use crate::decision::{Decision, Reason};
use crate::live::{ModeEvent, PolicyEvent};
use crate::record::Record;
use crate::session_events::{AgentEvent, BYTES_PER_TOKEN, LevelEvent, OutcomeEvent, UsageEvent};

/// Where a result passed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Seam {
    /// An `http` route, or the continuation route.
    Http,
    /// An `mcp` route, `weir mcp`, or Weir's own MCP server.
    Mcp,
    /// A `provider` route.
    Provider,
    /// `weir cut` or `weir read`.
    Cli,
}

/// Joins a response to its receipt.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ReceiptId([u8; 16]);

impl ReceiptId {
    pub(crate) fn random() -> Self {
        Self(rand::random())
    }
}

impl fmt::Display for ReceiptId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(hex::Buffer::<16>::new().format(&self.0))
    }
}

#[derive(Serialize)]
pub(crate) struct Receipt<'a> {
    v: u8,
    event: &'static str,
    #[serde(serialize_with = "display")]
    id: ReceiptId,
    #[serde(serialize_with = "to_the_millisecond")]
    time: Timestamp,
    weir: &'static str,
    policy: &'a RawValue,
    mode: Mode,
    #[serde(flatten)]
    details: &'a Event<'a>,
}

/// How a receipt names its policy. It is the same in every one, so it is written out only once.
#[derive(Debug)]
pub(crate) struct PolicyName(Box<RawValue>);

impl PolicyName {
    pub(crate) fn of(policy: &Policy) -> Self {
        #[derive(Serialize)]
        struct Fields<'a> {
            name: &'a str,
            version: &'a str,
            digest: &'a Digest,
        }
        let fields =
            Fields { name: policy.name(), version: policy.version(), digest: policy.digest() };
        Self(to_raw_value(&fields).expect("it has only string keys"))
    }
}

impl<'a> Receipt<'a> {
    pub(crate) fn new(
        id: ReceiptId,
        PolicyName(policy): &'a PolicyName,
        mode: Mode,
        details: &'a Event<'a>,
    ) -> Self {
        Self {
            v: 1,
            event: details.name(),
            id,
            time: Timestamp::now(),
            weir: env!("CARGO_PKG_VERSION"),
            policy,
            mode,
            details,
        }
    }
}

#[derive(Serialize)]
#[serde(untagged)]
pub(crate) enum Event<'a> {
    Start,
    Result(ResultEvent<'a>),
    Continuation(ContinuationEvent),
    Usage(UsageEvent<'a>),
    Level(LevelEvent<'a>),
    Agent(AgentEvent<'a>),
    Outcome(OutcomeEvent<'a>),
    Mode(ModeEvent<'a>),
    Policy(PolicyEvent),
}

impl Event<'_> {
    fn name(&self) -> &'static str {
        match self {
            Self::Start => "start",
            Self::Result(_) => "result",
            Self::Continuation(_) => "continuation",
            Self::Usage(_) => "usage",
            Self::Level(_) => "level",
            Self::Agent(_) => "agent",
            Self::Outcome(_) => "outcome",
            Self::Mode(_) => "mode",
            Self::Policy(_) => "policy",
        }
    }

    /// Joins a receipt to its request's trace. Without a trace, the line only repeats the receipt.
    pub(crate) fn log(&self, receipt: ReceiptId) {
        let (tool, outcome) = match self {
            Self::Result(event) => (Some(event.tool), Some(event.outcome.decision.as_str())),
            Self::Continuation(event) => (event.tool.as_deref(), Some(event.outcome)),
            _ => (None, None),
        };
        if tracing::Span::current().is_none() {
            tracing::debug!(%receipt, event = self.name(), tool, outcome, "recorded");
        } else {
            tracing::info!(%receipt, event = self.name(), tool, outcome, "recorded");
        }
    }
}

#[serde_with::skip_serializing_none]
#[derive(Serialize)]
pub(crate) struct ResultEvent<'a> {
    pub(crate) seam: Seam,
    pub(crate) route: &'a str,
    pub(crate) tool: &'a str,
    pub(crate) caller: Option<&'a str>,
    pub(crate) session: Option<&'a str>,
    pub(crate) agent: Option<&'a str>,
    pub(crate) level: Option<Level>,
    pub(crate) applied: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(crate) uninspected: bool,
    #[serde(flatten)]
    pub(crate) outcome: &'a Outcome,
    #[serde(flatten)]
    pub(crate) clamp: Option<ClampFields<'a>>,
    pub(crate) cost_usd: Option<f64>,
    pub(crate) upstream_ms: f64,
    pub(crate) overhead_ms: f64,
}

#[serde_with::skip_serializing_none]
#[derive(Serialize)]
pub(crate) struct ClampFields<'a> {
    original_args_sha256: &'a str,
    effective_args_sha256: &'a str,
    changes: Option<&'a [Change]>,
    proposed_changes: Option<&'a [Change]>,
}

impl<'a> ClampFields<'a> {
    pub(crate) fn new(clamp: &'a Clamp, applied: bool) -> Self {
        Self {
            original_args_sha256: &clamp.original_sha256,
            effective_args_sha256: &clamp.effective_sha256,
            changes: applied.then_some(&clamp.changes),
            proposed_changes: (!applied).then_some(&clamp.changes),
        }
    }
}

#[serde_with::skip_serializing_none]
#[derive(Debug, Serialize)]
pub(crate) struct Outcome {
    pub(crate) decision: Decision,
    pub(crate) reason: Reason,
    pub(crate) requested: Option<Amount>,
    pub(crate) cap: Option<Amount>,
    pub(crate) effective: Option<Amount>,
    pub(crate) delivered: Option<Amount>,
    pub(crate) result_sha256: Option<String>,
    /// The tool reported a failure.
    #[serde(skip)]
    pub(crate) failed: bool,
    pub(crate) continuation: Option<Continuation>,
}

impl Outcome {
    pub(crate) fn new(reason: Reason) -> Self {
        Self {
            decision: reason.decision(),
            reason,
            requested: None,
            cap: None,
            effective: None,
            delivered: None,
            result_sha256: None,
            failed: false,
            continuation: None,
        }
    }

    pub(crate) fn because(self, reason: Reason) -> Self {
        Self { decision: reason.decision(), reason, ..self }
    }

    /// The outcome for a result of this size, which so far nothing has changed.
    pub(crate) fn of(self, requested: Amount) -> Self {
        Self { requested: Some(requested), effective: Some(requested), ..self }
    }
}

#[serde_with::skip_serializing_none]
#[derive(Serialize)]
pub(crate) struct ContinuationEvent {
    seam: Seam,
    route: Option<String>,
    pub(crate) tool: Option<String>,
    caller: Option<String>,
    pub(crate) outcome: &'static str,
    /// The names of the queries, and never their values.
    pub(crate) query: Vec<&'static str>,
    pub(crate) charged: bool,
    pub(crate) delivered: Option<Amount>,
    pub(crate) remaining: Option<Spend>,
    continuation: Option<Continuation>,
    /// The policy that the token was issued under.
    issued_under: Option<Digest>,
}

impl ContinuationEvent {
    pub(crate) fn new(seam: Seam) -> Self {
        Self {
            seam,
            route: None,
            tool: None,
            caller: None,
            outcome: "ok",
            query: Vec::new(),
            charged: false,
            delivered: None,
            remaining: None,
            continuation: None,
            issued_under: None,
        }
    }

    pub(crate) fn about(&mut self, record: &Record, continuation: Continuation) {
        self.route = Some(record.route.clone());
        self.tool = Some(record.tool.clone());
        self.caller.clone_from(&record.caller);
        self.continuation = Some(continuation);
        self.issued_under = Some(record.digest);
    }
}

#[serde_with::skip_serializing_none]
#[derive(Clone, Copy, Debug, Serialize)]
pub(crate) struct Amount {
    pub(crate) bytes: u64,
    pub(crate) items: Option<u64>,
    tokens_estimated: Option<u64>,
}

impl Amount {
    pub(crate) fn new(bytes: u64, items: Option<u64>) -> Self {
        Self { bytes, items, tokens_estimated: None }
    }

    pub(crate) fn of_page(page: &Page, draft: &Draft) -> Self {
        Self::new(page.body.len() as u64, draft.items().map(|items| items as u64))
    }

    pub(crate) fn with_token_estimate(self) -> Self {
        Self { tokens_estimated: Some(self.bytes.div_ceil(BYTES_PER_TOKEN)), ..self }
    }
}

#[serde_with::skip_serializing_none]
#[derive(Debug, Serialize)]
pub(crate) struct Continuation {
    available: bool,
    result: Option<String>,
}

impl Continuation {
    pub(crate) fn to(result: Option<ResultId>) -> Self {
        Self { available: result.is_some(), result: result.map(|id| id.to_string()) }
    }
}

/// To the microsecond.
pub(crate) fn milliseconds(duration: Duration) -> f64 {
    (duration.as_secs_f64() * 1e6).round() / 1e3
}

fn display<S: Serializer>(value: &impl fmt::Display, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(value)
}

fn to_the_millisecond<S: Serializer>(time: &Timestamp, serializer: S) -> Result<S::Ok, S::Error> {
    const PRINTER: DateTimePrinter = DateTimePrinter::new().precision(Some(3));
    serializer.serialize_str(&PRINTER.timestamp_to_string(time))
}
