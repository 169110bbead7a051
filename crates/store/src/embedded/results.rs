//! The table of results, and their payload files.

use std::collections::HashSet;
use std::time::SystemTime;

use rusqlite::{OptionalExtension, Transaction, params};

use super::database::{count, execute, query_value, to_sql};
use super::eviction::evict_results;
use super::{Embedded, charge};
use crate::directory::create_private;
use crate::error::Result;
use crate::results::size_within;
use crate::{Charge, ChargeOutcome, Payload, ResultEntry, ResultId, Results, StoredResult, millis};

/// The most results in one transaction. Each holds a file open until the transaction ends.
const FILES_AT_ONCE: usize = 32;

/// An annex is a bookmark under a key that is too short for a token's.
const ANNEX_KEY: &[u8] = b"annex";
const ANNEX: &str =
    "SELECT coalesce(cursor, '') FROM results LEFT JOIN bookmarks ON result = id AND key = ?2
                     WHERE id = ?1 AND expires_at > ?3";

impl Results for Embedded {
    fn put(&self, results: &[ResultEntry<'_>], keep: &[ResultId], now: SystemTime) -> Result<()> {
        let limit = self.retention.bytes;
        size_within(results, limit)?;
        create_private(&self.dir.payloads())?;
        let keep: HashSet<_> = results.iter().map(|it| it.id).chain(keep.iter().copied()).collect();
        for batch in results.chunks(FILES_AT_ONCE) {
            let staged = batch.iter().map(|result| result.payload.stage(&self.dir));
            let staged = staged.collect::<Result<Vec<_>>>()?;
            let dropped = self.database.write(|db| {
                for (result, file) in batch.iter().zip(staged) {
                    if self.insert(db, result, now)? {
                        // Inside the transaction, so that no sweep sees the file without its row.
                        file.persist(&self.payload_path(result.id))?;
                    }
                }
                evict_results(db, (limit, size_within(batch, limit)?), |id| keep.contains(&id), now)
            })?;
            self.unlink(&dropped);
        }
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

    fn annex(&self, id: ResultId, now: SystemTime) -> Result<Option<String>> {
        self.database.value(ANNEX, params![id.0, ANNEX_KEY, millis(now)])
    }

    fn swap_annex(&self, id: ResultId, expected: &str, new: &str, now: SystemTime) -> Result<bool> {
        self.database.write(|db| {
            let annex: Option<String> =
                query_value(db, ANNEX, params![id.0, ANNEX_KEY, millis(now)])?;
            let sql = "INSERT OR REPLACE INTO bookmarks VALUES (?, ?, ?)";
            Ok(annex.as_deref() == Some(expected)
                && execute(db, sql, params![id.0, ANNEX_KEY, new])? > 0)
        })
    }

    fn charge(&self, charge: &Charge<'_>, now: SystemTime) -> Result<ChargeOutcome> {
        self.database.write(|db| charge::apply(db, charge, now))
    }
}

impl Embedded {
    /// Adds the result's row and its cursor, and says whether its file has to be written.
    fn insert(
        &self,
        db: &Transaction<'_>,
        result: &ResultEntry<'_>,
        now: SystemTime,
    ) -> Result<bool> {
        let (id, size) = (result.id, result.payload.len() as u64);
        let sql = "SELECT size FROM results WHERE id = ? AND expires_at > ?";
        let stored = query_value::<i64>(db, sql, params![id.0, millis(now)])?;
        if stored.is_none() {
            execute(db, "DELETE FROM results WHERE id = ?", [id.0])?;
            let sql = "INSERT INTO results (id, size, record, read_at, expires_at)
                       VALUES (?, ?, ?, ?, ?)";
            let expires = millis(now + self.retention.ttl);
            execute(db, sql, params![id.0, to_sql(size), result.record, millis(now), expires])?;
        }
        charge::add_cursor(db, id, result.next_cursor)?;
        Ok(stored.is_none_or(|stored| stored == to_sql(size) && !self.has_payload(id, size)))
    }
}
