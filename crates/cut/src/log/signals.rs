//! What one line says about the kind of text that it is in.

use crate::log::classify::MATCHER;
use crate::log::clean::{self, has_form};
use crate::log::syntax::{after_location, after_number, is_diagnostic, starts_with_any};
use crate::log::{Line, LineKind};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Signal {
    None,
    /// Like code, markup or prose, which logs quote too.
    Written,
    /// A form that only a document or a program has.
    Document,
    Log,
    Failure,
}

/// How documents start, but also some lines within logs.
#[rustfmt::skip]
const FIRST_LINES: &[&str] = &[
    "#!", "<", "{", "[{", "[\"", "[[", "/*", "//", "\"", "'", ";", "%", "commit ", "From ",
    "Index: ", "--- a", ".\\\"", ".. ", ".TH ", "|",
];

#[rustfmt::skip]
const DOCUMENT: &[&str] = &[
    "diff --git ", "diff -", "@@ -", "```", "#include", "#define ", "#ifndef ", "#pragma ", "#![",
    "#[", "//!", "///", "/*", "\"\"\"", "import ", "package ", "use ", "using ", "def ", "fn ",
    "pub ", "func ", "function ", "class ", "const ", "module ", "require ", "<?", "<!", "## ",
    "### ", "apiVersion:", ">>> ", "=head", "=pod",
];

#[rustfmt::skip]
const WRITTEN: &[&str] = &[
    "# ", "//", "* ", "- ", "<", "}", "\"", "'", "def ", "class ", "return ", "if ", "for ", "let ",
    "import ", "from ", "assert", "self.", "export ", "var ", "val ", "end", "@", "| ",
];

#[rustfmt::skip]
const LOG: &[&str] = &[
    "[INFO]", "[WARN", "[DEBUG]", "[ERROR]", "[info]", "[warn]", "INFO ", "INFO:", "INFO[", "DEBUG ",
    "DEBUG:", "WARN ", "WARNING", "TRACE ", "time=", "ts=", "level=", "npm ", "> Task ", "make[",
    "make: ", "gcc ", "g++ ", "cc ", "clang ", "warning: ", "warning[", "##[", "TAP version",
    "============================= test session", "Step ", "In file included from ",
    "Cloning into ", "Initialized empty Git", "HEAD is now at", "yarn run ", "Reading package lists",
];

const LEVEL_KEYS: &[&str] =
    &["\"level\":", "\"msg\":", "\"severity\":", " level=", " INFO ", " DEBUG "];

pub(super) fn signal(line: &Line<'_>, is_first: bool) -> Signal {
    let text = line.text;
    if reports_failure(line) {
        Signal::Failure
    } else if line.decorated || is_logged(line) {
        Signal::Log
    } else if is_first && opens_document(text) || starts_with_any(text, DOCUMENT) {
        Signal::Document
    } else if is_listing(text) || is_written(text.trim_ascii_start()) {
        Signal::Written
    } else {
        Signal::None
    }
}

fn opens_document(text: &[u8]) -> bool {
    let text = text.trim_ascii_start();
    // The Go compiler heads its errors with the name of a package.
    let is_package = |name: &[u8]| name.contains(&b'/') && !name.contains(&b' ');
    let is_heading = text.strip_prefix(b"# ").is_some_and(|title| !is_package(title));
    starts_with_any(text, FIRST_LINES) || is_heading || matches!(text, b"[" | b"---" | b"#")
}

/// Whether the line reports a failure in a form that prose and code do not have.
pub(super) fn reports_failure(line: &Line<'_>) -> bool {
    #[rustfmt::skip]
    const REPORTS: &[&str] = &[
        "error:", "error[", "error Command", "E   ", "Error:", "ERROR", "[ERROR]", "fatal", "FATAL",
        "FAIL", "--- FAIL", "panic:", "Traceback (", "thread '", "Exception in ", "npm ", "make",
        "ninja:", "not ok ", "test ", "Tests:", "BUILD ", "Segmentation", "CMake Error", "E: ",
        "collect2:", "=", "/usr/bin/ld", "ld:", "bash:", "sh:", "Killed", "✖", "Found ", "Failed!",
        "Done. Your build ", "rake aborted", "Result: FAIL", "** ", "Execution halted",
        "Failed test", "Plan: ",
    ];
    let text = line.text;
    let first = text.split(|&byte| byte == b' ').next().unwrap_or_default();
    let has_severity = |rest: &[u8]| starts_with_any(rest, &[": error", ": fatal error"]);
    match line.kind {
        LineKind::Verdict | LineKind::Marker => !text[0].is_ascii_whitespace(),
        _ if !line.kind.is_failure() || matches!(text.last(), Some(b';' | b'{' | b',')) => false,
        _ if first.len() == text.len() => false,
        LineKind::Summary if after_number(text.trim_ascii_start()).is_some() => text.len() < 40,
        _ => {
            starts_with_any(text, REPORTS)
                || clean::after_time(text).is_some()
                || first.ends_with(b"Error:") && first.len() < text.len()
                || first.ends_with(b"Exception:")
                || !first.is_empty()
                    && after_location(text).is_some_and(|rest| is_diagnostic(text, rest))
                || after_location(text).is_some_and(has_severity)
                || first.ends_with(b":")
                    && !first[0].is_ascii_digit()
                    && text[first.len()..].starts_with(b" error")
        }
    }
}

/// Whether an indented line is the message of an error, as a runtime prints it next to a stack trace.
pub(super) fn is_indented_error(line: &Line<'_>) -> bool {
    let first = line.text.trim_ascii_start().split(|&byte| byte == b' ').next().unwrap_or_default();
    line.kind == LineKind::Error && (first.ends_with(b"Error:") || first.ends_with(b"Exception:"))
}

/// Whether the line is a time and then a commit or a file, as `git log` and `find` print them.
pub(super) fn is_dated_entry(line: &Line<'_>) -> bool {
    let Some(rest) = clean::after_time(line.text).or(line.decorated.then_some(line.text)) else {
        return false;
    };
    let is_number = |word: &[u8]| word.iter().all(|byte| b"0123456789+-.:".contains(byte));
    let is_hash =
        |word: &[u8]| matches!(word.len(), 7..=12 | 40) && word.iter().all(u8::is_ascii_hexdigit);
    let mut words = rest.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty());
    let Some(word) = words.find(|word| !is_number(word) && word.len() > 1) else {
        return false;
    };
    // A log may put the ID of a request where a commit has its hash.
    let is_level = |word: &[u8]| {
        let word = word.strip_prefix(b"[").unwrap_or(word).to_ascii_uppercase();
        starts_with_any(
            &word,
            &["INFO", "DEBUG", "TRACE", "WARN", "ERROR", "LEVEL=", "GET", "POST"],
        )
    };
    match words.next() {
        Some(next) => word.starts_with(b"./") || is_hash(word) && !is_level(next),
        None => word.contains(&b'/') || word.contains(&b'.'),
    }
}

/// Whether a line too long to have been written by hand has an error somewhere in it.
pub(super) fn holds_error(line: &Line<'_>) -> bool {
    ["error: ", "ERROR: ", "FATAL: "].iter().any(|words| contains(line.text, words))
}

fn is_logged(line: &Line<'_>) -> bool {
    let text = line.text;
    let is_syslog = text.get(6..).is_some_and(|rest| has_form(rest, b" 00:00:00 "));
    let is_klog = b"IWEF".contains(&text[0]) && has_form(&text[1..], b"0000 00:00:00");
    let is_build_step =
        text.strip_prefix(b"#").and_then(after_number).is_some_and(|rest| rest.starts_with(b" "));
    let is_record = b"{[".contains(&text[0]) || text[0].is_ascii_digit();
    let is_routine = match line.kind {
        LineKind::Routine | LineKind::Progress => !is_listing(text) && !is_code(unbulleted(text)),
        LineKind::Step | LineKind::Title | LineKind::Cleanup | LineKind::Scaffold => true,
        LineKind::Command => {
            matches!(text, [b'$', b' ', ..] | [b'+', b' ', b'a'..=b'z' | b'/', ..])
        }
        LineKind::Warning => after_location(text).is_some() && contains(text, ": warning: "),
        _ => false,
    };
    is_routine && (MATCHER.leading(text.trim_ascii_start()).next().is_none() || !is_prose(text))
        || is_syslog
        || is_klog
        || is_build_step
        || clean::after_time(text).is_some()
        || starts_with_any(text, LOG) && !is_code(text)
        || is_record && !is_listing(text) && LEVEL_KEYS.iter().any(|key| contains(text, key))
}

fn unbulleted(text: &[u8]) -> &[u8] {
    match text.trim_ascii_start() {
        [b'-' | b'*', b' ', rest @ ..] | rest => rest,
    }
}

/// A line of `grep`, of `cat -n` or of a file viewer.
fn is_listing(text: &[u8]) -> bool {
    let first = text.split(|byte| b": ".contains(byte)).next().unwrap_or_default();
    let names_file = first.contains(&b'.')
        && text[first.len()..].starts_with(b":")
        && !text[first.len()..].starts_with(b"::");
    names_file
        || after_number(text.trim_ascii_start())
            .is_some_and(|rest| starts_with_any(rest, &["\t", "→", "|", " |", ":"]))
}

fn is_written(text: &[u8]) -> bool {
    let key =
        text.iter().take_while(|byte| byte.is_ascii_lowercase() || b"_-".contains(byte)).count();
    is_code(text) || key > 0 && text[key..].starts_with(b": ") || is_prose(text)
}

fn is_code(text: &[u8]) -> bool {
    starts_with_any(text, WRITTEN)
        || matches!(text.last(), Some(b';' | b'{' | b'(' | b',' | b'\\' | b':'))
        || contains(text, " = ")
}

fn is_prose(text: &[u8]) -> bool {
    const COMMON: &[&[u8]] =
        &[b"the", b"a", b"of", b"and", b"to", b"is", b"that", b"it", b"you", b"this", b"be", b"or"];
    text.split(|&byte| byte == b' ').take(40).filter(|word| COMMON.contains(word)).count() >= 2
}

fn contains(text: &[u8], words: &str) -> bool {
    memchr::memmem::find(text, words.as_bytes()).is_some()
}
