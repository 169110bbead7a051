//! The SQLite connection, its schema and its transactions.

use std::fs::OpenOptions;
use std::os::unix::fs::OpenOptionsExt;
use std::time::Duration;

use parking_lot::Mutex;
use rusqlite::{Connection, Transaction, TransactionBehavior};

use crate::directory::{StateDir, create_private};
use crate::error::{StoreError, at};

/// Step `n` takes a store from format `n` to the next. A released step never changes.
const MIGRATIONS: &[&str] = &[include_str!("schema.sql")];

/// How long to wait for another process's transaction.
const BUSY_TIMEOUT: Duration = Duration::from_secs(10);

#[derive(Debug)]
pub(crate) struct Database {
    dir: StateDir,
    connection: Mutex<Option<Connection>>,
}

impl Database {
    pub(crate) fn new(dir: StateDir) -> Self {
        Self { dir, connection: Mutex::new(None) }
    }

    /// Runs `work` alone among all the writers in all processes.
    pub(crate) fn write<T>(
        &self,
        work: impl FnOnce(&Transaction<'_>) -> Result<T, StoreError>,
    ) -> Result<T, StoreError> {
        self.transact(TransactionBehavior::Immediate, work)
    }

    /// Runs `work` on a snapshot.
    pub(crate) fn read<T>(
        &self,
        work: impl FnOnce(&Transaction<'_>) -> Result<T, StoreError>,
    ) -> Result<T, StoreError> {
        self.transact(TransactionBehavior::Deferred, work)
    }

    fn transact<T>(
        &self,
        behavior: TransactionBehavior,
        work: impl FnOnce(&Transaction<'_>) -> Result<T, StoreError>,
    ) -> Result<T, StoreError> {
        let mut slot = self.connection.lock();
        // The connection goes back into its slot only if it worked.
        let mut connection = slot.take().map_or_else(|| open(&self.dir), Ok)?;
        let transaction = connection.transaction_with_behavior(behavior)?;
        let value = work(&transaction)?;
        transaction.commit()?;
        *slot = Some(connection);
        Ok(value)
    }
}

fn open(dir: &StateDir) -> Result<Connection, StoreError> {
    let path = dir.prepare("store.db")?;
    create_private(&dir.payloads())?;

    // SQLite does not wait for a rival that is switching the same new file to WAL.
    let lock_path = dir.prepare("store.lock")?;
    let mut private = OpenOptions::new();
    private.create(true).append(true).mode(0o600);
    let lock = private.open(&lock_path).map_err(at(&lock_path))?;
    lock.lock().map_err(at(&lock_path))?;
    // Closing a second descriptor would drop the locks of a live connection, so only a new file
    // is opened here, to give it its mode.
    if !path.exists() {
        private.open(&path).map_err(at(&path))?;
    }

    let mut connection = Connection::open(&path)?;
    connection.busy_timeout(BUSY_TIMEOUT)?;
    connection.execute_batch(
        "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = ON;",
    )?;
    migrate(&mut connection)?;
    Ok(connection)
}

fn migrate(connection: &mut Connection) -> Result<(), StoreError> {
    let supported = u32::try_from(MIGRATIONS.len()).expect("there are few migrations");
    let found: u32 = connection.pragma_query_value(None, "user_version", |row| row.get(0))?;
    if found > supported {
        return Err(StoreError::NewerFormat { found, supported });
    }
    if found < supported {
        let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
        for step in &MIGRATIONS[found as usize..] {
            transaction.execute_batch(step)?;
        }
        transaction.pragma_update(None, "user_version", supported)?;
        transaction.commit()?;
    }
    Ok(())
}

/// A count as SQLite keeps it.
pub(crate) fn signed(count: u64) -> i64 {
    i64::try_from(count).unwrap_or(i64::MAX)
}

pub(crate) fn count(row: &rusqlite::Row<'_>, column: usize) -> rusqlite::Result<u64> {
    row.get(column).map(i64::unsigned_abs)
}
