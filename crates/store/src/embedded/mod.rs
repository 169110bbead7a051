//! The store in a state directory. Payloads are files, and nearly all else is in one SQLite database,
//! so several processes can share it.

mod charge;
mod database;
mod forms;
mod maintenance;
mod metadata;
mod results;
mod sessions;

use std::path::PathBuf;
use std::sync::atomic::AtomicI64;

use self::database::Database;
use crate::{ResultId, Retention, StateDir};

#[derive(Debug)]
pub(crate) struct Embedded {
    dir: StateDir,
    retention: Retention,
    database: Database,
    /// When this process last checked whether a sweep is due.
    sweep_checked_at: AtomicI64,
}

impl Embedded {
    pub(crate) fn new(dir: StateDir, retention: Retention) -> Self {
        Self {
            database: Database::new(dir.clone()),
            dir,
            retention,
            sweep_checked_at: AtomicI64::new(0),
        }
    }

    fn payload_path(&self, id: ResultId) -> PathBuf {
        self.dir.payloads().join(id.to_string())
    }
}
