//! Finds the dialect and the header of a delimited table, from its start.

use std::cmp::Reverse;

use super::delimited::{DelimitedReader, Dialect};
use super::number::{DecimalMark, is_placeholder};
use super::row::{Cell, Row};

const SAMPLE_ROWS: usize = 100;

/// The most rows above the header, such as a title or a warning.
const MAX_TITLE_ROWS: usize = 8;

/// The first words of lines of C and of assembly, which are often aligned with tabs.
const DIRECTIVES: &[&str] = &[
    "#define", "#endif", "#if", "#ifdef", "#ifndef", "#include", "%define", "%ifdef", "%include",
    ".align", ".byte", ".globl", ".long", ".p2align", ".quad", ".section", ".text", ".type",
    ".word", "/*",
];

/// A text with this many directives among its first rows is source code.
const MIN_DIRECTIVES: usize = 3;

pub(super) struct Sniffed {
    pub(super) dialect: Dialect,
    /// Empty names stand for a header that is missing.
    pub(super) names: Vec<String>,
    /// The offset of the header, if there is one, and of the rows.
    pub(super) header: Option<usize>,
    pub(super) start: usize,
    regular_rows: usize,
}

pub(super) fn sniff(sample: &str) -> Option<Sniffed> {
    // Most writers of tabs and pipes never quote, and then a stray quote must not swallow rows.
    let quotes = sample.contains('"');
    [(b'\t', quotes), (b'\t', false), (b',', true), (b';', true), (b'|', quotes), (b'|', false)]
        .into_iter()
        .filter(|&(delimiter, _)| may_delimit(delimiter, sample.as_bytes()))
        .filter_map(|(delimiter, quoting)| {
            read_as(sample, &Dialect { delimiter, quoting, numbers: Vec::new() })
        })
        .min_by_key(|it| Reverse((it.header.is_some(), it.regular_rows, it.names.len())))
}

/// Rules out a `delimiter` that most rows lack, for less than it costs to build a parser.
fn may_delimit(delimiter: u8, sample: &[u8]) -> bool {
    let (mut with, mut without, mut start) = (0, 0, 0);
    for end in memchr::memchr_iter(b'\n', sample).chain([sample.len()]) {
        let line = &sample[std::mem::replace(&mut start, end + 1)..end];
        // A quoted cell may hold any number of lines.
        if memchr::memchr_iter(b'"', line).any(|at| at == 0 || line[at - 1] == delimiter) {
            return memchr::memchr(delimiter, sample).is_some();
        }
        if memchr::memchr(delimiter, line).is_some() {
            with += 1;
        } else {
            without += usize::from(line.iter().any(u8::is_ascii_alphanumeric));
        }
        if with + without == SAMPLE_ROWS {
            break;
        }
    }
    with > 0 && without <= with + MAX_TITLE_ROWS
}

fn read_as(sample: &str, dialect: &Dialect) -> Option<Sniffed> {
    let mut reader = DelimitedReader::new(sample, 0, dialect);
    let read = || {
        let mut row = Row::default();
        reader.read(&mut row).map(|()| row)
    };
    let rows: Vec<Row> = std::iter::from_fn(read).take(SAMPLE_ROWS).collect();
    let raw = |row: &Row| &sample[row.span.clone()];
    if rows.iter().filter(|row| is_directive(raw(row))).count() >= MIN_DIRECTIVES {
        return None;
    }
    let mut widths: Vec<_> = rows.iter().map(Row::width).collect();
    widths.sort_unstable();
    let width = *widths.get(widths.len() / 2).filter(|&&width| width >= 2)?;
    // A spreadsheet pads a title with delimiters, and some writers end each row with one.
    let filled = |row: &Row| row.cells().filter(|cell| *cell != Cell::Null).count();
    let is_top = |row: &Row| row.width() + 1 >= width && filled(row) * 2 > width;
    let is_sparse_top = |row: &Row| row.width() == width;
    let top = || rows.iter().take(MAX_TITLE_ROWS + 1);
    let at = top().position(is_top).or_else(|| top().position(is_sparse_top))?;
    let is_title = rows[at].width() < width && rows.get(at + 1).is_some_and(is_header_like);
    let (first, rest) = rows[at + usize::from(is_title)..].split_first()?;
    let regular_rows =
        rest.iter().filter(|row| row.width().abs_diff(width) <= 1 && row.width() > 1);
    let regular_rows = regular_rows.count();
    let exact_rows = rest.iter().filter(|row| row.width() == width).count();
    if exact_rows == 0
        || (regular_rows + 1) * 10 < rest.len() * 9
        || exact_rows * 3 < rest.len() * 2
    {
        return None;
    }

    let numbers: Vec<_> = (0..width).map(|column| decimal_mark(rest, column, dialect)).collect();
    let holds_data = |column: usize| rest.iter().any(|row| row.cell(column) != Cell::Null);
    let has_header = is_header_like(first)
        && !resembles(first, &rest[0])
        && (0..width).filter(|&it| holds_data(it)).count() >= 2;
    let has_numbers = (0..width).any(|column| numbers[column].is_some() && holds_data(column));
    if !(has_header || (has_numbers && width >= 3)) {
        return None;
    }
    // A tab that starts most rows indents them, unless the header names a column before it.
    let is_indented = rest.iter().filter(|row| raw(row).starts_with('\t')).count() * 2 > rest.len();
    if is_indented && !(dialect.delimiter == b'\t' && has_header && first.cell(0) != Cell::Null) {
        return None;
    }
    let name = |column| match first.cell(column) {
        Cell::Text(name) if has_header => name.to_owned(),
        _ => String::new(),
    };
    let is_trailing = |column| name(column).is_empty() && !holds_data(column);
    let named = width.max(first.width());
    Some(Sniffed {
        names: (0..named - usize::from(is_trailing(named - 1))).map(name).collect(),
        dialect: Dialect { numbers, ..*dialect },
        header: has_header.then_some(first.span.start),
        start: if has_header { first.span.end } else { first.span.start },
        regular_rows: exact_rows,
    })
}

fn is_directive(line: &str) -> bool {
    line.split_ascii_whitespace().next().is_some_and(|word| DIRECTIVES.contains(&word))
}

/// Whether `row` reads as names, and not as data, prose, code or a line of a log.
fn is_header_like(row: &Row) -> bool {
    let is_year = |text: &str| text.len() == 4 && matches!(text.parse(), Ok(1900..2100));
    let is_name = |text: &str| {
        let digits = text.bytes().filter(u8::is_ascii_digit).count();
        let is_code = text.contains(['{', '}', '=', '"', ';'])
            || text.matches('(').count() != text.matches(')').count();
        let is_wordy = text.len() > 120 || text.split(' ').count() > 8;
        text.contains(char::is_alphabetic) && digits <= 6 && !is_code && !is_wordy
    };
    let names = || row.cells().filter(|cell| *cell != Cell::Null).map(Cell::text);
    names().any(is_name) && names().all(|text| is_name(text) || is_year(text))
}

/// Whether most cells of `row` are words that recur in `next`, but for their digits.
fn resembles(row: &Row, next: &Row) -> bool {
    let letters = |cell: Cell<'_>| cell.filled().map(|it| it.replace(char::is_numeric, ""));
    let recurs = |&(cell, below): &_| {
        letters(cell).is_some_and(|it| it.contains(char::is_alphabetic))
            && letters(cell) == letters(below)
    };
    row.cells().zip(next.cells()).filter(recurs).count() * 2 > row.width()
}

/// How `column` spells its numbers, if it is mostly numbers. One that is empty so far may yet be.
fn decimal_mark(rows: &[Row], column: usize, dialect: &Dialect) -> Option<DecimalMark> {
    let texts = || rows.iter().map(|row| row.cell(column).text()).filter(|it| !is_placeholder(it));
    if texts().any(|text| matches!(text.as_bytes(), [b'0', b'0'..=b'9', ..])) {
        return None;
    }
    // `1,234` reads both ways. Semicolons are the delimiter where the comma is the decimal mark.
    let has_comma = texts().any(|text| text.contains(','));
    let mut marks = [DecimalMark::Point, DecimalMark::Comma];
    if dialect.delimiter == b';' && has_comma {
        marks.reverse();
    }
    let misfits = |mark: &DecimalMark| texts().filter(|text| mark.parse(text).is_none()).count();
    marks.into_iter().min_by_key(misfits).filter(|mark| misfits(mark) * 4 <= texts().count())
}
