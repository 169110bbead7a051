//! The SQLite database's transactions.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use rusqlite::types::FromSql;
use rusqlite::{
    Connection, ErrorCode, OptionalExtension, Params, Row, Transaction, TransactionBehavior,
};

use super::connection::{self, OpenFile};
use super::stall::{LOCK_TIMEOUT, Stall};
use super::{integrity, schema};
use crate::directory::StateDir;
use crate::error::{Result, StoreError, file_error};

#[derive(Debug)]
pub(crate) struct Database {
    dir: StateDir,
    state: Mutex<State>,
    /// A call has met damage, and no check has passed since.
    is_suspect: AtomicBool,
    /// How often the file has been deleted or replaced while it was open.
    resets: AtomicU64,
}

#[derive(Debug, Default)]
struct State {
    open: Option<OpenFile>,
    stall: Stall,
}

impl Database {
    pub(crate) fn new(dir: StateDir) -> Self {
        Self {
            dir,
            state: Mutex::default(),
            is_suspect: AtomicBool::new(false),
            resets: AtomicU64::new(0),
        }
    }

    pub(crate) fn resets(&self) -> u64 {
        self.resets.load(Relaxed)
    }

    /// The file's format, which this call leaves as it is.
    pub(crate) fn format(&self) -> Result<Option<u32>> {
        let path = connection::path(&self.dir);
        if !path.try_exists().map_err(file_error(&path))? {
            return Ok(None);
        }
        let read = || {
            let db = connection::connect(&path)?;
            db.busy_timeout(LOCK_TIMEOUT)?;
            schema::format(&db)
        };
        Ok(Some(read().map_err(|error| self.explain(error.into()))?).filter(|&format| format > 0))
    }

    /// Gives the disk back, if most of the file is unused. This excludes every writer while it copies.
    pub(crate) fn shrink(&self) -> Result<()> {
        let sql =
            "SELECT freelist_count * 2 > page_count FROM pragma_freelist_count, pragma_page_count";
        if self.value(sql, [])? == Some(true) {
            let vacuum = || {
                let db = connection::connect(&connection::path(&self.dir))?;
                db.busy_timeout(LOCK_TIMEOUT)?;
                db.execute_batch("VACUUM; PRAGMA wal_checkpoint(TRUNCATE);")
            };
            vacuum().map_err(|error| self.explain(error.into()))?;
        }
        Ok(())
    }

    /// Fails if the database is damaged. A large one is read through only if a call has met damage.
    pub(crate) fn check(&self) -> Result<()> {
        let path = connection::path(&self.dir);
        let size = path.metadata().map_or(0, |file| file.len());
        if size > integrity::ROUTINE_CHECK_BYTES && !self.is_suspect.load(Relaxed) {
            return Ok(());
        }
        // This creates a missing database, and waits for one that is locked.
        self.read(|_| Ok(()))?;
        integrity::check(&path).map_err(|error| self.explain(error.into()))?;
        self.is_suspect.store(false, Relaxed);
        Ok(())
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
        // The thread ahead may itself wait for another process.
        let mut state = self.state.try_lock_for(2 * LOCK_TIMEOUT).ok_or(StoreError::Locked)?;
        let timeout = state.stall.timeout(Instant::now()).ok_or(StoreError::Locked)?;
        let is_write = matches!(behavior, TransactionBehavior::Immediate);
        let outcome = self.attempt(&mut state.open, timeout, behavior, work);
        match &outcome {
            // A read succeeds beside a writer that is stuck, so it proves nothing.
            Ok(_) if is_write => state.stall = Stall::None,
            Ok(_) => {}
            Err(error) => match Stall::after(error, Instant::now()) {
                Some(stall) => state.stall = stall,
                None => state.open = None,
            },
        }
        outcome.map_err(|error| self.explain(error))
    }

    fn attempt<T>(
        &self,
        slot: &mut Option<OpenFile>,
        timeout: Duration,
        behavior: TransactionBehavior,
        work: impl FnOnce(&Transaction<'_>) -> Result<T>,
    ) -> Result<T> {
        if slot.take_if(|open| open.has_moved()).is_some() {
            tracing::warn!("the store's database was deleted or replaced, so Weir opens it again");
            self.resets.fetch_add(1, Relaxed);
        }
        let open = slot.take().map_or_else(|| OpenFile::open(&self.dir, timeout), Ok)?;
        let connection = &mut slot.insert(open).connection;
        connection.busy_timeout(timeout)?;
        let transaction = connection.transaction_with_behavior(behavior)?;
        let value = work(&transaction)?;
        transaction.commit()?;
        Ok(value)
    }

    /// Gives a lock's timeout and damage the errors that name their remedies.
    fn explain(&self, error: StoreError) -> StoreError {
        let StoreError::Database(cause) = &error else { return error };
        match cause.sqlite_error_code() {
            Some(ErrorCode::DatabaseBusy | ErrorCode::FileLockingProtocolFailed) => {
                StoreError::Locked
            }
            Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase) => {
                self.is_suspect.store(true, Relaxed);
                StoreError::Corrupt { path: connection::path(&self.dir), cause: cause.to_string() }
            }
            _ => error,
        }
    }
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
