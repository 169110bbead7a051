//! Weir's store for results, their allowances, first forms and sessions.
//!
//! Four traits say what a store does, and one suite of tests holds both kinds to them: `embedded`
//! is a state directory, and `valkey` a server that replicas share. Neither opens anything until it
//! is needed, and both open afresh after a failure, so a store recovers when its disk or its server
//! does. Time is an argument.

mod allowance;
mod directory;
mod embedded;
mod error;
mod facts;
mod forms;
mod payload;
mod results;
mod room;
mod sessions;
mod spool;
mod valkey;

use std::fmt::Debug;
use std::ops::Deref;
use std::time::{Duration, SystemTime};

pub use allowance::{Charge, Charged};
pub use directory::StateDir;
pub use error::StoreError;
pub use facts::Facts;
pub use forms::{Forms, StoredForm};
pub use payload::Payload;
pub use results::{Bookmark, Found, ResultId, Results};
pub use sessions::{SessionKey, SessionWrite, Sessions};
pub use spool::Spool;
pub use valkey::{InvalidStoreUrl, StoreUrl};

use crate::embedded::Embedded;
use crate::spool::Spooler;
use crate::valkey::Valkey;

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
    /// The most that this process's spools hold in memory together.
    pub in_flight_bytes: u64,
    /// The most that they hold on the disk.
    pub spool_bytes: u64,
}

impl Default for Retention {
    fn default() -> Self {
        Self {
            bytes: 4 << 30,
            ttl: Duration::from_hours(24),
            sessions: 10_000,
            session_ttl: Duration::from_hours(24),
            in_flight_bytes: 48 << 20,
            spool_bytes: 8 << 30,
        }
    }
}

/// All that a store does. Every method may wait for the disk or the network.
pub trait Backend: Results + Forms + Sessions + Facts + Debug + Send + Sync {}

impl<B: Results + Forms + Sessions + Facts + Debug + Send + Sync> Backend for B {}

/// A [`Backend`], and the local files that either kind needs.
#[derive(Debug)]
pub struct Store {
    backend: Box<dyn Backend>,
    spooler: Spooler,
}

impl Store {
    /// The embedded store in `dir`, which need not exist yet.
    pub fn embedded(dir: StateDir, retention: Retention) -> Self {
        Self {
            spooler: Spooler::new(dir.clone(), &retention),
            backend: Box::new(Embedded::new(dir, retention)),
        }
    }

    /// The store on the server at `url`. It refuses to work with replicas whose `signer`, a public
    /// fingerprint of their secret, is another.
    pub fn shared(url: &StoreUrl, signer: String, dir: StateDir, retention: Retention) -> Self {
        let spooler = Spooler::new(dir, &retention);
        Self { backend: Box::new(Valkey::new(url, signer, spooler.clone(), retention)), spooler }
    }

    /// An empty buffer for bytes that are arriving. This does not wait.
    pub fn spool(&self) -> Spool {
        self.spooler.spool()
    }

    /// Writes the file `name` among the breadcrumbs, all at once.
    pub fn leave_breadcrumb(&self, name: &str, contents: &[u8]) -> Result<(), StoreError> {
        let dir = self.spooler.dir();
        directory::create_private(&dir.breadcrumbs())?;
        Payload::in_memory(contents.to_vec()).stage(dir)?.place(&dir.breadcrumbs().join(name))
    }
}

impl Deref for Store {
    type Target = dyn Backend;

    fn deref(&self) -> &Self::Target {
        &*self.backend
    }
}

/// A time as both stores keep it.
fn millis(time: SystemTime) -> i64 {
    let since_1970 = time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
    i64::try_from(since_1970.as_millis()).unwrap_or(i64::MAX)
}
