//! The store in a state directory. Payloads are files, and nearly all else is in one SQLite database,
//! so several processes can share it.

mod allowance;
mod database;
mod facts;
mod forms;
mod results;
mod sessions;
mod upkeep;

use std::sync::atomic::AtomicI64;

use self::database::Database;
use crate::{Retention, StateDir};

#[derive(Debug)]
pub(crate) struct Embedded {
    dir: StateDir,
    retention: Retention,
    database: Database,
    /// When this process last asked whether a sweep is due.
    asked_at: AtomicI64,
}

impl Embedded {
    pub(crate) fn new(dir: StateDir, retention: Retention) -> Self {
        Self { database: Database::new(dir.clone()), dir, retention, asked_at: AtomicI64::new(0) }
    }
}
