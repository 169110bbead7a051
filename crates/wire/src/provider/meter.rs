//! Reads a response for its usage, and for the calls that it makes.

use weir_json::Document;

use super::dialects::Dialect;
use super::usage::{Signal, Tally, TurnReport, Usage};
use crate::fields::each;

#[derive(Debug)]
pub struct Meter {
    dialect: &'static dyn Dialect,
    tally: Tally,
    /// Counts only if the body gives no usage.
    usage_in_headers: Option<Usage>,
}

impl Meter {
    pub fn new(dialect: &'static dyn Dialect) -> Self {
        Self { dialect, tally: Tally::default(), usage_in_headers: None }
    }

    /// Reads a response's headers. `count` reads the number in one.
    pub fn headers(&mut self, count: &dyn Fn(&str) -> Option<u64>) {
        self.usage_in_headers = self.dialect.usage_in_headers(count);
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
        let Tally { extra_usage, other_models, fallback, failed, mut report, .. } = self.tally;
        report.usage = report.usage.or(self.usage_in_headers);
        let counted = report.usage.filter(|_| !failed);
        let context = counted.map(|usage| report.context.unwrap_or(usage.context()));
        let answering = report.usage.map(|usage| (fallback, usage.plus(extra_usage)));
        let others = other_models.into_iter().map(|(model, usage)| (Some(model), usage));
        let by_model: Vec<_> = answering.into_iter().chain(others).collect();
        let usage = by_model.iter().map(|&(_, usage)| usage).reduce(Usage::plus);
        TurnReport { usage, by_model, context, ..report }
    }
}
