//! Putting results in and finding them again.

use std::fmt;
use std::time::SystemTime;

use rusqlite::{OptionalExtension, Transaction, params};

use crate::allowance::{self, Grant, Spend};
use crate::database::{count, millis, signed};
use crate::error::StoreError;
use crate::{Payload, Store};

/// The identity of one result of one call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ResultId(pub [u8; 12]);

impl fmt::Display for ResultId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&hex::encode(self.0))
    }
}

/// A place in a result, under the key that a token carries.
#[derive(Clone, Copy, Debug)]
pub struct Bookmark<'a> {
    /// Its key.
    pub key: &'a [u8],
    /// The place, which the store does not interpret.
    pub cursor: &'a str,
}

/// A stored result, as one request finds it.
#[derive(Debug)]
pub struct Found {
    /// Its bytes.
    pub payload: Payload,
    /// What was stored with it.
    pub record: String,
    /// The cursor under the bookmark.
    pub cursor: String,
    /// What its readers have spent so far.
    pub spent: Spend,
    /// The budget that this very request was answered under before.
    pub grant: Option<Grant>,
}

impl Store {
    /// Stores a result with its first bookmark, dropping the longest unread to make room. If it is
    /// stored already, it only gains the bookmark, and its allowance stays as it is.
    pub fn put(
        &self,
        id: ResultId,
        payload: &Payload,
        record: &str,
        bookmark: Bookmark<'_>,
        now: SystemTime,
    ) -> Result<(), StoreError> {
        let size = payload.len() as u64;
        let room = self.retention.bytes.checked_sub(size).ok_or(StoreError::TooLarge(size))?;
        let dropped = self.database.write(|db| {
            let mut live = db.prepare_cached("SELECT 1 FROM results WHERE id = ? AND expires_at > ?")?;
            if live.exists(params![id.0, millis(now)])? {
                add_bookmark(db, id, bookmark)?;
                return Ok(Vec::new());
            }
            let mut dropped = crate::upkeep::make_room(db, room, now)?;
            // Its own expired row has just gone, and the file that replaces that one's must not.
            dropped.retain(|&other| other != id);
            db.prepare_cached(
                "INSERT INTO results (id, size, record, read_at, expires_at) VALUES (?, ?, ?, ?, ?)",
            )?
            .execute(params![id.0, signed(size), record, millis(now), millis(now + self.retention.ttl)])?;
            add_bookmark(db, id, bookmark)?;
            // Inside the transaction, so that no sweep sees the file without its row.
            payload.save(&self.dir, &self.dir.payload(id))?;
            Ok(dropped)
        })?;
        self.unlink(&dropped);
        self.sweep_if_due(now);
        Ok(())
    }

    /// The result `id`, if it is still there and has that bookmark.
    pub fn find(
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

    /// Records the policy digest that `issuer` now issues tokens under.
    pub fn set_issuer(&self, issuer: &str, digest: &str) -> Result<(), StoreError> {
        self.database.write(|db| {
            db.execute("INSERT OR REPLACE INTO issuers VALUES (?, ?)", [issuer, digest])?;
            Ok(())
        })
    }

    /// The policy digest that `issuer` last recorded.
    pub fn issuer(&self, issuer: &str) -> Result<Option<String>, StoreError> {
        self.database.read(|db| {
            let query = "SELECT digest FROM issuers WHERE name = ?";
            Ok(db.query_row(query, [issuer], |row| row.get(0)).optional()?)
        })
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
