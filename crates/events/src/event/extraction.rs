//! What it took a model to answer a question about a result. Neither the question nor the answer is here.

use serde::Serialize;
use weir_wire::provider::Usage;

use super::result::{Continuation, Seam};

#[serde_with::skip_serializing_none]
#[derive(Debug, Serialize)]
pub struct ExtractionEvent {
    #[serde(flatten)]
    pub origin: ExtractionOrigin,
    pub model: String,
    /// `ok`, or why there is no answer.
    pub outcome: &'static str,
    /// How many requests were sent to the model.
    pub attempts: u32,
    pub tokens: Usage,
    /// `tokens` is estimated from bytes, because the model reported none.
    pub estimated: bool,
    pub cost_usd: Option<f64>,
    pub duration_ms: f64,
    /// Whether the model saw `all` or `part` of the result.
    pub saw: &'static str,
    pub citations: u64,
    pub dropped_citations: u64,
}

/// Whose result a question was about.
#[serde_with::skip_serializing_none]
#[derive(Debug, Serialize)]
pub struct ExtractionOrigin {
    pub seam: Seam,
    pub route: String,
    pub tool: String,
    pub caller: Option<String>,
    pub session: Option<String>,
    /// Weir asked by itself, for the first page.
    pub unprompted: bool,
    /// The stored result, for a question that an agent asked.
    pub continuation: Option<Continuation>,
    /// The result's own receipt, for a question that Weir asked before it stored the result.
    pub result_receipt: Option<String>,
}
