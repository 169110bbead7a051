//! Builds a page from lines picked in any order, with a marker in each gap between them, and keeps
//! an exact account of the room that they take.

use std::collections::BTreeMap;

use weir_json::escape::escaped_len;

use crate::text::Width;

pub(crate) struct PageBuilder {
    /// By their numbers, which count from 1 up to `total`.
    lines: BTreeMap<usize, String>,
    total: usize,
    room: usize,
    width: Width,
    /// The bytes of the lines and the gap markers, each with a newline.
    used: usize,
}

impl PageBuilder {
    pub(crate) fn new(total: usize, room: usize, width: Width) -> Self {
        let mut page = Self { lines: BTreeMap::new(), total, room, width, used: 0 };
        page.used = page.gap_cost(0, total + 1);
        page
    }

    pub(crate) fn room(&self) -> usize {
        self.room
    }

    pub(crate) fn left(&self) -> usize {
        self.room.saturating_sub(self.used)
    }

    pub(crate) fn get(&self, number: usize) -> Option<&str> {
        self.lines.get(&number).map(String::as_str)
    }

    /// Whether a line next to this one is shown, and is not blank.
    pub(crate) fn adjoins(&self, number: usize) -> bool {
        let has_text = |number| self.get(number).is_some_and(|line| !line.is_empty());
        has_text(number - 1) || has_text(number + 1)
    }

    /// Whether showing `line` would take no more room than the marker that it replaces.
    pub(crate) fn is_free(&self, number: usize, line: &str) -> bool {
        self.used_with(number, line) <= self.used
    }

    /// Shows `line`, or a new form of it, if it fits.
    pub(crate) fn put(&mut self, number: usize, line: String) -> bool {
        let used = self.used_with(number, &line);
        let fits = used <= self.room;
        if fits {
            self.lines.insert(number, line);
            self.used = used;
        }
        fits
    }

    pub(crate) fn shown(&self) -> usize {
        self.lines.len()
    }

    pub(crate) fn finish(self) -> String {
        let (mut rows, mut previous) = (Vec::new(), 0);
        for (number, line) in self.lines {
            rows.extend(gap(previous, number));
            rows.push(line);
            previous = number;
        }
        rows.extend(gap(previous, self.total + 1));
        if self.used <= self.room { rows.join("\n") } else { String::new() }
    }

    fn used_with(&self, number: usize, line: &str) -> usize {
        if let Some(old) = self.lines.get(&number) {
            return self.used + self.cost(line) - self.cost(old);
        }
        let before = self.lines.range(..number).next_back().map_or(0, |(&shown, _)| shown);
        let after = self.lines.range(number..).next().map_or(self.total + 1, |(&shown, _)| shown);
        self.used + self.gap_cost(before, number) + self.cost(line) + self.gap_cost(number, after)
            - self.gap_cost(before, after)
    }

    fn gap_cost(&self, before: usize, after: usize) -> usize {
        gap(before, after).map_or(0, |marker| self.cost(&marker))
    }

    fn cost(&self, row: &str) -> usize {
        match self.width {
            Width::Decoded => row.len() + 1,
            Width::Escaped => escaped_len(row) + 2,
        }
    }
}

/// The marker for the lines between two that are shown.
fn gap(before: usize, after: usize) -> Option<String> {
    match after - before {
        1 => None,
        2 => Some(format!("[… line {}]", before + 1)),
        _ => Some(format!("[… lines {}-{}]", before + 1, after - 1)),
    }
}
