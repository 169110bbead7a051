//! Prometheus metrics, which are counted from receipts.

mod extraction;
mod facts;
mod family;
mod results;
mod sessions;
mod store;

use parking_lot::Mutex;
use prometheus::{CounterVec, IntCounter, IntCounterVec, IntGaugeVec, TextEncoder};
use serde::{Deserialize, Serialize};

use self::extraction::ExtractionMetrics;
pub(crate) use self::facts::Facts;
use self::family::{Families, LabelSet, gauge_value, metrics};
use self::results::ResultMetrics;
use self::sessions::SessionMetrics;
pub use self::store::StoreHealth;
use self::store::StoreMetrics;
use super::Sink;
use crate::event::PolicyEvent;
use crate::receipt::{PolicyIdentity, Receipt, Scope};

const SUCCESS: &str = "success";
const FAILURE: &str = "failure";

metrics!(ProcessMetrics {
    codes: LabelSet = empty();
    cost: CounterVec = counter("weir_cost_usd_total", "What priced work cost", &["model", "tool", "source"]);
    tasks: IntCounterVec = counter("weir_tasks_total", "Tasks whose outcome was reported", &["outcome"]);
    refusals: IntCounterVec = counter("weir_refusals_total", "Requests that Weir turned away", &["code"]);
    reloads: IntCounterVec = counter("weir_policy_reloads_total", "Reloads of the config and the policy", &["outcome"]);
    policy: IntGaugeVec = gauge("weir_policy_info", "The policy in force", &["name", "version"]);
    exemptions: IntGaugeVec = gauge("weir_exemptions_active", "Exemptions that have not lapsed", &[]);
    dropped: IntCounter = register(IntCounter::new("weir_receipts_dropped_total", "Receipts that could not be written"));
});

/// Every series of a process, under whichever digest and mode.
#[derive(Debug)]
pub(crate) struct Metrics {
    families: Families,
    results: ResultMetrics,
    extractions: ExtractionMetrics,
    sessions: SessionMetrics,
    store: StoreMetrics,
    process: ProcessMetrics,
    /// The digest and the mode at the last scrape.
    scraped_under: Mutex<[String; 2]>,
}

/// The values that are looked up at each scrape. A gauge whose value is `None` keeps its last one.
#[derive(Debug)]
pub struct Gauges {
    pub active_exemptions: u64,
    pub store: StoreHealth,
    pub sessions_by_level: Option<Vec<(String, u64)>>,
    pub agents_by_state: Option<Vec<(String, u64)>>,
}

/// The names that have a label of their own, which lets a bound on labels outlive its [`Metrics`].
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct LabelValues {
    tools: Vec<String>,
    models: Vec<String>,
    /// Outcomes, actions and refusals' codes. A receipts' file could hold any.
    codes: Vec<String>,
}

impl Metrics {
    pub(crate) fn new() -> Self {
        let families = Families::default();
        Self {
            results: ResultMetrics::new(&families),
            extractions: ExtractionMetrics::new(&families),
            sessions: SessionMetrics::new(&families),
            store: StoreMetrics::new(&families),
            process: ProcessMetrics::new(&families),
            families,
            scraped_under: Mutex::default(),
        }
    }

    pub(crate) fn with_labels(labels: &LabelValues) -> Self {
        let metrics = Self::new();
        metrics.results.tools.extend(&labels.tools);
        metrics.sessions.models.extend(&labels.models);
        metrics.process.codes.extend(&labels.codes);
        metrics
    }

    pub(crate) fn labels(&self) -> LabelValues {
        LabelValues {
            tools: self.results.tools.names(),
            models: self.sessions.models.names(),
            codes: self.process.codes.names(),
        }
    }

    pub(crate) fn dropped_receipts(&self) -> IntCounter {
        self.process.dropped.clone()
    }

    pub(crate) fn count_refusal(&self, scope: &Scope, code: &str) {
        counter(&self.process.refusals, scope, code).inc();
    }

    pub(crate) fn count_uninspected(&self, scope: &Scope, route: &str) {
        self.results.uninspected(scope.labels(), route);
    }

    pub(crate) fn render(&self, scope: &Scope, gauges: &Gauges) -> String {
        let [digest, mode] = scope.labels();
        // A gauge must not linger under a digest or a mode that is no longer in force.
        let mut scraped_under = self.scraped_under.lock();
        if *scraped_under != [digest, mode] {
            *scraped_under = [digest, mode].map(str::to_owned);
            self.process.policy.reset();
            self.process.exemptions.reset();
            self.sessions.reset_gauges();
        }
        // Prometheus sees no increase in a series that first appears at one, and these events are rare.
        for (family, outcomes) in [
            (&self.process.tasks, [SUCCESS, FAILURE]),
            (&self.process.reloads, [PolicyEvent::LOADED, PolicyEvent::REFUSED]),
        ] {
            for outcome in outcomes {
                counter(family, scope, outcome);
            }
        }
        self.set_policy_info(scope);
        let exemptions = gauge_value(gauges.active_exemptions);
        self.process.exemptions.with_label_values(&[digest, mode]).set(exemptions);
        self.sessions.set_gauges([digest, mode], gauges);
        self.store.set(&gauges.store);
        self.encode()
    }

    pub(crate) fn set_policy_info(&self, scope: &Scope) {
        let ([digest, mode], PolicyIdentity { name, version, .. }) =
            (scope.labels(), &scope.policy);
        self.process.policy.with_label_values(&[digest, mode, name, version]).set(1);
    }

    /// Every series as it stands, in Prometheus's text format.
    pub(crate) fn encode(&self) -> String {
        TextEncoder::new().encode_to_string(&self.families.0.gather()).unwrap_or_default()
    }

    /// Counts one event, of this process or of another.
    pub(crate) fn count(&self, scope: &Scope, facts: &Facts<'_>) {
        let Self {
            results,
            sessions,
            process: ProcessMetrics { codes, cost, tasks, reloads, .. },
            ..
        } = self;
        let labels @ [digest, mode] = scope.labels();
        let add_cost = |model, tool, source, usd: f64| {
            cost.with_label_values(&[digest, mode, model, tool, source]).inc_by(usd.max(0.0));
        };
        match facts {
            Facts::Uncounted => {}
            Facts::Result(result) => {
                results.result(scope, result);
                if let Some(usd) = result.cost_usd {
                    add_cost("", results.label(&result.tool), "tool", usd);
                }
            }
            Facts::Continuation { tool, outcome, delivered } => {
                results.continuation(labels, tool.as_deref(), codes.label(outcome), *delivered);
            }
            Facts::Extraction(facts) => {
                let (tool, model) =
                    (results.label(&facts.tool), sessions.label(Some(&facts.model)));
                self.extractions.count(labels, [tool, model, codes.label(&facts.outcome)], facts);
                if let Some(usd) = facts.cost_usd {
                    add_cost(model, tool, "extraction", usd);
                }
            }
            Facts::Agent { action, code } => {
                if let Some(code) = code {
                    self.count_refusal(scope, codes.label(code));
                }
                sessions.action(labels, codes.label(action));
            }
            Facts::Usage(by_model) => {
                for usage in by_model.iter() {
                    sessions.usage(labels, usage);
                    if let Some(usd) = usage.cost_usd {
                        add_cost(sessions.label(usage.model.as_deref()), "", "provider", usd);
                    }
                }
            }
            Facts::Outcome { success } => {
                counter(tasks, scope, if *success { SUCCESS } else { FAILURE }).inc();
            }
            Facts::Policy { outcome } => counter(reloads, scope, codes.label(outcome)).inc(),
        }
    }
}

impl Sink for Metrics {
    fn record(&self, receipt: &Receipt<'_>) {
        self.count(receipt.scope, &Facts::from(&receipt.event));
    }
}

fn counter(family: &IntCounterVec, scope: &Scope, label: &str) -> IntCounter {
    let [digest, mode] = scope.labels();
    family.with_label_values(&[digest, mode, label])
}
