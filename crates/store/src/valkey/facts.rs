//! Counts, notes and settings.

use std::time::{Duration, SystemTime};

use redis::Commands;

use super::{Valkey, milliseconds, script};
use crate::{Facts, StoreError, millis};

const ISSUERS: &str = "weir:issuers";
const MODES: &str = "weir:modes";

impl Facts for Valkey {
    fn draw(
        &self,
        key: &str,
        limit: u64,
        lifetime: Duration,
        now: SystemTime,
    ) -> Result<bool, StoreError> {
        self.connections.run(script!("draw").arg((
            tally(key),
            limit,
            millis(now),
            milliseconds(lifetime),
        )))
    }

    fn has_drawn(&self, key: &str, now: SystemTime) -> Result<bool, StoreError> {
        Ok(self.value(&tally(key), now)?.is_some())
    }

    fn reset(&self, key: &str) -> Result<(), StoreError> {
        self.connections.with(|server| server.del(tally(key)))
    }

    fn put_note(&self, key: &str, value: &str, now: SystemTime) -> Result<(), StoreError> {
        let lifetime = milliseconds(self.retention.session_ttl);
        self.connections.run(script!("put_note").arg((note(key), value, millis(now), lifetime)))
    }

    fn note(&self, key: &str, now: SystemTime) -> Result<Option<String>, StoreError> {
        self.value(&note(key), now)
    }

    fn set_issuer(&self, issuer: &str, digest: &str) -> Result<(), StoreError> {
        self.connections.with(|server| server.hset(ISSUERS, issuer, digest))
    }

    fn issuer(&self, issuer: &str) -> Result<Option<String>, StoreError> {
        self.connections.with(|server| server.hget(ISSUERS, issuer))
    }

    fn set_mode(&self, policy: &str, decision: &[u8]) -> Result<(), StoreError> {
        self.connections.with(|server| server.hset(MODES, policy, decision))
    }

    fn mode(&self, policy: &str) -> Result<Option<Vec<u8>>, StoreError> {
        self.connections.with(|server| server.hget(MODES, policy))
    }
}

impl Valkey {
    fn value(&self, key: &str, now: SystemTime) -> Result<Option<String>, StoreError> {
        self.connections.run(script!("value").arg((key, millis(now))))
    }
}

fn tally(key: &str) -> String {
    format!("weir:tally:{key}")
}

fn note(key: &str) -> String {
    format!("weir:note:{key}")
}
