//! The outline of JSON: each key with its pointer, type and size, and the fields of each list's items.

use weir_json::{Entries, Entry, Index, Node, Position, Tree, ValueKind, pointer};

use super::line::clipped;
use crate::layout::{Part, Shape};
use crate::pager::Pager;

/// The levels that are listed of a document, and of an item.
const MAX_DEPTH: usize = 4;

/// An object with more members than this is a map of like entries, whose fields are listed once.
const RECORD_MEMBERS: usize = 64;

/// The items of a list that are read for their fields, and the children of a value within an item.
const SAMPLED_ITEMS: usize = 1000;
const SAMPLED_CHILDREN: usize = 200;

const MAX_FIELDS: usize = 300;
const MAX_KEY_BYTES: usize = 200;
const EXAMPLE_BYTES: usize = 48;

pub(super) fn rows(pager: Pager<'_>, part: &Part, row: &mut dyn FnMut(&str)) {
    // A stored layout has no index, and without one each level would scan all below it again.
    let index = pager.layout.root.map(|root| Index::of(pager.source, root)).unwrap_or_default();
    let tree = Tree::new(pager.source, &index);
    let name = if part.path.is_empty() { "The root" } else { &part.path };
    let kind = match part.shape {
        Shape::Object => "object",
        Shape::JsonLines => "JSON Lines",
        _ => "array",
    };
    row(&format!(
        "{name}: {kind}, {} {}s, {} bytes",
        part.total,
        part.noun(),
        part.end - part.start
    ));
    inside(tree, part, 1, row);
}

/// Lists all the members of `part` before it goes into any, so that the first page is the broadest.
fn inside(tree: Tree<'_>, part: &Part, depth: usize, row: &mut dyn FnMut(&str)) {
    let entries = part.entries(tree, Position::default());
    let is_record = part.shape == Shape::Object && part.total <= RECORD_MEMBERS;
    if !is_record {
        field_rows(tree, entries.clone(), part, row);
    }
    if part.shape != Shape::Object || (!is_record && depth > 1) {
        return;
    }
    for member in entries.clone() {
        row(&format!("{}: {}", child(&part.path, &member), describe(tree, member.value)));
    }
    for member in entries.filter(|it| is_record && depth < MAX_DEPTH && it.value.children > 0) {
        inside(tree, &Part::of(tree, member.value, &child(&part.path, &member)), depth + 1, row);
    }
}

fn child(path: &str, entry: &Entry<'_>) -> String {
    if entry.key.len() > MAX_KEY_BYTES {
        format!("{path}/…")
    } else {
        pointer::child(path, entry)
    }
}

fn describe(tree: Tree<'_>, node: Node) -> String {
    let (kind, bytes) = (type_name(tree, node), node.len());
    match tree.kind(node) {
        ValueKind::Array => format!("{kind}, {} items, {bytes} bytes", node.children),
        ValueKind::Object => format!("{kind}, {} members, {bytes} bytes", node.children),
        ValueKind::String if bytes > EXAMPLE_BYTES => {
            let Part { total, lines, .. } = Part::of(tree, node, "");
            format!("{kind}, {total} bytes, {lines} lines, {}", example(tree, node))
        }
        _ => format!("{kind}, {}", example(tree, node)),
    }
}

fn example(tree: Tree<'_>, node: Node) -> String {
    clipped(tree.raw(node), EXAMPLE_BYTES)
}

fn type_name(tree: Tree<'_>, node: Node) -> &'static str {
    match tree.raw(node).first() {
        Some(b'[') => "array",
        Some(b'{') => "object",
        Some(b'"') => "string",
        Some(b't' | b'f') => "boolean",
        Some(b'n') => "null",
        _ => "number",
    }
}

/// What the sampled items have at one place.
#[derive(Default)]
struct Field {
    path: String,
    types: Vec<&'static str>,
    /// How many items have the field, and the index of the latest.
    items: usize,
    latest: Option<usize>,
    largest: usize,
    example: Option<Node>,
}

fn field_rows(tree: Tree<'_>, items: Entries<'_>, part: &Part, row: &mut dyn FnMut(&str)) {
    let mut fields = Vec::new();
    for item in items.take(SAMPLED_ITEMS) {
        collect(tree, item.value, "/*", (item.at.index, 0), &mut fields);
    }
    let sampled = part.total.min(SAMPLED_ITEMS);
    for Field { path, types, items, largest, example: node, .. } in &fields {
        let mut facts = vec![types.join(" or ")];
        facts.extend((*items < sampled).then(|| format!("in {items} of {sampled}")));
        facts.extend((*largest > EXAMPLE_BYTES).then(|| format!("up to {largest} bytes")));
        facts.extend(node.map(|node| format!("such as {}", example(tree, node))));
        row(&format!("{}{path}: {}", part.path, facts.join(", ")));
    }
    if sampled < part.total || fields.len() == MAX_FIELDS {
        let count = fields.len() - 1;
        row(&format!("{}/*: these are {count} fields of the first {sampled} only", part.path));
    }
}

fn collect(
    tree: Tree<'_>,
    node: Node,
    path: &str,
    (item, depth): (usize, usize),
    fields: &mut Vec<Field>,
) {
    let at = fields.iter().position(|field| field.path == path).unwrap_or(fields.len());
    if at == MAX_FIELDS {
        return;
    } else if at == fields.len() {
        fields.push(Field { path: path.to_owned(), ..Field::default() });
    }
    let (field, kind) = (&mut fields[at], type_name(tree, node));
    if !field.types.contains(&kind) {
        field.types.push(kind);
    }
    field.items += usize::from(field.latest.replace(item) != Some(item));
    field.largest = field.largest.max(node.len());
    if matches!(kind, "string" | "number" | "boolean") {
        field.example.get_or_insert(node);
    }
    for entry in tree.children(node).take(if depth < MAX_DEPTH { SAMPLED_CHILDREN } else { 0 }) {
        let path = if entry.key.is_empty() { format!("{path}/*") } else { child(path, &entry) };
        collect(tree, entry.value, &path, (item, depth + 1), fields);
    }
}
