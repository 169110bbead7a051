//! Rewords serde's errors for someone who edits YAML.

use std::fmt::Display;

use serde::de::{self, Expected, Unexpected};

use crate::diagnostic::{Diagnostic, Quote, Span};

/// An error that has not yet been rendered against the text of its file.
#[derive(Debug, thiserror::Error)]
#[error("{cause}; {fix}")]
pub(crate) struct Error {
    cause: String,
    fix: String,
    span: Option<Span>,
    may_be_secret: bool,
}

impl Error {
    pub(crate) fn new(cause: impl Into<String>, fix: impl Into<String>) -> Self {
        Self { cause: cause.into(), fix: fix.into(), span: None, may_be_secret: false }
    }

    /// Sets the position to `span`, unless the error has one already.
    pub(crate) fn or_at(mut self, span: Span) -> Self {
        self.span.get_or_insert(span);
        self
    }

    /// Marks the text at fault as possibly a secret, which a confidential file must not quote.
    pub(crate) fn secret(self) -> Self {
        Self { may_be_secret: true, ..self }
    }

    pub(crate) fn render(self, origin: &str, text: &str, quote: Quote) -> Diagnostic {
        // A diagnostic that is given no text shows only the position.
        let text = if self.may_be_secret && quote == Quote::Value { "" } else { text };
        let span = self.span.unwrap_or(Span::START);
        Diagnostic::new(&self.cause, &self.fix, origin, text, span, quote)
    }
}

impl de::Error for Error {
    /// Splits `cause; fix` at its last semicolon, since a cause may quote text that has one.
    fn custom<T: Display>(message: T) -> Self {
        let message = message.to_string();
        let (cause, fix) = message.rsplit_once("; ").unwrap_or((&message, "correct this value"));
        Self::new(cause, fix)
    }

    fn invalid_type(found: Unexpected<'_>, expected: &dyn Expected) -> Self {
        let expected = expected.to_string();
        let general_fix = format!("write {expected}");
        let (expected, fix) = match expected.as_str() {
            "a string" => {
                ("text", "write text here, in quotes if it looks like a number or has brackets")
            }
            "a boolean" => ("a boolean", "write `true` or `false`"),
            "f64" => ("a number", "write a number, without quotes or a unit"),
            "a nonzero u64" => ("a whole number", "write a whole number above 0"),
            "a sequence" => ("a list", "start each item with `- `, or put them all in `[...]`"),
            name if name == "a map" || name.starts_with("struct ") => {
                ("a mapping", "write `key: value` pairs, with a space after each colon")
            }
            other => (other, general_fix.as_str()),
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
        let similarity = |known: &str| strsim::jaro_winkler(&lower, known);
        let all = known.iter().map(|key| format!("`{key}`")).collect::<Vec<_>>().join(", ");
        let fix = match known.iter().max_by(|a, b| similarity(a).total_cmp(&similarity(b))) {
            Some(nearest) if similarity(nearest) > 0.8 => format!("did you mean `{nearest}`?"),
            Some(_) => format!("the keys here are {all}"),
            None => "remove it".to_owned(),
        };
        Self::new(format!("unknown key `{key}`"), fix)
    }

    fn missing_field(key: &'static str) -> Self {
        let fix = format!("add `{key}` to the mapping that starts here");
        Self::new(format!("missing key `{key}`"), fix)
    }
}
