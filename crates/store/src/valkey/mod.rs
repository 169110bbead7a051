//! The store on Valkey or Redis, which any number of replicas share: one server, a primary that sentinels
//! name, or a cluster.
//!
//! Whatever must be atomic is a script in `lua/`, and `keys.rs` names every key. Expiry uses the
//! time that the caller gives; the server's own expiry is only a backstop.

mod cache;
mod clock;
mod cluster;
mod connection;
mod eviction;
mod forms;
mod keys;
mod metadata;
mod migration;
mod pool;
mod registration;
mod results;
mod script;
mod sentinel;
mod sessions;
mod upkeep;
mod url;

use parking_lot::Mutex;

use self::cache::Cache;
use self::clock::ServerClock;
use self::pool::Pool;
pub use self::url::{InvalidStoreUrl, StoreUrl};
use crate::Retention;
use crate::spool::Spooler;

#[derive(Debug)]
pub(crate) struct Valkey {
    pool: Pool,
    retention: Retention,
    spooler: Spooler,
    cache: Cache,
    clock: ServerClock,
    /// Serialises this process's changes to each session, so that only replicas can collide.
    locks: [Mutex<()>; 32],
}

impl Valkey {
    pub(crate) fn new(
        url: &StoreUrl,
        signer: String,
        spooler: Spooler,
        retention: Retention,
    ) -> Self {
        Self {
            pool: Pool::new(url, signer),
            cache: Cache::new(spooler.dir().clone(), retention.spool_bytes.min(retention.bytes)),
            clock: ServerClock::default(),
            retention,
            spooler,
            locks: Default::default(),
        }
    }
}

fn milliseconds(duration: std::time::Duration) -> u64 {
    u64::try_from(duration.as_millis()).unwrap_or(u64::MAX)
}
