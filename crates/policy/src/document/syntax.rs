//! Names the likely cause of a syntax error.

use serde_saphyr::{Error, MessageFormatter, UserMessageFormatter};

use super::diagnostic::Span;
use super::problem::Problem;

pub(super) fn problem(error: &Error, text: &str) -> Problem {
    let span = error.location().map_or(Span::START, Span::from);
    let problem = match error {
        Error::DuplicateMappingKey { key: Some(key), .. } => {
            return Problem::new(format!("duplicate key `{key}`"), "keep only one of the two")
                .or_at(span);
        }
        Error::MultipleDocuments { .. } => {
            Problem::new("the file holds more than one document", "remove the `---` between them")
        }
        Error::UnsupportedTag { .. } => {
            Problem::new("YAML tags are not supported", "quote text that starts with `!`")
        }
        _ => common_slip(text, span).unwrap_or_else(|| in_the_parsers_words(error, text)),
    };
    // Without a tree, nothing tells a secret from any other text.
    problem.or_at(span).secret()
}

/// Mistakes that are hard to see, or that the parser reports in terms of its grammar.
fn common_slip(text: &str, span: Span) -> Option<Problem> {
    let line = span.line_in(text);
    let indent = &line[..line.len() - line.trim_start().len()];
    let (cause, fix) = if line.starts_with("```") {
        ("this line is a Markdown fence", "remove it")
    } else if is_json(text) {
        return None;
    } else if indent.contains('\t') {
        ("this line is indented with a tab", "indent with spaces")
    } else if line.trim_end().ends_with(": -") {
        ("a lone `-` starts a list", "write `\"-\"`")
    } else {
        // The parser notices only on a later line that this one did not end its key.
        let mut lines = (1..).zip(text.lines().take(span.line));
        let (line, column) = lines.find_map(|(number, line)| {
            Some((number, line.split_once(":\u{a0}")?.0.chars().count() + 2))
        })?;
        let problem =
            Problem::new("a no-break space follows this colon", "replace it with a plain space");
        return Some(problem.or_at(Span { line, column, width: 1 }));
    };
    Some(Problem::new(cause, fix))
}

fn in_the_parsers_words(error: &Error, text: &str) -> Problem {
    let message = UserMessageFormatter.format_message(error);
    if is_json(text) {
        Problem::new(format!("invalid JSON: {message}"), "check the brackets, commas and quotes")
    } else {
        let fix = "check the indentation and brackets, and quote text that starts with `*` or contains `: `";
        Problem::new(format!("invalid YAML: {message}"), fix)
    }
}

fn is_json(text: &str) -> bool {
    text.trim_start().starts_with('{')
}
