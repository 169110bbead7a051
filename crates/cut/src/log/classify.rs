//! Finds the kind of a line from its phrases and its syntax.

use std::sync::LazyLock;

use memchr::memchr_iter;

use super::kind::LineKind;
use super::matcher::Matcher;
use super::phrases::{LIBRARY_FRAMES, PHRASES};
use super::{clean, syntax};

pub(crate) static MATCHER: LazyLock<Matcher<LineKind>> = LazyLock::new(|| Matcher::new(PHRASES));

/// The kind of a clean line, and the offset of the words that make it so.
pub(crate) fn classify(line: &[u8]) -> (LineKind, usize) {
    let message = clean::message(line);
    if message.is_empty() {
        return (LineKind::Blank, 0);
    }
    let mut kind = MATCHER.leading(message).max().unwrap_or(LineKind::Plain);
    let untagged = clean::after_tag(message);
    if let Some(rest) = untagged {
        kind = MATCHER
            .leading(rest)
            .filter(|&found| found <= LineKind::Routine)
            .fold(kind, LineKind::max);
    }
    let mut focus = 0;
    if kind < LineKind::Routine {
        let mut warned_at = usize::MAX;
        MATCHER.floating(message, |found, at| {
            if found == LineKind::Warning {
                warned_at = warned_at.min(at);
            }
            let found = match found {
                LineKind::Suspect if syntax::opens_clause(message, at) => LineKind::Complaint,
                _ => found,
            };
            if found > kind && !is_negated(found, message, at) {
                (kind, focus) = (found, at);
            }
        });
        // A warning that quotes an error says less than the error, and more than other warnings.
        if kind == LineKind::Error && warned_at < focus {
            kind = LineKind::Complaint;
        }
    }
    if kind <= LineKind::Error && syntax::is_test_name(message) {
        kind = LineKind::Routine;
    } else if kind < LineKind::Error {
        kind = by_syntax(untagged.unwrap_or(message), kind);
    } else if kind == LineKind::Error && (syntax::is_statement(message) || syntax::is_spec(message))
    {
        kind = LineKind::Plain;
    }
    (kind, line.len() - message.len() + focus)
}

fn by_syntax(message: &[u8], kind: LineKind) -> LineKind {
    let located = syntax::after_location(message);
    if syntax::is_frame(message, located) {
        LineKind::Frame
    } else if matches!(kind, LineKind::Warning | LineKind::Progress) {
        kind
    } else if syntax::is_numbered_heading(message) {
        LineKind::Failure
    } else if located.is_some_and(|rest| syntax::is_diagnostic(message, rest)) {
        LineKind::Error
    } else if located.is_some_and(syntax::is_remark) {
        LineKind::Complaint
    } else if kind != LineKind::Plain && syntax::is_statement(message) {
        LineKind::Plain
    } else {
        kind
    }
}

/// Whether the words at `at` say that nothing went wrong, as in "0 failed" or "error: null".
fn is_negated(kind: LineKind, message: &[u8], at: usize) -> bool {
    const BEFORE: &[&str] = &[" 0 ", "no ", "No ", "without ", "expected "];
    const AFTER: &[&str] = &["0", "null", "nil", "<nil>", "none", "None", "false"];
    if !matches!(
        kind,
        LineKind::Suspect | LineKind::Complaint | LineKind::Error | LineKind::Failure
    ) {
        return false;
    }
    let (before, rest) = message.split_at(at);
    let word = rest.iter().take_while(|byte| byte.is_ascii_alphabetic()).count();
    let gap = rest[word..].iter().take_while(|byte| b":= \"".contains(byte)).count();
    let value = rest[word + gap..].split(|byte| b" ,;)}".contains(byte)).next().unwrap_or_default();
    before == b"0 "
        || BEFORE.iter().any(|words| before.ends_with(words.as_bytes()))
        || AFTER.iter().any(|word| value == word.as_bytes())
}

/// Whether a frame is in a library or a runtime.
pub(crate) fn is_library_frame(frame: &[u8]) -> bool {
    let mut places = LIBRARY_FRAMES.iter().map(|place| place.as_bytes());
    places.any(|place| memchr_iter(place[0], frame).any(|at| frame[at..].starts_with(place)))
}
