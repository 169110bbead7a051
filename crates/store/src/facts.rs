//! Small values that outlive a process.

use std::time::{Duration, SystemTime};

use crate::error::StoreError;

/// The part of a store that keeps counts, notes and settings.
pub trait Facts {
    /// Counts one more under `key`, unless that would pass `limit`. A new count lasts for `lifetime`.
    fn draw(
        &self,
        key: &str,
        limit: u64,
        lifetime: Duration,
        now: SystemTime,
    ) -> Result<bool, StoreError>;

    /// Whether anything is counted under `key`.
    fn has_drawn(&self, key: &str, now: SystemTime) -> Result<bool, StoreError>;

    /// Forgets the count under `key`.
    fn reset(&self, key: &str) -> Result<(), StoreError>;

    /// Keeps a short `value` under `key` for as long as an idle session lasts.
    fn put_note(&self, key: &str, value: &str, now: SystemTime) -> Result<(), StoreError>;

    /// The value kept under `key`.
    fn note(&self, key: &str, now: SystemTime) -> Result<Option<String>, StoreError>;

    /// Records the policy digest that `issuer` now issues tokens under.
    fn set_issuer(&self, issuer: &str, digest: &str) -> Result<(), StoreError>;

    /// The policy digest that `issuer` last recorded.
    fn issuer(&self, issuer: &str) -> Result<Option<String>, StoreError>;

    /// Records what an operator has decided about the mode of the policy of this name, as durably as
    /// the store can.
    fn set_mode(&self, policy: &str, decision: &[u8]) -> Result<(), StoreError>;

    /// What was last recorded so.
    fn mode(&self, policy: &str) -> Result<Option<Vec<u8>>, StoreError>;
}
