//! Picks the lines of a diff that are shown together.

use super::parse::Section;
use crate::sort;
use crate::views::overview::paths::plain;
use crate::views::overview::shares::lines_to;
use crate::views::overview::source::{Line, Source};

/// A longer hunk or message is shown in pieces of this many lines.
const PIECE_LINES: usize = 8;

/// The most lines of a hunk on each side of a line that matches the hints.
const REACH: usize = 5;

/// A line that matches the hints, with the lines that say where it is.
#[derive(Clone, Copy)]
pub(super) struct Hit<'a> {
    pub(super) line: Line<'a>,
    pub(super) heading: Line<'a>,
    pub(super) hunk: Option<Line<'a>>,
}

impl<'a> Hit<'a> {
    /// The line, its neighbours in its hunk or its message, and the headings above them.
    pub(super) fn piece(self, source: &Source<'a>) -> Vec<Line<'a>> {
        let top = self.hunk.unwrap_or(self.heading).number;
        let before = std::iter::successors(source.before(self.line), |it| source.before(*it));
        let after = std::iter::successors(source.after(self.line), |it| source.after(*it));
        let goes_on = |line: &Line<'_>| {
            let text = plain(*line);
            text.starts_with([' ', '+', '-']) && !text.starts_with("--- ")
        };
        let mut piece = vec![self.heading, self.line];
        piece.extend(self.hunk);
        piece.extend(before.take(REACH).take_while(|line| line.number > top));
        piece.extend(after.take(REACH).take_while(goes_on));
        sort::ascending(&mut piece, |line| line.number);
        piece.dedup();
        piece
    }
}

/// What `section` says that the index does not: a file's changes, each with one line around it, or
/// a message without its table of changed files.
pub(super) fn essentials<'a>(
    source: &'a Source<'a>,
    section: &Section<'a>,
) -> impl Iterator<Item = Vec<Line<'a>>> + use<'a> {
    let file = section.file.as_ref();
    let heading = file.and_then(|file| file.hunks.map(|_| file.heading));
    let first = file.map_or(Some(section.first), |file| file.hunks.map(|(first, _)| first));
    let (last, is_file) = (section.last, file.is_some());
    let is_essential = move |line: &Line<'a>| {
        if !is_file {
            return !is_diffstat(&plain(*line));
        }
        let near = [Some(*line), source.before(*line), source.after(*line)];
        // A short line takes less room than the gap that would hide it.
        line.raw.len() < 12
            || plain(*line).starts_with('@')
            || near.into_iter().flatten().any(|line| plain(line).starts_with(['+', '-']))
    };
    let lines = first.into_iter().flat_map(move |first| lines_to(source, first, last));
    pieces(heading.into_iter().chain(lines.filter(is_essential)), PIECE_LINES)
}

/// All the lines of `section`.
pub(super) fn everything<'a>(
    source: &'a Source<'a>,
    section: &Section<'a>,
) -> impl Iterator<Item = Vec<Line<'a>>> + use<'a> {
    let is_binary = |status: &str| status.ends_with("binary");
    let has_text = !section.file.as_ref().and_then(|file| file.status).is_some_and(is_binary);
    pieces(lines_to(source, section.first, if has_text { section.last } else { 0 }), 2)
}

/// Groups `lines` by `length`. No piece ends on a hunk's header, or parts a removal from its addition.
fn pieces<'a>(
    lines: impl Iterator<Item = Line<'a>>,
    length: usize,
) -> impl Iterator<Item = Vec<Line<'a>>> {
    let mut lines = lines.peekable();
    std::iter::from_fn(move || {
        let mut piece = vec![lines.next()?];
        while let Some(line) = lines.next_if(|next| {
            let (starts_hunk, last) = (plain(*next).starts_with('@'), piece[piece.len() - 1]);
            let is_open = plain(last).starts_with(['@', '-']) && piece.len() < 2 * length;
            (piece.len() < length || is_open) && !(starts_hunk && piece.len() > 1)
        }) {
            piece.push(line);
        }
        Some(piece)
    })
}

/// Whether `text` is a row of `git diff --stat`, such as ` src/a.rs | 3 ++-`.
pub(super) fn is_diffstat(text: &str) -> bool {
    let counts = text.strip_prefix(' ').and_then(|row| row.rsplit_once(" | "));
    let is_count = |it: &str| it.starts_with("Bin") || it.starts_with(|c: char| c.is_ascii_digit());
    counts.is_some_and(|(_, counts)| is_count(counts.trim_start()))
        || text.starts_with(" create mode ")
        || text.starts_with(" delete mode ")
}
