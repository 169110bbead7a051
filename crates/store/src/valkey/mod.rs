//! The store on a Valkey or Redis server, which any number of replicas share.
//!
//! Whatever must be atomic is a script in `lua/`, and `keys.lua` names every key. Expiry uses the
//! time that the caller gives; the server's own expiry is only a backstop.

mod cache;
mod clock;
mod forms;
mod metadata;
mod pool;
mod results;
mod sessions;
mod url;

use parking_lot::Mutex;

use self::cache::Cache;
use self::clock::ServerClock;
use self::pool::Pool;
pub use self::url::{InvalidStoreUrl, StoreUrl};
use crate::Retention;
use crate::spool::Spooler;

/// The script `lua/NAME.lua`, after the definitions that all of them share.
macro_rules! script {
    ($name:literal) => {{
        static SCRIPT: std::sync::LazyLock<redis::Script> = std::sync::LazyLock::new(|| {
            redis::Script::new(concat!(
                include_str!("lua/keys.lua"),
                include_str!(concat!("lua/", $name, ".lua"))
            ))
        });
        SCRIPT.prepare_invoke()
    }};
}
use script;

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
