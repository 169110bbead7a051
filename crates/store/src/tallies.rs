//! Small counters that outlive a process.

use std::time::{Duration, SystemTime};

use rusqlite::params;

use crate::Store;
use crate::database::{millis, signed};
use crate::error::StoreError;

impl Store {
    /// Counts one more under `key`, unless that would pass `limit`. A new count lasts for `lifetime`.
    pub fn draw(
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

    /// Whether anything is counted under `key`.
    pub fn has_drawn(&self, key: &str, now: SystemTime) -> Result<bool, StoreError> {
        self.database.read(|db| {
            let mut find =
                db.prepare_cached("SELECT 1 FROM tallies WHERE key = ? AND expires_at > ?")?;
            Ok(find.exists(params![key, millis(now)])?)
        })
    }

    /// Forgets the count under `key`.
    pub fn reset(&self, key: &str) -> Result<(), StoreError> {
        self.database
            .write(|db| Ok(db.execute("DELETE FROM tallies WHERE key = ?", [key]).map(drop)?))
    }
}
