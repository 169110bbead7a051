//! The reader's queries. Nothing here is given a case's `expect`.

use std::cmp::Reverse;
use std::collections::HashSet;

use weir_cut::{Hints, Query};

/// An `about`, an `outline` and a section.
pub(super) const MAX_QUERIES: u64 = 3;

/// A shorter word is seldom what a section is about.
const MIN_WORD_CHARS: usize = 4;
const MAX_ABOUT_BYTES: usize = 1000;

/// Asks about what the agent said with its call, and then about the task. A call's arguments alone
/// say what was fetched, not what was wanted of it.
pub(super) fn about(hints: &Hints) -> Option<Query> {
    let said = [hints.thought.trim(), hints.task.trim()].join(" ");
    let said = said[..said.floor_char_boundary(MAX_ABOUT_BYTES)].trim();
    words(said).next().map(|_| Query { about: Some(said.to_owned()), ..Query::default() })
}

pub(super) fn outline() -> Query {
    Query { outline: Some(String::new()), ..Query::default() }
}

/// The lines under the first title in `outline` that shares the most words with the hints.
pub(super) fn section(outline: &str, hints: &Hints) -> Option<Query> {
    let wanted: HashSet<_> = words(&hints.thought).chain(words(&hints.task)).collect();
    let rows = outline.lines().filter_map(|row| {
        let (line, title) = row.split_once(':')?;
        let shared: HashSet<_> = words(title).filter(|word| wanted.contains(word)).collect();
        Some((line.parse::<u64>().ok()?, shared.len()))
    });
    let rows: Vec<_> = rows.collect();
    let &(start, shared) = rows.iter().min_by_key(|&&(_, shared)| Reverse(shared))?;
    let next = rows.iter().map(|&(line, _)| line).find(|&line| line > start);
    let end = next.map(|line| (line - 1).to_string()).unwrap_or_default();
    (shared > 0).then(|| Query { lines: Some(format!("{start}-{end}")), ..Query::default() })
}

fn words(text: &str) -> impl Iterator<Item = String> {
    let words = text.split(|c: char| !c.is_alphanumeric());
    words.filter(|word| word.chars().count() >= MIN_WORD_CHARS).map(str::to_lowercase)
}
