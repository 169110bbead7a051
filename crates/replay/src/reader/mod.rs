//! A scripted stand-in for a model. The reader chooses its queries by the hints alone. The expected
//! evidence only tells it when to stop.

mod queries;

use weir_cut::{Format, Page, Query};
use weir_pipeline::{ReadError, Reply};

use crate::error::ReplayError;
use crate::harness::Harness;
use crate::trial::Trial;

/// How much of the previous page is searched again, to find evidence that spans two pages.
const OVERLAP: usize = 4096;

/// The pages, calls and bytes that the reader needed to see a case's evidence.
#[derive(Debug, Default)]
pub(crate) struct ReadLog {
    /// For each expectation, the page that showed it. The first page is 1.
    pub(crate) seen_on: Vec<Option<u64>>,
    pub(crate) calls: u64,
    /// The names of the queries, which come before any call for a next page.
    pub(crate) queries: Vec<String>,
    pub(crate) bytes: u64,
    /// The code of the refusal that stopped the reader.
    pub(crate) refusal: Option<&'static str>,
}

struct Reader<'a> {
    harness: &'a Harness,
    trial: &'a Trial<'a>,
    log: ReadLog,
}

impl ReadLog {
    /// The log of a reader that has seen one page, with the evidence that is `shown` on it.
    pub(crate) fn of_one_page(shown: &[bool]) -> Self {
        Self { seen_on: shown.iter().map(|shown| shown.then_some(1)).collect(), ..Self::default() }
    }

    /// Reads on from `first` until all the evidence has been seen, or no further page is available.
    pub(crate) fn of_pages(
        harness: &Harness,
        trial: &Trial<'_>,
        first: &Reply,
        cap_bytes: u64,
    ) -> Result<Self, ReplayError> {
        let log = Self::of_one_page(&trial.shown_in(content(&first.page)));
        let mut reader = Reader { harness, trial, log };
        if let Some(token) = &first.token {
            // Paging through a short result takes no more calls than searching it would.
            if trial.text.len() as u64 > cap_bytes.saturating_mul(queries::MAX_QUERIES) {
                reader.search(token)?;
            }
            reader.page_on(first)?;
        }
        Ok(reader.log)
    }
}

impl Reader<'_> {
    fn is_done(&self) -> bool {
        self.log.refusal.is_some() || !self.log.seen_on.contains(&None)
    }

    /// Asks `about` the hints, then for the `outline`, and then for the section that the hints name.
    fn search(&mut self, token: &str) -> Result<(), ReplayError> {
        let hints = &self.trial.call.hints;
        let Some(about) = queries::about(hints) else { return Ok(()) };
        self.ask(token, about)?;
        let outline = self.ask(token, queries::outline())?;
        if let Some(section) = outline.and_then(|map| queries::section(content(&map.page), hints)) {
            self.ask(token, section)?;
        }
        Ok(())
    }

    fn ask(&mut self, token: &str, query: Query) -> Result<Option<Reply>, ReplayError> {
        if self.is_done() {
            return Ok(None);
        }
        self.log.queries.extend(query.parts().map(|(name, _)| name.to_owned()));
        let reply = self.read(token, query)?;
        if let Some(reply) = &reply {
            self.scan(content(&reply.page));
        }
        Ok(reply)
    }

    fn page_on(&mut self, first: &Reply) -> Result<(), ReplayError> {
        let mut text = content(&first.page).to_owned();
        let mut next = first.token.clone().filter(|_| first.more);
        while let Some(token) = next.take().filter(|_| !self.is_done()) {
            if let Some(Reply { page, token, more, .. }) = self.read(&token, Query::default())? {
                text.drain(..text.floor_char_boundary(text.len().saturating_sub(OVERLAP)));
                text.push_str(content(&page));
                self.scan(&text);
                next = token.filter(|_| more);
            }
        }
        Ok(())
    }

    /// A query that cannot be answered costs its call, and does not stop the reader.
    fn read(&mut self, token: &str, query: Query) -> Result<Option<Reply>, ReplayError> {
        let is_query = !query.is_empty();
        self.log.calls += 1;
        match self.harness.query(self.trial.call.seam, token, query) {
            Ok(reply) => {
                self.log.bytes += reply.page.body.len() as u64;
                return Ok(Some(reply));
            }
            Err(refusal @ ReadError::StoreUnavailable) => {
                return Err(ReplayError::scratch(refusal));
            }
            Err(_) if is_query => {}
            Err(refusal) => self.log.refusal = Some(refusal.code()),
        }
        Ok(None)
    }

    fn scan(&mut self, text: &str) {
        for (seen_on, shown) in self.log.seen_on.iter_mut().zip(self.trial.shown_in(text)) {
            *seen_on = seen_on.or(shown.then_some(self.log.calls + 1));
        }
    }
}

/// A page up to its notice, which must not count as evidence.
pub(crate) fn content(page: &Page) -> &str {
    let notice = match page.format {
        Format::Text => page.body.rfind('\n'),
        Format::Json | Format::JsonLines => page.body.rfind("\"_weir"),
    };
    &page.body[..notice.unwrap_or(0)]
}
