//! Walks and copies JSON that is known to be valid.

use std::borrow::Cow;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::escape::unescape;
use crate::scan::{Index, Node, SMALL, skip_space, string_end};

/// A value this many times larger than a room is taken not to fit, unread. Otherwise a document
/// that is nearly all whitespace would be read again at each level of its nesting.
const MOST_PADDING: usize = 256;

/// A scanned source, with the index of its large values.
#[derive(Clone, Copy, Debug)]
pub struct Tree<'a> {
    source: &'a [u8],
    index: &'a Index,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ValueKind {
    Array,
    Object,
    String,
    Scalar,
}

/// A place among entries, or in a text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Position {
    /// Source bytes from the start of the container or the text.
    pub offset: usize,
    /// The entry or the line there, counted from 0.
    pub index: usize,
}

/// An element of an array, a member of an object or a record of JSON Lines.
#[derive(Clone, Copy, Debug)]
pub struct Entry<'a> {
    /// Where the entry starts within its container.
    pub at: Position,
    /// A member's key as the source spells it, quotes included. Empty for anything else.
    pub key: &'a [u8],
    pub value: Node,
}

impl<'a> Entry<'a> {
    /// The key, decoded.
    pub fn name(&self) -> Cow<'a, [u8]> {
        unescape(self.key.get(1..self.key.len().saturating_sub(1)).unwrap_or_default())
    }

    /// The room that the key and its colon take.
    pub fn key_room(&self) -> usize {
        self.key.len() + usize::from(!self.key.is_empty())
    }

    pub fn push_key(&self, out: &mut Vec<u8>) {
        if !self.key.is_empty() {
            out.extend_from_slice(self.key);
            out.push(b':');
        }
    }
}

impl<'a> Tree<'a> {
    pub fn new(source: &'a [u8], index: &'a Index) -> Self {
        Self { source, index }
    }

    pub fn source(self) -> &'a [u8] {
        self.source
    }

    /// Whether going down into `node` is cheap: it is small, or the index covers it.
    pub fn knows(self, node: Node) -> bool {
        node.len() < SMALL || self.index.known(node.start).is_some()
    }

    #[inline]
    pub fn kind(self, node: Node) -> ValueKind {
        match self.source[node.start] {
            b'[' => ValueKind::Array,
            b'{' => ValueKind::Object,
            b'"' => ValueKind::String,
            _ => ValueKind::Scalar,
        }
    }

    /// `node` as the source spells it.
    #[inline]
    pub fn raw(self, node: Node) -> &'a [u8] {
        &self.source[node.start..node.end]
    }

    /// The source between the quotes of a string.
    #[inline]
    pub fn escaped(self, string: Node) -> &'a [u8] {
        &self.source[string.start + 1..string.end - 1]
    }

    /// The elements of an array or the members of an object. Other values have none.
    #[inline]
    pub fn children(self, node: Node) -> Entries<'a> {
        let start = node.start + 1;
        let end = if node.children == 0 { start } else { node.end - 1 };
        self.entries(start..end, self.kind(node) == ValueKind::Object, Position::default())
    }

    /// The entries within `bounds` from `at` on, which are members if `keyed`.
    #[inline]
    pub fn entries(self, bounds: Range<usize>, keyed: bool, at: Position) -> Entries<'a> {
        Entries { tree: self, start: bounds.start, end: bounds.end, keyed, at }
    }

    /// Appends `node` without the whitespace between its tokens, unless that takes more than `room`.
    pub fn copy(self, node: Node, room: usize, out: &mut Vec<u8>) -> bool {
        let before = out.len();
        let size = self.tokens(node, room, |token| out.extend_from_slice(token));
        out.truncate(before + size.unwrap_or(0));
        size.is_some()
    }

    /// The room that [`Self::copy`] takes, unless that is more than `limit`.
    pub fn size(self, node: Node, limit: usize) -> Option<usize> {
        self.tokens(node, limit, |_| ())
    }

    fn tokens(self, node: Node, limit: usize, mut emit: impl FnMut(&[u8])) -> Option<usize> {
        if node.len() / MOST_PADDING > limit {
            return None;
        }
        let (mut at, mut size) = (node.start, 0);
        while at < node.end {
            // The scan of a long string stops where the room does.
            let horizon = node.end.min(at.saturating_add(limit - size));
            let window = &self.source[..horizon];
            let end = match window.get(at)? {
                b'"' => match self.index.known(at) {
                    Some(string) => Some(string.end).filter(|&end| end <= horizon)?,
                    None => string_end(window, at)?,
                },
                _ => at + window[at..].iter().take_while(|&&b| b > b' ' && b != b'"').count(),
            };
            if end == at {
                return None;
            }
            emit(&window[at..end]);
            size += end - at;
            at = skip_space(self.source, end);
        }
        Some(size)
    }
}

#[derive(Clone, Debug)]
pub struct Entries<'a> {
    tree: Tree<'a>,
    start: usize,
    end: usize,
    keyed: bool,
    at: Position,
}

impl<'a> Iterator for Entries<'a> {
    type Item = Entry<'a>;

    #[inline]
    fn next(&mut self) -> Option<Entry<'a>> {
        let source = &self.tree.source[..self.end];
        let mut start = skip_space(source, self.start + self.at.offset);
        if *source.get(start)? == b',' {
            start = skip_space(source, start + 1);
        }
        let mut key: &[u8] = &[];
        if self.keyed {
            let end = string_end(source, start)?;
            key = &source[start..end];
            start = skip_space(source, skip_space(source, end) + 1);
        }
        let value = self.tree.index.node(source, start)?;
        let entry = Entry { at: self.at, key, value };
        self.at = Position { offset: value.end - self.start, index: self.at.index + 1 };
        Some(entry)
    }
}
