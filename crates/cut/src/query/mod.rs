//! Questions about a stored result. Each reads the original, and its answer is paged like any other.

mod counts;
mod items;
mod line;
mod matches;
mod pattern;
mod plan;
mod range;
mod select;

use std::fmt::Display;

use serde::{Deserialize, Serialize};

pub(crate) use self::counts::counts_page;
pub(crate) use self::items::items_page;
pub(crate) use self::matches::matches_page;
pub(crate) use self::plan::{Answer, answer};

/// A query as the agent wrote it. With nothing set, it asks for the next page.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Query {
    /// A regular expression for lines or items. One that does not parse is taken literally.
    pub search: Option<String>,
    /// An inclusive range of lines, `A-B`, counted from 1.
    pub lines: Option<String>,
    /// An inclusive range of items, `A-B`, counted from 0.
    pub items: Option<String>,
    /// A JSON pointer. The other parts then apply to its value instead of the main part.
    pub select: Option<String>,
    /// The fields to keep of each item, separated by commas.
    pub fields: Option<String>,
    /// The field by whose values to count the items.
    pub count_by: Option<String>,
}

impl Query {
    /// Whether the query asks for nothing but the next page.
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// The parts that are set, each with its name.
    pub fn parts(&self) -> impl Iterator<Item = (&'static str, &str)> {
        let Self { search, lines, items, select, fields, count_by } = self;
        ["search", "lines", "items", "select", "fields", "count_by"]
            .into_iter()
            .zip([search, lines, items, select, fields, count_by])
            .filter_map(|(name, value)| Some((name, value.as_deref()?)))
    }
}

/// A query that cannot be answered, with an example of one that can.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{problem}. This cost nothing, and this would work: {example}")]
pub struct BadQuery {
    problem: String,
    example: String,
}

impl BadQuery {
    /// For a seam that could not parse a query at all.
    pub fn unreadable(cause: impl Display) -> Self {
        Self::new(cause, "search=error")
    }

    /// Bounds both texts, since they may quote the query or the result and a model reads them.
    fn new(problem: impl Display, example: impl Display) -> Self {
        let brief = |mut text: String, most| {
            text.truncate(text.floor_char_boundary(most));
            text.replace(char::is_control, " ")
        };
        Self { problem: brief(problem.to_string(), 400), example: brief(example.to_string(), 300) }
    }
}
