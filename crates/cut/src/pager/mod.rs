//! Turns a part of a result into a draft: the first page in its view, or an exact page after it.

mod json;
mod json_overview;
mod text;

use weir_json::Tree;
use weir_policy::{Cap, MIN_CAP_BYTES};

use crate::hints::Keywords;
use crate::interrupt::Interrupt;
use crate::layout::{Layout, Part, Shape};
use crate::notice::NoticeParts;
use crate::page::TEXT_NOTICE_ROOM;
use crate::text::Width;
use crate::views::overview::{ContentKind, Source, detect};

/// Every page of a text detects its kind for the notice, so it reads only this much of the start.
const SAMPLE_BYTES: usize = 16 * 1024;

/// Where the average line is longer than this, a range of lines is of little use.
const LONG_LINE_BYTES: usize = 2000;

/// A result, and the cap on each of its pages.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Pager<'a> {
    pub(crate) source: &'a [u8],
    pub(crate) layout: &'a Layout,
    pub(crate) cap: Cap,
    pub(crate) keywords: &'a Keywords,
    /// Once this is set, loops end early, and the draft that results is thrown away.
    pub(crate) interrupt: &'a Interrupt,
}

impl<'a> Pager<'a> {
    pub(crate) fn tree(self) -> Tree<'a> {
        Tree::new(self.source, &self.layout.index)
    }

    pub(crate) fn max_bytes(self) -> usize {
        usize::try_from(self.cap.bytes.max(MIN_CAP_BYTES)).unwrap_or(usize::MAX)
    }

    pub(crate) fn text_room(self) -> usize {
        self.max_bytes() - TEXT_NOTICE_ROOM
    }

    /// The notice for a page of `part`, with the queries that suit such a part.
    pub(crate) fn notice(self, part: &Part, shown: String, more: bool) -> NoticeParts {
        let names: &[_] = match part.shape {
            // Without a `select`, any other query would apply to the main part instead.
            _ if part.path != self.layout.main.path => &["select"],
            Shape::Text | Shape::String => self.text_queries(part),
            Shape::Object => &["search", "select", "outline"],
            Shape::Array | Shape::JsonLines => &["sql", "search", "fields", "items"],
        };
        NoticeParts::new(shown, more, names)
    }

    /// The queries for the kind of content that the start of `part` shows.
    fn text_queries(self, part: &Part) -> &'static [&'static str] {
        let (sample, _) = part.as_text(self.source).head(SAMPLE_BYTES, Width::Decoded);
        queries_for(detect(&Source::new(&String::from_utf8_lossy(&sample))), part)
    }
}

fn queries_for(kind: &dyn ContentKind, part: &Part) -> &'static [&'static str] {
    let queries = kind.queries();
    if has_long_lines(part) && !queries.contains(&"sql") {
        &["search", "about", "bytes"]
    } else {
        queries
    }
}

pub(crate) fn has_long_lines(part: &Part) -> bool {
    part.total > part.lines * LONG_LINE_BYTES
}
