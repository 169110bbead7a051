//! What a session has spent on a model's answers about its results.

use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::Session;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ExtractionTotals {
    pub calls: u64,
    pub tokens: u64,
    pub seconds: f64,
}

impl Session {
    /// Adds an extraction's input and output tokens to the session's own. They fill no agent's context.
    pub fn add_extraction(
        &mut self,
        (input, output): (u64, u64),
        usd: Option<f64>,
        time: Duration,
        now: Timestamp,
    ) {
        self.input_tokens = self.input_tokens.saturating_add(input);
        self.output_tokens = self.output_tokens.saturating_add(output);
        self.add_cost(usd, now);
        let totals = self.extraction.get_or_insert_default();
        totals.calls += 1;
        totals.tokens = totals.tokens.saturating_add(input).saturating_add(output);
        totals.seconds += time.as_secs_f64();
    }
}
