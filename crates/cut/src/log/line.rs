//! Reads single lines of a text, in bounded memory however long they are.

use std::ops::Range;

use super::classify::{MATCHER, classify};
use super::clean;
use super::clip::{CLIP, clip};
use super::kind::LineKind;
use crate::text::{Text, Width, strip_colours};

/// The most of a line that is decoded at once.
const WINDOW: usize = 8192;

/// Windows overlap by this much, so that no phrase falls between two.
const OVERLAP: usize = 128;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct LineRef {
    /// Counts from 1.
    pub(crate) number: usize,
    pub(crate) start: usize,
}

impl LineRef {
    pub(crate) const FIRST: Self = Self { number: 1, start: 0 };

    pub(crate) fn before(self, text: Text<'_>) -> Option<Self> {
        text.line_before(self.start).map(|start| Self { number: self.number - 1, start })
    }

    pub(crate) fn after(self, text: Text<'_>) -> Option<Self> {
        let (_, start) = text.line_at(self.start)?;
        (start < text.raw().len()).then_some(Self { number: self.number + 1, start })
    }
}

/// The text of a log, which may be a part of a longer text.
#[derive(Clone, Copy)]
pub(crate) struct Log<'a> {
    pub(crate) text: Text<'a>,
    pub(crate) first: LineRef,
    /// A runtime has put a number before each line.
    pub(crate) is_numbered: bool,
}

impl<'a> Log<'a> {
    pub(crate) fn new(text: Text<'a>) -> Self {
        Self { text, first: LineRef::FIRST, is_numbered: false }
    }

    /// The bytes of the line at `place`.
    pub(crate) fn span(self, place: LineRef) -> Range<usize> {
        self.text.line_at(place.start).map_or(0..0, |(span, _)| span)
    }

    pub(crate) fn reader(self) -> LineReader<'a> {
        LineReader { is_numbered: self.is_numbered, ..LineReader::new(self.text) }
    }
}

impl Default for Log<'_> {
    fn default() -> Self {
        Self::new(Text::Plain(b""))
    }
}

/// A line as a terminal would show it.
pub(crate) struct Line<'a> {
    /// The whole line, or the most important window of a long one.
    pub(crate) text: &'a [u8],
    pub(crate) kind: LineKind,
    /// The source of `text`.
    pub(crate) window: Range<usize>,
    /// A timestamp or colours were taken out.
    pub(crate) decorated: bool,
    /// The offset in `text` of the words that give the line its kind.
    pub(crate) focus: usize,
}

pub(crate) struct LineReader<'a> {
    text: Text<'a>,
    decoded: Vec<u8>,
    stripped: Vec<u8>,
    /// No line has colours or is redrawn, so none need be searched for that.
    is_bare: bool,
    is_numbered: bool,
}

impl<'a> LineReader<'a> {
    pub(crate) fn new(text: Text<'a>) -> Self {
        Self { text, decoded: Vec::new(), stripped: Vec::new(), is_bare: false, is_numbered: false }
    }

    /// A reader for a pass over every line: one search of the whole text replaces one of each line.
    pub(crate) fn for_all(self) -> Self {
        let is_bare = matches!(self.text, Text::Plain(bytes) if clean::is_bare(bytes));
        Self { is_bare, ..self }
    }

    pub(crate) fn read(&mut self, span: Range<usize>) -> Line<'_> {
        let window = if span.len() > WINDOW { self.best_window(span) } else { span };
        self.read_whole(window)
    }

    /// The start of a line alone, for a quick look.
    pub(crate) fn read_start(&mut self, span: Range<usize>) -> Line<'_> {
        self.read_whole(span.start..self.advance(&span, WINDOW))
    }

    /// The line at `span` in about `limit` bytes, and whether that is all of it.
    pub(crate) fn excerpt(
        &mut self,
        span: &Range<usize>,
        window: &Range<usize>,
        limit: usize,
    ) -> (String, bool) {
        // An escape may take six bytes for one.
        let reach = limit.saturating_mul(6).max(WINDOW);
        let mut shown = Vec::new();
        let mut from = window.start;
        let head_end = self.advance(span, reach);
        if head_end >= from {
            from = span.start;
        } else if !self.is_redrawn(window.clone()) {
            shown.extend_from_slice(self.read_whole(span.start..head_end).text);
            shown.extend_from_slice(CLIP.as_bytes());
        }
        let to = self.advance(&(window.start..span.end), reach);
        let line = self.read_whole(from..to);
        let focus = (line.kind.weight() > 0.0).then_some(shown.len() + line.focus);
        shown.extend_from_slice(line.text);
        if to < span.end {
            shown.extend_from_slice(CLIP.trim_end().as_bytes());
        }
        (clip(&shown, focus, limit), shown.len() <= limit)
    }

    /// The timestamp that [`Self::read`] takes off the line at `span`.
    pub(crate) fn stamp(&mut self, span: &Range<usize>) -> String {
        self.decoded.clear();
        self.text.slice(span.start..self.advance(span, 64)).decode_into(&mut self.decoded);
        let stamp = self.decoded.len() - clean::unstamped(&self.decoded).len();
        String::from_utf8_lossy(&self.decoded[..stamp]).into_owned()
    }

    fn advance(&self, span: &Range<usize>, bytes: usize) -> usize {
        if span.len() <= bytes {
            return span.end;
        }
        span.start + self.text.slice(span.clone()).prefix(bytes, Width::Escaped).0
    }

    fn is_redrawn(&mut self, window: Range<usize>) -> bool {
        self.decoded.clear();
        self.text.slice(window).decode_into(&mut self.decoded);
        self.decoded.trim_ascii_end().contains(&b'\r')
    }

    /// The first window with the most severe words, or else the last.
    fn best_window(&mut self, mut rest: Range<usize>) -> Range<usize> {
        let (mut best, mut weight) = (rest.start..rest.start, 0.0);
        loop {
            let window = rest.start..self.advance(&rest, WINDOW);
            let found = self.read_whole(window.clone()).kind.weight();
            if found > weight || weight == 0.0 {
                (best, weight) = (window.clone(), found);
            }
            if window.end == rest.end {
                return best;
            }
            rest.start = self.advance(&rest, WINDOW - OVERLAP);
        }
    }

    fn read_whole(&mut self, window: Range<usize>) -> Line<'_> {
        let source = self.text.slice(window.clone());
        let raw = if let Text::Plain(bytes) = source {
            bytes
        } else {
            self.decoded.clear();
            source.decode_into(&mut self.decoded);
            &self.decoded
        };
        let raw = raw.strip_prefix(clean::BOM).unwrap_or(raw).trim_ascii_end();
        let raw = if self.is_numbered { clean::unnumbered(raw) } else { raw };
        let mut text = clean::unstamped(raw);
        let mut decorated = text.len() < raw.len();
        let mut overdrawn: &[u8] = &[];
        if !self.is_bare && !clean::is_bare(text) {
            self.stripped.clear();
            strip_colours(text, &mut self.stripped);
            decorated |= self.stripped.len() < text.len();
            let states = self.stripped.trim_ascii_end();
            overdrawn = &states[..memchr::memrchr(b'\r', states).unwrap_or(0)];
            text = clean::unstamped(last_state(states));
        }
        let (mut kind, focus) = classify(text);
        if kind == LineKind::Command {
            // Travis marks a step with words that its command is then drawn over.
            MATCHER.floating(overdrawn, |found, _| {
                kind = if found == LineKind::Step { found } else { kind };
            });
        }
        Line { text, kind, window, decorated, focus }
    }
}

/// What stays of a line that is redrawn. An error stays even if progress was drawn over it.
fn last_state(line: &[u8]) -> &[u8] {
    let Some(at) = memchr::memrchr(b'\r', line) else { return line };
    let mut end = at + 1;
    if !classify(&line[end..]).0.is_failure() {
        MATCHER.floating(&line[..at], |kind, found| {
            end = if kind == LineKind::Error { found } else { end }
        });
    }
    let start = memchr::memrchr(b'\r', &line[..end]).map_or(0, |before| before + 1);
    line[start..].split(|&byte| byte == b'\r').next().unwrap_or_default()
}
