//! Reads JSON that names its columns once, beside an array of rows that are arrays.

use weir_json::escape::unescape;
use weir_json::{Entries, Node, Position, Tree, ValueKind, pointer};

use super::row::{CellType, MAX_COLUMNS, MAX_ROW_BYTES, Row};
use crate::layout::{Part, Shape};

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
    if row.is_oversized {
        return Some(());
    }
    for (column, value) in tree.children(node).map(|cell| cell.value).enumerate() {
        let (cell_type, text) = match tree.raw(value) {
            [b'"', ..] => (CellType::Text, unescape(tree.escaped(value))),
            [b'n', ..] => (CellType::Null, [].as_slice().into()),
            raw @ [b'-' | b'0'..=b'9', ..] => (CellType::Number, raw.into()),
            _ => {
                let mut compact = Vec::new();
                tree.copy(value, MAX_ROW_BYTES, &mut compact);
                (CellType::Json, compact.into())
            }
        };
        row.set(column, cell_type, &String::from_utf8_lossy(&text));
    }
    Some(())
}
