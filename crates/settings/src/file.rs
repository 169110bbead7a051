//! A parsed file, and the positions in it.

use std::fmt;

use serde::de::{DeserializeOwned, Error as _};

use crate::diagnostic::{Diagnostic, Quote, Span};
use crate::error::Error;
use crate::node::{Node, Value};
use crate::{encoding, syntax};

/// A parsed YAML or JSON file.
pub struct SettingsFile {
    origin: String,
    text: String,
    quote: Quote,
    root: Node,
}

impl SettingsFile {
    /// Parses `source`. Diagnostics call the file `origin`.
    pub fn parse(source: &[u8], origin: &str) -> Result<Self, Diagnostic> {
        Self::new(source, origin, Quote::Line)
    }

    /// Parses a file that may hold secrets. A diagnostic then quotes only the value at fault, and
    /// only if no secret belongs in that position.
    pub fn parse_confidential(source: &[u8], origin: &str) -> Result<Self, Diagnostic> {
        Self::new(source, origin, Quote::Value)
    }

    fn new(source: &[u8], origin: &str, quote: Quote) -> Result<Self, Diagnostic> {
        let text = encoding::decode(source).map_err(|error| error.render(origin, "", quote))?;
        let root = syntax::parse(&text).map_err(|error| error.render(origin, &text, quote))?;
        Ok(Self { origin: origin.to_owned(), text, quote, root })
    }

    /// Reads the whole file as a `T`. An empty section counts as an empty list or mapping.
    pub fn read<T: DeserializeOwned>(&self) -> Result<T, Diagnostic> {
        T::deserialize(&self.root).map_err(|error| self.report(error.or_at(self.root.span)))
    }

    pub fn root(&self) -> Place<'_> {
        Place { file: self, node: Some(&self.root), span: self.root.span }
    }

    /// The file's data as written, for a digest.
    pub fn data(&self) -> &impl serde::Serialize {
        &self.root
    }

    fn report(&self, error: Error) -> Diagnostic {
        error.render(&self.origin, &self.text, self.quote)
    }
}

/// A position in a [`SettingsFile`]. The place of a missing key is the mapping that lacks it.
#[derive(Clone, Copy)]
pub struct Place<'a> {
    file: &'a SettingsFile,
    node: Option<&'a Node>,
    span: Span,
}

impl<'a> Place<'a> {
    /// The value of `key` in this mapping.
    #[must_use]
    pub fn key(self, key: &str) -> Self {
        let entry = match self.node.map(|node| &node.value) {
            Some(Value::Mapping(entries)) => entries.iter().find(|entry| entry.key == key),
            _ => None,
        };
        match entry {
            Some(entry) => Self { node: Some(&entry.value), span: entry.value.span, ..self },
            None => Self { node: None, ..self },
        }
    }

    /// Whether the file has a value here.
    pub fn exists(self) -> bool {
        self.node.is_some()
    }

    pub fn items(self) -> impl Iterator<Item = Place<'a>> {
        let items = match self.node.map(|node| &node.value) {
            Some(Value::List(items)) => items.as_slice(),
            _ => &[],
        };
        items.iter().map(move |item| Self { node: Some(item), span: item.span, ..self })
    }

    /// Reports an error in this value. The message has the form `cause; fix`.
    pub fn error(self, message: impl fmt::Display) -> Diagnostic {
        self.file.report(Error::custom(message).or_at(self.span))
    }

    /// Like [`error`](Self::error), but does not quote the value.
    pub fn secret_error(self, message: impl fmt::Display) -> Diagnostic {
        self.file.report(Error::custom(message).or_at(self.span).secret())
    }
}

// `Debug` is not derived, because the text may hold secrets.
impl fmt::Debug for SettingsFile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SettingsFile").field("origin", &self.origin).finish_non_exhaustive()
    }
}

impl fmt::Debug for Place<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}", self.file.origin, self.span.line, self.span.column)
    }
}
