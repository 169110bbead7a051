//! Clears up the files that killed processes have left behind.

use std::fs;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, SystemTime};

use super::Embedded;
use super::database::query_value;
use crate::directory::{files, is_abandoned};
use crate::error::Result;
use crate::{ResultId, millis};

const SWEEP_INTERVAL: Duration = Duration::from_mins(10);

/// How many payload files one sweep looks at.
const FILES: u32 = 1024;

impl Embedded {
    /// Removes the payload files of `ids`. A later sweep finds any that cannot be removed now.
    pub(super) fn unlink(&self, ids: &[ResultId]) {
        for &id in ids {
            let _ = fs::remove_file(self.payload_path(id));
        }
    }

    pub(super) fn sweep_if_due(&self, now: SystemTime) {
        // The check takes a write, which each result would otherwise pay for.
        if millis(now).abs_diff(self.sweep_checked_at.load(Relaxed)) < 10_000 {
            return;
        }
        self.sweep_checked_at.store(millis(now), Relaxed);
        if let Err(error) = self.sweep_next(now) {
            tracing::warn!(%error, "cannot sweep the store");
        }
    }

    /// Goes on from where the last sweep of any process ended.
    fn sweep_next(&self, now: SystemTime) -> Result<()> {
        let claim = "UPDATE totals SET swept_at = ? WHERE swept_at <= ? RETURNING swept_files";
        let times = [millis(now), millis(now - SWEEP_INTERVAL)];
        let Some(start) = self.database.write(|db| query_value::<u32>(db, claim, times))? else {
            return Ok(());
        };
        let seen = self.sweep_files(start as usize, FILES as usize, now)?;
        let next = if seen < FILES as usize { 0 } else { start + FILES };
        self.database.execute("UPDATE totals SET swept_files = ?", [next]).map(drop)
    }

    /// Looks at `count` of the payload files after the first `start`, and returns how many there were.
    pub(super) fn sweep_files(&self, start: usize, count: usize, now: SystemTime) -> Result<usize> {
        const ROW: &str = "SELECT 1 FROM results WHERE id = ?";
        self.dir.sweep(now);
        let mut seen = 0;
        for file in files(&self.dir.payloads()).skip(start).take(count) {
            seen += 1;
            let Ok(id) = hex::decode(file.file_name().as_encoded_bytes()) else { continue };
            if self.database.value::<bool>(ROW, [&id])?.is_none() && is_abandoned(&file.path(), now)
            {
                // A writer puts a file in place inside its transaction, so only another writer can be sure.
                self.database.write(|db| {
                    if query_value::<bool>(db, ROW, [&id])?.is_none() {
                        let _ = fs::remove_file(file.path());
                    }
                    Ok(())
                })?;
            }
        }
        Ok(seen)
    }
}
