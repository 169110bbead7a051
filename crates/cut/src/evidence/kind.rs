//! What a line of output is.

use std::sync::LazyLock;

use memchr::memchr_iter;

use super::matcher::Matcher;
use super::phrases::{FOREIGN_FRAMES, PHRASES};
use super::{clean, syntax};

pub(super) static MATCHER: LazyLock<Matcher<Kind>> = LazyLock::new(|| Matcher::new(PHRASES));

/// Where a line could be several kinds, the later one wins.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Kind {
    #[default]
    Blank,
    Plain,
    /// A word that often means trouble, and often does not.
    Suspect,
    /// Such a word at the head of a clause, or a remark on a line of a file.
    Complaint,
    Warning,
    /// A tool saying what it is at.
    Progress,
    /// A frame of a stack trace, or the place that a diagnostic points to.
    Frame,
    Error,
    /// The name of a test or a target that failed.
    Failure,
    /// A test that passed, or other routine that no word in it makes a failure.
    Routine,
    /// A count of failures, or a tool's last word.
    Summary,
    /// What a CI system prints around the output.
    Scaffold,
    /// An echoed command.
    Command,
    /// The name of the job.
    Title,
    /// The start of a step of the job.
    Step,
    /// The start of what a CI system does after the job.
    Cleanup,
    /// An error that the job raised to its CI system.
    Marker,
    /// A CI system's statement that a step failed.
    Verdict,
}

impl Kind {
    pub(super) fn is_failure(self) -> bool {
        matches!(self, Self::Error | Self::Failure | Self::Summary | Self::Marker | Self::Verdict)
    }

    /// How much a line of this kind is worth by itself, from 0 to 100.
    pub(super) fn weight(self) -> f32 {
        match self {
            Self::Verdict | Self::Marker => 100.0,
            Self::Summary => 95.0,
            Self::Error | Self::Failure => 85.0,
            Self::Complaint => 68.0,
            Self::Suspect => 42.0,
            Self::Warning => 24.0,
            _ => 0.0,
        }
    }
}

/// The kind of a clean line, and the offset of the words that make it so.
pub(super) fn classify(line: &[u8]) -> (Kind, usize) {
    let message = clean::message(line);
    if message.is_empty() {
        return (Kind::Blank, 0);
    }
    let mut kind = MATCHER.leading(message).max().unwrap_or(Kind::Plain);
    let untagged = clean::after_tag(message);
    if let Some(rest) = untagged {
        kind = MATCHER.leading(rest).filter(|&found| found <= Kind::Routine).fold(kind, Kind::max);
    }
    let mut focus = 0;
    if kind < Kind::Routine {
        let mut warned_at = usize::MAX;
        MATCHER.floating(message, |found, at| {
            if found == Kind::Warning {
                warned_at = warned_at.min(at);
            }
            let found = match found {
                Kind::Suspect if syntax::opens_clause(message, at) => Kind::Complaint,
                _ => found,
            };
            if found > kind && !is_denied(found, message, at) {
                (kind, focus) = (found, at);
            }
        });
        // A warning that quotes an error says less than the error, and more than other warnings.
        if kind == Kind::Error && warned_at < focus {
            kind = Kind::Complaint;
        }
    }
    if kind <= Kind::Error && syntax::is_test_name(message) {
        kind = Kind::Routine;
    } else if kind < Kind::Error {
        kind = by_syntax(untagged.unwrap_or(message), kind);
    } else if kind == Kind::Error && (syntax::is_statement(message) || syntax::is_spec(message)) {
        kind = Kind::Plain;
    }
    (kind, line.len() - message.len() + focus)
}

fn by_syntax(message: &[u8], kind: Kind) -> Kind {
    let located = syntax::after_location(message);
    if syntax::is_frame(message, located) {
        Kind::Frame
    } else if matches!(kind, Kind::Warning | Kind::Progress) {
        kind
    } else if syntax::is_numbered_heading(message) {
        Kind::Failure
    } else if located.is_some_and(|rest| syntax::is_diagnostic(message, rest)) {
        Kind::Error
    } else if located.is_some_and(syntax::is_remark) {
        Kind::Complaint
    } else if kind != Kind::Plain && syntax::is_statement(message) {
        Kind::Plain
    } else {
        kind
    }
}

/// Whether the words at `at` say that nothing went wrong, as in "0 failed" or "error: null".
fn is_denied(kind: Kind, message: &[u8], at: usize) -> bool {
    const BEFORE: &[&str] = &[" 0 ", "no ", "No ", "without ", "expected "];
    const AFTER: &[&str] = &["0", "null", "nil", "<nil>", "none", "None", "false"];
    if !matches!(kind, Kind::Suspect | Kind::Complaint | Kind::Error | Kind::Failure) {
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
pub(super) fn is_foreign(frame: &[u8]) -> bool {
    FOREIGN_FRAMES
        .iter()
        .map(|place| place.as_bytes())
        .any(|place| memchr_iter(place[0], frame).any(|at| frame[at..].starts_with(place)))
}
