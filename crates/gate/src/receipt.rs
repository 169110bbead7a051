//! The record of a decision. It holds no payload, argument, query, credential or token.

use std::fmt;

use jiff::Timestamp;
use jiff::fmt::temporal::DateTimePrinter;
use serde::{Serialize, Serializer};
use serde_json::value::{RawValue, to_raw_value};
use weir_policy::{Digest, Mode, Policy};

use crate::live::{ModeEvent, PolicyEvent};
use crate::result_events::{ContinuationEvent, ResultEvent};
use crate::session_events::{AgentEvent, LevelEvent, OutcomeEvent, UsageEvent};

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

fn display<S: Serializer>(value: &impl fmt::Display, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(value)
}

fn to_the_millisecond<S: Serializer>(time: &Timestamp, serializer: S) -> Result<S::Ok, S::Error> {
    const PRINTER: DateTimePrinter = DateTimePrinter::new().precision(Some(3));
    serializer.serialize_str(&PRINTER.timestamp_to_string(time))
}
