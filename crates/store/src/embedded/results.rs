//! Putting results in and finding them again.

use std::time::SystemTime;

use rusqlite::{OptionalExtension, Transaction, params};

use super::database::{count, signed};
use super::{Embedded, allowance, upkeep};
use crate::{Bookmark, Charge, Charged, Found, Payload, ResultId, Results, StoreError, millis};

impl Results for Embedded {
    fn put(
        &self,
        id: ResultId,
        payload: &Payload,
        record: &str,
        bookmark: Bookmark<'_>,
        now: SystemTime,
    ) -> Result<(), StoreError> {
        let size = payload.len() as u64;
        let room = self.retention.bytes.checked_sub(size).ok_or(StoreError::TooLarge(size))?;
        let staged = payload.stage(&self.dir)?;
        let dropped = self.database.write(|db| {
            let mut live = db.prepare_cached("SELECT 1 FROM results WHERE id = ? AND expires_at > ?")?;
            if live.exists(params![id.0, millis(now)])? {
                add_bookmark(db, id, bookmark)?;
                return Ok(Vec::new());
            }
            let mut dropped = upkeep::make_room(db, room, now)?;
            // Its own expired row has just gone, and the file that replaces that one's must not.
            dropped.retain(|&other| other != id);
            db.prepare_cached(
                "INSERT INTO results (id, size, record, read_at, expires_at) VALUES (?, ?, ?, ?, ?)",
            )?
            .execute(params![id.0, signed(size), record, millis(now), millis(now + self.retention.ttl)])?;
            add_bookmark(db, id, bookmark)?;
            // Inside the transaction, so that no sweep sees the file without its row.
            staged.place(&self.dir.payload(id))?;
            Ok(dropped)
        })?;
        self.unlink(&dropped);
        self.sweep_if_due(now);
        Ok(())
    }

    fn find(
        &self,
        id: ResultId,
        bookmark: &[u8],
        request: &[u8],
        now: SystemTime,
    ) -> Result<Option<Found>, StoreError> {
        self.database.read(|db| {
            let row = db
                .prepare_cached(
                    "SELECT size, record, cursor FROM results JOIN bookmarks ON result = id
                     WHERE id = ? AND key = ? AND expires_at > ?",
                )?
                .query_row(params![id.0, bookmark, millis(now)], |row| {
                    Ok((count(row, 0)?, row.get(1)?, row.get(2)?))
                })
                .optional()?;
            let Some((size, record, cursor)) = row else { return Ok(None) };
            let Some(payload) = Payload::stored(&self.dir.payload(id), size)? else {
                return Ok(None);
            };
            let spent = allowance::spent(db, id)?.unwrap_or_default();
            let grant = allowance::earlier(db, id, request)?.map(|(grant, _)| grant);
            Ok(Some(Found { payload, record, cursor, spent, grant }))
        })
    }

    fn record(&self, id: ResultId, now: SystemTime) -> Result<Option<String>, StoreError> {
        self.database.read(|db| {
            let mut find =
                db.prepare_cached("SELECT record FROM results WHERE id = ? AND expires_at > ?")?;
            Ok(find.query_row(params![id.0, millis(now)], |row| row.get(0)).optional()?)
        })
    }

    fn charge(&self, charge: &Charge<'_>, now: SystemTime) -> Result<Charged, StoreError> {
        self.database.write(|db| Ok(allowance::charge(db, charge, now)?))
    }

    fn bytes(&self) -> Result<u64, StoreError> {
        self.database.read(|db| Ok(upkeep::total(db)?))
    }

    fn tend(&self, now: SystemTime) -> Result<(), StoreError> {
        self.dir.probe()?;
        let dropped =
            self.database.write(|db| Ok(upkeep::make_room(db, self.retention.bytes, now)?))?;
        self.unlink(&dropped);
        self.sweep_if_due(now);
        Ok(())
    }
}

pub(crate) fn add_bookmark(
    db: &Transaction<'_>,
    id: ResultId,
    bookmark: Bookmark<'_>,
) -> rusqlite::Result<()> {
    db.prepare_cached("INSERT OR IGNORE INTO bookmarks VALUES (?, ?, ?)")?
        .execute(params![id.0, bookmark.key, bookmark.cursor])
        .map(drop)
}
