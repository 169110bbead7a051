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

#[derive(Debug, Default, Deserialize)]
pub(super) struct Amount {
    pub(super) bytes: u64,
}

#[derive(Debug, Default, Deserialize)]
pub(super) struct Continuation {
    pub(super) result: Option<String>,
}
