//! Turns offsets in a parser's input into places that a query can read.

use std::fmt;
use std::ops::Range;

use super::block::{Block, Role};
use crate::views::overview::source::{Line, Source};

/// A place that starts or ends inside a longer line than this is given in bytes.
const MAX_SHORT_LINE: usize = 2000;

/// Inclusive, as the queries `lines` and `bytes` are.
#[derive(Clone, Copy)]
pub(super) enum Place {
    Lines(usize, usize),
    Bytes(usize, usize),
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Lines(first, last) if first == last => write!(f, "line {first}"),
            Self::Lines(first, last) => write!(f, "lines {first}-{last}"),
            Self::Bytes(first, last) => write!(f, "bytes {first}-{last}"),
        }
    }
}

/// Walks forward through a source, so it must be asked for offsets in order.
pub(super) struct Places<'a> {
    source: Source<'a>,
    line: Line<'a>,
    /// The offset of `line` in the input.
    offset: usize,
    /// The input is a copy of the body without its line numbers. Otherwise its offsets are the source's.
    is_copy: bool,
    /// The offset of the input's end.
    end: usize,
}

impl<'a> Places<'a> {
    /// For offsets in the source itself. `None` if its body is empty.
    pub(super) fn in_source(source: &Source<'a>) -> Option<Self> {
        let line = source.lines().next()?;
        let end = line.start + source.raw_body().len();
        Some(Self { source: *source, line, offset: line.start, is_copy: false, end })
    }

    /// For offsets in `body`, which [`Source::body`] gave.
    pub(super) fn in_body(source: &Source<'a>, body: &str) -> Option<Self> {
        let is_copy = body.len() != source.raw_body().len();
        Some(Self { offset: 0, is_copy, end: body.len(), ..Self::in_source(source)? })
    }

    pub(super) fn end(&self) -> usize {
        self.end
    }

    /// A place that is as long to write as any other.
    pub(super) fn widest(&self) -> Place {
        let (lines, bytes) = (self.source.total_lines(), self.source.raw_body().len());
        if self.source.has_line_over(MAX_SHORT_LINE) {
            Place::Bytes(self.line.start + bytes - 1, self.line.start + bytes)
        } else {
            Place::Lines(lines - 1, lines)
        }
    }

    /// The number of the line that holds `offset`.
    pub(super) fn line_of(&mut self, offset: usize) -> usize {
        self.seek(offset);
        self.line.number
    }

    pub(super) fn of(&mut self, span: Range<usize>) -> Place {
        let last = span.end.saturating_sub(1).max(span.start);
        let [first, last] = [span.start, last].map(|offset| (self.seek(offset), self.line));
        if first.1.raw.len().max(last.1.raw.len()) > MAX_SHORT_LINE {
            Place::Bytes(first.0, last.0)
        } else {
            Place::Lines(first.1.number, last.1.number)
        }
    }

    /// Moves to the line that holds `offset`, and returns the same offset in the source.
    fn seek(&mut self, offset: usize) -> usize {
        if !self.is_copy {
            let (start, ahead) = (self.line.start, offset.saturating_sub(self.offset));
            self.line = self.source.line_holding(start + ahead, self.line);
            self.offset += self.line.start - start;
        }
        loop {
            let text = if self.is_copy { self.line.text } else { self.line.raw };
            let is_past = offset > self.offset + text.len();
            let Some(next) = is_past.then(|| self.source.after(self.line)).flatten() else {
                let prefix = self.line.raw.trim_end_matches('\r').len().saturating_sub(text.len());
                return self.line.start + prefix + offset.saturating_sub(self.offset);
            };
            (self.line, self.offset) = (next, self.offset + text.len() + 1);
        }
    }

    /// Gives `entry` each heading and landmark that `parse` finds. Where a line number would not lead
    /// to it, the title ends with the bytes up to the next one.
    pub(super) fn outline(
        mut self,
        entry: &mut dyn FnMut(usize, &str),
        parse: impl FnOnce(&mut dyn FnMut(&Block)),
    ) {
        let (end, mut open) = (self.end, None::<(usize, String)>);
        let mut close = |open: Option<(usize, String)>, end: usize| {
            let Some((start, title)) = open else { return };
            let line = self.line_of(start);
            match self.of(start..end) {
                place @ Place::Bytes(..) => entry(line, &format!("{title} ({place})")),
                Place::Lines(..) => entry(line, &title),
            }
        };
        parse(&mut |block| {
            if matches!(block.role, Role::Heading(_) | Role::Landmark) {
                close(open.replace((block.span.start, block.text.clone())), block.span.start);
            }
        });
        close(open, end);
    }
}
