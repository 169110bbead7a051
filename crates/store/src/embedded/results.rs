//! The table of results, and their payload files.

use std::time::SystemTime;

use rusqlite::{OptionalExtension, params};

use super::database::{count, execute, query_value, to_sql};
use super::{Embedded, charge, maintenance};
use crate::directory::create_private;
use crate::error::Result;
use crate::{
    Charge, ChargeOutcome, CursorEntry, Payload, ResultId, Results, StoreError, StoredResult,
    millis,
};

impl Results for Embedded {
    fn put(
        &self,
        id: ResultId,
        payload: &Payload,
        record: &str,
        next_cursor: CursorEntry<'_>,
        now: SystemTime,
    ) -> Result<()> {
        let size = payload.len() as u64;
        let max_bytes = self.retention.bytes.checked_sub(size).ok_or(StoreError::TooLarge(size))?;
        create_private(&self.dir.payloads())?;
        let staged = payload.stage(&self.dir)?;
        let evicted = self.database.write(|db| {
            let sql = "SELECT size FROM results WHERE id = ? AND expires_at > ?";
            if let Some(stored) = query_value::<i64>(db, sql, params![id.0, millis(now)])? {
                if stored == to_sql(size) && !self.has_payload(id, size) {
                    staged.persist(&self.payload_path(id))?;
                }
                charge::add_cursor(db, id, next_cursor)?;
                return Ok(Vec::new());
            }
            let mut evicted = maintenance::evict_to(db, max_bytes, now)?;
            // An expired row with this id has just gone, but the new file must not be unlinked.
            evicted.retain(|&other| other != id);
            let sql = "INSERT INTO results (id, size, record, read_at, expires_at)
                       VALUES (?, ?, ?, ?, ?)";
            let expires = millis(now + self.retention.ttl);
            execute(db, sql, params![id.0, to_sql(size), record, millis(now), expires])?;
            charge::add_cursor(db, id, next_cursor)?;
            // Inside the transaction, so that no sweep sees the file without its row.
            staged.persist(&self.payload_path(id))?;
            Ok(evicted)
        })?;
        self.unlink(&evicted);
        self.sweep_if_due(now);
        Ok(())
    }

    fn find(
        &self,
        id: ResultId,
        cursor_key: &[u8],
        request: &[u8],
        now: SystemTime,
    ) -> Result<Option<StoredResult>> {
        self.database.read(|db| {
            let mut find = db.prepare_cached(
                "SELECT size, record, cursor FROM results JOIN bookmarks ON result = id
                 WHERE id = ? AND key = ? AND expires_at > ?",
            )?;
            let row = find.query_row(params![id.0, cursor_key, millis(now)], |row| {
                Ok((count(row, 0)?, row.get(1)?, row.get(2)?))
            });
            let Some((size, record, cursor)) = row.optional()? else { return Ok(None) };
            let Some(payload) = Payload::stored(&self.payload_path(id), size)? else {
                return Ok(None);
            };
            let spent = charge::spent(db, id)?.unwrap_or_default();
            let cap = charge::earlier_request(db, id, request)?.map(|(cap, _)| cap);
            Ok(Some(StoredResult { payload, record, cursor, spent, cap }))
        })
    }

    fn pages(&self, id: ResultId, cursor_key: &[u8], now: SystemTime) -> Result<Vec<String>> {
        let sql = "SELECT cursor FROM results JOIN bookmarks ON result = id
                   WHERE id = ? AND key = ? AND expires_at > ?";
        let key = charge::pages_key(cursor_key);
        let lines: Option<String> = self.database.value(sql, params![id.0, key, millis(now)])?;
        Ok(lines.unwrap_or_default().lines().map(str::to_owned).collect())
    }

    fn charge(&self, charge: &Charge<'_>, now: SystemTime) -> Result<ChargeOutcome> {
        self.database.write(|db| charge::apply(db, charge, now))
    }

    fn bytes(&self) -> Result<u64> {
        self.database.read(|db| Ok(maintenance::total_bytes(db)?))
    }

    fn maintain(&self, now: SystemTime) -> Result<()> {
        self.dir.probe()?;
        self.database.check()?;
        let evicted =
            self.database.write(|db| Ok(maintenance::evict_to(db, self.retention.bytes, now)?))?;
        self.unlink(&evicted);
        self.sweep_if_due(now);
        Ok(())
    }
}
