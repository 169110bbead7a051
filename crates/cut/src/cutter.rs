//! Picks the right kind of page for a result, a cursor or a query.

use weir_policy::Cap;
pub(crate) use weir_policy::ViewName;

use crate::cursor::{Cursor, Walk};
use crate::evidence;
use crate::json::{self, Tree};
use crate::outline::{Layout, Part, Shape};
use crate::page::Draft;
use crate::query::{self, BadQuery, Query};
use crate::text::{self, Text};

/// The most that one page may hold, its notice included.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Budget {
    pub(crate) bytes: usize,
    pub(crate) items: usize,
}

impl Budget {
    fn new(cap: Cap) -> Self {
        let narrow = |count| usize::try_from(count).unwrap_or(usize::MAX);
        let bytes = narrow(cap.bytes.max(weir_policy::MIN_CAP_BYTES));
        Self { bytes, items: narrow(cap.items.max(1)) }
    }
}

pub(crate) fn picks_evidence(view: ViewName, text: Text<'_>) -> bool {
    view == ViewName::Evidence || (view == ViewName::Auto && evidence::is_output(text))
}

/// Cuts pages of one size from one result.
#[derive(Clone, Copy, Debug)]
pub struct Cutter<'a> {
    pub(crate) source: &'a [u8],
    pub(crate) outline: &'a Layout,
    pub(crate) budget: Budget,
}

impl<'a> Cutter<'a> {
    /// `outline` must be the survey of this very `source`.
    pub fn new(source: &'a [u8], outline: &'a Layout, cap: Cap) -> Self {
        Self { source, outline, budget: Budget::new(cap) }
    }

    /// The page that stands in for the result.
    pub fn first(&self, view: ViewName) -> Draft {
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
            Walk::Entries => json::entries_page(self, cursor, ViewName::Auto),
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

    pub(crate) fn tree(&self) -> Tree<'a> {
        Tree::new(self.source, &self.outline.index)
    }
}
