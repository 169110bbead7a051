//! Keeps a store within its limits, and describes it to an operator.

use std::time::SystemTime;

use crate::error::Result;
use crate::stats::StoreStats;

/// The part of a store that an operator sees.
pub trait Upkeep {
    /// Drops one batch of what has expired and of the results that are over their limit, and returns how
    /// many entries that was. It evicts no form, because a process that stores none may not know their limit.
    fn sweep(&self, now: SystemTime) -> Result<usize>;

    /// Sweeps once. Success shows that a result could be stored, and that no damage is known.
    fn maintain(&self, now: SystemTime) -> Result<()>;

    /// Drops all that has expired or is over a limit, however long that takes.
    fn prune(&self, now: SystemTime) -> Result<()>;

    /// Brings the store to the newest format, after which older releases refuse it.
    fn migrate(&self, now: SystemTime) -> Result<()>;

    fn stats(&self, now: SystemTime) -> Result<StoreStats>;

    /// This call does not block.
    fn recoveries(&self) -> Recoveries;
}

/// How often this process has found the store again.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Recoveries {
    /// After it had lost a connection.
    pub reconnects: u64,
    /// After the store, or a shard of it, had lost all that it held.
    pub resets: u64,
}
