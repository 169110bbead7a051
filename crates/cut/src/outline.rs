//! What one pass over a result finds out: its shape, its size and its main part.

use serde::{Deserialize, Serialize};

use crate::cursor::Position;
use crate::json::{self, Index, Node, Tree, ValueKind};
use crate::text::Text;

/// What a policy says about how to read a result.
#[derive(Clone, Copy, Debug, Default)]
pub struct LayoutOptions<'a> {
    /// Treat even valid JSON as text.
    pub as_text: bool,
    /// A JSON pointer to the main part. One that leads to no array, object or string is ignored.
    pub items_at: Option<&'a str>,
    /// The byte cap, which tells a large field from a small one.
    pub page_bytes: usize,
    /// Something outside the result, such as a `Link` header, leads to the tool's own next page.
    pub paginated: bool,
}

/// The shape of a result. It is stored beside the result, so that a later page costs only its own
/// size to cut.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Layout {
    pub(crate) main: Part,
    /// The root value of a JSON document. Text and JSON Lines have none.
    pub(crate) root: Option<Node>,
    /// How many underscores the notice's key needs to differ from every key in the source.
    pub(crate) underscores: usize,
    /// The result is itself one page of a longer list.
    pub(crate) own_cursor: bool,
    #[serde(skip)]
    pub(crate) index: Index,
}

/// A stretch of the source that can be paged through.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Part {
    pub(crate) shape: Shape,
    /// Its JSON pointer.
    pub(crate) path: String,
    /// Its bounds, without the brackets or quotes around it.
    pub(crate) start: usize,
    pub(crate) end: usize,
    /// Its items or members; for text, its decoded bytes.
    pub(crate) total: usize,
    /// Its lines, if it is text.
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

impl Layout {
    /// Surveys UTF-8 text. Whatever is not a JSON array, a JSON object or JSON Lines is plain text,
    /// and that includes JSON that is malformed or nested too deeply.
    pub fn survey(source: &[u8], reading: &LayoutOptions<'_>) -> Self {
        let parsed = if reading.as_text { None } else { json::scan(source) };
        let Some(json::Scanned { root, records, index, underscores: Some(underscores) }) = parsed
        else {
            let main = Part::text(source, 0, source.len(), "");
            return Self {
                main,
                root: None,
                underscores: 0,
                own_cursor: false,
                index: Index::default(),
            };
        };
        if records > 1 {
            let main = Part {
                shape: Shape::JsonLines,
                path: String::new(),
                start: root.start,
                end: source.len(),
                total: records,
                lines: 0,
            };
            return Self { main, root: None, underscores, own_cursor: reading.paginated, index };
        }
        let tree = Tree::new(source, &index);
        let main = json::main_part(tree, root, "", reading);
        let own_cursor =
            main.has_items() && (reading.paginated || json::has_own_cursor(tree, root, &main));
        Self { main, root: Some(root), underscores, own_cursor, index }
    }

    /// A JSON object that is paged by its members, however large one of them is.
    pub(crate) fn of_members(object: &[u8]) -> Option<Self> {
        let outline =
            Self::survey(object, &LayoutOptions { items_at: Some(""), ..LayoutOptions::default() });
        (outline.main.shape == Shape::Object).then_some(outline)
    }

    /// The elements of the main array or the lines of JSON Lines. Other results have no items.
    pub fn items(&self) -> Option<usize> {
        self.main.has_items().then_some(self.main.total)
    }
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
        Self {
            shape,
            path: path.to_owned(),
            start: node.start + 1,
            end: node.end - 1,
            total,
            lines,
        }
    }

    /// The items or members from `at` on.
    pub(crate) fn entries<'a>(&self, tree: Tree<'a>, at: Position) -> weir_json::Entries<'a> {
        tree.entries(self.start..self.end, self.shape == Shape::Object, at)
    }

    pub(crate) fn end(&self) -> Position {
        Position {
            offset: self.end - self.start,
            index: if self.is_text() { self.lines } else { self.total },
        }
    }

    /// What to call one of its entries.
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
