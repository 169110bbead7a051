//! Metrics of the store, which are looked up at each scrape.

use prometheus::{Gauge, IntCounter, IntGauge};
use weir_store::{StoreStats, Volume};

use super::family::{Families, gauge_value, metrics};

metrics!(StoreMetrics {
    up: IntGauge = register(IntGauge::new("weir_store_up", "Whether the store works"));
    bytes: IntGauge = register(IntGauge::new("weir_store_bytes", "The size of all stored results"));
    limit: IntGauge = register(IntGauge::new("weir_store_limit_bytes", "The limit on all stored results"));
    evicted: IntCounter = register(IntCounter::new("weir_store_evicted_total", "Results that were dropped to make room"));
    forms_bytes: IntGauge = register(IntGauge::new("weir_forms_bytes", "The size of all first forms"));
    forms_limit: IntGauge = register(IntGauge::new("weir_forms_limit_bytes", "The limit on all first forms"));
    forms_evicted: IntCounter = register(IntCounter::new("weir_forms_evicted_total", "First forms that were dropped to make room"));
    fill: Gauge = register(Gauge::new("weir_store_fill_ratio", "How full the store's disk or its fullest server is"));
    server_evicts: IntGauge = register(IntGauge::new("weir_store_server_evicts", "Whether a server may delete Weir's keys when it is full"));
    resets: IntCounter = register(IntCounter::new("weir_store_resets_total", "Times that the store came back empty"));
});

/// What a scrape has found.
#[derive(Debug)]
pub struct StoreHealth {
    /// A result could be stored.
    pub is_up: bool,
    /// `None` leaves each figure as it was.
    pub stats: Option<StoreStats>,
    pub resets: u64,
}

impl StoreMetrics {
    pub(super) fn set(&self, health: &StoreHealth) {
        self.up.set(health.is_up.into());
        set_count(&self.resets, health.resets);
        let Some(StoreStats { results, forms, volumes, .. }) = &health.stats else { return };
        for (occupancy, bytes, limit, evicted) in [
            (results, &self.bytes, &self.limit, &self.evicted),
            (forms, &self.forms_bytes, &self.forms_limit, &self.forms_evicted),
        ] {
            bytes.set(gauge_value(occupancy.bytes));
            limit.set(gauge_value(occupancy.limit));
            set_count(evicted, occupancy.evicted);
        }
        self.fill.set(volumes.iter().filter_map(Volume::fill).fold(0.0, f64::max));
        self.server_evicts.set(volumes.iter().any(Volume::evicts).into());
    }
}

/// The store keeps the count, and starts it again if it is emptied.
fn set_count(counter: &IntCounter, count: u64) {
    counter.reset();
    counter.inc_by(count);
}
