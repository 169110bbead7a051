//! A scripted stand-in for a model. The reader asks only for the next page, so knowing the expected
//! evidence gives it no advantage.

use weir_cut::{Format, Page};
use weir_pipeline::{ReadError, Reply, Seam};

use crate::error::ReplayError;
use crate::evidence::{Expectation, NormalizedText, Spelling};
use crate::harness::Harness;

/// How much of the previous page is searched again, to find evidence that spans two pages.
const OVERLAP: usize = 4096;

/// The pages, calls and bytes that the reader needed to see a case's evidence.
#[derive(Debug, Default)]
pub(crate) struct ReadLog {
    /// For each expectation, the page that showed it. The first page is 1.
    pub(crate) seen_on: Vec<Option<u64>>,
    pub(crate) calls: u64,
    pub(crate) bytes: u64,
    /// The code of the refusal that stopped the reader.
    pub(crate) refusal: Option<&'static str>,
}

impl ReadLog {
    /// The log for a result that arrived whole.
    pub(crate) fn of_whole(text: &str, spelling: Spelling, expect: &[Expectation]) -> Self {
        let mut log = Self { seen_on: vec![None; expect.len()], ..Self::default() };
        log.scan(text, spelling, expect);
        log
    }

    /// Reads on from `first` until all the evidence has been seen, or no further page is available.
    pub(crate) fn of_pages(
        harness: &Harness,
        seam: Seam,
        first: &Reply,
        spelling: Spelling,
        expect: &[Expectation],
    ) -> Result<Self, ReplayError> {
        let mut text = content(&first.page).to_owned();
        let mut log = Self::of_whole(&text, spelling, expect);
        let mut next = first.token.clone().filter(|_| first.more);
        while let Some(token) = next.take().filter(|_| log.seen_on.contains(&None)) {
            log.calls += 1;
            match harness.read(seam, &token) {
                Ok(Reply { page, token, more, .. }) => {
                    text.drain(..text.floor_char_boundary(text.len().saturating_sub(OVERLAP)));
                    text.push_str(content(&page));
                    log.bytes += page.body.len() as u64;
                    log.scan(&text, spelling, expect);
                    next = token.filter(|_| more);
                }
                Err(refusal @ ReadError::StoreUnavailable) => {
                    return Err(ReplayError::scratch(refusal));
                }
                Err(refusal) => log.refusal = Some(refusal.code()),
            }
        }
        Ok(log)
    }

    fn scan(&mut self, text: &str, spelling: Spelling, expect: &[Expectation]) {
        if expect.is_empty() {
            return;
        }
        let text = NormalizedText::of(text, spelling);
        for (seen_on, expectation) in self.seen_on.iter_mut().zip(expect) {
            *seen_on = seen_on.or_else(|| expectation.is_in(&text).then_some(self.calls + 1));
        }
    }
}

/// A page up to its notice, which must not count as evidence.
fn content(page: &Page) -> &str {
    let notice = match page.format {
        Format::Text => page.body.rfind('\n'),
        Format::Json | Format::JsonLines => page.body.rfind("\"_weir"),
    };
    &page.body[..notice.unwrap_or(0)]
}
