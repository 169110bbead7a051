//! Picks the right kind of page for a result, a cursor or a query.

use crate::cursor::{Cursor, Walk};
use crate::evidence;
use crate::json::{self, Doc};
use crate::outline::{Outline, Part, Shape};
use crate::page::Draft;
use crate::query::{self, BadQuery, Query};
use crate::text::{self, Text};

/// The most that one page may hold, its notice included.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Budget {
    pub(crate) bytes: usize,
    pub(crate) items: usize,
}

impl Budget {
    /// The smallest page that has room for both a notice and some content.
    pub const MIN_BYTES: usize = 1024;

    /// The most that the notice of a text page takes.
    pub const NOTICE_BYTES: usize = crate::page::TEXT_NOTICE_ROOM;

    /// A budget of at least [`Self::MIN_BYTES`] and one item.
    pub fn new(bytes: usize, items: usize) -> Self {
        Self { bytes: bytes.max(Self::MIN_BYTES), items: items.max(1) }
    }
}

/// Which part of a text the first page shows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum View {
    /// Evidence for logs and command output, and a prefix of anything else.
    #[default]
    Auto,
    /// The lines that explain the outcome.
    Evidence,
    /// An exact prefix.
    Head,
    /// An exact suffix.
    Tail,
}

impl View {
    pub(crate) fn picks_evidence(self, text: Text<'_>) -> bool {
        self == Self::Evidence || (self == Self::Auto && evidence::is_output(text))
    }
}

/// Cuts pages of one size from one result.
#[derive(Clone, Copy, Debug)]
pub struct Cutter<'a> {
    pub(crate) source: &'a [u8],
    pub(crate) outline: &'a Outline,
    pub(crate) budget: Budget,
}

impl<'a> Cutter<'a> {
    /// `outline` must be the survey of this very `source`.
    pub fn new(source: &'a [u8], outline: &'a Outline, budget: Budget) -> Self {
        Self { source, outline, budget }
    }

    /// The page that stands in for the result.
    pub fn first(&self, view: View) -> Draft {
        let main = &self.outline.main;
        match self.outline.root {
            Some(root) if main.start != root.start + 1 => {
                json::shaped_page(self, root, "", main, view)
            }
            _ if main.shape == Shape::Text => text::first_page(self, main, view),
            _ => json::entries_page(self, &Cursor::through(main.clone(), <_>::default()), view),
        }
    }

    /// A notice alone, for a text whose first `sent` bytes have gone out already.
    pub fn after(&self, sent: usize) -> Draft {
        text::notice_after(self, &self.outline.main, sent)
    }

    /// The page that starts at `cursor`.
    pub fn resume(&self, cursor: &Cursor) -> Draft {
        match &cursor.walk {
            Walk::Text { end } => text::exact_page(self, cursor, *end),
            Walk::Entries => json::entries_page(self, cursor, View::Auto),
            Walk::Matches(search) => query::matches_page(self, cursor, search),
            Walk::Items(selection) => query::items_page(self, cursor, selection),
            Walk::Counts { .. } => query::counts_page(self, cursor),
        }
    }

    /// The first page of the answer to `query`.
    pub fn answer(&self, query: &Query) -> Result<Draft, BadQuery> {
        let mut draft = query::answer(self, query)?;
        draft.next.queried = true;
        Ok(draft)
    }

    /// The queries to suggest on a page of `part`, each with a stand-in for its value.
    pub(crate) fn queries_for(&self, part: &Part) -> Vec<(&'static str, &'static str)> {
        let search = ("search", "REGEX");
        match part.shape {
            // Without a `select` of their own, the others would not be about this part.
            _ if part.path != self.outline.main.path => vec![("select", "POINTER")],
            Shape::Text | Shape::String => vec![search, ("lines", "A-B")],
            Shape::Object => vec![search, ("select", "POINTER")],
            Shape::Array | Shape::JsonLines => {
                vec![search, ("fields", "A,B"), ("items", "A-B"), ("count_by", "FIELD")]
            }
        }
    }

    pub(crate) fn doc(&self) -> Doc<'a> {
        Doc::new(self.source, &self.outline.index)
    }
}
