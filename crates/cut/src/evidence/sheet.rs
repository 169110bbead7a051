//! The page as it fills: lines in source order, and an exact account of the room they take.

use std::collections::BTreeMap;

use super::Evidence;
use crate::page::escaped_len;
use crate::text::Width;

pub(super) struct Sheet {
    lines: BTreeMap<usize, String>,
    total: usize,
    room: usize,
    width: Width,
    /// The lines and the gap markers, each with a newline.
    used: usize,
}

impl Sheet {
    pub(super) fn new(total: usize, room: usize, width: Width) -> Self {
        let mut sheet = Self { lines: BTreeMap::new(), total, room, width, used: 0 };
        sheet.used = sheet.gap_cost(0, total + 1);
        sheet
    }

    pub(super) fn room(&self) -> usize {
        self.room
    }

    pub(super) fn left(&self) -> usize {
        self.room.saturating_sub(self.used)
    }

    pub(super) fn get(&self, number: usize) -> Option<&str> {
        self.lines.get(&number).map(String::as_str)
    }

    /// Whether a line next to this one is shown, and is not blank.
    pub(super) fn adjoins(&self, number: usize) -> bool {
        [number - 1, number + 1]
            .iter()
            .any(|&next| self.get(next).is_some_and(|line| !line.is_empty()))
    }

    /// Whether showing `line` would take no more room than the marker that it replaces.
    pub(super) fn is_free(&self, number: usize, line: &str) -> bool {
        self.used_with(number, line) <= self.used
    }

    /// Shows `line`, or a new form of it, if it fits.
    pub(super) fn put(&mut self, number: usize, line: String) -> bool {
        let used = self.used_with(number, &line);
        let fits = used <= self.room;
        if fits {
            self.lines.insert(number, line);
            self.used = used;
        }
        fits
    }

    pub(super) fn finish(self) -> Evidence {
        let (lines, mut previous) = (self.lines.len(), 0);
        let mut rows = Vec::new();
        for (number, line) in self.lines {
            rows.extend(gap(previous, number));
            rows.push(line);
            previous = number;
        }
        rows.extend(gap(previous, self.total + 1));
        let content = if self.used <= self.room { rows.join("\n") } else { String::new() };
        Evidence { content, lines }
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
            Width::Source => escaped_len(row) + 2,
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
