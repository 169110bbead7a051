//! Prometheus metrics, which are counted from receipts.

mod family;
mod results;
mod sessions;

use std::sync::Arc;

use parking_lot::Mutex;
use prometheus::{CounterVec, IntCounter, IntCounterVec, IntGauge, IntGaugeVec, TextEncoder};
use weir_policy::{Mode, Policy};
use weir_session::Action;

use self::family::{Families, gauged};
use self::results::{Handles, Results};
use self::sessions::Sessions;
use crate::gate::today;
use crate::live::PolicyEvent;
use crate::receipt::Event;

const SUCCESS: &str = "success";
const FAILURE: &str = "failure";

/// Every series of a process, under whichever digest and mode.
#[derive(Debug)]
pub(crate) struct Metrics {
    families: Families,
    results: Results,
    sessions: Sessions,
    cost: CounterVec,
    tasks: IntCounterVec,
    refusals: IntCounterVec,
    reloads: IntCounterVec,
    policy: IntGaugeVec,
    exemptions: IntGaugeVec,
    store_bytes: IntGauge,
    store_up: IntGauge,
    dropped: IntCounter,
    /// The digest and the mode at the last scrape.
    scraped_under: Mutex<[String; 2]>,
}

/// The metrics, as one policy in one mode adds to them.
#[derive(Debug)]
pub(crate) struct Meters {
    all: Arc<Metrics>,
    digest: String,
    mode: Mode,
    handles: Handles,
}

/// What is counted at each scrape. What the store could not say keeps its last value.
pub(crate) struct Census<'a> {
    pub(crate) policy: &'a Policy,
    pub(crate) store_bytes: Option<u64>,
    pub(crate) sessions: Option<Vec<(String, u64)>>,
    pub(crate) agents: Option<Vec<(String, u64)>>,
}

impl Metrics {
    pub(crate) fn new() -> Self {
        const OUTCOME: &[&str] = &["outcome"];
        let make = Families::default();
        Self {
            results: Results::new(&make),
            sessions: Sessions::new(&make),
            cost: make.float_counter(
                "weir_cost_usd_total",
                "What priced work cost",
                &["model", "tool", "source"],
            ),
            tasks: make.counter("weir_tasks_total", "Tasks whose outcome was reported", OUTCOME),
            refusals: make.counter(
                "weir_refusals_total",
                "Requests that Weir turned away",
                &["code"],
            ),
            reloads: make.counter(
                "weir_policy_reloads_total",
                "Reloads of the config and the policy",
                OUTCOME,
            ),
            policy: make.gauge("weir_policy_info", "The policy in force", &["name", "version"]),
            exemptions: make.gauge(
                "weir_exemptions_active",
                "Exemptions that have not lapsed",
                &[],
            ),
            store_bytes: make
                .register(IntGauge::new("weir_store_bytes", "The size of all stored results")),
            store_up: make.register(IntGauge::new("weir_store_up", "Whether the store works")),
            dropped: make.register(IntCounter::new(
                "weir_receipts_dropped_total",
                "Receipts that could not be written",
            )),
            families: make,
            scraped_under: Mutex::default(),
        }
    }

    pub(crate) fn dropped_receipts(&self) -> IntCounter {
        self.dropped.clone()
    }
}

impl Meters {
    pub(crate) fn new(all: Arc<Metrics>, policy: &Policy, mode: Mode) -> Self {
        Self { all, digest: policy.digest().to_string(), mode, handles: Handles::default() }
    }

    pub(crate) fn under(&self, policy: &Policy, mode: Mode) -> Self {
        Self::new(Arc::clone(&self.all), policy, mode)
    }

    pub(crate) fn count_refusal(&self, code: &str) {
        self.counter(&self.all.refusals, code).inc();
    }

    pub(crate) fn count_uninspected(&self, route: &str) {
        self.all.results.uninspected(self.in_force(), route);
    }

    pub(crate) fn observe(&self, event: &Event<'_>) {
        let Metrics { results, sessions, tasks, reloads, .. } = &*self.all;
        match event {
            Event::Start | Event::Level(_) | Event::Mode(_) => {}
            Event::Result(event) => {
                results.result(self.in_force(), &self.handles, event);
                if let Some(usd) = event.cost_usd {
                    self.add_cost(["", results.label(event.tool), "tool"], usd);
                }
            }
            Event::Continuation(event) => results.continuation(self.in_force(), event),
            Event::Agent(event) => {
                if let Action::Refused { code } = event.happening.action {
                    self.count_refusal(code);
                }
                sessions.happening(self.in_force(), &event.happening.action);
            }
            Event::Usage(event) => {
                sessions.usage(self.in_force(), event);
                if let Some(usd) = event.cost_usd {
                    self.add_cost([sessions.label(event.model), "", "provider"], usd);
                }
            }
            Event::Outcome(event) => {
                self.counter(tasks, if event.success { SUCCESS } else { FAILURE }).inc();
            }
            Event::Policy(event) => self.counter(reloads, event.outcome).inc(),
        }
    }

    pub(crate) fn render(&self, census: &Census<'_>) -> String {
        let (all, [digest, mode]) = (&*self.all, self.in_force());
        // A gauge of the present must not linger under a digest or a mode that is past.
        let mut scraped_under = all.scraped_under.lock();
        if *scraped_under != [digest, mode] {
            *scraped_under = [digest, mode].map(str::to_owned);
            all.policy.reset();
            all.exemptions.reset();
            all.sessions.forget_counts();
        }
        // Prometheus sees no increase in a series that first appears at one, and these events are rare.
        for (family, outcomes) in [
            (&all.tasks, [SUCCESS, FAILURE]),
            (&all.reloads, [PolicyEvent::LOADED, PolicyEvent::REFUSED]),
        ] {
            for outcome in outcomes {
                self.counter(family, outcome);
            }
        }
        let Census { policy, store_bytes, .. } = *census;
        all.policy.with_label_values(&[digest, mode, policy.name(), policy.version()]).set(1);
        let exemptions = policy.active_exemptions(today()).count() as u64;
        all.exemptions.with_label_values(&[digest, mode]).set(gauged(exemptions));
        all.sessions.set_counts([digest, mode], census);
        all.store_up.set(store_bytes.is_some().into());
        if let Some(bytes) = store_bytes {
            all.store_bytes.set(gauged(bytes));
        }
        TextEncoder::new().encode_to_string(&all.families.0.gather()).unwrap_or_default()
    }

    fn add_cost(&self, [model, tool, source]: [&str; 3], usd: f64) {
        let [digest, mode] = self.in_force();
        self.all.cost.with_label_values(&[digest, mode, model, tool, source]).inc_by(usd);
    }

    fn counter(&self, family: &IntCounterVec, label: &str) -> IntCounter {
        let [digest, mode] = self.in_force();
        family.with_label_values(&[digest, mode, label])
    }

    fn in_force(&self) -> [&str; 2] {
        [&self.digest, self.mode.as_str()]
    }
}
