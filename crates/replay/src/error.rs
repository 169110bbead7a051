//! Why an offline tool stopped.

use std::fmt::Display;
use std::io;
use std::path::{Path, PathBuf};

use weir_settings::{display_path, printable};

/// An error from an offline tool. No existing file has been changed.
#[derive(Debug, thiserror::Error)]
pub enum ReplayError {
    /// A file that the user named, or that a case names, is missing or wrong.
    #[error("{}: {}", display_path(.path), printable(.cause))]
    Input { path: PathBuf, cause: String },
    /// The report could not be written.
    #[error("cannot write {}: {cause}", display_path(.path))]
    Output { path: PathBuf, cause: io::Error },
    /// The temporary state directory failed, so any figure would be false.
    #[error("cannot use a temporary state directory: {0}")]
    Scratch(String),
}

impl ReplayError {
    pub(crate) fn input(path: &Path, cause: impl Display) -> Self {
        Self::Input { path: path.to_owned(), cause: cause.to_string() }
    }

    pub(crate) fn scratch(cause: impl Display) -> Self {
        Self::Scratch(cause.to_string())
    }
}
