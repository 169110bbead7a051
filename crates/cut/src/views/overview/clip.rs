//! Shortens a long line to its two ends and the places where it matches the hints.

use std::fmt::Write;
use std::ops::Range;

use super::source::Line;
use crate::hints::Keywords;
use crate::sort;

/// Stands for a part of a line that is left out.
pub(super) const CLIP_MARK: &str = "[…]";

/// A line up to this long is read again by its number. The marks in a longer one give bytes.
const MAX_SHORT_LINE: usize = 2000;

/// The bytes to show around one match.
const WINDOW: usize = 160;

/// The matches of each keyword that are considered.
const MAX_MATCHES: usize = 64;

/// `line` in about `limit` bytes, with the parts at as many of its [`spots`] as fit.
pub(super) fn clip(line: Line<'_>, limit: usize, spots: &[usize]) -> String {
    let raw = line.raw;
    if raw.len() <= limit {
        return raw.to_owned();
    }
    let mark_bytes = if raw.len() > MAX_SHORT_LINE { 32 } else { CLIP_MARK.len() + 2 };
    let window = WINDOW.max(limit / 16).min(limit / 2);
    // In a large share, the start of the line is worth as much as its matches.
    let head = if limit > MAX_SHORT_LINE { limit / 2 } else { 0 };
    let room_for = ((limit - head) * 3 / 4) / (window + mark_bytes);
    let mut kept: Vec<Range<usize>> = Vec::new();
    for at in spots.iter().copied().filter(|&at| at >= head) {
        if kept.len() < room_for.max(1) && !kept.iter().any(|range| range.contains(&at)) {
            let start = at.saturating_sub(window / 3);
            kept.push(start..(start + window).min(raw.len()));
        }
    }
    let left = limit.saturating_sub(kept.len() * (window + mark_bytes) + mark_bytes);
    let tail = left.saturating_sub(head) / 4;
    sort::ascending(&mut kept, |range| range.start);
    // The start runs on through the windows that it reaches.
    let reach = |end, range: &Range<usize>| if range.start < end { end + range.len() } else { end };
    kept.insert(0, 0..kept.iter().fold(left - tail, reach));
    kept.push(raw.len() - tail..raw.len());

    let (mut clipped, mut shown_to) = (String::new(), 0);
    for range in kept {
        let (mut start, end) =
            (raw.ceil_char_boundary(range.start), raw.floor_char_boundary(range.end));
        if start <= shown_to + mark_bytes {
            start = shown_to;
        } else if raw.len() > MAX_SHORT_LINE {
            let _ =
                write!(clipped, " [… bytes {}-{}] ", line.start + shown_to, line.start + start - 1);
        } else {
            let _ = write!(clipped, " {CLIP_MARK} ");
        }
        shown_to = end.max(start);
        clipped += &raw[start..shown_to];
    }
    clipped
}

/// The offsets in `line.raw` that are worth keeping: `focus`, then the matches of the heaviest and
/// rarest keywords.
pub(super) fn spots(line: Line<'_>, keywords: &Keywords, focus: Option<usize>) -> Vec<usize> {
    let mut by_keyword = vec![Vec::new(); if keywords.is_empty() { 0 } else { Keywords::MAX }];
    keywords.find(line.raw.as_bytes(), &mut |keyword, found| {
        if by_keyword[keyword].len() < MAX_MATCHES {
            by_keyword[keyword].push(found.start);
        }
    });
    let mut scored = Vec::new();
    for (keyword, offsets) in by_keyword.iter().enumerate() {
        let count = f32::from(u8::try_from(offsets.len()).unwrap_or(u8::MAX));
        let score = |rank: u8| keywords.weight(keyword) / (count.sqrt() + f32::from(rank));
        scored.extend((0..).zip(offsets).map(|(rank, &at)| (score(rank), at)));
    }
    sort::best_first(&mut scored, |&(score, _)| score);
    focus.into_iter().chain(scored.into_iter().map(|(_, at)| at)).collect()
}
