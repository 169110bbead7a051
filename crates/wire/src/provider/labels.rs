//! What an agent went on to use of each tool result, as evidence that a page should have shown.
//!
//! A label is a line or a rare word of one of the model's next [`LABEL_TURNS`] turns that occurs in
//! the result, and nowhere else in the conversation before the model wrote it.

use std::collections::HashSet;
use std::ops::{Range, RangeInclusive};

use aho_corasick::AhoCorasick;
use weir_json::Span;

use super::tool_result::ToolResult;
use super::transcript::offset;
use super::turns::Turns;

/// How many of the model's turns after a result may give it labels.
pub const LABEL_TURNS: usize = 5;

/// The most labels of one result. An agent that copies a whole file would otherwise give hundreds.
pub const MAX_LABELS: usize = 32;

const LINE_BYTES: RangeInclusive<usize> = 12..=200;
const WORD_BYTES: RangeInclusive<usize> = 4..=200;

/// A line or a rare word of the model's.
struct Term<'t> {
    text: &'t str,
    /// The turn that first has the term.
    turn: usize,
    source: Source,
}

/// Where a term occurs before the model writes it.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Source {
    Nowhere,
    Result(usize),
    Ambiguous,
}

/// The labels of each of `results`, which are those of the request with this `body`.
pub(super) fn of(body: Span<'_>, turns: &Turns, results: &[ToolResult<'_>]) -> Vec<Vec<String>> {
    let mut terms = terms(turns);
    let mut labels = vec![Vec::new(); results.len()];
    // A search fails to build only for gigabytes of terms.
    let Ok(search) = AhoCorasick::new(terms.iter().map(|term| term.text)) else { return labels };
    let mut scan = |text: &str, source: Source, place: &dyn Fn(usize) -> usize| {
        for found in search.find_overlapping_iter(text).filter(|it| is_whole(text, it.range())) {
            let term = &mut terms[found.pattern().as_usize()];
            if place(found.start()) < turns.offset(term.turn) && term.source != source {
                term.source =
                    if term.source == Source::Nowhere { source } else { Source::Ambiguous };
            }
        }
    };
    for member in body.members() {
        let (raw, range) = (member.value.raw(), member.value.range());
        if !results.iter().any(|result| range.contains(&offset(result.payload))) {
            // A system prompt precedes the conversation, wherever the request has it.
            scan(raw, Source::Ambiguous, &|_| 0);
            continue;
        }
        let mut rest = range.start;
        for (index, result) in results.iter().enumerate() {
            let payload = result.payload.range();
            if let Some(between) =
                raw.get(rest - range.start..payload.start.saturating_sub(range.start))
            {
                scan(between, Source::Ambiguous, &|at| rest + at);
                rest = payload.end;
            }
            scan(&result.document(true), Source::Result(index), &|_| payload.start);
        }
        scan(&raw[rest - range.start..], Source::Ambiguous, &|at| rest + at);
    }
    for Term { text, turn, source } in terms {
        if let Source::Result(index) = source
            && turn < turns.first_to_read(&results[index]) + LABEL_TURNS
            && labels[index].len() < MAX_LABELS
        {
            labels[index].push(text.to_owned());
        }
    }
    labels
}

/// Each term once, in the order in which the model first wrote them.
fn terms(turns: &Turns) -> Vec<Term<'_>> {
    let mut seen = HashSet::new();
    let all = turns.texts().enumerate().flat_map(|(turn, text)| {
        let terms =
            text.lines().flat_map(|line| telling_line(line).into_iter().chain(rare_words(line)));
        terms.map(move |text| Term { text, turn, source: Source::Nowhere })
    });
    all.filter(|term| seen.insert(term.text)).collect()
}

fn telling_line(line: &str) -> Option<&str> {
    let line = line.trim();
    let has_words = line.contains(' ') && line.contains(char::is_alphanumeric);
    (has_words && LINE_BYTES.contains(&line.len()) && !line.contains('\x1b')).then_some(line)
}

/// The numbers, identifiers, paths and handles in `line`, which prose is unlikely to have by chance.
fn rare_words(line: &str) -> impl Iterator<Item = &str> {
    let words = line.split(|c| !is_word_char(c) && !"-./:@".contains(c));
    words.map(|word| word.trim_matches(['-', '.', '/', ':'])).filter(|word| {
        let has_hump = word
            .as_bytes()
            .windows(2)
            .any(|pair| pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase());
        let is_marked = word.contains(|c: char| c.is_ascii_digit() || "_./:@".contains(c));
        WORD_BYTES.contains(&word.len())
            && word.contains(char::is_alphanumeric)
            && (has_hump || is_marked)
    })
}

/// Chinese and Japanese have no spaces, so their letters end an identifier.
fn is_word_char(c: char) -> bool {
    c == '_' || (c.is_alphanumeric() && c < '\u{2e80}')
}

/// Whether the match at `range` is not part of a longer word. An escaped line break ends a word.
fn is_whole(text: &str, range: Range<usize>) -> bool {
    let (before, term, after) = (&text[..range.start], &text[range.clone()], &text[range.end..]);
    let follows_escape = before.ends_with("\\n") || before.ends_with("\\t");
    let joins_before =
        term.starts_with(is_word_char) && before.ends_with(is_word_char) && !follows_escape;
    let joins_after = term.ends_with(is_word_char) && after.starts_with(is_word_char);
    !joins_before && !joins_after
}
