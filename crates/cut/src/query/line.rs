//! How a search reads one line, and how much of the line a page shows.

use std::borrow::Cow;
use std::ops::Range;

use regex_automata::Match;
use weir_json::escape::unescape;

use super::pattern::Pattern;
use crate::text::{Text, ceil_char, colourless, floor_char};

/// A longer line is searched as the source spells it, since decoding takes a copy.
const LONGEST_TO_DECODE: usize = 1024 * 1024;

/// The least that is shown around a match in a long line.
const NARROWEST_WINDOW: usize = 150;

/// A text that matches, as a reader sees it or as the tool wrote it.
pub(super) struct Searched<'t> {
    pub(super) bytes: Cow<'t, [u8]>,
    /// The offsets in `bytes` are those of the decoded text: no colour is gone and no escape is left.
    is_exact: bool,
}

/// The surroundings of one match or more.
pub(super) struct Window {
    /// On one line, with `…` at each end that is cut.
    pub(super) text: String,
    /// Where the window's first match starts.
    pub(super) first_match: usize,
    exact: Option<Range<usize>>,
}

impl<'t> Searched<'t> {
    pub(super) fn line(line: Text<'t>, pattern: &Pattern) -> Option<Self> {
        Self::new(line, without_ending(decoded(line)), pattern)
    }

    /// The whole inside of a JSON string.
    pub(super) fn string(escaped: &'t [u8], pattern: &Pattern) -> Option<Self> {
        Self::new(Text::Escaped(escaped), decoded(Text::Escaped(escaped)), pattern)
    }

    fn new(text: Text<'t>, bytes: Cow<'t, [u8]>, pattern: &Pattern) -> Option<Self> {
        if bytes.len() <= LONGEST_TO_DECODE
            && let Cow::Owned(plain) = colourless(&bytes)
            && pattern.is_match(&plain)
        {
            return Some(Self { bytes: Cow::Owned(plain), is_exact: false });
        }
        let has_escapes = |it: &[u8]| it.len() > LONGEST_TO_DECODE && it.contains(&b'\\');
        let is_exact = || !matches!(text, Text::Escaped(escaped) if has_escapes(escaped));
        pattern.is_match(&bytes).then(|| Self { is_exact: is_exact(), bytes })
    }

    /// Windows on every match from the offset `from` on. A few matches share `widest` bytes.
    pub(super) fn windows(
        &self,
        pattern: &Pattern,
        from: usize,
        widest: usize,
    ) -> impl Iterator<Item = Window> {
        let line = &*self.bytes;
        let sharing = pattern.find_iter(line).take(widest / NARROWEST_WINDOW).count().max(1);
        let find = move |at| (at < line.len()).then(|| pattern.find_at(line, at)).flatten();
        let (mut next, mut shown_to) = (pattern.find_at(line, from.min(line.len())), 0);
        std::iter::from_fn(move || {
            let found = next?;
            let width = (widest / sharing).max(found.len()).min(widest);
            let lead = width.saturating_sub(found.len()) / 2;
            let start = found.start().saturating_sub(lead).max(shown_to.min(found.start()));
            let start = ceil_char(line, start);
            shown_to = floor_char(line, start + width).max(start);
            // A match that the window's end would split starts the next window.
            let after = |it: &Match| find(it.end().max(it.start() + 1));
            next = std::iter::successors(after(&found), after).find(|it| it.end() > shown_to);

            let mark = |is_cut| if is_cut { "…" } else { "" };
            let text = readable(&line[start..shown_to]);
            Some(Window {
                text: format!("{}{text}{}", mark(start > 0), mark(shown_to < line.len())),
                first_match: found.start(),
                exact: (self.is_exact && start < shown_to).then_some(start..shown_to),
            })
        })
    }
}

impl Window {
    /// The range that the query `bytes` reads this window by, if its line starts at `base`.
    pub(super) fn bytes(&self, base: usize) -> Option<String> {
        self.exact.as_ref().map(|range| format!("{}-{}", base + range.start, base + range.end - 1))
    }
}

/// The first `widest` bytes of a line.
pub(super) fn opening(line: Text<'_>, widest: usize) -> String {
    clipped(&without_ending(decoded(line)), widest)
}

/// The first `widest` of `bytes` on one line, with a mark if there are more.
pub(super) fn clipped(bytes: &[u8], widest: usize) -> String {
    let end = floor_char(bytes, widest);
    readable(&bytes[..end]) + if end < bytes.len() { "…" } else { "" }
}

fn decoded(text: Text<'_>) -> Cow<'_, [u8]> {
    match text {
        Text::Escaped(escaped) if escaped.len() <= LONGEST_TO_DECODE => unescape(escaped),
        _ => Cow::Borrowed(text.raw()),
    }
}

fn without_ending(mut line: Cow<'_, [u8]>) -> Cow<'_, [u8]> {
    let ([rest @ .., b'\r', b'\n'] | [rest @ .., b'\n'] | rest) = &*line;
    let end = rest.len();
    match &mut line {
        Cow::Borrowed(bytes) => *bytes = &bytes[..end],
        Cow::Owned(bytes) => bytes.truncate(end),
    }
    line
}

/// `bytes` on one line and without colours. The result is never longer.
pub(super) fn readable(bytes: &[u8]) -> String {
    let plain = colourless(bytes);
    plain.utf8_chunks().map(|chunk| chunk.valid().replace(['\r', '\n'], " ")).collect()
}
