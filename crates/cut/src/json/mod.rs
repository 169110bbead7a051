//! JSON and JSON Lines, read as spans of the source so that every kept value stays as it came.

mod main_part;
mod object;
mod own_cursor;
mod pages;
mod shorten;

pub(crate) use weir_json::{Entry, Index, Node, Scanned, Tree, ValueKind, pointer, scan};

pub(crate) use self::main_part::main_part;
pub(crate) use self::own_cursor::has_own_cursor;
pub(crate) use self::pages::{answer_page, entries_page, shaped_page};
use crate::text::Text;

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
    fn descend(
        tree: Tree<'_>,
        node: Node,
        path: &str,
        visit: &mut dyn FnMut(&str, usize, Text<'_>),
    ) {
        if tree.kind(node) == ValueKind::String {
            return visit(path, node.start + 1, Text::Escaped(tree.escaped(node)));
        }
        for child in tree.children(node).filter(|child| tree.kind(child.value) != ValueKind::Scalar)
        {
            let path = if child.key.len() < 256 {
                pointer::child(path, &child)
            } else {
                format!("{path}/…")
            };
            descend(tree, child.value, &path, visit);
        }
    }
    descend(Tree::new(source, &Index::of(source, root)), root, "", visit);
}
