//! The metrics of commands, which have no port to be scraped on, counted from their receipts.
//!
//! All who follow one receipts' file share one [`Checkpoint`], so exactly one of them counts each receipt.
//! A [`Follower`] keeps its counts in a server's memory. A [`Textfile`] keeps them in the checkpoint.

mod checkpoint;
mod cursor;
mod exposition;
#[cfg(test)]
mod tests;
mod totals;

use std::io;
use std::path::{Path, PathBuf};

use jiff::{SignedDuration, Timestamp};
use parking_lot::Mutex;

use self::checkpoint::Checkpoint;
pub use self::cursor::{UnreadableFile, file_head, open_receipts};
use self::totals::Totals;
use crate::receipt::Scope;

/// How much of the receipts is read at a time, which bounds the work of a scrape.
const STEP_BYTES: u64 = 4 * 1024 * 1024;

/// A server counts the receipts from this long before its start. That covers a restart, and keeps a
/// long history from showing as a burst.
const LOOK_BACK: SignedDuration = SignedDuration::from_mins(10);

/// Counts commands' receipts for a server's `/metrics`.
#[derive(Debug)]
pub struct Follower {
    receipts: PathBuf,
    since: Timestamp,
    totals: Mutex<Totals>,
    /// The failure that was logged last, if it lasts.
    failure: Mutex<Option<String>>,
}

impl Follower {
    pub fn new(receipts: PathBuf) -> Self {
        let since = Timestamp::now() - LOOK_BACK;
        Self { receipts, since, totals: Mutex::default(), failure: Mutex::default() }
    }

    /// Counts some new receipts, and says whether more are left. It waits for no other process.
    pub(crate) fn step(&self) -> bool {
        let stepped = self.try_step();
        let (failure, mut logged) =
            (stepped.as_ref().err().map(ToString::to_string), self.failure.lock());
        if let Some(error) = failure.as_ref().filter(|_| failure != *logged) {
            tracing::error!(%error, "cannot count the receipts of commands");
        }
        *logged = failure;
        stepped.unwrap_or(false)
    }

    fn try_step(&self) -> io::Result<bool> {
        let mut totals = self.totals.lock();
        let Some(mut checkpoint) = Checkpoint::try_lock(&self.receipts)? else { return Ok(false) };
        let mut batch = totals.batch(self.since);
        let has_more = checkpoint.read(STEP_BYTES, |line| batch.count(line))?;
        // If the checkpoint cannot be saved, these lines are read again, so they must not count yet.
        checkpoint.save()?;
        totals.add(batch);
        Ok(has_more)
    }

    /// Adds the commands' series to those of a server that runs under `scope`.
    pub(crate) fn add_to(&self, metrics: &str, scope: &Scope) -> String {
        self.step();
        self.totals.lock().render(metrics, Some(scope))
    }
}

/// The commands' metrics for the node exporter. No other process counts receipts while this exists,
/// so a file that is written meanwhile never replaces a newer one.
#[derive(Debug)]
pub struct Textfile(Checkpoint);

impl Textfile {
    /// Counts every receipt that is new.
    pub fn update(receipts: &Path) -> io::Result<Self> {
        let mut checkpoint = Checkpoint::lock(receipts)?;
        loop {
            let mut batch = checkpoint.totals().batch(Timestamp::MIN);
            let has_more = checkpoint.read(STEP_BYTES, |line| batch.count(line))?;
            checkpoint.totals().add(batch);
            if !has_more {
                checkpoint.save()?;
                return Ok(Self(checkpoint));
            }
        }
    }

    /// The metrics, in Prometheus's text format.
    pub fn render(&mut self) -> String {
        self.0.totals().render("", None)
    }
}
