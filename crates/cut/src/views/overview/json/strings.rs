//! Shortens a string: to a mark, to its start, or to an overview of what it holds.

use std::sync::LazyLock;

use regex::Regex;
use weir_json::escape::escaped_len;
use weir_policy::ViewName;

use super::{SketchInput, standalone_sketch};
use crate::hints::Keywords;
use crate::text::{Text, Width, is_data_url, quoted};
use crate::views::overview::clip::CLIP_MARK;
use crate::views::{self, ViewInput};

/// In less room than this, a string's start says more than its overview would.
const MIN_OVERVIEW_BYTES: usize = 400;

/// A shorter run of base64 may be a key or a hash.
const MIN_BASE64_BYTES: usize = 256;

/// The start of a gap's mark, to the end of its range.
static GAP_RANGE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\[… (?:lines?|bytes) [0-9]+(?:-[0-9]+)?").expect("the pattern is valid")
});

/// The mark that stands for the string `escaped`, if it is base64 or a data URL.
pub(super) fn binary_mark(escaped: &[u8]) -> Option<String> {
    let start = escaped.get(..MIN_BASE64_BYTES)?;
    let is_base64 = || {
        let has = |class: fn(&u8) -> bool| start.iter().any(class);
        let breaks = memchr::memmem::find_iter(start, br"\n").count();
        start.iter().all(|byte| byte.is_ascii_alphanumeric() || br"+/=\-_".contains(byte))
            && has(u8::is_ascii_uppercase)
            && breaks <= MIN_BASE64_BYTES / 60
    };
    let kind = if is_data_url(start) { "a data URL" } else { is_base64().then_some("base64")? };
    Some(format!("\"[… {kind}, {} bytes]\"", escaped.len()))
}

/// The string `escaped` as JSON of at most `room` bytes, which must hold a mark and two quotes.
pub(super) fn shortened(escaped: &[u8], room: usize, input: &SketchInput<'_>) -> Vec<u8> {
    let text = Text::Escaped(escaped);
    let inside = room.saturating_sub(2);
    let overview =
        (inside >= MIN_OVERVIEW_BYTES).then(|| overview(text, inside, input.keywords)).flatten();
    match overview {
        Some(overview) if input.has_notice => quoted(&overview).into_bytes(),
        // No pointer selects this string, so a range within it would read the wrong lines.
        Some(overview) => quoted(&GAP_RANGE.replace_all(&overview, "[…")).into_bytes(),
        None => clipped(text, inside),
    }
}

fn clipped(text: Text<'_>, room: usize) -> Vec<u8> {
    let (end, _) = text.prefix(room.saturating_sub(CLIP_MARK.len()), Width::Escaped);
    [b"\"", &text.raw()[..end], CLIP_MARK.as_bytes(), b"\""].concat()
}

fn overview(text: Text<'_>, room: usize, keywords: &Keywords) -> Option<String> {
    let json = matches!(text.raw().first(), Some(b'{' | b'[')).then(|| text.to_str()).flatten();
    let sketch =
        json.and_then(|json| standalone_sketch(json.as_bytes(), keywords, room, Width::Escaped));
    let content = sketch.map_or_else(
        || {
            let room = room - CLIP_MARK.len();
            let input = ViewInput { text, room, width: Width::Escaped, keywords };
            let mut excerpt = views::choose(ViewName::Overview, input).excerpt(input);
            excerpt.content.extend(excerpt.prefix_end.map_or("", |_| CLIP_MARK).bytes());
            excerpt.content
        },
        |sketch| sketch.json,
    );
    String::from_utf8(content).ok().filter(|it| !it.is_empty() && escaped_len(it) <= room)
}
