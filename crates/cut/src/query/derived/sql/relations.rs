//! The tables that a statement reads: `items`, from a table or from JSON, and `lines`.

use std::borrow::Cow;
use std::collections::HashMap;
use std::ops::Range;

use weir_json::escape::unescape;
use weir_json::{Entries, Entry, Node, Position, Tree, ValueKind};

use super::vtab::{Column, Relation, Scan, SqlValue};
use crate::layout::{Part, Shape};
use crate::table::{Cell, MAX_COLUMNS, MAX_ROW_BYTES, Rows, Table, unique_names};
use crate::text::Text;

/// A longer key gets no column, and is read through `value`.
const MAX_KEY_BYTES: usize = 256;

const TOO_LARGE: &str = "a value is over 2 MiB; read it with select, lines or bytes";

/// A column of Weir's own. If a field has taken its name, underscores go before it.
fn own_column(name: &str, fields: &[String], declared: &'static str) -> Column {
    let mut name = name.to_owned();
    while fields.iter().any(|field| field.eq_ignore_ascii_case(&name)) {
        name.insert(0, '_');
    }
    Column { name, declared }
}

/// A number or a boolean as SQLite's own JSON functions read it, and any other JSON as its text.
fn from_json(json: &str) -> SqlValue<'_> {
    match json {
        "null" => SqlValue::Null,
        "true" | "false" => SqlValue::Integer((json == "true").into()),
        _ => (json.parse().map(SqlValue::Integer))
            .or_else(|_| json.parse().map(SqlValue::Real))
            .unwrap_or(SqlValue::Text(json.as_bytes().into())),
    }
}

impl Relation for Table<'_> {
    fn columns(&self) -> Vec<Column> {
        let column = |(at, name): (usize, &String)| {
            let declared = self.is_numeric(at).map_or("", |it| if it { "NUMERIC" } else { "TEXT" });
            Column { name: name.clone(), declared }
        };
        let names = Table::columns(self);
        names.iter().enumerate().map(column).chain([own_column("value", names, "HIDDEN")]).collect()
    }

    fn scan(&self) -> Box<dyn Scan + '_> {
        Box::new(TableScan { table: self, rows: self.rows(), read: 0 })
    }
}

struct TableScan<'a> {
    table: &'a Table<'a>,
    rows: Rows<'a>,
    read: usize,
}

impl Scan for TableScan<'_> {
    fn advance(&mut self) -> bool {
        self.read += 1;
        self.rows.next_row().is_some()
    }

    fn value(&self, column: usize) -> Result<SqlValue<'_>, String> {
        let row = self.rows.current();
        row.check_size(self.read - 1)?;
        if column == self.table.columns().len() {
            return Ok(SqlValue::Text(self.table.object(row, &[]).into_bytes().into()));
        }
        Ok(match row.cell(column) {
            Cell::Text(text) => SqlValue::Text(text.as_bytes().into()),
            other => from_json(other.text()),
        })
    }
}

/// The elements of an array, the records of JSON Lines, or the members of an object.
pub(super) struct JsonItems<'a> {
    tree: Tree<'a>,
    part: &'a Part,
    /// The names of the fields' columns, and the column of each key.
    names: Vec<String>,
    keys: HashMap<Cow<'a, [u8]>, usize>,
}

impl<'a> JsonItems<'a> {
    pub(super) fn new(tree: Tree<'a>, part: &'a Part) -> Self {
        let (mut names, mut keys) = (Vec::new(), HashMap::new());
        let items = part.entries(tree, Position::default());
        for field in items.flat_map(|item| fields(tree, item.value)) {
            if names.len() == MAX_COLUMNS {
                break;
            }
            keys.entry(field.name()).or_insert_with_key(|key| {
                names.push(String::from_utf8_lossy(key).into_owned());
                names.len() - 1
            });
        }
        Self { tree, part, names: unique_names(names), keys }
    }
}

fn fields(tree: Tree<'_>, item: Node) -> impl Iterator<Item = Entry<'_>> {
    let members = (tree.kind(item) == ValueKind::Object).then(|| tree.children(item));
    members.into_iter().flatten().filter(|member| member.key.len() <= MAX_KEY_BYTES)
}

impl Relation for JsonItems<'_> {
    fn columns(&self) -> Vec<Column> {
        let own = |name, declared| own_column(name, &self.names, declared);
        let key = (self.part.shape == Shape::Object).then(|| own("key", ""));
        let value = own("value", if self.names.is_empty() { "" } else { "HIDDEN" });
        let fields = self.names.iter().map(|name| Column { name: name.clone(), declared: "" });
        key.into_iter().chain(fields).chain([value]).collect()
    }

    fn scan(&self) -> Box<dyn Scan + '_> {
        let entries = self.part.entries(self.tree, Position::default());
        Box::new(JsonScan {
            items: self,
            entries,
            item: None,
            fields: vec![None; self.names.len()],
        })
    }
}

struct JsonScan<'a> {
    items: &'a JsonItems<'a>,
    entries: Entries<'a>,
    item: Option<Entry<'a>>,
    fields: Vec<Option<Node>>,
}

impl Scan for JsonScan<'_> {
    fn advance(&mut self) -> bool {
        self.item = self.entries.next();
        self.fields.fill(None);
        for field in self.item.iter().flat_map(|item| fields(self.items.tree, item.value)) {
            if let Some(&column) = self.items.keys.get(&*field.name()) {
                self.fields[column].get_or_insert(field.value);
            }
        }
        self.item.is_some()
    }

    fn value(&self, column: usize) -> Result<SqlValue<'_>, String> {
        let (tree, Some(item)) = (self.items.tree, &self.item) else { return Ok(SqlValue::Null) };
        let Some(field) = column.checked_sub((self.items.part.shape == Shape::Object).into())
        else {
            let key = (item.key.len() <= MAX_ROW_BYTES).then(|| SqlValue::Text(item.name()));
            return Ok(key.ok_or(TOO_LARGE)?);
        };
        let Some(node) = self.fields.get(field).copied().unwrap_or(Some(item.value)) else {
            return Ok(SqlValue::Null);
        };
        let mut compact = Vec::new();
        match tree.kind(node) {
            _ if node.len() > MAX_ROW_BYTES => Err(TOO_LARGE.to_owned()),
            ValueKind::String => Ok(SqlValue::Text(unescape(tree.escaped(node)))),
            ValueKind::Scalar => Ok(from_json(str::from_utf8(tree.raw(node)).unwrap_or("null"))),
            ValueKind::Array | ValueKind::Object => {
                tree.copy(node, MAX_ROW_BYTES, &mut compact);
                Ok(SqlValue::Text(compact.into()))
            }
        }
    }
}

pub(super) struct Lines<'a>(pub(super) Text<'a>);

impl Relation for Lines<'_> {
    fn columns(&self) -> Vec<Column> {
        let column = |(name, declared): (&str, _)| Column { name: name.to_owned(), declared };
        [("n", "NUMERIC"), ("text", "TEXT")].map(column).into()
    }

    fn scan(&self) -> Box<dyn Scan + '_> {
        Box::new(LineScan { text: self.0, line: 0..0, next: 0, number: 0 })
    }
}

struct LineScan<'a> {
    text: Text<'a>,
    line: Range<usize>,
    next: usize,
    number: i64,
}

impl Scan for LineScan<'_> {
    fn advance(&mut self) -> bool {
        self.number += 1;
        self.text.line_at(self.next).map(|found| (self.line, self.next) = found).is_some()
    }

    fn value(&self, column: usize) -> Result<SqlValue<'_>, String> {
        if column == 0 {
            return Ok(SqlValue::Integer(self.number));
        }
        if self.line.len() > MAX_ROW_BYTES {
            return Err(TOO_LARGE.to_owned());
        }
        let mut line = Vec::with_capacity(self.line.len());
        self.text.slice(self.line.clone()).decode_into(&mut line);
        line.pop_if(|last| *last == b'\r');
        Ok(SqlValue::Text(line.into()))
    }
}
