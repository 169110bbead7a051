//! Reads JSON that names its columns once, beside an array of rows that are arrays.

use std::ops::Range;

use weir_json::escape::unescape;
use weir_json::{Node, Position, Tree, ValueKind, pointer};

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

pub(super) struct JsonReader<'a> {
    tree: Tree<'a>,
    /// The bounds of what is between the brackets of the array of rows, and that as text.
    bounds: Range<usize>,
    text: &'a str,
    /// The end of the row before, in `text`.
    offset: usize,
}

impl<'a> JsonReader<'a> {
    pub(super) fn new(tree: Tree<'a>, rows: &Part) -> Self {
        let bounds = rows.start..rows.end;
        let text = simdutf8::basic::from_utf8(&tree.source()[bounds.clone()]).unwrap_or_default();
        Self { tree, bounds, text, offset: 0 }
    }

    pub(super) fn read(&mut self, row: &mut Row) -> Option<()> {
        row.clear();
        row.span = self.read_plain(row).or_else(|| self.read_any(row))?;
        self.offset = row.span.end - self.bounds.start;
        Some(())
    }

    /// Reads an array with no escapes and no nesting, as most rows are, in one pass. Gives its bounds.
    fn read_plain(&self, row: &mut Row) -> Option<Range<usize>> {
        let json = self.text.as_bytes();
        let is_between = |byte: &u8| matches!(byte, b',' | ..=b' ');
        let token = |at: usize| Some(at + json.get(at..)?.iter().position(|it| !is_between(it))?);
        let open = token(self.offset).filter(|&at| json[at] == b'[')?;
        let mut at = open + 1;
        while at - open < MAX_ROW_BYTES {
            let start = token(at)?;
            let cell = match json[start] {
                b']' if start - open < MAX_ROW_BYTES => {
                    return Some(self.bounds.start + open..self.bounds.start + start + 1);
                }
                b'[' | b']' | b'{' => return None,
                b'"' => {
                    let end = start + 1 + find_either(b'"', b'\\', json, start + 1)?;
                    at = Some(end + 1).filter(|_| json[end] == b'"')?;
                    start + 1..end
                }
                _ => {
                    at = start
                        + json[start..].iter().position(|it| is_between(it) || *it == b']')?;
                    start..at
                }
            };
            row.set(row.width(), cell_type(json[start]), &self.text[cell]);
        }
        None
    }

    fn read_any(&self, row: &mut Row) -> Option<Range<usize>> {
        let (tree, at) = (self.tree, Position { offset: self.offset, index: 0 });
        let node = tree.entries(self.bounds.clone(), false, at).next()?.value;
        row.clear();
        row.is_oversized = node.len() > MAX_ROW_BYTES;
        if row.is_oversized {
            return Some(node.start..node.end);
        }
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
        Some(node.start..node.end)
    }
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
