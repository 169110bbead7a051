//! What a receipt says of a result, or of a request for more of one.

use std::time::Duration;

use serde::Serialize;
use weir_cut::{Draft, Page};
use weir_policy::{Allowance, Digest};
use weir_session::Level;
use weir_store::ResultId;

use crate::admission::{Change, Clamp};
use crate::decision::{Decision, Reason};
use crate::receipt::Seam;
use crate::record::Record;
use crate::session_events::BYTES_PER_TOKEN;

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
    pub(crate) remaining: Option<Allowance>,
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
