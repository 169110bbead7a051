//! Builds a page from lines picked in any order, with a marker in each gap between them, and keeps
//! an exact account of the room that they take.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use weir_json::escape::escaped_len;

use crate::text::Width;

pub(crate) struct PageBuilder {
    /// By their numbers, which count from 1 up to `total`.
    lines: BTreeMap<usize, String>,
    /// Lines of Weir's own, by the number of the line that they go above.
    notes: BTreeMap<usize, Vec<String>>,
    /// By the first and the last line of the gap that each describes.
    labels: BTreeMap<(usize, usize), String>,
    total: usize,
    room: usize,
    width: Width,
    /// The bytes of the lines and the gap markers, each with a newline.
    used: usize,
}

impl PageBuilder {
    pub(crate) fn new(total: usize, room: usize, width: Width) -> Self {
        let (lines, notes, labels) = Default::default();
        let mut page = Self { lines, notes, labels, total, room, width, used: 0 };
        page.used = page.gap_cost(0, total + 1);
        page
    }

    pub(crate) fn room(&self) -> usize {
        self.room
    }

    pub(crate) fn width(&self) -> Width {
        self.width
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

    /// Shows `lines` in place of `gap`, if it has no label and they take no more room than its marker.
    pub(crate) fn close<'a>(
        &mut self,
        gap: RangeInclusive<usize>,
        lines: impl Iterator<Item = &'a str>,
    ) -> bool {
        let (first, last) = (*gap.start(), *gap.end());
        if self.labels.contains_key(&(first, last)) {
            return false;
        }
        let (mut saved, mut shown) = (self.gap_cost(first - 1, last + 1), Vec::new());
        for (number, line) in gap.zip(lines) {
            let Some(rest) = saved.checked_sub(self.cost(line)) else { return false };
            saved = rest;
            shown.push((number, line.to_owned()));
        }
        self.lines.extend(shown);
        self.used -= saved;
        true
    }

    pub(crate) fn shown(&self) -> usize {
        self.lines.len()
    }

    /// Writes `note` above the line `number`, or above the gap that hides it, if it fits.
    pub(crate) fn put_note(&mut self, number: usize, note: String) -> bool {
        let fits = self.spend(self.cost(&note));
        self.notes.entry(number.clamp(1, self.total + 1)).or_default().extend(fits.then_some(note));
        fits
    }

    /// Adds `label` to the marker of `gap`, if it fits.
    pub(crate) fn label(&mut self, gap: RangeInclusive<usize>, label: String) -> bool {
        let fits = self.spend(self.cost(&label) + 1);
        self.labels.extend(fits.then_some((gap.into_inner(), label)));
        fits
    }

    /// Counts up to `bytes` as used until they are [given back](Self::give_back), and says how many.
    pub(crate) fn set_aside(&mut self, bytes: usize) -> usize {
        let bytes = bytes.min(self.left());
        self.used += bytes;
        bytes
    }

    pub(crate) fn give_back(&mut self, bytes: usize) {
        self.used -= bytes;
    }

    pub(crate) fn gaps(&self) -> impl Iterator<Item = RangeInclusive<usize>> {
        let shown = || self.lines.keys().copied();
        let bounds = [0].into_iter().chain(shown()).zip(shown().chain([self.total + 1]));
        bounds.map(|(before, after)| before + 1..=after - 1).filter(|gap| !gap.is_empty())
    }

    fn spend(&mut self, bytes: usize) -> bool {
        let fits = self.used + bytes <= self.room;
        self.used += if fits { bytes } else { 0 };
        fits
    }

    pub(crate) fn finish(self) -> String {
        let (mut rows, mut previous) = (Vec::new(), 0);
        let mut notes = self.notes.into_iter().peekable();
        let lines = self.lines.into_iter().map(|(number, line)| (number, Some(line)));
        for (number, line) in lines.chain([(self.total + 1, None)]) {
            let marker = gap(previous, number).map(|marker| {
                match self.labels.get(&(previous + 1, number - 1)) {
                    Some(label) => format!("{}: {label}]", marker.trim_end_matches(']')),
                    None => marker,
                }
            });
            for (last, row) in [(number - 1, marker), (number, line)] {
                while let Some((_, above)) = notes.next_if(|(at, _)| *at <= last) {
                    rows.extend(above);
                }
                rows.extend(row);
            }
            previous = number;
        }
        if self.used <= self.room { rows.join("\n") } else { String::new() }
    }

    fn used_with(&self, number: usize, line: &str) -> usize {
        let after = match self.lines.range(number..).next() {
            Some((&shown, old)) if shown == number => {
                return self.used + self.cost(line) - self.cost(old);
            }
            next => next.map_or(self.total + 1, |(&shown, _)| shown),
        };
        let before = self.lines.range(..number).next_back().map_or(0, |(&shown, _)| shown);
        self.used + self.gap_cost(before, number) + self.cost(line) + self.gap_cost(number, after)
            - self.gap_cost(before, after)
    }

    /// The cost of [`gap`], without writing it.
    fn gap_cost(&self, before: usize, after: usize) -> usize {
        let digits = |number: usize| number.ilog10() as usize + 1;
        match after - before {
            1 => 0,
            2 => self.cost("[… line ]") + digits(before + 1),
            _ => self.cost("[… lines -]") + digits(before + 1) + digits(after - 1),
        }
    }

    pub(crate) fn cost(&self, row: &str) -> usize {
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_gap_costs_what_its_marker_does() {
        for width in [Width::Decoded, Width::Escaped] {
            let page = PageBuilder::new(2000, 1000, width);
            for (before, after) in [(0, 1), (0, 2), (8, 10), (9, 11), (8, 11), (99, 1001)] {
                let written = gap(before, after).map_or(0, |marker| page.cost(&marker));
                assert_eq!(page.gap_cost(before, after), written, "{before} to {after}");
            }
        }
    }
}
