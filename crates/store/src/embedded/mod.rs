//! The store in a state directory. Payloads are files, and nearly all else is in one SQLite database,
//! so several processes can share it.

mod charge;
mod connection;
mod database;
mod eviction;
mod forms;
mod integrity;
mod metadata;
mod results;
mod schema;
mod sessions;
mod stall;
mod sweep;
mod upkeep;

use std::path::PathBuf;
use std::sync::atomic::AtomicI64;

use self::database::Database;
use crate::clock::Clock;
use crate::{ResultId, Retention, StateDir};

#[derive(Debug)]
pub(crate) struct Embedded {
    dir: StateDir,
    retention: Retention,
    database: Database,
    clock: Clock,
    /// When this process last checked whether a sweep is due.
    sweep_checked_at: AtomicI64,
}

impl Embedded {
    pub(crate) fn new(dir: StateDir, retention: Retention) -> Self {
        Self {
            database: Database::new(dir.clone()),
            clock: Clock::new(dir.clone()),
            dir,
            retention,
            sweep_checked_at: AtomicI64::new(0),
        }
    }

    fn payload_path(&self, id: ResultId) -> PathBuf {
        self.dir.payloads().join(id.to_string())
    }

    /// Whether the payload file of `id` is there, with all its bytes.
    fn has_payload(&self, id: ResultId, size: u64) -> bool {
        self.payload_path(id).metadata().is_ok_and(|file| file.len() == size)
    }
}
