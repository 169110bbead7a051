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
    fn prune(&self, now: SystemTime) -> Result<Dropped>;

    /// The store's format, or `None` if there is no store. This call alone never creates one.
    fn format(&self) -> Result<Option<u32>>;

    /// Brings the store to the newest format, after which older releases refuse it.
    fn migrate(&self, now: SystemTime) -> Result<()>;

    fn stats(&self, now: SystemTime) -> Result<StoreStats>;

    /// This call does not block.
    fn recoveries(&self) -> Recoveries;
}

/// How many entries of each kind were dropped.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Dropped {
    pub results: usize,
    pub forms: usize,
    pub sessions: usize,
    /// Counters and short values.
    pub others: usize,
}

impl Dropped {
    pub fn total(self) -> usize {
        self.results + self.forms + self.sessions + self.others
    }

    /// Runs `batch` until it drops nothing, and adds up what it dropped.
    pub(crate) fn until_none(mut batch: impl FnMut() -> Result<Self>) -> Result<Self> {
        let mut sum = Self::default();
        loop {
            let dropped = batch()?;
            if dropped.total() == 0 {
                return Ok(sum);
            }
            sum.results += dropped.results;
            sum.forms += dropped.forms;
            sum.sessions += dropped.sessions;
            sum.others += dropped.others;
        }
    }
}

/// How often this process has found the store again.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Recoveries {
    /// After it had lost a connection.
    pub reconnects: u64,
    /// After the store, or a shard of it, had lost all that it held.
    pub resets: u64,
}
