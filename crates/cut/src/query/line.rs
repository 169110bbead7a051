//! How a search reads one line, and how much of the line a page shows.

use std::borrow::Cow;

use regex::bytes::Regex;
use weir_json::escape::unescape;

use crate::text::{Text, ceil_char, colourless, floor_char};

/// The most that is shown of a matching line, and of one beside it.
const WIDEST_MATCH: usize = 1200;
const WIDEST_CONTEXT: usize = 240;

/// A longer line is searched as the source spells it, since decoding takes a copy.
const LONGEST_TO_DECODE: usize = 1024 * 1024;

/// The line, if it matches as a reader sees it or as the tool wrote it.
pub(super) fn matching<'t>(line: Text<'t>, regex: &Regex) -> Option<Cow<'t, [u8]>> {
    let line = decoded(line);
    if line.len() <= LONGEST_TO_DECODE
        && let Cow::Owned(plain) = colourless(&line)
        && regex.is_match(&plain)
    {
        return Some(Cow::Owned(plain));
    }
    regex.is_match(&line).then_some(line)
}

/// The start of a line that is beside a match.
pub(super) fn opening(line: Text<'_>, room: usize) -> String {
    let line = decoded(line);
    let end = floor_char(&line, WIDEST_CONTEXT.min(room / 8));
    readable(&line[..end]) + if end < line.len() { "…" } else { "" }
}

/// The line, or if it is too wide, windows on its first few matches.
pub(super) fn excerpt(line: &[u8], regex: &Regex, room: usize) -> String {
    const WINDOWS: usize = 4;
    let widest = WIDEST_MATCH.min(room / 2);
    if line.len() <= widest {
        return readable(line);
    }
    let width = widest / regex.find_iter(line).take(WINDOWS).count().max(1);
    let (mut excerpt, mut shown_to) = (String::new(), 0);
    for _ in 0..widest / width {
        let Some(found) = regex.find_at(line, shown_to) else { break };
        let lead = width.saturating_sub(found.len()) / 2;
        let start = ceil_char(line, found.start().saturating_sub(lead)).max(shown_to);
        excerpt.push_str(if start > shown_to { "…" } else { "" });
        shown_to = floor_char(line, start + width);
        excerpt.push_str(&readable(&line[start..shown_to]));
    }
    excerpt + if shown_to < line.len() { "…" } else { "" }
}

/// A line without its ending.
fn decoded(line: Text<'_>) -> Cow<'_, [u8]> {
    let mut bytes = match line {
        Text::Escaped(escaped) if escaped.len() <= LONGEST_TO_DECODE => unescape(escaped),
        _ => Cow::Borrowed(line.raw()),
    };
    let ([rest @ .., b'\r', b'\n'] | [rest @ .., b'\n'] | rest) = &*bytes;
    let end = rest.len();
    match &mut bytes {
        Cow::Borrowed(bytes) => *bytes = &bytes[..end],
        Cow::Owned(bytes) => bytes.truncate(end),
    }
    bytes
}

/// `bytes` on one line and without colours. The result is never longer.
pub(super) fn readable(bytes: &[u8]) -> String {
    let plain = colourless(bytes);
    plain.utf8_chunks().map(|chunk| chunk.valid().replace(['\r', '\n'], " ")).collect()
}
