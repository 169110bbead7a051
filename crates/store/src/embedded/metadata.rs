//! The tables of counters, expiring values and issuers, and the files of modes.

use std::time::{Duration, SystemTime};

use rusqlite::params;
use weir_hash::sha256;

use super::Embedded;
use super::database::{execute, query_value, to_sql};
use super::eviction::delete_expired;
use crate::error::Result;
use crate::{Metadata, millis};

impl Metadata for Embedded {
    fn now(&self) -> SystemTime {
        self.clock.now()
    }

    fn try_increment(
        &self,
        key: &str,
        limit: u64,
        lifetime: Duration,
        now: SystemTime,
    ) -> Result<bool> {
        self.database.write(|db| {
            delete_expired(db, "tallies", now)?;
            let lapsed = "DELETE FROM tallies WHERE key = ? AND expires_at <= ?";
            execute(db, lapsed, params![key, millis(now)])?;
            let sql = "INSERT INTO tallies VALUES (?1, 1, ?2)
                       ON CONFLICT DO UPDATE SET count = count + 1 WHERE count < ?3";
            let expires = millis(now + lifetime);
            Ok(limit > 0 && execute(db, sql, params![key, expires, to_sql(limit)])? > 0)
        })
    }

    fn decrement(&self, key: &str) -> Result<()> {
        self.database.write(|db| {
            execute(db, "DELETE FROM tallies WHERE key = ? AND count = 1", [key])?;
            execute(db, "UPDATE tallies SET count = count - 1 WHERE key = ?", [key]).map(drop)
        })
    }

    fn has_count(&self, key: &str, now: SystemTime) -> Result<bool> {
        let sql = "SELECT 1 FROM tallies WHERE key = ? AND expires_at > ?";
        Ok(self.database.value(sql, params![key, millis(now)])?.unwrap_or(false))
    }

    fn reset_count(&self, key: &str) -> Result<()> {
        self.database.execute("DELETE FROM tallies WHERE key = ?", [key]).map(drop)
    }

    fn set_values(&self, values: &[(String, &str)], now: SystemTime) -> Result<()> {
        let expires = millis(now + self.retention.session_ttl);
        self.database.write(|db| {
            values.iter().try_for_each(|(key, value)| {
                delete_expired(db, "notes", now)?;
                let sql = "INSERT OR REPLACE INTO notes VALUES (?, ?, ?)";
                execute(db, sql, params![key, value, expires]).map(drop)
            })
        })
    }

    fn values(&self, keys: &[String], now: SystemTime) -> Result<Vec<Option<String>>> {
        let sql = "SELECT value FROM notes WHERE key = ? AND expires_at > ?";
        self.database.read(|db| {
            keys.iter().map(|key| query_value(db, sql, params![key, millis(now)])).collect()
        })
    }

    fn set_issuer(&self, issuer: &str, digest: &str) -> Result<()> {
        let sql = "INSERT OR REPLACE INTO issuers VALUES (?, ?)";
        self.database.execute(sql, [issuer, digest]).map(drop)
    }

    fn issuer(&self, issuer: &str) -> Result<Option<String>> {
        self.database.value("SELECT digest FROM issuers WHERE name = ?", [issuer])
    }

    fn set_mode(&self, policy: &str, decision: &[u8]) -> Result<()> {
        self.dir.replace(&mode_file(policy), decision)
    }

    fn mode(&self, policy: &str) -> Result<Option<Vec<u8>>> {
        self.dir.read(&mode_file(policy))
    }
}

/// A mode is a file, so that a command whose result fits can read it without opening the database.
fn mode_file(policy: &str) -> String {
    format!("modes/{}.json", hex::encode(&sha256(policy)[..16]))
}
