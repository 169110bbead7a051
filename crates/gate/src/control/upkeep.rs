//! Keeps the store swept, warns of how it is set up, and gathers the metrics.

use weir_events::{Gauges, StoreHealth};
use weir_store::{Recoveries, StoreError};

use super::Control;
use crate::blocking::Blocking;
use crate::gate::today;

/// What the last check of the store found.
#[derive(Debug, Default)]
pub(super) struct Checked {
    recoveries: Recoveries,
    warnings: Vec<String>,
}

impl Control {
    /// Expires some old results, and fails if new ones could not be stored.
    pub fn maintain(&self, io: Blocking) -> Result<(), StoreError> {
        let gate = self.current();
        gate.signer(io).key()?;
        gate.record_issuer(io)?;
        gate.store(io).maintain(gate.store(io).now())
    }

    /// Drops one batch of what has expired, and says whether more may be left.
    pub fn sweep(&self, io: Blocking) -> bool {
        let gate = self.current();
        gate.store(io).sweep(gate.store(io).now()).is_ok_and(|dropped| dropped > 0)
    }

    /// Logs what an operator should change about the store. A warning is repeated only once the store
    /// has been lost and found again.
    pub fn check_store(&self, io: Blocking) {
        let gate = self.current();
        let store = gate.store(io);
        let Ok(stats) = store.stats(store.now()) else { return };
        let now = Checked { recoveries: store.recoveries(), warnings: stats.warnings() };
        let mut checked = self.checked.lock();
        for warning in &now.warnings {
            if now.recoveries != checked.recoveries || !checked.warnings.contains(warning) {
                tracing::warn!("{warning}");
            }
        }
        *checked = now;
    }

    /// Checks the store if it has come back, since another server may now be in its place.
    pub fn check_store_if_recovered(&self, io: Blocking) {
        let checked = self.checked.lock().recoveries;
        if self.current().store(io).recoveries() != checked {
            self.check_store(io);
        }
    }

    /// The metrics, in Prometheus's text format.
    pub fn metrics(&self, io: Blocking) -> String {
        let gate = self.current();
        let store = gate.store(io);
        let (is_up, now) = (self.maintain(io).is_ok(), store.now());
        gate.events().render_metrics(&Gauges {
            active_exemptions: gate.policy().active_exemptions(today()).count() as u64,
            store: StoreHealth {
                is_up,
                stats: store.stats(now).ok(),
                resets: store.recoveries().resets,
            },
            sessions_by_level: store.count_sessions(now).ok(),
            agents_by_state: store.count_agents(now).ok(),
        })
    }
}
