//! JSON pointers (RFC 6901).

use crate::scan::Node;
use crate::tree::{Entry, Tree, ValueKind};

/// The pointer to `entry` of the container at `parent`.
pub fn child(parent: &str, entry: &Entry<'_>) -> String {
    if entry.key.is_empty() {
        return format!("{parent}/{}", entry.at.index);
    }
    member(parent, &String::from_utf8_lossy(&entry.name()))
}

/// The JSON pointer to the member `name` of the object at `parent`.
pub fn member(parent: &str, name: &str) -> String {
    format!("{parent}/{}", name.replace('~', "~0").replace('/', "~1"))
}

/// The steps of `pointer`, or none if its syntax is wrong.
pub fn steps(pointer: &str) -> Option<impl Iterator<Item = String>> {
    (pointer.is_empty() || pointer.starts_with('/'))
        .then(|| pointer.split('/').skip(1).map(|step| step.replace("~1", "/").replace("~0", "~")))
}

/// The child of `node` that one step names.
fn step(tree: Tree<'_>, node: Node, step: &str) -> Option<Node> {
    let entry = match tree.kind(node) {
        ValueKind::Array => tree.children(node).nth(array_index(step)?),
        _ => tree.children(node).find(|member| is_named(member, step)),
    };
    entry.map(|entry| entry.value)
}

/// `parse` alone would take `+1` and `01`, which are no indices in a pointer.
pub fn array_index(step: &str) -> Option<usize> {
    step.parse().ok().filter(|index: &usize| index.to_string() == step)
}

pub(crate) fn is_named(member: &Entry<'_>, name: &str) -> bool {
    // A key starts with its first character or with an escape, and most differ from the name there.
    let may_match = match (member.key, name.as_bytes()) {
        ([_, first, ..], [wanted, ..]) => first == wanted || *first == b'\\',
        _ => true,
    };
    // The length check spares decoding a key of many megabytes.
    may_match && member.key.len() <= 6 * name.len() + 2 && *member.name() == *name.as_bytes()
}

/// The field `name` of an item: a key, or failing that a path such as `user.login` or `/user/login`.
pub fn field(tree: Tree<'_>, item: Node, name: &str) -> Option<Node> {
    step(tree, item, name).or_else(|| match name.as_bytes() {
        [b'/', ..] => resolve(tree, item, name),
        _ if name.contains('.') => {
            name.split('.').try_fold(item, |node, key| step(tree, node, key))
        }
        _ => None,
    })
}

pub fn resolve(tree: Tree<'_>, root: Node, pointer: &str) -> Option<Node> {
    steps(pointer)?.try_fold(root, |node, name| step(tree, node, &name))
}
