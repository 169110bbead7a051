//! Prometheus metrics, which are counted from receipts.

mod family;
mod results;
mod sessions;

use prometheus::{IntCounter, IntCounterVec, IntGauge, IntGaugeVec, TextEncoder};
use weir_policy::{Mode, Policy};
use weir_session::Action;

use self::family::{Families, gauged};
use self::results::Results;
use self::sessions::Sessions;
use crate::receipt::Event;

#[derive(Debug)]
pub(crate) struct Metrics {
    families: Families,
    digest: String,
    mode: Mode,
    results: Results,
    sessions: Sessions,
    refusals: IntCounterVec,
    exemptions: IntGaugeVec,
    store_bytes: IntGauge,
    dropped: IntCounter,
}

/// What is counted at each scrape. What the store could not say keeps its last value.
pub(crate) struct Census {
    pub(crate) store_bytes: Option<u64>,
    pub(crate) sessions: Option<Vec<(String, u64)>>,
    pub(crate) agents: Option<Vec<(String, u64)>>,
    pub(crate) exemptions: usize,
}

impl Metrics {
    pub(crate) fn new(policy: &Policy, mode: Mode) -> Self {
        let (make, digest) = (Families::default(), policy.digest().to_string());
        make.gauge("weir_policy_info", "The policy in force", &["name", "version"])
            .with_label_values(&[digest.as_str(), mode.as_str(), policy.name(), policy.version()])
            .set(1);
        Self {
            results: Results::new(&make),
            sessions: Sessions::new(&make),
            refusals: make.counter(
                "weir_refusals_total",
                "Requests that Weir turned away",
                &["code"],
            ),
            exemptions: make.gauge(
                "weir_exemptions_active",
                "Exemptions that have not lapsed",
                &[],
            ),
            store_bytes: make
                .register(IntGauge::new("weir_store_bytes", "The size of all stored results")),
            dropped: make.register(IntCounter::new(
                "weir_receipts_dropped_total",
                "Receipts that could not be written",
            )),
            families: make,
            digest,
            mode,
        }
    }

    pub(crate) fn dropped_receipts(&self) -> IntCounter {
        self.dropped.clone()
    }

    pub(crate) fn count_refusal(&self, code: &str) {
        let [digest, mode] = self.in_force();
        self.refusals.with_label_values(&[digest, mode, code]).inc();
    }

    pub(crate) fn count_uninspected(&self, route: &str) {
        self.results.uninspected(self.in_force(), route);
    }

    pub(crate) fn observe(&self, event: &Event<'_>) {
        match event {
            Event::Start | Event::Level(_) => {}
            Event::Result(event) => self.results.result(self.in_force(), event),
            Event::Continuation(event) => self.results.continuation(self.in_force(), event),
            Event::Agent(event) => {
                if let Action::Refused { code } = event.happening.action {
                    self.count_refusal(code);
                }
                self.sessions.happening(self.in_force(), &event.happening.action);
            }
            Event::Usage(event) => self.sessions.usage(self.in_force(), event),
        }
    }

    pub(crate) fn render(&self, census: &Census) -> String {
        if let Some(bytes) = census.store_bytes {
            self.store_bytes.set(gauged(bytes));
        }
        self.sessions.set_counts(self.in_force(), census);
        self.exemptions.with_label_values(&self.in_force()).set(gauged(census.exemptions as u64));
        TextEncoder::new().encode_to_string(&self.families.0.gather()).unwrap_or_default()
    }

    fn in_force(&self) -> [&str; 2] {
        [&self.digest, self.mode.as_str()]
    }
}
