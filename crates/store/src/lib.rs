//! Weir's store for results, their allowances, first forms and sessions.
//!
//! Five traits define a backend, and one test suite covers both backends: `embedded` is a state
//! directory, and `valkey` a server or a cluster that replicas share. Each backend connects on first use and
//! reconnects after a failure, so a store recovers when its disk or server does. Time is an
//! argument, and callers take it from [`Metadata::now`].

mod clock;
mod compression;
mod directory;
mod embedded;
mod error;
mod eviction;
mod forms;
mod lock;
mod mapping;
mod metadata;
mod payload;
mod quota;
mod results;
mod sessions;
mod spool;
mod stats;
mod upkeep;
mod valkey;

use std::fmt::Debug;
use std::ops::Deref;
use std::time::{Duration, SystemTime};

pub use directory::StateDir;
pub use error::StoreError;
pub use forms::{FormEntry, Forms, StoredForm};
pub use lock::{lock_within, try_lock};
pub use metadata::Metadata;
pub use payload::Payload;
pub use results::{
    Charge, ChargeOutcome, CursorEntry, ResultEntry, ResultId, Results, StoredResult,
};
pub use sessions::{SessionKey, SessionWrite, Sessions};
pub use spool::Spool;
pub use stats::{Occupancy, StoreStats, Volume};
pub use upkeep::{Dropped, Recoveries, Upkeep};
pub use valkey::{InvalidStoreUrl, StoreUrl};

use crate::embedded::Embedded;
use crate::error::Result;
use crate::spool::Spooler;
use crate::valkey::Valkey;

/// How much the store keeps, and for how long.
#[derive(Clone, Copy, Debug)]
pub struct Retention {
    /// The most bytes of all payloads together.
    pub bytes: u64,
    /// How long a result outlives its last read.
    pub ttl: Duration,
    /// The most bytes of all forms together, as they are stored.
    pub forms_bytes: u64,
    pub sessions: u64,
    /// How long an idle session lasts.
    pub session_ttl: Duration,
    /// The most that this process's spools hold in memory together.
    pub in_flight_bytes: u64,
    /// The most that this process's spools hold on the disk together.
    pub spool_bytes: u64,
}

impl Default for Retention {
    fn default() -> Self {
        Self {
            bytes: 4 << 30,
            ttl: Duration::from_hours(24),
            forms_bytes: 2 << 30,
            sessions: 10_000,
            session_ttl: Duration::from_hours(24),
            in_flight_bytes: 48 << 20,
            spool_bytes: 8 << 30,
        }
    }
}

/// All that a store does. Every method may block on the disk or the network.
pub trait Backend: Results + Forms + Sessions + Metadata + Upkeep + Debug + Send + Sync {}

impl<B: Results + Forms + Sessions + Metadata + Upkeep + Debug + Send + Sync> Backend for B {}

/// A [`Backend`], and the local files that either backend needs.
#[derive(Debug)]
pub struct Store {
    backend: Box<dyn Backend>,
    spooler: Spooler,
    retention: Retention,
}

impl Store {
    /// The embedded store in `dir`, which need not exist yet.
    pub fn embedded(dir: StateDir, retention: Retention) -> Self {
        Self {
            spooler: Spooler::new(dir.clone(), &retention),
            backend: Box::new(Embedded::new(dir, retention)),
            retention,
        }
    }

    /// The store on the server at `url`. `signer` is a public fingerprint of the secret, and the
    /// store refuses to work if other replicas have registered a different one.
    pub fn shared(url: &StoreUrl, signer: String, dir: StateDir, retention: Retention) -> Self {
        let spooler = Spooler::new(dir, &retention);
        Self {
            backend: Box::new(Valkey::new(url, signer, spooler.clone(), retention)),
            spooler,
            retention,
        }
    }

    pub fn retention(&self) -> &Retention {
        &self.retention
    }

    /// An empty buffer for bytes that are arriving. This call does not block.
    pub fn spool(&self) -> Spool {
        self.spooler.spool()
    }

    /// Atomically writes the file `name` in the folder of breadcrumbs.
    pub fn write_breadcrumb(&self, name: &str, contents: &[u8]) -> Result<()> {
        let dir = self.spooler.dir();
        directory::create_private(&dir.breadcrumbs())?;
        Payload::in_memory(contents.to_vec()).stage(dir)?.persist(&dir.breadcrumbs().join(name))
    }
}

impl Deref for Store {
    type Target = dyn Backend;

    fn deref(&self) -> &Self::Target {
        &*self.backend
    }
}

/// Milliseconds since 1970, which is how both backends store a time.
fn millis(time: SystemTime) -> i64 {
    let since_1970 = time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
    i64::try_from(since_1970.as_millis()).unwrap_or(i64::MAX)
}
