//! Small values that outlive a process.

use std::time::{Duration, SystemTime};

use crate::error::Result;

/// The part of a store that keeps the time, counters, expiring values, issuers and modes.
pub trait Metadata {
    /// The time to give to the store's other methods. It does not jump with this machine's clock.
    fn now(&self) -> SystemTime;

    /// Increments the counter `key` and returns true, unless that would pass `limit`. A new counter
    /// expires after `lifetime`.
    fn try_increment(
        &self,
        key: &str,
        limit: u64,
        lifetime: Duration,
        now: SystemTime,
    ) -> Result<bool>;

    /// Takes back one increment of the counter `key`, if it has any.
    fn decrement(&self, key: &str) -> Result<()>;

    /// Whether the counter `key` is above zero.
    fn has_count(&self, key: &str, now: SystemTime) -> Result<bool>;

    fn reset_count(&self, key: &str) -> Result<()>;

    /// Keeps each short value under its key for as long as an idle session lasts.
    fn set_values(&self, values: &[(String, &str)], now: SystemTime) -> Result<()>;

    /// The value under each of `keys`, unless it has expired.
    fn values(&self, keys: &[String], now: SystemTime) -> Result<Vec<Option<String>>>;

    /// Records the policy digest that `issuer` now issues tokens under.
    fn set_issuer(&self, issuer: &str, digest: &str) -> Result<()>;

    /// The policy digest that `issuer` last recorded.
    fn issuer(&self, issuer: &str) -> Result<Option<String>>;

    /// Records an operator's decision on the mode of the policy named `policy`, as durably as the
    /// backend can.
    fn set_mode(&self, policy: &str, decision: &[u8]) -> Result<()>;

    /// The last decision that [`Self::set_mode`] recorded for `policy`.
    fn mode(&self, policy: &str) -> Result<Option<Vec<u8>>>;
}
