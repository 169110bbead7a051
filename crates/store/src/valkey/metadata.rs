//! Counters, expiring values, issuers and modes. Each is one key, so none needs a partition.

use std::time::{Duration, SystemTime};

use super::keys::{self, ISSUERS, MODES};
use super::script::{Command, script};
use super::{Valkey, milliseconds};
use crate::error::Result;
use crate::{Metadata, millis};

impl Metadata for Valkey {
    fn now(&self) -> SystemTime {
        self.clock.now(&self.pool)
    }

    fn try_increment(
        &self,
        key: &str,
        limit: u64,
        lifetime: Duration,
        now: SystemTime,
    ) -> Result<bool> {
        let args = (limit, millis(now), milliseconds(lifetime));
        self.pool.run(script!("metadata/increment").call(keys::counter(key), args))
    }

    fn decrement(&self, key: &str) -> Result<()> {
        self.pool.run(script!("metadata/decrement").call(keys::counter(key), None::<u8>))
    }

    fn has_count(&self, key: &str, now: SystemTime) -> Result<bool> {
        Ok(self.pool.run::<Option<String>>(live_value(&keys::counter(key), now))?.is_some())
    }

    fn reset_count(&self, key: &str) -> Result<()> {
        self.pool.run(Command::new("DEL", keys::counter(key)))
    }

    fn set_values(&self, values: &[(String, &str)], now: SystemTime) -> Result<()> {
        let times = (millis(now), milliseconds(self.retention.session_ttl));
        let set = |(key, value): &(String, _)| {
            script!("metadata/set_value").call(keys::value(key), (value, times))
        };
        self.pool.run_all::<()>(values.iter().map(set)).map(drop)
    }

    fn values(&self, keys: &[String], now: SystemTime) -> Result<Vec<Option<String>>> {
        self.pool.run_all(keys.iter().map(|key| live_value(&keys::value(key), now)))
    }

    fn set_issuer(&self, issuer: &str, digest: &str) -> Result<()> {
        self.pool.run(Command::new("HSET", (ISSUERS, issuer, digest)))
    }

    fn issuer(&self, issuer: &str) -> Result<Option<String>> {
        self.pool.run(Command::new("HGET", (ISSUERS, issuer)))
    }

    fn set_mode(&self, policy: &str, decision: &[u8]) -> Result<()> {
        self.pool.run(Command::new("HSET", (MODES, policy, decision)))
    }

    fn mode(&self, policy: &str) -> Result<Option<Vec<u8>>> {
        self.pool.run(Command::new("HGET", (MODES, policy)))
    }
}

fn live_value(key: &str, now: SystemTime) -> Command {
    script!("metadata/value").call(key, millis(now))
}
