//! A scripted stand-in for a model. It asks for nothing but the next page, so it cannot use what it is
//! looking for to find it.

use weir_cut::{Format, Page};
use weir_gate::{ReadError, Reply, Seam};

use crate::error::ReplayError;
use crate::evidence::{Expectation, Plain, Spelling};
use crate::rig::Rig;

/// How much of the page before is looked at again, for evidence that a page's end has split.
const OVERLAP: usize = 4096;

/// What it took to see a case's evidence.
#[derive(Debug, Default)]
pub(crate) struct Reading {
    /// For each expectation, the page that showed it. The first page is 1.
    pub(crate) seen_on: Vec<Option<u64>>,
    pub(crate) calls: u64,
    pub(crate) bytes: u64,
    /// The code of the refusal that ended it.
    pub(crate) refusal: Option<&'static str>,
}

impl Reading {
    /// Of a result that arrived whole.
    pub(crate) fn of_whole(text: &str, spelling: Spelling, expect: &[Expectation]) -> Self {
        let mut reading = Self { seen_on: vec![None; expect.len()], ..Self::default() };
        reading.look(text, spelling, expect);
        reading
    }

    /// Pages on from `first` until everything has been seen, or there is no more to be had.
    pub(crate) fn of_pages(
        rig: &Rig,
        seam: Seam,
        first: &Reply,
        spelling: Spelling,
        expect: &[Expectation],
    ) -> Result<Self, ReplayError> {
        let mut text = content(&first.page).to_owned();
        let mut reading = Self::of_whole(&text, spelling, expect);
        let mut next = first.token.clone().filter(|_| first.more);
        while let Some(token) = next.take().filter(|_| reading.seen_on.contains(&None)) {
            reading.calls += 1;
            match rig.read(seam, &token) {
                Ok(Reply { page, token, more }) => {
                    text.drain(..text.floor_char_boundary(text.len().saturating_sub(OVERLAP)));
                    text.push_str(content(&page));
                    reading.bytes += page.body.len() as u64;
                    reading.look(&text, spelling, expect);
                    next = token.filter(|_| more);
                }
                Err(refusal @ ReadError::StoreUnavailable) => {
                    return Err(ReplayError::scratch(refusal));
                }
                Err(refusal) => reading.refusal = Some(refusal.code()),
            }
        }
        Ok(reading)
    }

    fn look(&mut self, text: &str, spelling: Spelling, expect: &[Expectation]) {
        if expect.is_empty() {
            return;
        }
        let text = Plain::of(text, spelling);
        for (seen_on, expectation) in self.seen_on.iter_mut().zip(expect) {
            *seen_on = seen_on.or_else(|| expectation.is_in(&text).then_some(self.calls + 1));
        }
    }
}

/// A page up to its notice, whose words are no evidence.
fn content(page: &Page) -> &str {
    let notice = match page.format {
        Format::Text => page.body.rfind('\n'),
        Format::Json | Format::JsonLines => page.body.rfind("\"_weir"),
    };
    &page.body[..notice.unwrap_or(0)]
}
