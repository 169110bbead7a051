//! What one pass over a result finds out: its shape, its size and its main part.

mod main_part;
mod own_cursor;
mod part;

use serde::{Deserialize, Serialize};
use weir_json::{Index, Node, Scanned, Tree, ValueKind};

pub(crate) use self::main_part::main_part;
use self::own_cursor::has_own_cursor;
pub(crate) use self::part::{Part, Shape};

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

/// The shape of a result. Storing it beside the result means that a later page costs only its own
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

impl Layout {
    /// Surveys UTF-8 text. Whatever is not a JSON array, a JSON object or JSON Lines is plain text,
    /// and that includes JSON that is malformed or nested too deeply.
    pub fn survey(source: &[u8], options: &LayoutOptions<'_>) -> Self {
        let scanned = if options.as_text { None } else { weir_json::scan(source) };
        let Some(Scanned { root, records, index, underscores: Some(underscores) }) = scanned else {
            let (main, index) = (Part::text(source, 0, source.len(), ""), Index::default());
            return Self { main, root: None, underscores: 0, own_cursor: false, index };
        };
        if records > 1 {
            let (shape, start, end) = (Shape::JsonLines, root.start, source.len());
            let main = Part { shape, path: String::new(), start, end, total: records, lines: 0 };
            return Self { main, root: None, underscores, own_cursor: options.paginated, index };
        }
        let tree = Tree::new(source, &index);
        let named = options.items_at.and_then(|path| {
            let node = weir_json::pointer::resolve(tree, root, path)?;
            (tree.kind(node) != ValueKind::Scalar).then(|| Part::of(tree, node, path))
        });
        let main = named.unwrap_or_else(|| main_part(tree, root, "", options.page_bytes));
        let own_cursor =
            main.has_items() && (options.paginated || has_own_cursor(tree, root, &main));
        Self { main, root: Some(root), underscores, own_cursor, index }
    }

    /// The elements of the main array or the lines of JSON Lines. Other results have no items.
    pub fn items(&self) -> Option<usize> {
        self.main.has_items().then_some(self.main.total)
    }
}
