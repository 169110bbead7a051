//! Expiry, eviction, and clearing up after processes that were killed.

use std::fs;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, SystemTime};

use rusqlite::{OptionalExtension, Transaction};

use super::Embedded;
use super::database::count;
use crate::directory::unclaimed_files;
use crate::forms::FORM_LIFETIME;
use crate::{ResultId, StoreError, millis};

const SWEEP_INTERVAL: Duration = Duration::from_mins(10);

impl Embedded {
    /// A file that cannot be removed now is found again by a sweep.
    pub(crate) fn unlink(&self, ids: &[ResultId]) {
        for &id in ids {
            let _ = fs::remove_file(self.dir.payload(id));
        }
    }

    pub(crate) fn sweep_if_due(&self, now: SystemTime) {
        // Asking takes a write, which each result would otherwise pay for.
        if millis(now).abs_diff(self.asked_at.load(Relaxed)) < 10_000 {
            return;
        }
        self.asked_at.store(millis(now), Relaxed);
        if let Err(error) = self.sweep(now) {
            tracing::warn!(%error, "cannot sweep the store");
        }
    }

    fn sweep(&self, now: SystemTime) -> Result<(), StoreError> {
        let due = self.database.write(|db| {
            let mut claim =
                db.prepare_cached("UPDATE totals SET swept_at = ? WHERE swept_at <= ?")?;
            Ok(claim.execute([millis(now), millis(now - SWEEP_INTERVAL)])? > 0)
        })?;
        if !due {
            return Ok(());
        }
        self.database.write(|db| {
            db.execute("DELETE FROM forms WHERE used_at <= ?", [millis(now - FORM_LIFETIME)])?;
            db.execute("DELETE FROM sessions WHERE expires_at <= ?", [millis(now)])?;
            Ok(db.execute("DELETE FROM notes WHERE expires_at <= ?", [millis(now)])?)
        })?;
        self.dir.sweep(now);
        for path in unclaimed_files(&self.dir.payloads(), now) {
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

/// Deletes the rows of expired results, then of the longest unread until at most `room` bytes stay.
pub(crate) fn make_room(
    db: &Transaction<'_>,
    room: u64,
    now: SystemTime,
) -> rusqlite::Result<Vec<ResultId>> {
    let id = |row: &rusqlite::Row<'_>| row.get(0).map(ResultId);
    let mut dropped = db
        .prepare_cached("DELETE FROM results WHERE expires_at <= ? RETURNING id")?
        .query_map([millis(now)], id)?
        .collect::<Result<Vec<_>, _>>()?;
    let mut evict = db.prepare_cached(
        "DELETE FROM results WHERE id = (SELECT id FROM results ORDER BY read_at, rowid LIMIT 1)
         RETURNING id",
    )?;
    while total(db)? > room
        && let Some(evicted) = evict.query_row([], id).optional()?
    {
        dropped.push(evicted);
    }
    Ok(dropped)
}

pub(super) fn total(db: &Transaction<'_>) -> rusqlite::Result<u64> {
    db.prepare_cached("SELECT bytes FROM totals")?.query_row([], |row| count(row, 0))
}
