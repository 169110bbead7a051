//! Reads a YAML or JSON file into typed settings, and says where and why when it cannot.
//!
//! A file is parsed once, into a tree that remembers positions. Types are read from that tree, so
//! a check that runs afterwards can point at a value just as precisely, through a [`Place`].
//!
//! A `Deserialize` implementation reports a bad value as `cause; fix`.

mod de;
mod diagnostic;
mod encoding;
mod node;
mod problem;
mod syntax;
#[cfg(test)]
mod tests;

use std::fmt;

use serde::de::{DeserializeOwned, Error as _};

pub use self::diagnostic::{Diagnostic, printable};
use self::diagnostic::{Quote, Span};
use self::node::{Node, Value};
use self::problem::Problem;
pub use crate::scalar::Name;

/// A parsed YAML or JSON file.
pub struct Document {
    file: File,
    root: Node,
}

/// What a diagnostic needs to know of a file.
struct File {
    origin: String,
    text: String,
    quote: Quote,
}

impl Document {
    /// Parses `source`. Diagnostics call the file `origin`.
    pub fn parse(source: &[u8], origin: &str) -> Result<Self, Diagnostic> {
        Self::new(source, origin, Quote::Line)
    }

    /// Parses a file that may hold secrets. Its diagnostics quote no value but the one at fault,
    /// and that only once it is known to be in a place where no secret belongs.
    pub fn parse_confidential(source: &[u8], origin: &str) -> Result<Self, Diagnostic> {
        Self::new(source, origin, Quote::Culprit)
    }

    fn new(source: &[u8], origin: &str, quote: Quote) -> Result<Self, Diagnostic> {
        let text = encoding::decode(source)
            .map_err(|problem| problem.render(origin, "", Quote::Nothing))?;
        let file = File { origin: origin.to_owned(), text, quote };
        let root = Node::parse(&file.text).map_err(|problem| file.report(problem))?;
        Ok(Self { file, root })
    }

    /// Reads the whole document as a `T`. An empty section counts as an empty list or mapping.
    pub fn read<T: DeserializeOwned>(&self) -> Result<T, Diagnostic> {
        T::deserialize(&self.root)
            .map_err(|problem| self.file.report(problem.or_at(self.root.span)))
    }

    /// The top of the document.
    pub fn root(&self) -> Place<'_> {
        Place { file: &self.file, node: Some(&self.root), span: self.root.span }
    }

    /// The document's data, as written.
    pub(crate) fn data(&self) -> &impl serde::Serialize {
        &self.root
    }
}

impl File {
    fn report(&self, problem: Problem) -> Diagnostic {
        let withheld = problem.may_be_secret() && self.quote == Quote::Culprit;
        problem.render(&self.origin, &self.text, if withheld { Quote::Nothing } else { self.quote })
    }
}

/// A position in a [`Document`]. Where nothing is written, it points at the nearest thing that is.
#[derive(Clone, Copy)]
pub struct Place<'a> {
    file: &'a File,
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

    /// The items of this list.
    pub fn items(self) -> impl Iterator<Item = Place<'a>> {
        let items = match self.node.map(|node| &node.value) {
            Some(Value::List(items)) => items.as_slice(),
            _ => &[],
        };
        items.iter().map(move |item| Self { node: Some(item), span: item.span, ..self })
    }

    /// Reports a fault in the value here. The message has the form `cause; fix`.
    pub fn error(self, message: impl fmt::Display) -> Diagnostic {
        self.file.report(Problem::custom(message).or_at(self.span))
    }

    /// Like [`error`](Self::error), but does not quote the value.
    pub fn secret_error(self, message: impl fmt::Display) -> Diagnostic {
        self.file.report(Problem::custom(message).or_at(self.span).secret())
    }
}

// Neither is derived, because the text may hold secrets.
impl fmt::Debug for Document {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Document").field("origin", &self.file.origin).finish_non_exhaustive()
    }
}

impl fmt::Debug for Place<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}", self.file.origin, self.span.line, self.span.column)
    }
}
