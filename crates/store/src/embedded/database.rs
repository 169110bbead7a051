//! The SQLite connection, its schema and its transactions.

use std::fs::OpenOptions;
use std::os::unix::fs::OpenOptionsExt;
use std::time::Duration;

use parking_lot::Mutex;
use rusqlite::types::FromSql;
use rusqlite::{Connection, OptionalExtension, Params, Row, Transaction, TransactionBehavior};

use crate::directory::{StateDir, create_private};
use crate::error::{Result, StoreError, file_error};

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

    /// Runs `work` while it excludes every other writer, in any process.
    pub(crate) fn write<T>(&self, work: impl FnOnce(&Transaction<'_>) -> Result<T>) -> Result<T> {
        self.transact(TransactionBehavior::Immediate, work)
    }

    /// Runs `work` on a snapshot.
    pub(crate) fn read<T>(&self, work: impl FnOnce(&Transaction<'_>) -> Result<T>) -> Result<T> {
        self.transact(TransactionBehavior::Deferred, work)
    }

    /// Runs one statement in its own transaction, and returns how many rows it changed.
    pub(crate) fn execute(&self, sql: &str, params: impl Params) -> Result<usize> {
        self.write(|db| execute(db, sql, params))
    }

    /// Runs [`query_value`] in its own transaction.
    pub(crate) fn value<T: FromSql>(&self, sql: &str, params: impl Params) -> Result<Option<T>> {
        self.read(|db| query_value(db, sql, params))
    }

    /// Every row of a query, converted by `convert`.
    pub(crate) fn rows<T>(
        &self,
        sql: &str,
        params: impl Params,
        convert: fn(&Row<'_>) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>> {
        self.read(|db| {
            db.prepare_cached(sql)?.query_map(params, convert)?.map(|row| Ok(row?)).collect()
        })
    }

    fn transact<T>(
        &self,
        behavior: TransactionBehavior,
        work: impl FnOnce(&Transaction<'_>) -> Result<T>,
    ) -> Result<T> {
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

fn open(dir: &StateDir) -> Result<Connection> {
    let path = dir.prepare("store.db")?;
    create_private(&dir.payloads())?;

    // SQLite does not wait for another process that is switching the same new file to WAL.
    let lock_path = dir.prepare("store.lock")?;
    let mut private = OpenOptions::new();
    private.create(true).append(true).mode(0o600);
    let lock = private.open(&lock_path).map_err(file_error(&lock_path))?;
    lock.lock().map_err(file_error(&lock_path))?;
    // Closing a second descriptor would drop the locks of a live connection, so only a new file
    // is opened here, to give it its mode.
    if !path.exists() {
        private.open(&path).map_err(file_error(&path))?;
    }

    let mut connection = Connection::open(&path)?;
    connection.busy_timeout(BUSY_TIMEOUT)?;
    connection.set_prepared_statement_cache_capacity(64);
    connection.execute_batch(
        "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = ON;",
    )?;
    migrate(&mut connection)?;
    Ok(connection)
}

fn migrate(connection: &mut Connection) -> Result<()> {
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

pub(crate) fn execute(db: &Connection, sql: &str, params: impl Params) -> Result<usize> {
    Ok(db.prepare_cached(sql)?.execute(params)?)
}

/// The first column of a query's first row, if there is a row.
pub(crate) fn query_value<T: FromSql>(
    db: &Connection,
    sql: &str,
    params: impl Params,
) -> Result<Option<T>> {
    Ok(db.prepare_cached(sql)?.query_row(params, |row| row.get(0)).optional()?)
}

/// A count as a signed integer, which is all that SQLite stores.
pub(crate) fn to_sql(count: u64) -> i64 {
    i64::try_from(count).unwrap_or(i64::MAX)
}

pub(crate) fn count(row: &Row<'_>, column: usize) -> rusqlite::Result<u64> {
    row.get(column).map(i64::unsigned_abs)
}
