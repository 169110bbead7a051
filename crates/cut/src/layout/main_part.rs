//! Finds the part of a JSON document that later pages go through.

use weir_json::escape::escaped_len;
use weir_json::{Node, Tree, ValueKind, pointer};

use super::part::Part;

/// The main part's pointer is on every page, so it has to leave room on the smallest.
const LONGEST_PATH: usize = 160;

/// An object with no more members than this is a record of fields, and not a map of entries.
const RECORD_MEMBERS: usize = 64;

/// The main part of `root`, whose own pointer is `path`.
pub(crate) fn main_part(tree: Tree<'_>, root: Node, path: &str, page_bytes: usize) -> Part {
    let (mut node, mut path) = (root, path.to_owned());
    while tree.kind(node) == ValueKind::Object {
        // Of equal members, the first wins.
        let largest = tree
            .children(node)
            .filter(|member| tree.kind(member.value) != ValueKind::Scalar)
            .filter(|member| member.key.len() < LONGEST_PATH)
            .min_by_key(|member| std::cmp::Reverse(member.value.len()));
        let Some(member) = largest else { break };

        let size = member.value.len();
        let holds_the_bulk = size * 4 >= node.len();
        let overflows_a_record = size > page_bytes && node.children <= RECORD_MEMBERS;
        let deeper = pointer::child(&path, &member);
        if !(holds_the_bulk || overflows_a_record) || escaped_len(&deeper) > LONGEST_PATH {
            break;
        }
        (node, path) = (member.value, deeper);
    }
    Part::of(tree, node, &path)
}
