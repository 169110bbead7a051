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
    /// The server could not be reached, or refused.
    #[error("the store's server failed: {0}")]
    Server(String),
    /// Other replicas on this store sign their tokens with another secret.
    #[error(
        "this store is in use with another secret; give every replica the same secret_file, or to change it, stop them all and run `HDEL weir:meta signer`"
    )]
    ForeignSecret,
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
    /// Results that are arriving have taken all the disk that there is for them.
    #[error(
        "there is no room to spool a result: the disk is full, or limits.spool_bytes is reached"
    )]
    SpoolFull,
    /// One payload is larger than the whole store may be.
    #[error("a result of {0} bytes is larger than limits.store_bytes")]
    TooLarge(u64),
}

impl StoreError {
    /// Whether only an operator can mend this, so that there is no point in starting.
    pub fn is_permanent(&self) -> bool {
        matches!(self, Self::NewerFormat { .. } | Self::ForeignSecret)
    }
}

impl From<redis::RedisError> for StoreError {
    fn from(error: redis::RedisError) -> Self {
        Self::Server(error.to_string())
    }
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
