//! Notices when a result is itself one page of a longer list. A model that follows the tool's cursor
//! straight away would skip the items that Weir held back.

use weir_json::{Node, Tree, ValueKind};

use super::part::Part;

/// A cursor is small, and so is any `pagination` or `links` object around it.
const LARGEST_HOLDER: usize = 4096;

/// Keys that name a cursor, in lower case and with only their letters.
const KEYS: &[&str] =
    &["after", "continue", "hasmore", "hasnext", "hasnextpage", "istruncated", "lastevaluatedkey"];
const ENDINGS: &[&str] = &["cursor", "nextlink", "continuationtoken", "pagetoken", "scrollid"];
const AFTER_NEXT: &[&str] =
    &["", "page", "url", "uri", "link", "href", "offset", "marker", "key", "pageurl", "pageuri"];

pub(super) fn has_own_cursor(tree: Tree<'_>, node: Node, main: &Part) -> bool {
    // An item's own fields say nothing of the list.
    let mut members = tree.children(node).filter(|member| !main.is(member.value));
    !main.is(node)
        && members.any(|member| {
            let value = member.value;
            let unset = matches!(tree.raw(value), b"null" | b"false" | b"\"\"" | b"0");
            let may_hold = main.is_within(value) || value.len() <= LARGEST_HOLDER;
            (!unset && member.key.len() < 64 && names_a_cursor(&member.name()))
                || (may_hold
                    && tree.kind(value) == ValueKind::Object
                    && has_own_cursor(tree, value, main))
        })
}

fn names_a_cursor(key: &[u8]) -> bool {
    let letters = key.iter().filter(|byte| byte.is_ascii_alphabetic());
    let mut key = String::with_capacity(key.len());
    key.extend(letters.map(|byte| char::from(byte.to_ascii_lowercase())));
    let follows_next = |rest: &str| AFTER_NEXT.contains(&rest) || rest.ends_with("token");
    key.strip_prefix("next").is_some_and(follows_next)
        || ENDINGS.iter().any(|ending| key.ends_with(ending))
        || KEYS.contains(&key.as_str())
}
