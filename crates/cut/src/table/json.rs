//! Reads JSON that names its columns once, beside an array of rows that are arrays.

use weir_json::escape::unescape;
use weir_json::{Entries, Node, Position, Tree, ValueKind, pointer};

use super::row::{CellType, MAX_COLUMNS, MAX_ROW_BYTES, Row};
use crate::layout::{Part, Shape};
use crate::text::window::find_either;

const COLUMN_KEYS: &[&str] =
    &["columns", "cols", "column_names", "columnNames", "fields", "header", "headers", "schema"];
const ROW_KEYS: &[&str] = &["rows", "data", "values", "records", "results"];

/// The names of the columns, and the rows. `part` is the rows, or the object that holds them.
pub(super) fn survey(tree: Tree<'_>, root: Node, part: &Part) -> Option<(Vec<String>, Part)> {
    let has_rows = |rows: &Part| {
        let first = || rows.entries(tree, Position::default()).next();
        rows.shape == Shape::Array
            && first().is_some_and(|row| tree.kind(row.value) == ValueKind::Array)
    };
    let (holder, rows) = if part.shape == Shape::Object {
        let holder = pointer::resolve(tree, root, &part.path)?;
        let rows = |key: &&str| {
            let path = pointer::member(&part.path, key);
            Some(Part::of(tree, pointer::field(tree, holder, key)?, &path)).filter(has_rows)
        };
        (holder, ROW_KEYS.iter().find_map(rows)?)
    } else {
        let (parent, _) = part.path.rsplit_once('/').filter(|_| has_rows(part))?;
        (pointer::resolve(tree, root, parent)?, part.clone())
    };
    let is_named = |key: &[u8]| COLUMN_KEYS.iter().any(|name| name.as_bytes() == key);
    let mut members = tree.children(holder).filter(|it| it.key.len() < 32 && is_named(&it.name()));
    Some((members.find_map(|member| names(tree, member.value))?, rows))
}

/// Each column is its name, or an object with a `name`.
fn names(tree: Tree<'_>, columns: Node) -> Option<Vec<String>> {
    let name = |column: Node| {
        let name = pointer::field(tree, column, "name").unwrap_or(column);
        let is_name = tree.kind(name) == ValueKind::String && name.len() <= 1024;
        is_name.then(|| String::from_utf8_lossy(&unescape(tree.escaped(name))).into_owned())
    };
    let is_list =
        tree.kind(columns) == ValueKind::Array && (1..=MAX_COLUMNS).contains(&columns.children);
    is_list.then(|| tree.children(columns).map(|column| name(column.value)).collect())?
}

pub(super) fn read(tree: Tree<'_>, entries: &mut Entries<'_>, row: &mut Row) -> Option<()> {
    let node = entries.next()?.value;
    row.clear();
    row.span = node.start..node.end;
    row.is_oversized = node.len() > MAX_ROW_BYTES;
    if row.is_oversized || read_plain(tree.raw(node), row).is_some() {
        return Some(());
    }
    row.clear();
    for (column, value) in tree.children(node).map(|cell| cell.value).enumerate() {
        let text = if tree.kind(value) == ValueKind::String {
            unescape(tree.escaped(value))
        } else {
            let mut compact = Vec::new();
            tree.copy(value, MAX_ROW_BYTES, &mut compact);
            compact.into()
        };
        row.set(column, cell_type(tree.raw(value)[0]), &String::from_utf8_lossy(&text));
    }
    Some(())
}

/// Reads an array with no escapes and no nesting, as most rows are. Its cells need no decoding.
fn read_plain(json: &[u8], row: &mut Row) -> Option<()> {
    let (text, mut at) = (str::from_utf8(json).ok().filter(|it| it.starts_with('['))?, 1);
    let is_between = |byte: &u8| matches!(byte, b',' | b']' | ..=b' ');
    while let Some(start) = json[at..].iter().position(|it| !is_between(it)).map(|it| at + it) {
        let cell = match json[start] {
            b'[' | b'{' => return None,
            b'"' => {
                let end = start + 1 + find_either(b'"', b'\\', json, start + 1)?;
                at = Some(end + 1).filter(|_| json[end] == b'"')?;
                start + 1..end
            }
            _ => {
                at = start + json[start..].iter().position(is_between)?;
                start..at
            }
        };
        row.set(row.width(), cell_type(json[start]), &text[cell]);
    }
    Some(())
}

/// The type of a cell that starts with `first`.
fn cell_type(first: u8) -> CellType {
    match first {
        b'"' => CellType::Text,
        b'n' => CellType::Null,
        b'-' | b'0'..=b'9' => CellType::Number,
        _ => CellType::Json,
    }
}
