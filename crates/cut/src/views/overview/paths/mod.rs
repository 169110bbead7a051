//! A tree of paths with counts, for the kinds of content that are about files.
//!
//! A [`PathTree`] collects the paths. An [`Index`] writes as many of them as fit, in the order
//! that [`priority`] gives, and counts the rest by folder.

mod index;
pub(super) mod names;
mod priority;
mod rows;
mod tree;

use std::borrow::Cow;

pub(super) use self::index::Index;
pub(super) use self::rows::Style;
pub(super) use self::tree::{Entry, Node, PathTree};
use super::source::Line;
use crate::text::{ESC, colourless};

/// The text of `line` without its colours.
#[inline]
pub(super) fn plain(line: Line<'_>) -> Cow<'_, str> {
    if line.may_have_colours { without_colours(line.text) } else { line.text.into() }
}

fn without_colours(text: &str) -> Cow<'_, str> {
    match memchr::memchr(ESC, text.as_bytes()) {
        None => text.into(),
        Some(_) => String::from_utf8_lossy(&colourless(text.as_bytes())).into_owned().into(),
    }
}

/// A count with its noun, such as "1 file" or "2 files".
pub(super) fn counted(count: usize, one: &str, many: &str) -> String {
    format!("{count} {}", if count == 1 { one } else { many })
}
