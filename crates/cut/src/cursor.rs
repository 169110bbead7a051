//! Where the next page starts, and what it is a page of.

use serde::{Deserialize, Serialize};
pub(crate) use weir_json::Position;

use crate::outline::Part;
use crate::query::{Search, Selection};

/// A place in a result or in the answer to a query. It is stored, and a token names it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Cursor {
    pub(crate) part: Part,
    pub(crate) walk: Walk,
    pub(crate) at: Position,
    pub(crate) queried: bool,
}

/// How pages are drawn from a part.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Walk {
    /// Exact text, up to the offset `end`.
    Text { end: usize },
    /// Items or members.
    Entries,
    /// The lines that a search finds.
    Matches(Search),
    /// The items that a query picks.
    Items(Selection),
    /// The counts of a field's values among the items that a query picks, starting `from` there.
    Counts { selection: Selection, from: Position, field: String },
}

impl Cursor {
    /// Plain paging through all of `part`, from `at`.
    pub(crate) fn through(part: Part, at: Position) -> Self {
        let walk =
            if part.is_text() { Walk::Text { end: part.end - part.start } } else { Walk::Entries };
        Self { part, walk, at, queried: false }
    }

    pub(crate) fn at_end(part: Part) -> Self {
        let end = part.end();
        Self::through(part, end)
    }

    pub(crate) fn moved_to(&self, at: Position) -> Self {
        Self { at, ..self.clone() }
    }

    /// Whether this pages through the answer to a query, rather than through the result.
    pub fn is_query(&self) -> bool {
        self.queried
    }
}
