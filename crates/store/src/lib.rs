//! Weir's store for results and their allowances.
//!
//! Payloads are files, and everything else is in one SQLite database, so several processes can share
//! a state directory. Nothing is opened until it is needed, and a connection that failed is opened
//! afresh, so the store recovers when its disk does. Time is an argument.

mod allowance;
mod database;
mod directory;
mod error;
mod forms;
mod modes;
mod payload;
mod results;
mod sessions;
mod spool;
mod tallies;
#[cfg(test)]
mod tests;
mod upkeep;

use std::time::Duration;

pub use allowance::{Charge, Charged, Grant, Spend};
pub use directory::StateDir;
pub use error::StoreError;
pub use forms::StoredForm;
pub use payload::Payload;
pub use results::{Bookmark, Found, ResultId};
pub use sessions::{SessionKey, SessionWrite};
pub use spool::Spool;

use crate::database::Database;

/// How much the store keeps, and for how long.
#[derive(Clone, Copy, Debug)]
pub struct Retention {
    /// The most bytes of all payloads together.
    pub bytes: u64,
    /// How long a result outlives its last read.
    pub ttl: Duration,
    /// The most sessions.
    pub sessions: u64,
    /// How long an idle session lasts.
    pub session_ttl: Duration,
}

/// The embedded store. Every method but [`Self::spool`] may wait for the disk.
#[derive(Debug)]
pub struct Store {
    dir: StateDir,
    retention: Retention,
    database: Database,
}

impl Store {
    /// A store in `dir`, which need not exist yet.
    pub fn new(dir: StateDir, retention: Retention) -> Self {
        Self { database: Database::new(dir.clone()), dir, retention }
    }

    /// An empty buffer for a result that is arriving.
    pub fn spool(&self) -> Spool {
        Spool::new(self.dir.clone())
    }
}
