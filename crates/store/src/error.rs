//! Why the store could not do what it was asked.

use std::io;
use std::path::{Path, PathBuf};

/// A failure of the store. None of them is the caller's fault.
#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    /// A file or folder could not be used.
    #[error("cannot use {}: {cause}", path.display())]
    File {
        /// Which one.
        path: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
    /// The database failed.
    #[error("the store's database failed: {0}")]
    Database(rusqlite::Error),
    /// A later release wrote this store.
    #[error("the store has format {found}, and this release reads up to {supported}; upgrade Weir")]
    NewerFormat {
        /// The store's format.
        found: u32,
        /// The latest that this release knows.
        supported: u32,
    },
    /// Something stored cannot be read back.
    #[error("the store holds a damaged entry: {0}")]
    Damaged(String),
    /// One payload is larger than the whole store may be.
    #[error("a result of {0} bytes is larger than limits.store_bytes")]
    TooLarge(u64),
}

impl From<rusqlite::Error> for StoreError {
    fn from(error: rusqlite::Error) -> Self {
        Self::Database(error)
    }
}

/// Names the file that an I/O error is about.
pub(crate) fn at(path: &Path) -> impl FnOnce(io::Error) -> StoreError {
    move |cause| StoreError::File { path: path.to_owned(), cause }
}
