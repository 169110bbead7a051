//! The store's errors.

use std::io;
use std::path::{Path, PathBuf};

pub(crate) type Result<T, E = StoreError> = std::result::Result<T, E>;

/// A failure of the store, which is never the caller's fault.
#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    #[error("cannot use {}: {cause}", path.display())]
    File { path: PathBuf, cause: io::Error },
    #[error("the store's database failed: {0}")]
    Database(rusqlite::Error),
    #[error(
        "another process has kept the store's database locked for too long; resume or end any Weir process that is stopped"
    )]
    Locked,
    #[error(
        "{} is damaged ({cause}); move it away with its -wal and -shm files, and Weir starts an empty one",
        path.display()
    )]
    Corrupt { path: PathBuf, cause: String },
    #[error("a result's file was truncated, or cannot be read")]
    PayloadLost,
    /// The server could not be reached, or refused.
    #[error("the store's server failed: {0}")]
    Server(String),
    /// Other replicas on this store sign their tokens with another secret.
    #[error(
        "this store is in use with another secret; give every replica the same secret_file, or to change it, stop them all and run `HDEL weir:meta signer`"
    )]
    ForeignSecret,
    #[error("the store's server is a node of a cluster; start its URL with `redis+cluster://`")]
    Cluster,
    #[error("the store has format {found}, and this release reads up to {supported}; upgrade Weir")]
    NewerFormat { found: u32, supported: u32 },
    #[error("the store holds a damaged entry: {0}")]
    Damaged(String),
    #[error(
        "there is no room to spool a result: the disk is full, or limits.spool_bytes is reached"
    )]
    SpoolFull,
    #[error("a result of {0} bytes is larger than limits.store_bytes")]
    TooLarge(u64),
}

impl StoreError {
    /// Whether only an operator can fix this error, so that there is no point in starting.
    pub fn is_permanent(&self) -> bool {
        matches!(self, Self::NewerFormat { .. } | Self::ForeignSecret | Self::Cluster)
    }
}

impl From<redis::RedisError> for StoreError {
    fn from(error: redis::RedisError) -> Self {
        Self::Server(error.to_string())
    }
}

impl From<redis::ParsingError> for StoreError {
    fn from(_: redis::ParsingError) -> Self {
        // The error's own text quotes the reply, which may hold a result.
        Self::Damaged("the server's reply has an unexpected shape".to_owned())
    }
}

impl From<rusqlite::Error> for StoreError {
    fn from(error: rusqlite::Error) -> Self {
        Self::Database(error)
    }
}

/// Names the file that an I/O error is about.
pub(crate) fn file_error(path: &Path) -> impl FnOnce(io::Error) -> StoreError {
    move |cause| StoreError::File { path: path.to_owned(), cause }
}
