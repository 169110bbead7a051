//! Parses text into a tree, and names the likely cause of a syntax error.

use serde_saphyr::{Error as ParseError, MessageFormatter, UserMessageFormatter};

use crate::diagnostic::Span;
use crate::error::Error;
use crate::node::{Node, Value};

pub(crate) fn parse(text: &str) -> Result<Node, Error> {
    // These are the scalars of YAML 1.2, so that other tools compute the same digest.
    let options = serde_saphyr::options! {
        strict_booleans: true,
        allow_numeric_underscores: false,
        lowercase_radix_prefixes_only: true,
        reject_unsupported_tags: true,
        with_snippet: false,
    };
    match serde_saphyr::from_str_with_options(text, options) {
        Ok(Node { value: Value::Null, .. }) | Err(ParseError::Eof { .. }) => {
            Err(Error::new("the file is empty", "write its settings as `key: value` lines"))
        }
        parsed => parsed.map_err(|error| explain(error.original_error(), text)),
    }
}

fn explain(error: &ParseError, text: &str) -> Error {
    let span = error.location().map_or(Span::START, Span::from);
    let explained = match error {
        ParseError::DuplicateMappingKey { key: Some(key), .. } => {
            return Error::new(format!("duplicate key `{key}`"), "keep only one of the two")
                .or_at(span);
        }
        ParseError::MultipleDocuments { .. } => {
            Error::new("the file holds more than one document", "remove the `---` between them")
        }
        ParseError::UnsupportedTag { .. } => {
            Error::new("YAML tags are not supported", "quote text that starts with `!`")
        }
        _ => common_mistake(text, span).unwrap_or_else(|| parser_error(error, text)),
    };
    // Without a tree, nothing tells a secret from any other text.
    explained.or_at(span).secret()
}

/// Mistakes that are hard to see, or that the parser reports in terms of its grammar.
fn common_mistake(text: &str, span: Span) -> Option<Error> {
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
        let error =
            Error::new("a no-break space follows this colon", "replace it with a plain space");
        return Some(error.or_at(Span { line, column, width: 1 }));
    };
    Some(Error::new(cause, fix))
}

fn parser_error(error: &ParseError, text: &str) -> Error {
    let message = UserMessageFormatter.format_message(error);
    if is_json(text) {
        Error::new(format!("invalid JSON: {message}"), "check the brackets, commas and quotes")
    } else {
        let fix = "check the indentation and brackets, and quote text that starts with `*` or contains `: `";
        Error::new(format!("invalid YAML: {message}"), fix)
    }
}

fn is_json(text: &str) -> bool {
    text.trim_start().starts_with('{')
}
