//! Tables: named columns, and rows that are read one at a time.
//!
//! [`Table::in_text`] finds CSV and its relatives, or a Python repr of records. [`Table::in_json`]
//! finds `columns` beside `rows`. [`ColumnStats`] sums up the cells of a column.

mod delimited;
mod json;
mod number;
mod repr;
mod row;
mod sniff;
mod stats;

use rustc_hash::FxHashSet;
use weir_json::{Node, Tree};

use self::delimited::{DelimitedReader, Dialect};
use self::json::JsonReader;
use self::repr::{Keys, ReprReader};
pub(crate) use self::row::{Cell, MAX_COLUMNS, MAX_ROW_BYTES, Row};
pub(crate) use self::stats::ColumnStats;
use crate::layout::Part;
use crate::text::quoted;

pub(crate) struct Table<'a> {
    columns: Vec<String>,
    body: Body<'a>,
}

enum Body<'a> {
    Delimited { text: &'a str, header: Option<usize>, start: usize, dialect: Dialect },
    Repr { text: &'a str, start: usize, keys: Keys<'a> },
    Json { tree: Tree<'a>, rows: Part },
}

impl<'a> Table<'a> {
    /// The bytes from which a text is judged to be a table.
    pub(crate) const SAMPLE_BYTES: usize = 64 << 10;

    /// `text` is decoded, and without a runtime's wrapping.
    pub(crate) fn in_text(text: &'a str) -> Option<Self> {
        if let Some((start, names, keys)) = repr::survey(text) {
            return Some(Self::new(names, Body::Repr { text, start, keys }));
        }
        let sample = &text[..text.floor_char_boundary(Self::SAMPLE_BYTES)];
        let sniff::Sniffed { dialect, names, header, start, .. } = sniff::sniff(sample)?;
        Some(Self::new(names, Body::Delimited { text, header, start, dialect }))
    }

    /// `part`, which is within `root`, is the array of rows or the object that holds it.
    pub(crate) fn in_json(tree: Tree<'a>, root: Node, part: &Part) -> Option<Self> {
        let (names, rows) = json::survey(tree, root, part)?;
        Some(Self::new(names, Body::Json { tree, rows }))
    }

    fn new(names: Vec<String>, body: Body<'a>) -> Self {
        Self { columns: unique_names(names), body }
    }

    /// The names of the columns, which are [unique](unique_names).
    pub(crate) fn columns(&self) -> &[String] {
        &self.columns
    }

    /// The offset of the header in the text, if it has one.
    pub(crate) fn header(&self) -> Option<usize> {
        if let Body::Delimited { header, .. } = self.body { header } else { None }
    }

    /// Whether `column` is one of numbers, in a format whose cells have no types of their own.
    pub(crate) fn is_numeric(&self, column: usize) -> Option<bool> {
        let Body::Delimited { dialect, .. } = &self.body else { return None };
        Some(dialect.numbers.get(column)?.is_some())
    }

    /// Whether `row` is a line of something else, in a format where any line passes for a row.
    pub(crate) fn is_ragged(&self, row: &Row) -> bool {
        let (width, expected) = (row.width(), self.columns.len());
        matches!(self.body, Body::Delimited { .. })
            && (width * 2 <= expected || width > expected + 1)
    }

    /// `row` as a JSON object of these `columns`. With none, it has all, and any cells beyond them.
    pub(crate) fn object(&self, row: &Row, columns: &[usize]) -> String {
        let member = |column: usize| {
            let cell = row.cell(column);
            let name = match self.columns.get(column) {
                Some(name) => quoted(name),
                None => cell.filled().map(|_| format!("\"column_{}\"", column + 1))?,
            };
            Some(format!("{name}:{}", cell.to_json()))
        };
        let all = 0..if columns.is_empty() { self.columns.len().max(row.width()) } else { 0 };
        let members: Vec<_> = columns.iter().copied().chain(all).filter_map(member).collect();
        format!("{{{}}}", members.join(","))
    }

    pub(crate) fn rows(&self) -> Rows<'_> {
        let reader = match &self.body {
            Body::Delimited { text, start, dialect, .. } => {
                Reader::Delimited(DelimitedReader::new(text, *start, dialect))
            }
            Body::Repr { text, start, keys } => Reader::Repr(ReprReader::new(text, *start), keys),
            Body::Json { tree, rows } => Reader::Json(JsonReader::new(*tree, rows)),
        };
        Rows { reader, row: Row::default() }
    }
}

/// Lends one row at a time.
pub(crate) struct Rows<'a> {
    reader: Reader<'a>,
    row: Row,
}

enum Reader<'a> {
    Delimited(DelimitedReader<'a>),
    Repr(ReprReader<'a>, &'a Keys<'a>),
    Json(JsonReader<'a>),
}

impl Rows<'_> {
    pub(crate) fn next_row(&mut self) -> Option<&Row> {
        match &mut self.reader {
            Reader::Delimited(reader) => reader.read(&mut self.row),
            Reader::Repr(reader, keys) => reader.read(keys, &mut self.row),
            Reader::Json(reader) => reader.read(&mut self.row),
        }?;
        Some(&self.row)
    }

    /// The row that [`Self::next_row`] gave last.
    pub(crate) fn current(&self) -> &Row {
        &self.row
    }
}

/// Names that differ even in SQL, which ignores case. An empty third name becomes `column_3`, and a
/// second `id` becomes `id_2`.
pub(crate) fn unique_names(names: impl IntoIterator<Item = String>) -> Vec<String> {
    let names: Vec<_> = names.into_iter().collect();
    let given: FxHashSet<_> = names.iter().map(|name| name.to_ascii_lowercase()).collect();
    let mut taken = FxHashSet::default();
    let unique = |(name, position): (&String, usize)| {
        let base = if name.is_empty() { format!("column_{position}") } else { name.clone() };
        let (mut candidate, mut repeat) = (base.clone(), 1);
        loop {
            let folded = candidate.to_ascii_lowercase();
            if (candidate == *name || !given.contains(&folded)) && taken.insert(folded) {
                return candidate;
            }
            repeat += 1;
            candidate = format!("{base}_{repeat}");
        }
    };
    names.iter().zip(1..).map(unique).collect()
}

/// The first of `names`, for a message.
pub(crate) fn list_names<'a>(names: impl ExactSizeIterator<Item = &'a str>) -> String {
    const MAX_BYTES: usize = 190;
    let (total, mut bytes) = (names.len(), 0);
    let fits = |name: &&str| {
        bytes += name.len() + 2;
        bytes <= MAX_BYTES
    };
    let listed: Vec<_> = names.take_while(fits).collect();
    match total - listed.len() {
        0 => listed.join(", "),
        more => format!("{} and {more} more", listed.join(", ")),
    }
}
