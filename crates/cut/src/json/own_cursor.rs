//! Notices when a result is itself one page of a longer list. A model that follows the tool's cursor
//! straight away would skip the items that Weir held back.

use weir_json::{Node, Tree, ValueKind};

use crate::outline::Part;

/// A cursor is small, and so is any `pagination` or `links` object around it.
const LARGEST_HOLDER: usize = 4096;

pub(crate) fn has_own_cursor(tree: Tree<'_>, node: Node, main: &Part) -> bool {
    let is_main = |node: Node| node.start + 1 == main.start;
    // An item's own fields say nothing of the list.
    if is_main(node) {
        return false;
    }
    let mut members = tree.children(node).filter(|member| !is_main(member.value));
    members.any(|member| {
        let value = member.value;
        let unset =
            matches!(&tree.source()[value.start..value.end], b"null" | b"false" | b"\"\"" | b"0");
        let leads_to_main = value.start < main.start && main.end < value.end;
        let searched = tree.kind(value) == ValueKind::Object
            && (leads_to_main || value.len() <= LARGEST_HOLDER);
        (!unset && member.key.len() < 64 && names_a_cursor(&member.name()))
            || (searched && has_own_cursor(tree, value, main))
    })
}

fn names_a_cursor(key: &[u8]) -> bool {
    let letters = key.iter().filter(|byte| byte.is_ascii_alphabetic());
    let mut key = String::with_capacity(key.len());
    key.extend(letters.map(|byte| char::from(byte.to_ascii_lowercase())));
    let after_next =
        ["", "page", "url", "uri", "link", "href", "offset", "marker", "key", "pageurl", "pageuri"];
    key.strip_prefix("next")
        .is_some_and(|rest| after_next.contains(&rest) || rest.ends_with("token"))
        || ["cursor", "nextlink", "continuationtoken", "pagetoken", "scrollid"]
            .iter()
            .any(|end| key.ends_with(end))
        || [
            "after",
            "continue",
            "hasmore",
            "hasnext",
            "hasnextpage",
            "istruncated",
            "lastevaluatedkey",
        ]
        .contains(&key.as_str())
}
