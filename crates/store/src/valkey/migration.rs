//! Takes a single server from format 1, whose forms were in no index and had no limit, to format 2.
//!
//! No key moves. An old form enters the index when it is read, or when a scan of the keys reaches it.

use std::time::SystemTime;

use super::forms::form_keys;
use super::keys::META;
use super::registration::FORMAT;
use super::script::{Command, script};
use super::{Valkey, milliseconds};
use crate::error::Result;
use crate::forms::{FORM_LIFETIME, FORM_OVERHEAD};
use crate::millis;

/// About how many keys one step of the scan looks at.
const SCAN_COUNT: usize = 512;

const SCANNED: &str = "scanned";
const DONE: &str = "all";

impl Valkey {
    /// Takes one step of a scan that all replicas share, and says whether there was one left to take.
    pub(super) fn index_some_old_forms(&self, now: SystemTime) -> Result<bool> {
        let cursor: Option<String> = self.pool.run(Command::new("HGET", (META, SCANNED)))?;
        if cursor.as_deref() == Some(DONE) {
            return Ok(false);
        }
        let next = self.scan(cursor.as_deref().unwrap_or("0"), now)?;
        self.pool
            .run::<()>(Command::new("HSET", (META, SCANNED, next.as_deref().unwrap_or(DONE))))?;
        Ok(true)
    }

    /// Scans from the start, since replicas of the older release may have added forms.
    pub(super) fn index_all_old_forms(&self, now: SystemTime) -> Result<()> {
        self.pool.register()?;
        let mut cursor = (self.pool.registration.format() < FORMAT).then(|| "0".to_owned());
        while let Some(at) = cursor {
            cursor = self.scan(&at, now)?;
        }
        Ok(())
    }

    pub(super) fn raise_format(&self, now: SystemTime) -> Result<()> {
        self.index_all_old_forms(now)?;
        self.pool.run::<()>(Command::new("HSET", (META, "format", FORMAT)))?;
        self.pool.register()
    }

    /// Returns the cursor at which the scan goes on, if it does.
    fn scan(&self, cursor: &str, now: SystemTime) -> Result<Option<String>> {
        let partition = self.pool.partitions.of_hash(&[0]);
        let scan =
            Command::new("SCAN", (cursor, "MATCH", partition.form("*"), "COUNT", SCAN_COUNT));
        let (next, keys): (String, Vec<String>) = self.pool.run(scan)?;
        let start = partition.form("").len();
        let ids: Vec<_> = keys.iter().map(|key| key[start..].to_owned()).collect();
        let args = (millis(now), FORM_OVERHEAD, milliseconds(FORM_LIFETIME), &ids);
        let adopt = script!("forms/common", "forms/adopt").call(form_keys(partition, &ids), args);
        self.pool.run::<()>(adopt)?;
        Ok(Some(next).filter(|next| next != "0"))
    }
}
