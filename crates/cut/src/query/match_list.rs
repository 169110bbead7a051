//! Fills a page with matching lines, numbered and with their context, as `grep -n -C 2` shows them.

use std::collections::VecDeque;
use std::ops::Range;

use weir_json::Position;

use super::line::{Searched, opening, readable};
use super::pattern::Pattern;
use crate::text::{Text, floor_char};

/// The most that is shown at once of a matching line, and of one beside it.
const WIDEST_MATCH: usize = 1200;
const WIDEST_CONTEXT: usize = 240;

/// Finding each further match can read the rest of its line again, so the count stops at this many in
/// all, and sooner in a huge line.
const MAX_REPEATS: usize = 100_000;
const MIN_REPEATS_IN_LINE: usize = 1000;
const MAX_REREAD_BYTES: usize = 1 << 30;

pub(super) struct MatchList<'a> {
    pattern: &'a Pattern,
    room: usize,
    context: usize,
    /// Go on past a full page, to count the matches.
    counting: bool,
    pub(super) content: String,
    /// Some line on the page is too long to be shown whole.
    pub(super) has_windows: bool,
    /// The matching lines on the page, and in all.
    pub(super) shown: usize,
    pub(super) found: usize,
    /// The matches after the first in each line, and whether their count stopped early.
    pub(super) repeats: usize,
    pub(super) uncounted: bool,
    /// Where the next page starts once this one is full: a line, and an offset in it.
    pub(super) resume: Option<(Position, usize)>,
}

/// A stretch of text to search.
pub(super) struct Haystack<'a> {
    /// The pointer that introduces the text's matches.
    pub(super) label: Option<&'a str>,
    pub(super) text: Text<'a>,
    /// The offset of `text` in the source.
    pub(super) start: usize,
    pub(super) range: Range<usize>,
    /// The index of the first line in `range`, and the offset in it that earlier pages reached.
    pub(super) index: usize,
    pub(super) within: usize,
}

impl<'a> MatchList<'a> {
    pub(super) fn new(pattern: &'a Pattern, room: usize, context: usize, counting: bool) -> Self {
        Self {
            pattern,
            room,
            context,
            counting,
            content: String::new(),
            has_windows: false,
            shown: 0,
            found: 0,
            repeats: 0,
            uncounted: false,
            resume: None,
        }
    }

    pub(super) fn scan(&mut self, haystack: &Haystack<'_>) {
        let &Haystack { label, text, start, ref range, mut index, mut within } = haystack;
        let text = text.slice(0..range.end);
        let mut before: VecDeque<(Position, Text<'_>)> = VecDeque::new();
        let (mut offset, mut after, mut last_shown) = (range.start, 0, None);
        let mut decoded = DecodedOffset::default();
        while offset < range.end
            && (self.counting || self.resume.is_none())
            && !self.pattern.is_interrupted()
        {
            let end = text.skip_lines(offset, 1);
            let (at, line) = (Position { offset: start + offset, index }, text.slice(offset..end));
            let from = std::mem::take(&mut within);
            (offset, index) = (end, index + 1);

            let Some(matching) = Searched::line(line, self.pattern) else {
                if after > 0 && self.push(&self.context_row(at, line)) {
                    (after, last_shown) = (after - 1, Some(at.index));
                } else {
                    after = 0;
                    before.push_back((at, line));
                    before.drain(..before.len().saturating_sub(self.context));
                }
                continue;
            };
            self.count(&matching.bytes);
            if self.resume.is_some() {
                continue;
            }

            let first = before.front().map_or(at, |&(at, _)| at);
            let rows = self.leading_rows(&mut before);
            let heading = match (label.map(str::as_bytes), last_shown) {
                (Some(path), None) => format!("In {}:\n", readable(&path[..floor_char(path, 80)])),
                (_, Some(last)) if self.context > 0 && last + 1 + rows.len() < at.index => {
                    "--\n".to_owned()
                }
                _ => String::new(),
            };
            let base = || decoded.advance(text, at.offset - start);
            let lead = heading + &rows.concat();
            self.resume = self
                .show(lead, at.index + 1, &matching, from, base)
                .err()
                .map(|within| if within == 0 { (first, 0) } else { (at, within) });
            (after, last_shown) =
                (if self.resume.is_none() { self.context } else { 0 }, Some(at.index));
        }
    }

    fn count(&mut self, line: &[u8]) {
        self.found += 1;
        if self.counting && !self.uncounted {
            let in_line = (MAX_REREAD_BYTES / line.len().max(1)).max(MIN_REPEATS_IN_LINE);
            let limit = in_line.min(MAX_REPEATS - self.repeats);
            let repeats = self.pattern.find_iter(line).skip(1).take(limit + 1).count();
            self.repeats += repeats.min(limit);
            self.uncounted = repeats > limit;
        }
    }

    /// Shows a matching line after `lead`, or of a long one a row for each window from `from` on.
    /// The error is the offset in the line that the next page goes on from.
    fn show(
        &mut self,
        lead: String,
        number: usize,
        line: &Searched<'_>,
        from: usize,
        base: impl FnOnce() -> usize,
    ) -> Result<(), usize> {
        let widest = WIDEST_MATCH.min(self.room / 2);
        if line.bytes.len() <= widest {
            let row = format!("{number}:{}\n", readable(&line.bytes));
            return self.open(lead, &row).then_some(()).ok_or(0);
        }
        let (base, mut lead) = (base(), Some(lead));
        self.has_windows = true;
        for window in line.windows(self.pattern, from, widest) {
            let bytes = window.bytes(base).map(|range| format!(" [bytes {range}]"));
            let row = format!("{number}:{}{}\n", window.text, bytes.unwrap_or_default());
            match lead.take() {
                Some(lead) => self.open(lead, &row).then_some(()).ok_or(0_usize)?,
                None => self.push(&row).then_some(()).ok_or(window.first_match)?,
            }
        }
        Ok(())
    }

    /// Adds the first row of a matching line. An empty page takes it even if its `lead` does not fit.
    fn open(&mut self, lead: String, row: &str) -> bool {
        let fits = self.push(&(lead + row)) || (self.shown == 0 && self.push(row));
        self.shown += usize::from(fits);
        fits
    }

    /// Takes the lines `before` a match, and keeps the nearest that fit in half of the page.
    fn leading_rows(&self, before: &mut VecDeque<(Position, Text<'_>)>) -> Vec<String> {
        let mut bytes = 0;
        let rows = before.drain(..).rev().map(|(at, line)| self.context_row(at, line));
        let fits = |row: &String| {
            bytes += row.len();
            bytes <= self.room / 2
        };
        let mut rows: Vec<_> = rows.take_while(fits).collect();
        rows.reverse();
        rows
    }

    fn push(&mut self, text: &str) -> bool {
        let fits = self.content.len() + text.len() <= self.room;
        if fits {
            self.content.push_str(text);
        }
        fits
    }

    fn context_row(&self, at: Position, line: Text<'_>) -> String {
        format!("{}-{}\n", at.index + 1, opening(line, WIDEST_CONTEXT.min(self.room / 8)))
    }
}

/// Turns rising offsets in a text's source into offsets in the decoded text, in one pass.
#[derive(Default)]
struct DecodedOffset {
    source: usize,
    decoded: usize,
}

impl DecodedOffset {
    fn advance(&mut self, text: Text<'_>, to: usize) -> usize {
        self.decoded += text.slice(self.source..to).decoded_len();
        self.source = to;
        self.decoded
    }
}
