//! Reads Python's `repr` of a list of dicts or of tuples, as database tools print their rows.

use std::borrow::Cow;

use rustc_hash::FxHashMap;

use super::number::is_json_number;
use super::row::{CellType, MAX_COLUMNS, MAX_ROW_BYTES, Row};
use crate::text::window::find_either;

/// The list starts within this many bytes, after at most a label or a warning.
const MAX_PREAMBLE: usize = 400;

const MAX_KEY_BYTES: usize = 256;

/// The column of each key, as the text spells it.
pub(super) type Keys<'a> = FxHashMap<&'a str, usize>;

pub(super) struct ReprReader<'a> {
    text: &'a str,
    offset: usize,
    /// For each place in a dict: its latest key, spelled up to the value, and that key's column.
    /// Records mostly repeat their keys, which then need no parsing and no look-up.
    recent_keys: Vec<(&'a str, Option<usize>)>,
}

/// The offset of the first record, and the columns of all records. Those of tuples have no names.
pub(super) fn survey(text: &str) -> Option<(usize, Vec<String>, Keys<'_>)> {
    let mut opens = text.bytes().take(MAX_PREAMBLE).enumerate().filter(|it| it.1 == b'[');
    let start = opens.find_map(|(at, _)| {
        let first = text[at + 1..].trim_ascii_start();
        let is_assigned = text[..at].trim_ascii_end().ends_with(['=', '(', ',']);
        (!is_assigned && (first.starts_with("{'") || first.starts_with('('))).then_some(at + 1)
    })?;
    let (mut names, mut keys, mut records) = (Vec::new(), Keys::default(), 0);
    let mut reader = ReprReader::new(text, start);
    let mut note = |place: usize, key: Option<_>| {
        match key {
            _ if names.len() == MAX_COLUMNS => {}
            Some(key) if str::len(key) <= MAX_KEY_BYTES && !keys.contains_key(key) => {
                keys.insert(key, names.len());
                names.push(string(key).unwrap_or(key.into()).into_owned());
            }
            None if place == names.len() => names.push(String::new()),
            _ => {}
        }
        None
    };
    while reader.record(&mut note, &mut |_, _| {}).is_some() {
        records += 1;
    }
    // The list is nearly all of the text, unless a record in it was cut short.
    let is_bulk = (text.len() - reader.offset) <= MAX_PREAMBLE.max(text.len() / 4);
    (records >= 2 && is_bulk && !names.is_empty()).then_some((start, names, keys))
}

impl<'a> ReprReader<'a> {
    pub(super) fn new(text: &'a str, offset: usize) -> Self {
        Self { text, offset, recent_keys: Vec::new() }
    }

    pub(super) fn read(&mut self, keys: &Keys<'_>, row: &mut Row) -> Option<()> {
        row.clear();
        let mut column_of =
            |place, key: Option<_>| key.map_or(Some(place), |key| keys.get(key).copied());
        let start = self.record(&mut column_of, &mut |column, value| match column {
            Some(column) if value.len() <= MAX_ROW_BYTES => set_cell(row, column, value),
            _ => row.is_oversized = true,
        })?;
        row.span = start..self.offset;
        Some(())
    }

    /// Gives `cell` the column and the value of each cell, and returns the record's start. `column_of`
    /// finds a column from a cell's place and key.
    fn record(
        &mut self,
        column_of: &mut dyn FnMut(usize, Option<&'a str>) -> Option<usize>,
        cell: &mut dyn FnMut(Option<usize>, &'a str),
    ) -> Option<usize> {
        let rest = self.text[self.offset..].trim_start_matches([',', ' ', '\r', '\n']);
        let start = self.text.len() - rest.len();
        let is_dict = rest.bytes().next().filter(|open| b"{(".contains(open))? == b'{';
        let (mut at, mut place) = (start + 1, 0);
        loop {
            let (key_start, mut key) = (at, None);
            let recent = self.recent_keys.get(place).copied();
            let known = recent.filter(|it| is_dict && self.text[at..].starts_with(it.0));
            at += known.map_or(0, |(spelling, _)| spelling.len());
            let (mut value, mut stop) = self.expression(&mut at)?;
            if is_dict && known.is_none() && stop == b':' {
                key = Some((value, &self.text[key_start..at]));
                (value, stop) = self.expression(&mut at)?;
            }
            if !value.is_empty() {
                let column = match (known, key) {
                    (Some((_, column)), _) => column,
                    (None, Some((key, spelling))) => {
                        let column = column_of(place, Some(key));
                        self.recent_keys.truncate(place);
                        self.recent_keys
                            .extend((place < MAX_COLUMNS).then_some((spelling, column)));
                        column
                    }
                    (None, None) if is_dict => return None,
                    (None, None) => column_of(place, None),
                };
                cell(column, value);
                place += 1;
            }
            if stop != b',' {
                self.offset = at;
                return Some(start);
            }
        }
    }

    /// The expression at `at`, and the comma, colon or bracket that ends it. Moves `at` past both.
    fn expression(&self, at: &mut usize) -> Option<(&'a str, u8)> {
        let (bytes, start, mut depth) = (self.text.as_bytes(), *at, 0_usize);
        loop {
            let byte = *bytes.get(*at)?;
            *at += 1;
            match byte {
                b'\'' | b'"' => loop {
                    *at += find_either(byte, b'\\', bytes, *at)? + 1;
                    if bytes[*at - 1] == byte {
                        break;
                    }
                    *at += 1;
                },
                b'(' | b'[' | b'{' | b'<' => depth += 1,
                b')' | b']' | b'}' | b'>' if depth > 0 => depth -= 1,
                b')' | b']' | b'}' | b',' | b':' if depth == 0 => {
                    return Some((self.text[start..*at - 1].trim_ascii(), byte));
                }
                _ => {}
            }
        }
    }
}

/// A value that JSON has no counterpart for, or that is nested, stays text as Python spelled it.
fn set_cell(row: &mut Row, column: usize, value: &str) {
    let number = value.strip_prefix("Decimal('").and_then(|it| it.strip_suffix("')"));
    let number = number.unwrap_or(value);
    match value {
        "None" | "nan" => row.set(column, CellType::Null, ""),
        "True" => row.set(column, CellType::Json, "true"),
        "False" => row.set(column, CellType::Json, "false"),
        _ if is_json_number(number) => row.set(column, CellType::Number, number),
        _ => {
            let text = string(value).or_else(|| iso_date(value).map(Cow::from));
            row.set(column, CellType::Text, text.as_deref().unwrap_or(value));
        }
    }
}

/// What a string literal stands for.
fn string(literal: &str) -> Option<Cow<'_, str>> {
    let quote = literal.chars().next().filter(|quote| matches!(quote, '\'' | '"'))?;
    let mut rest = literal[1..].strip_suffix(quote)?;
    if rest.bytes().all(|byte| byte != b'\\') {
        return Some(rest.into());
    }
    let mut text = String::new();
    while let Some((plain, escape)) = rest.split_once('\\') {
        let code = |digits: usize| {
            let code = u32::from_str_radix(escape.get(1..=digits)?, 16).ok()?;
            Some((char::from_u32(code).unwrap_or(char::REPLACEMENT_CHARACTER), digits + 1))
        };
        let (decoded, length) = match escape.chars().next()? {
            'n' => ('\n', 1),
            'r' => ('\r', 1),
            't' => ('\t', 1),
            'x' => code(2)?,
            'u' => code(4)?,
            'U' => code(8)?,
            other => (other, other.len_utf8()),
        };
        text.push_str(plain);
        text.push(decoded);
        rest = &escape[length..];
    }
    Some((text + rest).into())
}

/// A date, or a time without a zone, in the form that sorts and that SQLite reads.
fn iso_date(value: &str) -> Option<String> {
    let (class, arguments) = value.strip_prefix("datetime.")?.strip_suffix(')')?.split_once('(')?;
    let mut parts = [0_u32; 7];
    for (part, argument) in parts.iter_mut().zip(arguments.split(", ")) {
        *part = argument.parse().ok()?;
    }
    let [year, month, day, hour, minute, second, micros] = parts;
    let date = format!("{year:04}-{month:02}-{day:02}");
    match class {
        "date" => Some(date),
        "datetime" if !arguments.contains('=') => {
            let fraction = if micros == 0 { String::new() } else { format!(".{micros:06}") };
            Some(format!("{date} {hour:02}:{minute:02}:{second:02}{fraction}"))
        }
        _ => None,
    }
}
