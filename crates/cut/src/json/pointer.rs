//! JSON pointers (RFC 6901).

use super::doc::{Doc, Entry, Kind};
use super::scan::Node;

/// The pointer to `entry` of the container at `parent`.
pub(crate) fn child(parent: &str, entry: &Entry<'_>) -> String {
    if entry.key.is_empty() {
        return format!("{parent}/{}", entry.at.index);
    }
    member(parent, &String::from_utf8_lossy(&entry.name()))
}

/// The JSON pointer to the member `name` of the object at `parent`.
pub fn member(parent: &str, name: &str) -> String {
    format!("{parent}/{}", name.replace('~', "~0").replace('/', "~1"))
}

/// The steps of `pointer`, or none if it is not one.
pub(crate) fn steps(pointer: &str) -> Option<impl Iterator<Item = String>> {
    (pointer.is_empty() || pointer.starts_with('/'))
        .then(|| pointer.split('/').skip(1).map(|step| step.replace("~1", "/").replace("~0", "~")))
}

/// The child of `node` that one step names.
pub(crate) fn step(doc: Doc<'_>, node: Node, step: &str) -> Option<Node> {
    let entry = match doc.kind(node) {
        Kind::Array => doc.children(node).nth(array_index(step)?),
        _ => doc.children(node).find(|member| is_named(member, step)),
    };
    entry.map(|entry| entry.value)
}

/// `parse` alone would take `+1` and `01`, which are no indices in a pointer.
pub(crate) fn array_index(step: &str) -> Option<usize> {
    step.parse().ok().filter(|index: &usize| index.to_string() == step)
}

pub(crate) fn is_named(member: &Entry<'_>, name: &str) -> bool {
    // The length check spares decoding a key of many megabytes.
    member.key.len() <= 6 * name.len() + 2 && *member.name() == *name.as_bytes()
}

/// The field `name` of an item: a key, or failing that a path such as `user.login` or `/user/login`.
pub(crate) fn field(doc: Doc<'_>, item: Node, name: &str) -> Option<Node> {
    step(doc, item, name).or_else(|| match name.as_bytes() {
        [b'/', ..] => resolve(doc, item, name),
        _ if name.contains('.') => name.split('.').try_fold(item, |node, key| step(doc, node, key)),
        _ => None,
    })
}

pub(crate) fn resolve(doc: Doc<'_>, root: Node, pointer: &str) -> Option<Node> {
    steps(pointer)?.try_fold(root, |node, name| step(doc, node, &name))
}
