//! One row of a table, and its typed cells.

use std::borrow::Cow;
use std::ops::Range;

use crate::text::quoted;

/// The most columns that a table may have.
pub(crate) const MAX_COLUMNS: usize = 1000;

/// The most bytes of cells that one row keeps.
pub(crate) const MAX_ROW_BYTES: usize = 2 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Cell<'a> {
    Null,
    /// Spelled as JSON spells a number.
    Number(&'a str),
    Text(&'a str),
    /// A boolean, an array or an object.
    Json(&'a str),
}

impl<'a> Cell<'a> {
    pub(crate) fn text(self) -> &'a str {
        match self {
            Self::Null => "null",
            Self::Number(text) | Self::Text(text) | Self::Json(text) => text,
        }
    }

    pub(crate) fn filled(self) -> Option<&'a str> {
        (self != Self::Null).then(|| self.text())
    }

    pub(crate) fn to_json(self) -> Cow<'a, str> {
        if let Self::Text(text) = self { quoted(text).into() } else { self.text().into() }
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) enum CellType {
    #[default]
    Null,
    Number,
    Text,
    Json,
}

/// A row's cells, in a buffer that the next row reuses.
#[derive(Debug, Default)]
pub(crate) struct Row {
    /// The row's bounds in the table's text or, for JSON, in the source.
    pub(crate) span: Range<usize>,
    /// The row is over [`MAX_ROW_BYTES`] or [`MAX_COLUMNS`], so cells are missing.
    pub(crate) is_oversized: bool,
    text: String,
    cells: Vec<(CellType, Range<usize>)>,
}

impl Row {
    /// The number of cells, which in a ragged table is not the number of columns.
    pub(crate) fn width(&self) -> usize {
        self.cells.len()
    }

    #[inline]
    pub(crate) fn cell(&self, column: usize) -> Cell<'_> {
        let Some((cell_type, range)) = self.cells.get(column) else { return Cell::Null };
        let text = &self.text[range.clone()];
        match cell_type {
            CellType::Null => Cell::Null,
            CellType::Number => Cell::Number(text),
            CellType::Text => Cell::Text(text),
            CellType::Json => Cell::Json(text),
        }
    }

    pub(crate) fn cells(&self) -> impl Iterator<Item = Cell<'_>> {
        (0..self.width()).map(|column| self.cell(column))
    }

    /// Says why the row, which has this `index`, cannot be read as an item.
    pub(crate) fn check_size(&self, index: usize) -> Result<(), String> {
        if !self.is_oversized {
            return Ok(());
        }
        Err(format!("Row {index} has over 2 MiB or {MAX_COLUMNS} cells, or an unclosed quote"))
    }

    pub(super) fn clear(&mut self) {
        self.text.clear();
        self.cells.clear();
        self.is_oversized = false;
    }

    #[inline]
    pub(super) fn set(&mut self, column: usize, cell_type: CellType, text: &str) {
        let start = self.text.len();
        if column >= MAX_COLUMNS || start + text.len() > MAX_ROW_BYTES {
            self.is_oversized = true;
            return;
        }
        if !text.is_empty() {
            self.text.push_str(text);
        }
        let cell = (cell_type, start..self.text.len());
        if let Some(earlier) = self.cells.get_mut(column) {
            *earlier = cell;
            return;
        }
        while self.cells.len() < column {
            self.cells.push(Default::default());
        }
        self.cells.push(cell);
    }
}
