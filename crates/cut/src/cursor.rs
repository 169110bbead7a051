//! Where the next page starts, and what that page is drawn from.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use weir_json::Position;

use crate::layout::Part;
use crate::request::Query;

/// A place in a result or in the answer to a query. A cursor is stored as JSON, and a token
/// is a hash of that JSON, so the names and the order of the fields must stay.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Cursor {
    pub(crate) part: Part,
    #[serde(rename = "walk")]
    pub(crate) paging: Paging,
    pub(crate) at: Position,
    pub(crate) queried: bool,
}

/// How pages are drawn from a part.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Paging {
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
    /// The rows that a query computes from the part, which each page computes again.
    Derived(Box<Query>),
    /// The rows of the part's map.
    Outline,
}

/// The fields after `total` are left out while they are unset, so that a cursor without them keeps its hash.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Search {
    pub(crate) pattern: String,
    /// What is still to be searched, as offsets in the source.
    pub(crate) rest: Range<usize>,
    /// Search every string of the document, and not only the cursor's part.
    pub(crate) everywhere: bool,
    /// The matching lines on earlier pages, and in all once the first page has counted them.
    pub(crate) seen: usize,
    pub(crate) total: Option<usize>,
    /// The matches after the first in each line, and whether there are more than were counted.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) repeats: usize,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) uncounted: bool,
    /// How far earlier pages got in the long line that `rest` starts with.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) within: usize,
    /// The lines to show around each match, if the query says.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) context: Option<usize>,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Selection {
    pub(crate) pattern: Option<String>,
    /// The index after the last item in range.
    pub(crate) until: usize,
    pub(crate) fields: Vec<String>,
    /// How many items are selected, once the first page has counted them.
    pub(crate) total: Option<usize>,
}

impl Cursor {
    /// Plain paging through `part`, from `at` to its end.
    pub(crate) fn new(part: &Part, at: Position) -> Self {
        let end = part.end().offset;
        let paging = if part.is_text() { Paging::Text { end } } else { Paging::Entries };
        Self { part: part.clone(), paging, at, queried: false }
    }

    pub(crate) fn at_start(part: &Part) -> Self {
        Self::new(part, Position::default())
    }

    pub(crate) fn moved_to(&self, at: Position) -> Self {
        Self { at, ..self.clone() }
    }

    /// Whether the cursor pages through the answer to a query, rather than through the result.
    pub fn is_query(&self) -> bool {
        self.queried
    }
}
