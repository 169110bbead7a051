//! The tables of counts, notes and issuers, and the files of modes.

use std::time::{Duration, SystemTime};

use rusqlite::{OptionalExtension, params};
use sha2::{Digest, Sha256};

use super::Embedded;
use super::database::signed;
use crate::{Facts, StoreError, millis};

impl Facts for Embedded {
    fn draw(
        &self,
        key: &str,
        limit: u64,
        lifetime: Duration,
        now: SystemTime,
    ) -> Result<bool, StoreError> {
        self.database.write(|db| {
            db.prepare_cached("DELETE FROM tallies WHERE expires_at <= ?")?.execute([millis(now)])?;
            let mut draw = db.prepare_cached(
                "INSERT INTO tallies VALUES (?1, 1, ?2) ON CONFLICT DO UPDATE SET count = count + 1 WHERE count < ?3",
            )?;
            Ok(limit > 0 && draw.execute(params![key, millis(now + lifetime), signed(limit)])? > 0)
        })
    }

    fn has_drawn(&self, key: &str, now: SystemTime) -> Result<bool, StoreError> {
        self.database.read(|db| {
            let mut find =
                db.prepare_cached("SELECT 1 FROM tallies WHERE key = ? AND expires_at > ?")?;
            Ok(find.exists(params![key, millis(now)])?)
        })
    }

    fn reset(&self, key: &str) -> Result<(), StoreError> {
        self.database
            .write(|db| Ok(db.execute("DELETE FROM tallies WHERE key = ?", [key]).map(drop)?))
    }

    fn put_note(&self, key: &str, value: &str, now: SystemTime) -> Result<(), StoreError> {
        self.database.write(|db| {
            let mut put = db.prepare_cached("INSERT OR REPLACE INTO notes VALUES (?, ?, ?)")?;
            Ok(put
                .execute(params![key, value, millis(now + self.retention.session_ttl)])
                .map(drop)?)
        })
    }

    fn note(&self, key: &str, now: SystemTime) -> Result<Option<String>, StoreError> {
        self.database.read(|db| {
            let mut find =
                db.prepare_cached("SELECT value FROM notes WHERE key = ? AND expires_at > ?")?;
            Ok(find.query_row(params![key, millis(now)], |row| row.get(0)).optional()?)
        })
    }

    fn set_issuer(&self, issuer: &str, digest: &str) -> Result<(), StoreError> {
        self.database.write(|db| {
            db.execute("INSERT OR REPLACE INTO issuers VALUES (?, ?)", [issuer, digest])?;
            Ok(())
        })
    }

    fn issuer(&self, issuer: &str) -> Result<Option<String>, StoreError> {
        self.database.read(|db| {
            let query = "SELECT digest FROM issuers WHERE name = ?";
            Ok(db.query_row(query, [issuer], |row| row.get(0)).optional()?)
        })
    }

    fn set_mode(&self, policy: &str, decision: &[u8]) -> Result<(), StoreError> {
        self.dir.replace(&mode_file(policy), decision)
    }

    fn mode(&self, policy: &str) -> Result<Option<Vec<u8>>, StoreError> {
        self.dir.read(&mode_file(policy))
    }
}

/// It is a file, so that a command whose result fits learns its mode without opening the database.
fn mode_file(policy: &str) -> String {
    format!("modes/{}.json", hex::encode(&Sha256::digest(policy)[..16]))
}
