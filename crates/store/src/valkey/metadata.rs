//! Counters, expiring values, issuers and modes.

use std::time::{Duration, SystemTime};

use redis::Commands;

use super::{Valkey, milliseconds, script};
use crate::error::Result;
use crate::{Metadata, millis};

const ISSUERS: &str = "weir:issuers";
const MODES: &str = "weir:modes";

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
        let args = (counter_key(key), limit, millis(now), milliseconds(lifetime));
        self.pool.run(script!("increment").arg(args))
    }

    fn decrement(&self, key: &str) -> Result<()> {
        self.pool.run(script!("decrement").arg(counter_key(key)))
    }

    fn has_count(&self, key: &str, now: SystemTime) -> Result<bool> {
        Ok(self.live_value(&counter_key(key), now)?.is_some())
    }

    fn reset_count(&self, key: &str) -> Result<()> {
        self.pool.with(|server| server.del(counter_key(key)))
    }

    fn set_value(&self, key: &str, value: &str, now: SystemTime) -> Result<()> {
        let lifetime = milliseconds(self.retention.session_ttl);
        self.pool.run(script!("set_value").arg((value_key(key), value, millis(now), lifetime)))
    }

    fn value(&self, key: &str, now: SystemTime) -> Result<Option<String>> {
        self.live_value(&value_key(key), now)
    }

    fn set_issuer(&self, issuer: &str, digest: &str) -> Result<()> {
        self.pool.with(|server| server.hset(ISSUERS, issuer, digest))
    }

    fn issuer(&self, issuer: &str) -> Result<Option<String>> {
        self.pool.with(|server| server.hget(ISSUERS, issuer))
    }

    fn set_mode(&self, policy: &str, decision: &[u8]) -> Result<()> {
        self.pool.with(|server| server.hset(MODES, policy, decision))
    }

    fn mode(&self, policy: &str) -> Result<Option<Vec<u8>>> {
        self.pool.with(|server| server.hget(MODES, policy))
    }
}

impl Valkey {
    fn live_value(&self, key: &str, now: SystemTime) -> Result<Option<String>> {
        self.pool.run(script!("value").arg((key, millis(now))))
    }
}

fn counter_key(key: &str) -> String {
    format!("weir:tally:{key}")
}

fn value_key(key: &str) -> String {
    format!("weir:note:{key}")
}
