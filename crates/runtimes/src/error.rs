//! Why wiring cannot be planned or written.

use std::io;
use std::path::{Path, PathBuf};

use weir_settings::{display_path, printable};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot {verb} {}: {cause}", display_path(path))]
    Io { verb: &'static str, path: PathBuf, cause: io::Error },
    #[error("{}:{line}:{column}: {}", display_path(path), printable(cause))]
    Syntax { path: PathBuf, line: usize, column: usize, cause: String },
    /// The file parses, but Weir cannot put its entries there.
    #[error("{}: {}", display_path(path), printable(cause))]
    Unusable { path: PathBuf, cause: String },
}

impl Error {
    pub(crate) fn io(verb: &'static str, path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::Io { verb, path: path.to_owned(), cause }
    }

    pub(crate) fn unusable(path: &Path, cause: impl Into<String>) -> Self {
        Self::Unusable { path: path.to_owned(), cause: cause.into() }
    }

    /// An error at the end of `before`, the text that precedes the fault.
    pub(crate) fn syntax(path: &Path, before: &str, cause: impl Into<String>) -> Self {
        let last_line = before.rsplit('\n').next().unwrap_or_default();
        let (line, column) = (before.matches('\n').count() + 1, last_line.chars().count() + 1);
        Self::Syntax { path: path.to_owned(), line, column, cause: cause.into() }
    }
}
