//! Opens the SQLite database, and creates it if need be.

use std::fs::{self, File, OpenOptions};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::time::Duration;

use rusqlite::config::DbConfig;
use rusqlite::{Connection, OpenFlags, TransactionBehavior};

use super::schema;
use crate::directory::{StateDir, create_private};
use crate::error::{Result, StoreError, file_error};
use crate::lock::lock_within;

/// A connection, and the file that it is to.
#[derive(Debug)]
pub(super) struct OpenFile {
    pub(super) connection: Connection,
    path: PathBuf,
    inode: Option<(u64, u64)>,
}

pub(super) fn path(dir: &StateDir) -> PathBuf {
    dir.path().join("store.db")
}

impl OpenFile {
    /// Waits at most `timeout` for a lock. A database that is ready for use needs no `store.lock`.
    pub(super) fn open(dir: &StateDir, timeout: Duration) -> Result<Self> {
        create_private(&dir.payloads())?;
        let path = path(dir);
        if path.metadata().is_ok_and(|file| file.len() > 0) {
            let open = Self::connect(path.clone(), timeout)?;
            if open.is_ready()? {
                return Ok(open);
            }
        }

        // SQLite does not wait for another process that is switching the same new file to WAL.
        let _lock = lock(&dir.path().join("store.lock"), timeout)?;
        // Closing a second descriptor would drop the locks of a live connection, so only a new file
        // is opened here, to give it its mode.
        if !path.exists() {
            // Other processes may still have these files of a deleted database open.
            for extension in ["db-wal", "db-shm"] {
                let _ = fs::remove_file(path.with_extension(extension));
            }
            open_private(&path)?;
        }
        let mut open = Self::connect(path, timeout)?;
        open.connection.execute_batch("PRAGMA journal_mode = WAL")?;
        let db = open.connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
        schema::make_usable(&db)?;
        db.commit()?;
        Ok(open)
    }

    /// Whether the file has been deleted or replaced, so that no other process would see a write.
    pub(super) fn has_moved(&self) -> bool {
        inode(&self.path) != self.inode
    }

    fn connect(path: PathBuf, timeout: Duration) -> Result<Self> {
        let inode = inode(&path);
        let connection = connect(&path)?;
        connection.busy_timeout(timeout)?;
        // SQLite would otherwise compile a statement again whenever a bound value might change its plan.
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_QPSG, true)?;
        connection.set_prepared_statement_cache_capacity(64);
        connection.execute_batch("PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = ON;")?;
        Ok(Self { connection, path, inode })
    }

    fn is_ready(&self) -> Result<bool> {
        let db = &self.connection;
        let journal: String = db.pragma_query_value(None, "journal_mode", |row| row.get(0))?;
        Ok(schema::is_usable(db)? && journal == "wal")
    }
}

/// Connects to a database that exists.
pub(super) fn connect(path: &Path) -> rusqlite::Result<Connection> {
    Connection::open_with_flags(
        path,
        OpenFlags::default().difference(OpenFlags::SQLITE_OPEN_CREATE),
    )
}

fn inode(path: &Path) -> Option<(u64, u64)> {
    path.metadata().ok().map(|file| (file.dev(), file.ino()))
}

fn open_private(path: &Path) -> Result<File> {
    OpenOptions::new().create(true).append(true).mode(0o600).open(path).map_err(file_error(path))
}

/// The file at `path`, which stays locked until it is closed.
fn lock(path: &Path, timeout: Duration) -> Result<File> {
    let file = open_private(path)?;
    let is_locked = lock_within(&file, timeout).map_err(file_error(path))?;
    is_locked.then_some(file).ok_or(StoreError::Locked)
}
