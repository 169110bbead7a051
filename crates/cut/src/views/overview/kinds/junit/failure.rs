//! What a report says of one failed test.

use std::ops::Range;
use std::sync::LazyLock;

use quick_xml::events::BytesStart;
use regex::Regex;

use super::report::{attribute, unescaped};
use crate::log::classify::is_library_frame;
use crate::text::colourless;

/// The bytes at each end of a failure's content that are searched for its place.
const SEARCHED_BYTES: usize = 4096;

/// The most bytes of a message, and the most lines of the content that stand in for one.
const MESSAGE_BYTES: usize = 600;
const MESSAGE_LINES: usize = 8;

static PLACE: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r#"(?-u)([\w./\\-]+\.[a-zA-Z]\w*)(?::|:line |(?:"|&quot;), line )(\d+)"#;
    Regex::new(pattern).expect("the pattern is valid")
});

pub(super) struct Failure {
    /// The test's class with a dot after it, or nothing.
    pub(super) scope: String,
    pub(super) name: String,
    pub(super) message: String,
    /// `file:line`, or nothing.
    pub(super) place: String,
    /// The offsets in the report of the failure's content.
    pub(super) content: Range<usize>,
}

impl Failure {
    pub(super) fn new(
        case: &BytesStart<'_>,
        problem: &BytesStart<'_>,
        text: &str,
        text_at: usize,
    ) -> Self {
        let (scope, name) = scoped_name(case);
        let content = text_at..text_at + text.len();
        let text = text.trim().trim_start_matches("<![CDATA[").trim_end_matches("]]>");
        let mut message = attribute(problem, "message");
        // Some runners give every failure the same one word.
        if !message.contains([' ', ':']) {
            let start = unescaped(text, MESSAGE_BYTES);
            let lines = start.lines().map(str::trim).filter(|line| !line.is_empty());
            let told = lines.take_while(|line| !line.starts_with("at ")).take(MESSAGE_LINES);
            message = [message.as_str()].into_iter().chain(told).collect::<Vec<_>>().join(" ");
        }
        let message = String::from_utf8_lossy(&colourless(message.as_bytes())).into_owned();
        let message = message.split_whitespace().collect::<Vec<_>>().join(" ");
        let place = place_in(text).unwrap_or_else(|| {
            let parts = [attribute(case, "file"), attribute(case, "line")];
            parts.join(":").trim_matches(':').to_owned()
        });
        Self { scope, name, message, place, content }
    }
}

pub(super) fn scoped_name(case: &BytesStart<'_>) -> (String, String) {
    let (class, name) = (attribute(case, "classname"), attribute(case, "name"));
    (if name.starts_with(&class) { String::new() } else { class + "." }, name)
}

/// The innermost place in the reader's own code. A stack of `at` lines has it first, and Python last.
fn place_in(text: &str) -> Option<String> {
    fn places(text: &str) -> impl DoubleEndedIterator<Item = (&str, String)> {
        text.lines().filter(|line| !is_library_frame(line.as_bytes())).filter_map(|line| {
            let found = PLACE.captures(line)?;
            Some((line.trim_start(), format!("{}:{}", &found[1], &found[2])))
        })
    }
    let head = &text[..text.floor_char_boundary(SEARCHED_BYTES)];
    let tail = &text[text.ceil_char_boundary(text.len().saturating_sub(SEARCHED_BYTES))..];
    let found = places(head).find(|(line, _)| line.starts_with("at "));
    found.or_else(|| places(tail).next_back()).map(|(_, place)| place)
}
