//! A tool's result, and a request for more of one.

use serde::{Deserialize, Serialize};
use weir_policy::{Allowance, Digest, Dimension};
use weir_session::Level;
use weir_store::ResultId;

use super::BYTES_PER_TOKEN;
use crate::decision::{Decision, Reason};

/// Where a result passed through Weir.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Seam {
    /// An `http` route, or the continuation route.
    Http,
    /// An `mcp` route, `weir mcp`, or Weir's own MCP server.
    Mcp,
    Provider,
    /// `weir cut` or `weir read`.
    Cli,
    /// `weir exec` or `weir hook`, which see a result before its runtime does.
    Hook,
}

#[serde_with::skip_serializing_none]
#[derive(Debug, Serialize)]
pub struct ResultEvent {
    pub seam: Seam,
    pub route: String,
    pub tool: String,
    pub caller: Option<String>,
    pub session: Option<String>,
    pub agent: Option<String>,
    pub level: Option<Level>,
    /// The decision was carried out, and not only recorded.
    pub applied: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub uninspected: bool,
    #[serde(flatten)]
    pub outcome: Outcome,
    #[serde(flatten)]
    pub clamp: Option<Clamp>,
    pub cost_usd: Option<f64>,
    pub upstream_ms: f64,
    pub overhead_ms: f64,
}

/// The arguments that contracts lowered. One of the two lists is empty, according to the mode.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Clamp {
    pub original_args_sha256: String,
    pub effective_args_sha256: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub changes: Vec<Change>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub proposed_changes: Vec<Change>,
}

/// One lowered argument.
#[derive(Clone, Debug, Serialize)]
pub struct Change {
    /// The argument's JSON pointer.
    pub path: String,
    pub from: u128,
    pub to: u64,
    pub dimension: Dimension,
}

/// What became of a result.
#[serde_with::skip_serializing_none]
#[derive(Debug, Serialize)]
pub struct Outcome {
    pub decision: Decision,
    pub reason: Reason,
    /// What the tool returned.
    pub requested: Option<Amount>,
    pub cap: Option<Amount>,
    /// What `enforce` delivers, or would deliver.
    pub effective: Option<Amount>,
    pub delivered: Option<Amount>,
    pub result_sha256: Option<String>,
    pub continuation: Option<Continuation>,
    /// The result is cut, and its reader has no tool that can read the rest.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub out_of_reach: bool,
}

impl From<Reason> for Outcome {
    fn from(reason: Reason) -> Self {
        Self {
            decision: reason.decision(),
            reason,
            requested: None,
            cap: None,
            effective: None,
            delivered: None,
            result_sha256: None,
            continuation: None,
            out_of_reach: false,
        }
    }
}

#[serde_with::skip_serializing_none]
#[derive(Debug, Default, Serialize)]
pub struct ContinuationEvent {
    pub seam: Option<Seam>,
    pub route: Option<String>,
    pub tool: Option<String>,
    pub caller: Option<String>,
    /// `ok`, or the code of the error.
    pub outcome: &'static str,
    /// The names of the queries, and never their values.
    pub query: Vec<&'static str>,
    pub charged: bool,
    pub delivered: Option<Amount>,
    pub remaining: Option<Allowance>,
    pub continuation: Option<Continuation>,
    /// The policy that the token was issued under.
    pub issued_under: Option<Digest>,
}

#[serde_with::skip_serializing_none]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Amount {
    pub bytes: u64,
    pub items: Option<u64>,
    tokens_estimated: Option<u64>,
}

impl Amount {
    pub fn new(bytes: u64, items: Option<u64>) -> Self {
        Self { bytes, items, tokens_estimated: None }
    }

    #[must_use]
    pub fn with_token_estimate(self) -> Self {
        Self { tokens_estimated: Some(self.bytes.div_ceil(BYTES_PER_TOKEN)), ..self }
    }
}

/// Whether the rest of a result can be read, and the id that joins its receipts.
#[serde_with::skip_serializing_none]
#[derive(Debug, Serialize)]
pub struct Continuation {
    available: bool,
    result: Option<String>,
}

impl Continuation {
    pub fn to(result: Option<ResultId>) -> Self {
        Self { available: result.is_some(), result: result.map(|id| id.to_string()) }
    }
}
