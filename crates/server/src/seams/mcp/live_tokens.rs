//! Whether a token that a route has issued may still be read, which keeps `read_more` listed.
//!
//! A flag in the store says so to every process. It lasts one interval longer than a result does,
//! so a process has to renew it only once in each interval.

use std::time::{Duration, Instant};

use hashlink::LruCache;
use parking_lot::Mutex;
use weir_gate::Gate;
use weir_pipeline::Blocking;

const MAX_INTERVAL: Duration = Duration::from_mins(1);

/// The most flags whose renewal is remembered. Forgetting one costs a write.
const MAX_FLAGS: usize = 4096;

#[derive(Debug)]
pub(super) struct LiveTokens {
    route: String,
    renewed: Mutex<LruCache<String, Instant>>,
}

impl LiveTokens {
    pub(super) fn new(route: String) -> Self {
        Self { route, renewed: Mutex::new(LruCache::new(MAX_FLAGS)) }
    }

    pub(super) fn exist(&self, gate: &Gate, io: Blocking, caller: Option<&str>) -> bool {
        gate.notes(io).flag(&self.key(gate, caller))
    }

    /// Records that a token has just been issued or read. `is_live` is asked only if a renewal is due.
    pub(super) fn record(
        &self,
        gate: &Gate,
        io: Blocking,
        caller: Option<&str>,
        is_live: impl FnOnce() -> bool,
    ) {
        let (key, ttl, now) = (self.key(gate, caller), gate.results(io).ttl(), Instant::now());
        let interval = MAX_INTERVAL.min(ttl / 10);
        let is_due = self.renewed.lock().get(&key).is_none_or(|&last| now >= last + interval);
        if is_due && is_live() && gate.notes(io).renew_flag(&key, ttl + interval) {
            self.renewed.lock().insert(key, now);
        }
    }

    /// A token serves one caller, and ends with the policy that it was issued under.
    fn key(&self, gate: &Gate, caller: Option<&str>) -> String {
        let digest = gate.policy().digest().to_string();
        serde_json::json!(["live tokens", self.route, caller, digest]).to_string()
    }
}
