//! A text as lines, apart from what an agent's runtime has wrapped around it.

use std::borrow::Cow;

use crate::text::window::{Window, pop};
use crate::text::{ESC, is_wrapper_tag};

/// The most lines of wrapping at either end.
const MAX_WRAPPING_LINES: usize = 8;

/// The most bytes that are copied to take the line numbers off a text.
const MAX_UNNUMBERED_BYTES: usize = 16 << 20;

/// The starts of the lines that runtimes put before a command's output.
const HEADERS: &[&str] = &[
    "Chunk ID:",
    "Exit code",
    "Original token count:",
    "Process exited with code",
    "Total output lines:",
    "Wall time:",
];

/// The starts of the lines that runtimes put after a command's output.
const TRAILERS: &[&str] = &[
    "Exit Code:",
    "Process Group PGID:",
    "Shell cwd was reset",
    "[Command finished with exit code",
    "[Current working directory:",
    "[Python interpreter:",
    "[The command completed with exit code",
];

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

    fn ending_after(self, line: Line<'a>) -> Self {
        let end = (line.start + line.raw.len() + 1).min(self.text.len());
        Self { end: (line.number + 1, end), ..self }
    }

    fn lines_from_end(&self) -> impl Iterator<Item = Line<'a>> {
        std::iter::successors(self.last_line(), |line| self.before(*line))
            .take(MAX_WRAPPING_LINES + 1)
    }

    /// The body, if it is a run of lines that count up, as a runtime shows a file.
    fn numbered_body(self) -> Option<Self> {
        const LINES_CHECKED: usize = 8;
        let number = |line: Line<'_>| split_number(line.text).map(|(number, _)| number);
        let first = self.lines().take(MAX_WRAPPING_LINES).find(|line| number(*line).is_some())?;
        let last = self.lines_from_end().find(|line| number(*line).is_some())?;
        let body = self.starting_at(first).ending_after(last);
        let counts_up = body.lines().map(number).zip(number(first)?..).take(LINES_CHECKED);
        let counted = counts_up.filter(|&(found, expected)| found == Some(expected)).count();
        // Rows with as many tabs as their header, or all with the same several, are a table with ids.
        let tabs = |line: Line<'_>| line.text.matches('\t').count();
        let is_table = first.text.starts_with(|c: char| c.is_ascii_digit())
            && tabs(first) > 0
            && body.lines().take(LINES_CHECKED).all(|line| tabs(line) == tabs(first))
            && self.before(first).map_or(tabs(first) > 1, |header| tabs(header) == tabs(first))
            && !first.text.contains('→');
        (counted == LINES_CHECKED && !is_table).then_some(Self { is_numbered: true, ..body })
    }

    fn without_wrapping(self) -> Self {
        let is_header = |line: &Line<'_>| {
            let text = line.text.trim_end();
            text == "Output:"
                || is_wrapper_tag(text)
                || HEADERS.iter().any(|it| text.starts_with(it))
        };
        let first = self.lines().take(MAX_WRAPPING_LINES).find(|line| !is_header(line));
        let body = first.map_or(self, |first| self.starting_at(first));
        let reminder = body.lines_from_end().find(|line| line.text == "<system-reminder>");
        let is_trailer = |line: &Line<'_>| {
            let text = line.text.trim();
            text.is_empty()
                || is_wrapper_tag(text)
                || TRAILERS.iter().any(|it| text.starts_with(it))
                || reminder.is_some_and(|reminder| line.number > reminder.number)
        };
        let last = body.lines_from_end().find(|line| !is_trailer(line));
        last.map_or(body, |last| body.ending_after(last))
    }
}

/// Splits `    12→text`, `    12\ttext`, `12: text` or `00012| text`.
fn split_number(line: &str) -> Option<(usize, &str)> {
    let padded = line.trim_start_matches(' ');
    let (digits, rest) =
        padded.split_at(padded.bytes().take(9).take_while(u8::is_ascii_digit).count());
    let text = match rest.as_bytes().first() {
        None => rest,
        Some(b'\t') => &rest[1..],
        Some(b':' | b'|') => rest[1..].strip_prefix(' ').or((rest.len() == 1).then_some(""))?,
        _ => rest.strip_prefix('→')?,
    };
    Some((digits.parse().ok()?, text))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wrapping_is_told_from_the_body() {
        let numbered = |format: fn(usize) -> String| (1..=9).map(format).collect::<String>();
        let cat = format!("The file a.py:\n{}\n<note_1>", numbered(|n| format!("{n:6}\tx\r\n")));
        let table = format!("id\tname\n{}", numbered(|n| format!("{n}\tx\n")));
        for (text, first, body_lines, wrapping) in [
            (&*cat, "x", 9, 3),
            (&numbered(|n| format!("{n:6}→ x\n")), " x", 9, 0),
            (&numbered(|n| format!("{n}\tx\n")), "x", 9, 0),
            (&table, "id\tname", 10, 0),
            ("<untrusted_context>\nOutput: a\nb\nExit Code: 1\n</untrusted_context>", "a", 2, 3),
            ("a\n\n<system-reminder>\nStop now.\n</system-reminder>\n", "a", 1, 4),
            ("<tool_output>\nExit code: 1\nOutput:\na\nb\n</tool_output>\n", "a", 2, 4),
            ("<html>\na\n</html>", "<html>", 3, 0),
        ] {
            let source = Source::new(text);
            let found = (source.lines().next().unwrap().text, source.lines().count());
            assert_eq!(
                (found, source.wrapping().count()),
                ((first, body_lines), wrapping),
                "{text}"
            );
            assert_eq!(source.body_lines(), body_lines);
        }
    }
}
