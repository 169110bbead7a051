//! Reads a response for its usage, and for the calls that it makes.

use weir_cut::Document;

use super::conversation::each;
use super::dialects::Dialect;
use super::usage::{Signal, Tally, TurnReport};

/// Follows one response.
#[derive(Debug)]
pub struct Meter {
    dialect: &'static dyn Dialect,
    tally: Tally,
}

impl Meter {
    pub fn new(dialect: &'static dyn Dialect) -> Self {
        Self { dialect, tally: Tally::default() }
    }

    /// Reads the data of one event of a stream.
    pub fn event(&mut self, data: &[u8]) -> Signal {
        if data.trim_ascii() == b"[DONE]" {
            return Signal::End;
        }
        let Some(document) = Document::parse(data) else { return Signal::Content };
        let signal = self.dialect.read_response(document.root(), &mut self.tally);
        self.tally.report.is_finished |= signal != Signal::Content;
        signal
    }

    /// Reads a whole body. Gemini streams an array unless it is asked for events.
    pub fn body(&mut self, body: &[u8]) {
        let Some(document) = Document::parse(body) else { return };
        for part in each(Some(document.root())) {
            self.dialect.read_response(part, &mut self.tally);
        }
        (self.tally.report.is_final, self.tally.report.is_finished) = (true, true);
    }

    pub fn finish(self) -> TurnReport {
        let Tally { counts, extra_usage, failed, report } = self.tally;
        let has_usage = counts.iter().any(Option::is_some);
        let usage = self.dialect.usage(counts.map(Option::unwrap_or_default));
        let context = (has_usage && !failed).then(|| report.context.unwrap_or(usage.context()));
        TurnReport { usage: has_usage.then(|| usage.plus(extra_usage)), context, ..report }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::provider::{Endpoint, Usage};

    fn meter(path: &str) -> Meter {
        Meter::new(Endpoint::of("POST", path).unwrap().dialect)
    }

    fn read(path: &str, body: &str) -> TurnReport {
        let mut meter = meter(path);
        meter.body(body.as_bytes());
        meter.finish()
    }

    #[test]
    fn a_compaction_inside_a_turn_is_paid_for_and_the_last_pass_is_the_context() {
        let body = r#"{"usage":{"input_tokens":50,"output_tokens":5,"iterations":[
            {"type":"compaction","input_tokens":900,"output_tokens":70},
            {"type":"message","input_tokens":20,"output_tokens":2},
            {"type":"message","input_tokens":30,"output_tokens":3}]}}"#;
        let TurnReport { usage, context, .. } = read("/messages", body);
        assert_eq!(
            (usage, context),
            (Some(Usage { input: 950, output: 75, ..Usage::default() }), Some(33))
        );
    }

    #[test]
    fn a_failed_turn_says_nothing_of_the_context() {
        let report = read("/responses", r#"{"status":"failed","usage":{"input_tokens":0}}"#);
        assert_eq!((report.usage, report.context), (Some(Usage::default()), None));
    }

    #[test]
    fn an_error_is_never_taken_for_the_chunk_of_usage() {
        let signal = |event: &str| meter("/chat/completions").event(event.as_bytes());
        assert_eq!(signal(r#"{"choices":[],"usage":{}}"#), Signal::UsageOnly);
        assert_eq!(signal(r#"{"error":{},"usage":{}}"#), Signal::Content);
    }
}
