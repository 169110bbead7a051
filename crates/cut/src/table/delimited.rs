//! Reads rows whose cells are separated by commas, semicolons, tabs or pipes.

use csv_core::{ReadRecordResult, ReaderBuilder};

use super::number::{DecimalMark, is_placeholder};
use super::row::{CellType, MAX_COLUMNS, MAX_ROW_BYTES, Row};

#[derive(Clone, Debug)]
pub(super) struct Dialect {
    pub(super) delimiter: u8,
    pub(super) quoting: bool,
    /// For each column of numbers, how they are spelled.
    pub(super) numbers: Vec<Option<DecimalMark>>,
}

pub(super) struct DelimitedReader<'a> {
    text: &'a str,
    offset: usize,
    dialect: &'a Dialect,
    parser: Box<csv_core::Reader>,
    bytes: Vec<u8>,
    ends: Vec<usize>,
}

impl<'a> DelimitedReader<'a> {
    pub(super) fn new(text: &'a str, offset: usize, dialect: &'a Dialect) -> Self {
        let Dialect { delimiter, quoting, .. } = *dialect;
        let parser = Box::new(ReaderBuilder::new().delimiter(delimiter).quoting(quoting).build());
        Self { text, offset, dialect, parser, bytes: vec![0; 1024], ends: vec![0; MAX_COLUMNS] }
    }

    /// Reads the next row that is not empty, a rule, a code fence or a count of the rows.
    pub(super) fn read(&mut self, row: &mut Row) -> Option<()> {
        loop {
            self.read_record(row)?;
            let raw = &self.text[row.span.clone()];
            let is_rule = raw.bytes().all(|byte| b"-+|:= \t".contains(&byte)) && raw.contains("--");
            let is_empty = raw.bytes().all(|byte| byte == self.dialect.delimiter || byte == b' ');
            let is_count = row.width() == 1 && (raw.ends_with(" rows)") || raw == "(1 row)");
            if !(is_rule || is_empty || is_count || raw == "```") {
                return Some(());
            }
        }
    }

    fn read_record(&mut self, row: &mut Row) -> Option<()> {
        row.clear();
        let (start, mut written, mut width) = (self.offset, 0, 0);
        loop {
            let input = &self.text.as_bytes()[self.offset..];
            let (result, read, bytes, ends) =
                self.parser.read_record(input, &mut self.bytes[written..], &mut self.ends[width..]);
            (self.offset, written, width) = (self.offset + read, written + bytes, width + ends);
            match result {
                ReadRecordResult::Record => break,
                ReadRecordResult::End => return None,
                ReadRecordResult::InputEmpty => {}
                ReadRecordResult::OutputFull if written < MAX_ROW_BYTES => {
                    self.bytes.resize(written * 2, 0);
                }
                ReadRecordResult::OutputFull | ReadRecordResult::OutputEndsFull => {
                    (row.is_oversized, written, width) = (true, 0, 0);
                }
            }
        }
        let raw = self.text[start..self.offset].trim_start_matches(['\r', '\n']);
        let start = self.offset - raw.len();
        row.span = start..start + raw.trim_end_matches(['\r', '\n']).len();
        if row.is_oversized {
            return Some(());
        }

        let record = str::from_utf8(&self.bytes[..written]).ok()?;
        let mut ends = &self.ends[..width];
        // Markdown and database shells draw a pipe at both ends of a row.
        if self.dialect.delimiter == b'|' && raw.starts_with('|') && width > 2 {
            ends = &ends[1..width - usize::from(raw.trim_end().ends_with('|'))];
        }
        let mut from = 0;
        for (column, &end) in ends.iter().enumerate() {
            self.set_cell(row, column, &record[from..end]);
            from = end;
        }
        Some(())
    }

    fn set_cell(&self, row: &mut Row, column: usize, text: &str) {
        let trimmed = text.trim_ascii();
        let mark = self.dialect.numbers.get(column).copied().flatten();
        match mark.and_then(|mark| mark.parse(trimmed)) {
            Some(number) => row.set(column, CellType::Number, &number),
            None if trimmed.is_empty() || (mark.is_some() && is_placeholder(trimmed)) => {
                row.set(column, CellType::Null, "");
            }
            None => row.set(column, CellType::Text, trimmed),
        }
    }
}
