//! What a line does in a document, in terms that hold for every kind.

use std::borrow::Cow;

use crate::views::overview::source::Line;

/// A section's name is cut to this many bytes.
const MAX_NAME_BYTES: usize = 100;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Role<'a> {
    /// Opens a section, and ends those that are as deep or deeper.
    Title {
        name: Cow<'a, str>,
        depth: usize,
    },
    /// Content that ends the sections at this depth or deeper.
    Outdent(usize),
    Content(Content),
    Blank,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Content {
    Main,
    /// A decorator or an attribute, which belongs to the title below it.
    Attribute,
    Import,
    Comment,
    /// What a reader seldom wants: a licence, badges, a machine's bookkeeping.
    Boilerplate,
}

impl<'a> Role<'a> {
    pub(super) const MAIN: Self = Self::Content(Content::Main);

    pub(super) fn title(name: &'a str, depth: usize) -> Self {
        Self::Title { name: name[..name.floor_char_boundary(MAX_NAME_BYTES)].into(), depth }
    }

    /// The title in a line such as `==> src/main.rs <==`, which `head` prints between files.
    pub(super) fn file_banner(text: &'a str) -> Option<Self> {
        let path = text.strip_prefix("==")?.strip_suffix("==")?.trim_matches(['=', '<', '>', ' ']);
        (path.contains(['.', '/']) && !path.contains(' ')).then(|| Self::title(path, 0))
    }
}

/// Gives `entry` each title, indented by the number of sections around it.
pub(super) fn outline<'a>(
    roles: impl Iterator<Item = (Line<'a>, Role<'a>)>,
    entry: &mut dyn FnMut(usize, &str),
) {
    let mut open = Vec::new();
    for (line, role) in roles {
        if let Role::Title { depth, .. } | Role::Outdent(depth) = role {
            open.truncate(open.partition_point(|&outer| outer < depth));
        }
        if let Role::Title { name, depth } = role {
            entry(line.number, &format!("{}{name}", "  ".repeat(open.len().min(8))));
            open.push(depth);
        }
    }
}

/// The width of the indentation of `text`, and what follows it without white space at its end.
pub(super) fn split_indent(text: &str) -> (usize, &str) {
    let rest = text.trim_ascii_start();
    let indent = &text.as_bytes()[..text.len() - rest.len()];
    (indent.len() * if indent.first() == Some(&b'\t') { 4 } else { 1 }, rest.trim_ascii_end())
}
