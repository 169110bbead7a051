//! The fields of a receipt that a tally needs.

use jiff::Timestamp;
use serde::Deserialize;

/// Words stay text, so that a receipt from a later version, with a new seam or reason, still counts.
#[derive(Debug, Deserialize)]
pub(super) struct Receipt {
    pub(super) event: String,
    pub(super) time: Timestamp,
    pub(super) seam: Option<String>,
    pub(super) tool: Option<String>,
    pub(super) session: Option<String>,
    pub(super) decision: Option<String>,
    pub(super) reason: Option<String>,
    pub(super) outcome: Option<String>,
    #[serde(default)]
    pub(super) applied: bool,
    #[serde(default)]
    pub(super) requested: Amount,
    #[serde(default)]
    pub(super) delivered: Amount,
    #[serde(default)]
    pub(super) continuation: Continuation,
}

/// The further fields of an `extraction` receipt. Other events have fields of these names, in other shapes.
#[derive(Debug, Deserialize)]
pub(super) struct Extraction {
    pub(super) tokens: Tokens,
    pub(super) cost_usd: Option<f64>,
    pub(super) duration_ms: f64,
}

#[derive(Debug, Deserialize)]
pub(super) struct Tokens {
    input: u64,
    cache_read: u64,
    cache_write: u64,
    output: u64,
}

impl Tokens {
    pub(super) fn total(&self) -> u64 {
        [self.input, self.cache_read, self.cache_write, self.output]
            .into_iter()
            .fold(0, u64::saturating_add)
    }
}

#[derive(Debug, Default, Deserialize)]
pub(super) struct Amount {
    pub(super) bytes: u64,
}

#[derive(Debug, Default, Deserialize)]
pub(super) struct Continuation {
    pub(super) result: Option<String>,
}
