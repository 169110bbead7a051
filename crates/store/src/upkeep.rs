//! Expiry, eviction, and clearing up after processes that were killed.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use rusqlite::{OptionalExtension, Transaction};

use crate::Store;
use crate::database::{count, millis};
use crate::error::{StoreError, at};
use crate::forms::FORM_LIFETIME;
use crate::results::ResultId;

const SWEEP_INTERVAL: Duration = Duration::from_mins(10);

/// A younger file may belong to a live process that has yet to lock it or to commit its row.
const ABANDONED_AFTER: Duration = Duration::from_mins(1);

const BREADCRUMB_LIFETIME: Duration = Duration::from_hours(30 * 24);

impl Store {
    /// The size of all stored payloads.
    pub fn bytes(&self) -> Result<u64, StoreError> {
        self.database.read(|db| Ok(total(db)?))
    }

    /// Drops what has expired. Success shows that both files and rows can be written.
    pub fn tend(&self, now: SystemTime) -> Result<(), StoreError> {
        let mut probe = self.dir.scratch_file()?;
        probe.write_all(b"probe").map_err(at(probe.path()))?;
        let dropped = self.database.write(|db| Ok(make_room(db, self.retention.bytes, now)?))?;
        self.unlink(&dropped);
        self.sweep_if_due(now);
        Ok(())
    }

    /// A file that cannot be removed now is found again by a sweep.
    pub(crate) fn unlink(&self, ids: &[ResultId]) {
        for &id in ids {
            let _ = fs::remove_file(self.dir.payload(id));
        }
    }

    pub(crate) fn sweep_if_due(&self, now: SystemTime) {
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
        let breadcrumbs = unclaimed_files(&self.dir.breadcrumbs(), now - BREADCRUMB_LIFETIME);
        for path in unclaimed_files(&self.dir.scratch(), now).chain(breadcrumbs) {
            let _ = fs::remove_file(path);
        }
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

/// The files in `folder` that are old, and that no process has locked.
fn unclaimed_files(folder: &Path, now: SystemTime) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.map(|entry| entry.path()).filter(move |path| {
        File::open(path).is_ok_and(|file| {
            let modified = file.metadata().and_then(|metadata| metadata.modified());
            modified.is_ok_and(|time| time + ABANDONED_AFTER <= now) && file.try_lock().is_ok()
        })
    })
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

fn total(db: &Transaction<'_>) -> rusqlite::Result<u64> {
    db.prepare_cached("SELECT bytes FROM totals")?.query_row([], |row| count(row, 0))
}
