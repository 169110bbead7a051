//! Turns a part of a result into a draft: the first page in its view, or an exact page after it.

mod json;
mod json_overview;
mod text;

use weir_json::Tree;
use weir_policy::{Cap, MIN_CAP_BYTES};

use crate::hints::Keywords;
use crate::layout::{Layout, Part, Shape};
use crate::notice::NoticeParts;
use crate::page::TEXT_NOTICE_ROOM;

/// A result, and the cap on each of its pages.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Pager<'a> {
    pub(crate) source: &'a [u8],
    pub(crate) layout: &'a Layout,
    pub(crate) cap: Cap,
    pub(crate) keywords: &'a Keywords,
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
        let search = ("search", "REGEX");
        let queries = match part.shape {
            // Without a `select`, any other query would apply to the main part instead.
            _ if part.path != self.layout.main.path => vec![("select", "POINTER")],
            Shape::Text | Shape::String => vec![search, ("lines", "A-B")],
            Shape::Object => vec![search, ("select", "POINTER")],
            Shape::Array | Shape::JsonLines => {
                vec![search, ("fields", "A,B"), ("items", "A-B"), ("count_by", "FIELD")]
            }
        };
        NoticeParts { shown, more, restarts: false, queries }
    }
}
