//! Walks and copies JSON that is known to be valid.

use std::borrow::Cow;

use super::pointer;
use super::scan::{Index, Node, skip_space, string_end};
use crate::cursor::Position;
use crate::outline::{Part, Shape};
use crate::text::{Text, unescape};

/// A value this many times larger than a room is taken not to fit, unread. Otherwise a document
/// that is nearly all whitespace would be read again at each level of its nesting.
const MOST_PADDING: usize = 256;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Doc<'a> {
    source: &'a [u8],
    index: &'a Index,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Array,
    Object,
    String,
    Scalar,
}

/// An element of an array, a member of an object or a record of JSON Lines.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Entry<'a> {
    /// Where it starts, within its container.
    pub(crate) at: Position,
    /// A member's key as the source spells it, quotes included. Empty for anything else.
    pub(crate) key: &'a [u8],
    pub(crate) value: Node,
}

impl<'a> Entry<'a> {
    /// The key as a reader would say it.
    pub(crate) fn name(&self) -> Cow<'a, [u8]> {
        unescape(self.key.get(1..self.key.len().saturating_sub(1)).unwrap_or_default())
    }

    /// The room that the key and its colon take.
    pub(crate) fn key_room(&self) -> usize {
        self.key.len() + usize::from(!self.key.is_empty())
    }

    pub(crate) fn push_key(&self, out: &mut Vec<u8>) {
        if !self.key.is_empty() {
            out.extend_from_slice(self.key);
            out.push(b':');
        }
    }
}

impl<'a> Doc<'a> {
    pub(crate) fn new(source: &'a [u8], index: &'a Index) -> Self {
        Self { source, index }
    }

    pub(crate) fn source(self) -> &'a [u8] {
        self.source
    }

    /// Whether going down into `node` is cheap: it is small, or the index covers it.
    pub(crate) fn knows(self, node: Node) -> bool {
        self.index.covers(node)
    }

    pub(crate) fn kind(self, node: Node) -> Kind {
        match self.source[node.start] {
            b'[' => Kind::Array,
            b'{' => Kind::Object,
            b'"' => Kind::String,
            _ => Kind::Scalar,
        }
    }

    /// The inside of a string.
    pub(crate) fn text(self, string: Node) -> Text<'a> {
        Text::Escaped(&self.source[string.start + 1..string.end - 1])
    }

    /// The elements of an array or the members of an object. Other values have none.
    pub(crate) fn children(self, node: Node) -> Entries<'a> {
        let start = node.start + 1;
        let end = if node.children == 0 { start } else { node.end - 1 };
        let keyed = self.kind(node) == Kind::Object;
        Entries { doc: self, start, end, keyed, at: Position::default() }
    }

    /// The entries of `part` from `at` on.
    pub(crate) fn entries(self, part: &Part, at: Position) -> Entries<'a> {
        Entries {
            doc: self,
            start: part.start,
            end: part.end,
            keyed: part.shape == Shape::Object,
            at,
        }
    }

    /// Appends `node` without the whitespace between its tokens, unless that takes more than `room`.
    pub(crate) fn copy(self, node: Node, room: usize, out: &mut Vec<u8>) -> bool {
        let before = out.len();
        let fits = self.tokens(node, room, |token| out.extend_from_slice(token)).is_some();
        if !fits {
            out.truncate(before);
        }
        fits
    }

    /// The room that [`Self::copy`] takes, unless that is more than `limit`.
    pub(crate) fn size(self, node: Node, limit: usize) -> Option<usize> {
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
                _ => {
                    at + window[at..]
                        .iter()
                        .take_while(|&&byte| byte > b' ' && byte != b'"')
                        .count()
                }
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
pub(crate) struct Entries<'a> {
    doc: Doc<'a>,
    start: usize,
    end: usize,
    keyed: bool,
    at: Position,
}

impl<'a> Iterator for Entries<'a> {
    type Item = Entry<'a>;

    fn next(&mut self) -> Option<Entry<'a>> {
        let source = &self.doc.source[..self.end];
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
        let value = self.doc.index.node(source, start)?;
        let entry = Entry { at: self.at, key, value };
        self.at = Position { offset: value.end - self.start, index: self.at.index + 1 };
        Some(entry)
    }
}

/// The first few keys among `members`, for a message.
pub(crate) fn names<'a>(members: impl Iterator<Item = Entry<'a>>) -> Vec<String> {
    let short = members.filter(|member| member.key.len() < 64);
    short.take(12).map(|member| String::from_utf8_lossy(&member.name()).into_owned()).collect()
}

/// Gives `visit` the pointer, the offset and the inside of every string value under `root`.
pub(crate) fn for_each_string(
    source: &[u8],
    root: Node,
    visit: &mut dyn FnMut(&str, usize, Text<'_>),
) {
    fn descend(doc: Doc<'_>, node: Node, path: &str, visit: &mut dyn FnMut(&str, usize, Text<'_>)) {
        if doc.kind(node) == Kind::String {
            return visit(path, node.start + 1, doc.text(node));
        }
        for child in doc.children(node).filter(|child| doc.kind(child.value) != Kind::Scalar) {
            let path = if child.key.len() < 256 {
                pointer::child(path, &child)
            } else {
                format!("{path}/…")
            };
            descend(doc, child.value, &path, visit);
        }
    }
    descend(Doc::new(source, &Index::of(source, root)), root, "", visit);
}
