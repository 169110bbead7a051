//! What receipts add up to.

use std::collections::BTreeMap;
use std::ops::AddAssign;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Totals {
    pub(crate) results: u64,
    pub(crate) cut: u64,
    /// The results that `enforce` would have cut, and that went on whole.
    pub(crate) observed_cuts: u64,
    pub(crate) requested_bytes: u64,
    pub(crate) delivered_bytes: u64,
    pub(crate) continuation_calls: u64,
    pub(crate) continuation_bytes: u64,
    pub(crate) net_saved_bytes: i128,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) extraction: Option<ExtractionTotals>,
}

/// What a model's answers about results have taken.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct ExtractionTotals {
    pub(crate) calls: u64,
    pub(crate) tokens: u64,
    /// Of the calls whose model has a price.
    pub(crate) cost_usd: f64,
    pub(crate) seconds: f64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Cut {
    pub(crate) time: Timestamp,
    pub(crate) tool: String,
    pub(crate) session: Option<String>,
    pub(crate) requested_bytes: u64,
    pub(crate) delivered_bytes: u64,
}

/// What `weir stats --json` prints.
#[derive(Debug, Serialize)]
pub(crate) struct Stats {
    /// The time of the earliest receipt in the scope.
    pub(crate) since: Option<Timestamp>,
    #[serde(flatten)]
    pub(crate) totals: Totals,
    pub(crate) tools: BTreeMap<String, Totals>,
    /// The newest first.
    pub(crate) latest_cuts: Vec<Cut>,
    pub(crate) skipped_lines: u64,
}

impl AddAssign for Totals {
    fn add_assign(&mut self, other: Self) {
        self.results += other.results;
        self.cut += other.cut;
        self.observed_cuts += other.observed_cuts;
        self.requested_bytes = self.requested_bytes.saturating_add(other.requested_bytes);
        self.delivered_bytes = self.delivered_bytes.saturating_add(other.delivered_bytes);
        self.continuation_calls += other.continuation_calls;
        self.continuation_bytes = self.continuation_bytes.saturating_add(other.continuation_bytes);
        self.net_saved_bytes += other.net_saved_bytes;
        if let Some(other) = other.extraction {
            let own = self.extraction.get_or_insert_default();
            own.calls += other.calls;
            own.tokens = own.tokens.saturating_add(other.tokens);
            own.cost_usd += other.cost_usd;
            own.seconds += other.seconds;
        }
    }
}
