//! Prometheus metrics, each derived from a receipt.

use std::collections::HashSet;

use parking_lot::RwLock;
use prometheus::core::Collector;
use prometheus::{
    HistogramOpts, HistogramVec, IntCounter, IntCounterVec, IntGauge, IntGaugeVec, Opts, Registry,
    TextEncoder,
};
use weir_policy::{Mode, Policy};

use crate::receipt::{Amount, ContinuationEvent, Event, ResultEvent};

/// Tools past this many share the label `other`, so that no client can grow the series for ever.
const MAX_TOOLS: usize = 256;

/// The longest tool name that the MCP specification allows.
const MAX_LABEL: usize = 128;

const UPSTREAM_BUCKETS: &[f64] =
    &[0.001, 0.005, 0.025, 0.1, 0.25, 0.5, 1.0, 2.5, 10.0, 30.0, 120.0];
const OVERHEAD_BUCKETS: &[f64] = &[0.000_025, 0.000_1, 0.000_5, 0.001, 0.005, 0.025, 0.1, 0.5, 2.5];

#[derive(Debug)]
pub(crate) struct Metrics {
    registry: Registry,
    digest: String,
    mode: Mode,
    tools: RwLock<HashSet<String>>,
    results: IntCounterVec,
    requested: Amounts,
    effective: Amounts,
    delivered: Amounts,
    cap_bytes: IntGaugeVec,
    cap_items: IntGaugeVec,
    continuations: IntCounterVec,
    continuation_bytes: IntCounterVec,
    uninspected: IntCounterVec,
    refusals: IntCounterVec,
    upstream_seconds: HistogramVec,
    overhead_seconds: HistogramVec,
    exemptions: IntGaugeVec,
    store_bytes: IntGauge,
    dropped: IntCounter,
}

#[derive(Debug)]
struct Amounts {
    bytes: IntCounterVec,
    items: IntCounterVec,
}

impl Metrics {
    pub(crate) fn new(policy: &Policy, mode: Mode) -> Self {
        const TOOL: &[&str] = &["digest", "mode", "tool"];
        const OUTCOME: &[&str] = &["digest", "mode", "tool", "outcome"];
        let registry = Registry::new();
        let counter = |name: &str, help: &str, labels: &[&str]| {
            register(&registry, IntCounterVec::new(Opts::new(name, help), labels))
        };
        let gauge = |name: &str, help: &str, labels: &[&str]| {
            register(&registry, IntGaugeVec::new(Opts::new(name, help), labels))
        };
        let histogram = |name: &str, help: &str, buckets: &[f64]| {
            register(
                &registry,
                HistogramVec::new(HistogramOpts::new(name, help).buckets(buckets.to_vec()), TOOL),
            )
        };
        let amounts = |stage: &str, what: &str| Amounts {
            bytes: counter(
                &format!("weir_{stage}_bytes_total"),
                &format!("Bytes that {what}"),
                TOOL,
            ),
            items: counter(
                &format!("weir_{stage}_items_total"),
                &format!("Items that {what}"),
                TOOL,
            ),
        };

        let digest = policy.digest().to_string();
        gauge("weir_policy_info", "The policy in force", &["digest", "mode", "name", "version"])
            .with_label_values(&[digest.as_str(), mode.as_str(), policy.name(), policy.version()])
            .set(1);
        Self {
            results: counter(
                "weir_results_total",
                "Results, by what enforce does or would do",
                &["digest", "mode", "tool", "decision"],
            ),
            requested: amounts("requested", "tools returned"),
            effective: amounts("effective", "enforce delivers or would deliver"),
            delivered: amounts("delivered", "went out in place of results"),
            cap_bytes: gauge("weir_cap_bytes", "The byte cap on the latest result", TOOL),
            cap_items: gauge("weir_cap_items", "The item cap on the latest result", TOOL),
            continuations: counter("weir_continuations_total", "Requests for later pages", OUTCOME),
            continuation_bytes: counter(
                "weir_continuation_bytes_total",
                "Bytes of later pages",
                OUTCOME,
            ),
            uninspected: counter("weir_uninspected_total", "Results that went on unmeasured", TOOL),
            refusals: counter(
                "weir_refusals_total",
                "Requests that Weir turned away",
                &["digest", "mode", "code"],
            ),
            upstream_seconds: histogram(
                "weir_upstream_seconds",
                "The wait for a whole result",
                UPSTREAM_BUCKETS,
            ),
            overhead_seconds: histogram(
                "weir_overhead_seconds",
                "The time to judge, cut and store a result",
                OVERHEAD_BUCKETS,
            ),
            exemptions: gauge(
                "weir_exemptions_active",
                "Exemptions that have not lapsed",
                &["digest", "mode"],
            ),
            store_bytes: register(
                &registry,
                IntGauge::new("weir_store_bytes", "The size of all stored results"),
            ),
            dropped: register(
                &registry,
                IntCounter::new(
                    "weir_receipts_dropped_total",
                    "Receipts that could not be written",
                ),
            ),
            tools: RwLock::default(),
            registry,
            digest,
            mode,
        }
    }

    pub(crate) fn dropped_receipts(&self) -> IntCounter {
        self.dropped.clone()
    }

    pub(crate) fn count_refusal(&self, code: &str) {
        self.refusals.with_label_values(&[&self.digest, self.mode.as_str(), code]).inc();
    }

    pub(crate) fn observe(&self, event: &Event<'_>) {
        match event {
            Event::Start => {}
            Event::Result(event) => self.result(event),
            Event::Continuation(event) => self.continuation(event),
        }
    }

    pub(crate) fn render(&self, store_bytes: Option<u64>, exemptions: usize) -> String {
        if let Some(bytes) = store_bytes {
            self.store_bytes.set(level(bytes));
        }
        self.exemptions
            .with_label_values(&[&self.digest, self.mode.as_str()])
            .set(level(exemptions as u64));
        TextEncoder::new().encode_to_string(&self.registry.gather()).unwrap_or_default()
    }

    fn result(&self, event: &ResultEvent<'_>) {
        let outcome = event.outcome;
        let labels @ [digest, mode, tool] =
            [&self.digest, self.mode.as_str(), self.label(event.tool)];
        self.results.with_label_values(&[digest, mode, tool, outcome.decision.as_str()]).inc();
        self.requested.add(&labels, outcome.requested);
        self.effective.add(&labels, outcome.effective);
        self.delivered.add(&labels, outcome.delivered);
        if let Some(Amount { bytes, items: Some(items), .. }) = outcome.cap {
            self.cap_bytes.with_label_values(&labels).set(level(bytes));
            self.cap_items.with_label_values(&labels).set(level(items));
        }
        if event.uninspected {
            self.uninspected.with_label_values(&labels).inc();
        }
        self.upstream_seconds.with_label_values(&labels).observe(event.upstream_ms / 1e3);
        self.overhead_seconds.with_label_values(&labels).observe(event.overhead_ms / 1e3);
    }

    fn continuation(&self, event: &ContinuationEvent) {
        let tool = event.tool.as_deref().map_or("unknown", |tool| self.label(tool));
        let labels = [&self.digest, self.mode.as_str(), tool, event.outcome];
        self.continuations.with_label_values(&labels).inc();
        self.continuation_bytes
            .with_label_values(&labels)
            .inc_by(event.delivered.map_or(0, |page| page.bytes));
    }

    fn label<'a>(&self, tool: &'a str) -> &'a str {
        if self.tools.read().contains(tool) {
            return tool;
        }
        let mut tools = self.tools.write();
        if tools.len() < MAX_TOOLS && tool.len() <= MAX_LABEL {
            tools.insert(tool.to_owned());
        }
        if tools.contains(tool) { tool } else { "other" }
    }
}

impl Amounts {
    fn add(&self, labels: &[&str], amount: Option<Amount>) {
        if let Some(Amount { bytes, items, .. }) = amount {
            self.bytes.with_label_values(labels).inc_by(bytes);
            self.items.with_label_values(labels).inc_by(items.unwrap_or(0));
        }
    }
}

fn register<M: Collector + Clone + 'static>(
    registry: &Registry,
    metric: prometheus::Result<M>,
) -> M {
    let metric = metric.expect("the metric's names are valid");
    registry.register(Box::new(metric.clone())).expect("the metric's name is unique");
    metric
}

fn level(count: u64) -> i64 {
    i64::try_from(count).unwrap_or(i64::MAX)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tools_past_the_limit_share_one_label() {
        let metrics = Metrics::new(&Policy::embedded(), Mode::Enforce);
        let names: Vec<_> = (0..5000).map(|number| format!("tool{number}")).collect();
        let labels: HashSet<_> = names.iter().map(|name| metrics.label(name)).collect();
        assert_eq!(labels.len(), MAX_TOOLS + 1);
        assert_eq!((metrics.label("tool255"), metrics.label("tool256")), ("tool255", "other"));
    }
}
