//! A query as it is asked, and the error for one that cannot be answered.

use std::fmt::Display;

use serde::{Deserialize, Serialize};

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
    /// Asks for the map of the result, whatever its value. This part and those below are left out
    /// while they are unset, because the store knows a repeated query by the hash of its JSON.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub outline: Option<String>,
    /// Words to aim the overview at.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub about: Option<String>,
    /// With `search`: how many lines to show around each match.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub context: Option<String>,
    /// An inclusive range of bytes, `A-B`, counted from 0.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub bytes: Option<String>,
    /// A `SELECT` statement over the tables `items` and `lines`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sql: Option<String>,
    /// A question for a model to answer from the result.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ask: Option<String>,
}

impl Query {
    /// Whether the query asks for nothing but the next page.
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// The parts that are set, each with its name.
    pub fn parts(&self) -> impl Iterator<Item = (&'static str, &str)> {
        let Self {
            search,
            lines,
            items,
            select,
            fields,
            count_by,
            outline,
            about,
            context,
            bytes,
            sql,
            ask,
        } = self;
        [
            "search", "lines", "items", "select", "fields", "count_by", "outline", "about",
            "context", "bytes", "sql", "ask",
        ]
        .into_iter()
        .zip([
            search, lines, items, select, fields, count_by, outline, about, context, bytes, sql,
            ask,
        ])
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

    /// For an `ask` that no model may answer, because of `cause`.
    pub fn not_offered(cause: &str) -> Self {
        Self::new(format!("ask is not offered here: {cause}"), "about=WORDS")
    }

    /// Bounds both texts, since they may quote the query or the result and a model reads them.
    pub(crate) fn new(problem: impl Display, example: impl Display) -> Self {
        let brief = |mut text: String, most| {
            text.truncate(text.floor_char_boundary(most));
            text.replace(char::is_control, " ")
        };
        Self { problem: brief(problem.to_string(), 400), example: brief(example.to_string(), 300) }
    }
}
