//! Puts serde's errors into the words of someone who edits YAML.

use std::fmt::Display;

use serde::de::{self, Expected, Unexpected};

use super::diagnostic::{Diagnostic, Quote, Span};

/// A fault on its way up the tree, before it meets the text of its file.
#[derive(Debug, thiserror::Error)]
#[error("{cause}; {fix}")]
pub(super) struct Problem {
    cause: String,
    fix: String,
    span: Option<Span>,
    may_be_secret: bool,
}

impl Problem {
    pub(super) fn new(cause: impl Into<String>, fix: impl Into<String>) -> Self {
        Self { cause: cause.into(), fix: fix.into(), span: None, may_be_secret: false }
    }

    /// Places the problem at `span`, unless it has a place already.
    pub(super) fn or_at(mut self, span: Span) -> Self {
        self.span.get_or_insert(span);
        self
    }

    /// Marks the text at fault as one that could be anything, a secret included.
    pub(super) fn secret(self) -> Self {
        Self { may_be_secret: true, ..self }
    }

    pub(super) fn may_be_secret(&self) -> bool {
        self.may_be_secret
    }

    pub(super) fn render(self, origin: &str, text: &str, quote: Quote) -> Diagnostic {
        Diagnostic::new(
            &self.cause,
            &self.fix,
            origin,
            text,
            self.span.unwrap_or(Span::START),
            quote,
        )
    }
}

impl de::Error for Problem {
    /// Splits `cause; fix` at its last semicolon, since a cause may quote text that has one.
    fn custom<T: Display>(message: T) -> Self {
        let message = message.to_string();
        let (cause, fix) = message.rsplit_once("; ").unwrap_or((&message, "correct this value"));
        Self::new(cause, fix)
    }

    fn invalid_type(found: Unexpected<'_>, expected: &dyn Expected) -> Self {
        let expected = expected.to_string();
        let (expected, fix) = match expected.as_str() {
            "a string" => (
                "text",
                "write text here, in quotes if it looks like a number or has brackets".to_owned(),
            ),
            "a boolean" => ("a boolean", "write `true` or `false`".to_owned()),
            "f64" => ("a number", "write a number, without quotes or a unit".to_owned()),
            "a nonzero u64" => ("a whole number", "write a whole number above 0".to_owned()),
            "a sequence" => {
                ("a list", "start each item with `- `, or put them all in `[...]`".to_owned())
            }
            name if name == "a map" || name.starts_with("struct ") => {
                ("a mapping", "write `key: value` pairs, with a space after each colon".to_owned())
            }
            other => (other, format!("write {other}")),
        };
        let found = match found {
            Unexpected::Unit => "nothing",
            Unexpected::Bool(_) => "a boolean",
            Unexpected::Unsigned(_) => "a number",
            Unexpected::Signed(_) => "a negative number",
            Unexpected::Float(_) => "a fraction",
            Unexpected::Seq => "a list",
            Unexpected::Map => "a mapping",
            _ => "text",
        };
        Self::new(format!("expected {expected}, found {found}"), fix).secret()
    }

    fn invalid_value(found: Unexpected<'_>, expected: &dyn Expected) -> Self {
        Self::invalid_type(found, expected)
    }

    fn unknown_field(key: &str, known: &'static [&'static str]) -> Self {
        // In `{key:value}` YAML sees one long key, whose second half may be a secret.
        if let Some((key, _)) = key.split_once(':') {
            return Self::new(format!("`{key}:` is not followed by a space"), "add one").secret();
        }
        let lower = key.to_lowercase();
        let likeness = |known: &str| strsim::jaro_winkler(&lower, known);
        let all = known.iter().map(|key| format!("`{key}`")).collect::<Vec<_>>().join(", ");
        let fix = match known.iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b))) {
            Some(nearest) if likeness(nearest) > 0.8 => format!("did you mean `{nearest}`?"),
            Some(nearest) => format!("the nearest known key is `{nearest}`, out of {all}"),
            None => "remove it".to_owned(),
        };
        Self::new(format!("unknown key `{key}`"), fix)
    }

    fn missing_field(key: &'static str) -> Self {
        Self::new(
            format!("missing key `{key}`"),
            format!("add `{key}` to the mapping that starts here"),
        )
    }
}
