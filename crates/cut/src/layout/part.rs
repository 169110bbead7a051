//! A stretch of the source that can be paged through.

use serde::{Deserialize, Serialize};
use weir_json::{Entries, Node, Position, Tree, ValueKind};

use crate::text::Text;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Part {
    pub(crate) shape: Shape,
    /// The JSON pointer to the part.
    pub(crate) path: String,
    /// The part's bounds, without the brackets or quotes around it.
    pub(crate) start: usize,
    pub(crate) end: usize,
    /// The number of items or members; for text, of decoded bytes.
    pub(crate) total: usize,
    /// The number of lines, which only text has.
    pub(crate) lines: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Shape {
    Text,
    String,
    Array,
    Object,
    JsonLines,
}

impl Part {
    /// The source's own bytes from `start` to `end`, as text.
    pub(crate) fn text(source: &[u8], start: usize, end: usize, path: &str) -> Self {
        let (total, lines) = Text::Plain(&source[start..end]).measure();
        Self { shape: Shape::Text, path: path.to_owned(), start, end, total, lines }
    }

    /// The inside of a JSON value. A number, a boolean or null is the text that spells it.
    pub(crate) fn of(tree: Tree<'_>, node: Node, path: &str) -> Self {
        let (shape, (total, lines)) = match tree.kind(node) {
            ValueKind::Scalar => return Self::text(tree.source(), node.start, node.end, path),
            ValueKind::String => (Shape::String, Text::Escaped(tree.escaped(node)).measure()),
            ValueKind::Array => (Shape::Array, (node.children, 0)),
            ValueKind::Object => (Shape::Object, (node.children, 0)),
        };
        let (start, end) = (node.start + 1, node.end - 1);
        Self { shape, path: path.to_owned(), start, end, total, lines }
    }

    /// Whether this part is the inside of `node`.
    pub(crate) fn is(&self, node: Node) -> bool {
        self.start == node.start + 1
    }

    /// Whether this part lies anywhere within `node`.
    pub(crate) fn is_within(&self, node: Node) -> bool {
        node.start < self.start && self.end < node.end
    }

    /// The items or members from `at` on.
    pub(crate) fn entries<'a>(&self, tree: Tree<'a>, at: Position) -> Entries<'a> {
        tree.entries(self.start..self.end, self.shape == Shape::Object, at)
    }

    pub(crate) fn end(&self) -> Position {
        let index = if self.is_text() { self.lines } else { self.total };
        Position { offset: self.end - self.start, index }
    }

    /// What to call one entry in a notice.
    pub(crate) fn noun(&self) -> &'static str {
        if self.shape == Shape::Object { "member" } else { "item" }
    }

    pub(crate) fn has_items(&self) -> bool {
        matches!(self.shape, Shape::Array | Shape::JsonLines)
    }

    pub(crate) fn is_text(&self) -> bool {
        matches!(self.shape, Shape::Text | Shape::String)
    }

    pub(crate) fn as_text<'a>(&self, source: &'a [u8]) -> Text<'a> {
        let bytes = &source[self.start..self.end];
        if self.shape == Shape::String { Text::Escaped(bytes) } else { Text::Plain(bytes) }
    }
}
