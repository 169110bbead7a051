//! The metrics of a model's answers about results.

use prometheus::{HistogramVec, IntCounterVec};

use super::facts::ExtractionFacts;
use super::family::{Families, metrics};

const SECONDS: &[f64] = &[0.25, 0.5, 1.0, 2.5, 5.0, 10.0, 20.0, 60.0];

metrics!(ExtractionMetrics {
    calls: IntCounterVec = counter("weir_extractions_total", "Questions that went to the extractor", &["tool", "outcome"]);
    tokens: IntCounterVec = counter("weir_extraction_tokens_total", "Tokens that the extractor used", &["model", "kind"]);
    dropped: IntCounterVec = counter("weir_extraction_dropped_citations_total", "Citations of nothing that the model was given", &["tool"]);
    seconds: HistogramVec = histogram("weir_extraction_seconds", "The wait for the extractor's answer", SECONDS);
});

impl ExtractionMetrics {
    pub(super) fn count(
        &self,
        [digest, mode]: [&str; 2],
        [tool, model, outcome]: [&str; 3],
        facts: &ExtractionFacts<'_>,
    ) {
        self.calls.with_label_values(&[digest, mode, tool, outcome]).inc();
        for (kind, tokens) in [("input", facts.tokens.all_input()), ("output", facts.tokens.output)]
        {
            self.tokens.with_label_values(&[digest, mode, model, kind]).inc_by(tokens);
        }
        self.dropped.with_label_values(&[digest, mode, tool]).inc_by(facts.dropped_citations);
        self.seconds.with_label_values(&[digest, mode, tool]).observe(facts.duration_ms / 1000.0);
    }
}
