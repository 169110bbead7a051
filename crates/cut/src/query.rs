//! Questions about a stored result.

use serde::{Deserialize, Serialize};

use crate::cursor::{Cursor, Position, Walk};
use crate::cutter::Cutter;
use crate::outline::Part;
use crate::page::Draft;

/// A query as its asker wrote it. With nothing set, it asks for the next page.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Query {
    /// An inclusive range of lines, `A-B`, counted from 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lines: Option<String>,
}

impl Query {
    /// Whether this asks for nothing but the next page.
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// The names of the parts that are set.
    pub fn names(&self) -> Vec<&'static str> {
        self.lines.iter().map(|_| "lines").collect()
    }
}

/// A query that cannot be answered, with one that could.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{problem}. This would work: {example}")]
pub struct BadQuery {
    problem: String,
    example: String,
}

impl BadQuery {
    /// For a seam that could not make out a query at all.
    pub fn unreadable(cause: impl std::fmt::Display) -> Self {
        let problem = cause.to_string().chars().take(200).collect();
        Self { problem, example: "lines=1-50".to_owned() }
    }
}

pub(crate) fn answer(cutter: &Cutter<'_>, query: &Query) -> Result<Draft, BadQuery> {
    let main = &cutter.outline.main;
    let part = if main.is_text() {
        main.clone()
    } else {
        Part::text(cutter.source, 0, cutter.source.len(), "")
    };
    let bad = |problem: String| BadQuery {
        problem,
        example: format!("lines=1-{}", part.lines.clamp(1, 50)),
    };
    let range = query.lines.as_deref().and_then(|range| range.split_once('-'));
    let range = range.and_then(|(a, b)| Some((a.parse::<usize>().ok()?, b.parse::<usize>().ok()?)));
    let (first, last) = range
        .filter(|&(first, last)| 1 <= first && first <= last)
        .ok_or_else(|| bad("lines takes a range A-B, counted from 1".to_owned()))?;
    if first > part.lines {
        return Err(bad(format!("There are only {} lines", part.lines)));
    }
    let text = part.as_text(cutter.source);
    let offset = text.skip_lines(0, first - 1);
    let walk = Walk::Text { end: text.skip_lines(offset, last - first + 1) };
    Ok(cutter.resume(&Cursor {
        part,
        walk,
        at: Position { offset, index: first - 1 },
        queried: true,
    }))
}
