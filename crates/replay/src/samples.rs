//! The cases that `report.html` shows, with the payloads that the JSON files leave out.

use std::cmp::Reverse;

use crate::case_result::CaseResult;
use crate::evidence::{Expectation, NormalizedText};
use crate::trial::Trial;

const MAX_SAMPLES: usize = 100;

/// The most that the report shows of a first page, and of a line of any result.
const MAX_PAGE_BYTES: usize = 32 * 1024;
const MAX_LINE_BYTES: usize = 400;

/// The cases that most need a look, from the worst.
#[derive(Debug, Default)]
pub(crate) struct Samples(pub(crate) Vec<Sample>);

#[derive(Debug)]
pub(crate) struct Sample {
    pub(crate) case: CaseResult,
    pub(crate) first_page: String,
    pub(crate) missed: Vec<Missed>,
}

/// Evidence that is not on the first page.
#[derive(Debug)]
pub(crate) struct Missed {
    pub(crate) expectation: Expectation,
    pub(crate) on_page: Option<u64>,
    /// The first line of the result that holds the evidence, with its line number.
    pub(crate) line: Option<(usize, String)>,
}

impl Samples {
    /// Keeps the case if it is among the worst so far. `page` is what took the result's place.
    pub(crate) fn offer(&mut self, trial: &Trial<'_>, case: &CaseResult, page: Option<&str>) {
        let place = self.0.partition_point(|kept| rank(&kept.case) <= rank(case));
        if place == MAX_SAMPLES {
            return;
        }
        let pages = trial.expect.iter().zip(&case.evidence_on_page);
        let missed = pages.filter(|&(_, &page)| page != Some(1)).map(|(expectation, &on_page)| {
            Missed { line: locate(expectation, trial), expectation: expectation.clone(), on_page }
        });
        let first_page = truncated(page.unwrap_or(&trial.text), MAX_PAGE_BYTES);
        self.0.insert(place, Sample { case: case.clone(), first_page, missed: missed.collect() });
        self.0.truncate(MAX_SAMPLES);
    }
}

/// Evidence out of reach ranks first, then evidence off the first page, and then the largest result.
fn rank(case: &CaseResult) -> impl Ord + use<> {
    let expected = case.evidence_on_page.len();
    Reverse((expected - case.reached(), expected - case.on_first_page(), case.requested_bytes))
}

fn locate(expectation: &Expectation, trial: &Trial<'_>) -> Option<(usize, String)> {
    let lines = trial.text.lines().map(|line| NormalizedText::of(line, trial.spelling));
    let (number, line) = (1..).zip(lines).find(|(_, line)| expectation.is_in(line))?;
    Some((number, truncated(&line.into_text(), MAX_LINE_BYTES)))
}

fn truncated(text: &str, max_bytes: usize) -> String {
    let mark = if text.len() > max_bytes { "…" } else { "" };
    [&text[..text.floor_char_boundary(max_bytes)], mark].concat()
}
