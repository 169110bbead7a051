//! A text as lines, apart from what an agent's runtime has wrapped around it.

mod wrapping;

use std::borrow::Cow;

use self::wrapping::split_number;
use crate::text::ESC;
use crate::text::window::{Window, pop};

/// The most bytes that are copied to take the line numbers off a text.
const MAX_UNNUMBERED_BYTES: usize = 16 << 20;

/// A text, and the part of it that is the tool's own: its *body*.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Source<'a> {
    text: &'a str,
    total_lines: usize,
    /// The number and the offset of the body's first line, and of the line after its last.
    start: (usize, usize),
    end: (usize, usize),
    /// Each line of the body starts with its number in a file, as `cat -n` prints it.
    is_numbered: bool,
    has_colours: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Line<'a> {
    /// Counts from 1 in the whole text, as the `lines` query does.
    pub(crate) number: usize,
    /// The offset in the whole text.
    pub(crate) start: usize,
    /// The line as it stands, without its line feed.
    pub(crate) raw: &'a str,
    /// The line without a runtime's line number, and without a carriage return at its end.
    pub(crate) text: &'a str,
    /// Some line of the text has a terminal sequence. Knowing that spares a search of each.
    pub(crate) may_have_colours: bool,
}

/// The lines of a source's body, which shrinks as they are read.
#[derive(Clone)]
struct Lines<'a> {
    source: Source<'a>,
    /// The line feeds that are still ahead in the window at the offset `base`.
    breaks: u64,
    base: usize,
}

impl<'a> Iterator for Lines<'a> {
    type Item = Line<'a>;

    #[inline]
    fn next(&mut self) -> Option<Line<'a>> {
        let (number, start) = self.source.start;
        if self.breaks == 0 {
            self.find_breaks()?;
        }
        let end = self.base + pop(&mut self.breaks);
        self.source.start = (number + 1, end + 1);
        Some(self.source.line(number, start, end - start))
    }
}

impl Lines<'_> {
    /// Moves the window to the end of the next line, if there is one.
    fn find_breaks(&mut self) -> Option<()> {
        let Source { text, start: (_, start), end: (_, end), .. } = self.source;
        let rest = text.as_bytes().get(start..end).filter(|rest| !rest.is_empty())?;
        let len = memchr::memchr(b'\n', rest).unwrap_or(rest.len());
        // A last line needs no line feed.
        (self.base, self.breaks) = (start + len, Window::new(&rest[len..]).any_of(b"\n") | 1);
        Some(())
    }
}

impl<'a> Source<'a> {
    pub(crate) fn new(text: &'a str) -> Self {
        let breaks = memchr::memchr_iter(b'\n', text.as_bytes()).count();
        let total_lines = breaks + usize::from(!text.is_empty() && !text.ends_with('\n'));
        let (start, end) = ((1, 0), (total_lines + 1, text.len()));
        let has_colours = memchr::memchr(ESC, text.as_bytes()).is_some();
        let whole = Self { text, total_lines, start, end, is_numbered: false, has_colours };
        whole.numbered_body().unwrap_or_else(|| whole.without_wrapping())
    }

    pub(crate) fn total_lines(&self) -> usize {
        self.total_lines
    }

    pub(crate) fn body_lines(&self) -> usize {
        self.end.0 - self.start.0
    }

    pub(super) fn is_numbered(&self) -> bool {
        self.is_numbered
    }

    /// The offset of the body in the whole text.
    pub(super) fn body_start(&self) -> usize {
        self.start.1
    }

    /// The body as it stands, line numbers included.
    pub(crate) fn raw_body(&self) -> &'a str {
        &self.text[self.start.1..self.end.1]
    }

    /// The body without line numbers, for a parser. It has as many lines as [`Self::lines`].
    pub(crate) fn body(&self) -> Cow<'a, str> {
        if !self.is_numbered || self.raw_body().len() > MAX_UNNUMBERED_BYTES {
            return self.raw_body().into();
        }
        self.lines().flat_map(|line| [line.text, "\n"]).collect::<String>().into()
    }

    /// Up to `bytes` of the text as it stands, from the start of `line`.
    pub(super) fn raw_from(&self, line: Line<'a>, bytes: usize) -> &'a [u8] {
        &self.text.as_bytes()[line.start..self.text.len().min(line.start + bytes)]
    }

    /// The lines of the whole text as they stand, from the offset `start`.
    pub(super) fn raw_lines_from(&self, start: usize) -> impl Iterator<Item = &'a str> + use<'a> {
        self.text.get(start..).unwrap_or_default().split('\n')
    }

    /// The lines of the body.
    pub(crate) fn lines(&self) -> impl Iterator<Item = Line<'a>> + Clone + use<'a> {
        Lines { source: *self, breaks: 0, base: 0 }
    }

    /// `first` and the lines of the body after it.
    pub(crate) fn lines_from(&self, first: Line<'a>) -> impl Iterator<Item = Line<'a>> + use<'a> {
        self.starting_at(first).lines()
    }

    /// What to add to a line's number to get the number that a runtime printed before it.
    pub(super) fn number_shift(&self) -> Option<isize> {
        let first = self.lines().next().filter(|_| self.is_numbered)?;
        let (printed, _) = split_number(first.raw.trim_end_matches('\r'))?;
        Some(printed.cast_signed() - first.number.cast_signed())
    }

    pub(crate) fn last_line(&self) -> Option<Line<'a>> {
        self.line_before(self.end.0, self.end.1)
    }

    pub(crate) fn after(&self, line: Line<'a>) -> Option<Line<'a>> {
        self.line_at(line.number + 1, line.start + line.raw.len() + 1)
    }

    pub(crate) fn before(&self, line: Line<'a>) -> Option<Line<'a>> {
        self.line_before(line.number, line.start)
    }

    /// The line that holds the offset `at`, or else the last. It is `from` or a later one.
    pub(super) fn line_holding(&self, at: usize, from: Line<'a>) -> Line<'a> {
        if at <= from.start + from.raw.len() {
            return from;
        }
        let between = &self.text.as_bytes()[from.start..at.min(self.end.1 - 1).max(from.start)];
        let Some(last) = memchr::memrchr(b'\n', between) else { return from };
        let number = from.number + memchr::memchr_iter(b'\n', between).count();
        self.line_at(number, from.start + last + 1).unwrap_or(from)
    }

    /// The line in which `stretch` ends. It is a part of [`Self::body`] that starts in the line `from`.
    pub(super) fn line_after_stretch(&self, from: Line<'a>, stretch: &[u8]) -> Line<'a> {
        if let Some(start) = stretch.first().and_then(|it| self.text.as_bytes().element_offset(it))
        {
            return self.line_holding(start + stretch.len(), from);
        }
        memchr::memchr_iter(b'\n', stretch).fold(from, |line, _| self.after(line).unwrap_or(line))
    }

    /// Whether a line of the body has more than `bytes`.
    pub(super) fn has_line_over(&self, bytes: usize) -> bool {
        let mut rest = self.raw_body().as_bytes();
        while let Some(start) = rest.get(..=bytes) {
            let Some(end) = memchr::memrchr(b'\n', start) else { return true };
            rest = &rest[end + 1..];
        }
        false
    }

    /// The lines before and after the body.
    pub(super) fn wrapping(&self) -> impl Iterator<Item = Line<'a>> + use<'a> {
        let whole = Self { is_numbered: false, ..*self };
        let before = Self { start: (1, 0), end: self.start, ..whole };
        let after = Self { start: self.end, end: (self.total_lines + 1, self.text.len()), ..whole };
        before.lines().chain(after.lines())
    }

    pub(super) fn line_at(&self, number: usize, start: usize) -> Option<Line<'a>> {
        let rest = self.text.get(start..self.end.1).filter(|rest| !rest.is_empty())?;
        Some(self.line(number, start, memchr::memchr(b'\n', rest.as_bytes()).unwrap_or(rest.len())))
    }

    #[inline]
    fn line(&self, number: usize, start: usize, len: usize) -> Line<'a> {
        let raw = &self.text[start..start + len];
        let text = raw.strip_suffix('\r').unwrap_or(raw);
        let text =
            if number <= 2 || self.is_numbered { self.unlabelled(number, text) } else { text };
        Line { number, start, raw, text, may_have_colours: self.has_colours }
    }

    /// The `text` of the line `number`, without what a runtime has put before it.
    #[cold]
    fn unlabelled(&self, number: usize, text: &'a str) -> &'a str {
        let text = if number == 1 { text.trim_start_matches('\u{feff}') } else { text };
        // Gemini CLI puts a label before the first line of the output, below its opening tag.
        let text = if number == 2 { text.strip_prefix("Output: ").unwrap_or(text) } else { text };
        let unnumbered = if self.is_numbered { split_number(text) } else { None };
        unnumbered.map_or(text, |(_, rest)| rest)
    }

    fn line_before(&self, number: usize, offset: usize) -> Option<Line<'a>> {
        let earlier = self.text.as_bytes().get(self.start.1..offset.checked_sub(1)?)?;
        let start = memchr::memrchr(b'\n', earlier).map_or(0, |at| at + 1) + self.start.1;
        self.line_at(number - 1, start)
    }

    fn starting_at(self, line: Line<'a>) -> Self {
        Self { start: (line.number, line.start), ..self }
    }
}
