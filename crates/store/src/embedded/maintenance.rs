//! Expiry, eviction, and clearing up after processes that were killed.

use std::fs;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, SystemTime};

use rusqlite::{OptionalExtension, Transaction};

use super::Embedded;
use super::database::{count, execute};
use crate::directory::abandoned_files;
use crate::error::Result;
use crate::forms::FORM_LIFETIME;
use crate::{ResultId, millis};

const SWEEP_INTERVAL: Duration = Duration::from_mins(10);

impl Embedded {
    /// Removes the payload files of `ids`. A later sweep finds any that cannot be removed now.
    pub(crate) fn unlink(&self, ids: &[ResultId]) {
        for &id in ids {
            let _ = fs::remove_file(self.payload_path(id));
        }
    }

    pub(crate) fn sweep_if_due(&self, now: SystemTime) {
        // The check takes a write, which each result would otherwise pay for.
        if millis(now).abs_diff(self.sweep_checked_at.load(Relaxed)) < 10_000 {
            return;
        }
        self.sweep_checked_at.store(millis(now), Relaxed);
        if let Err(error) = self.sweep(now) {
            tracing::warn!(%error, "cannot sweep the store");
        }
    }

    fn sweep(&self, now: SystemTime) -> Result<()> {
        let claim = "UPDATE totals SET swept_at = ? WHERE swept_at <= ?";
        if self.database.execute(claim, [millis(now), millis(now - SWEEP_INTERVAL)])? == 0 {
            return Ok(());
        }
        self.database.write(|db| {
            execute(db, "DELETE FROM forms WHERE used_at <= ?", [millis(now - FORM_LIFETIME)])?;
            execute(db, "DELETE FROM sessions WHERE expires_at <= ?", [millis(now)])?;
            execute(db, "DELETE FROM notes WHERE expires_at <= ?", [millis(now)])
        })?;
        self.dir.sweep(now);
        for path in abandoned_files(&self.dir.payloads(), now) {
            let name = path.file_name().unwrap_or_default();
            let Ok(id) = hex::decode(name.as_encoded_bytes()) else { continue };
            self.database.write(|db| {
                if !db.prepare_cached("SELECT 1 FROM results WHERE id = ?")?.exists([id])? {
                    let _ = fs::remove_file(&path);
                }
                Ok(())
            })?;
        }
        Ok(())
    }
}

/// Deletes the rows of expired results, then of the least recently read until at most `max_bytes`
/// remain.
pub(crate) fn evict_to(
    db: &Transaction<'_>,
    max_bytes: u64,
    now: SystemTime,
) -> rusqlite::Result<Vec<ResultId>> {
    let id = |row: &rusqlite::Row<'_>| row.get(0).map(ResultId);
    let mut evicted = db
        .prepare_cached("DELETE FROM results WHERE expires_at <= ? RETURNING id")?
        .query_map([millis(now)], id)?
        .collect::<Result<Vec<_>, _>>()?;
    let mut evict = db.prepare_cached(
        "DELETE FROM results WHERE id = (SELECT id FROM results ORDER BY read_at, rowid LIMIT 1)
         RETURNING id",
    )?;
    while total_bytes(db)? > max_bytes
        && let Some(oldest) = evict.query_row([], id).optional()?
    {
        evicted.push(oldest);
    }
    Ok(evicted)
}

pub(super) fn total_bytes(db: &Transaction<'_>) -> rusqlite::Result<u64> {
    db.prepare_cached("SELECT bytes FROM totals")?.query_row([], |row| count(row, 0))
}
