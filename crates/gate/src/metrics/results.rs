//! The metrics of results and their later pages.

use prometheus::{HistogramVec, IntCounterVec, IntGaugeVec};

use super::family::{Families, Names, gauged};
use crate::receipt::{Amount, ContinuationEvent, ResultEvent, Seam};

const UPSTREAM_BUCKETS: &[f64] =
    &[0.001, 0.005, 0.025, 0.1, 0.25, 0.5, 1.0, 2.5, 10.0, 30.0, 120.0];
const OVERHEAD_BUCKETS: &[f64] = &[0.000_025, 0.000_1, 0.000_5, 0.001, 0.005, 0.025, 0.1, 0.5, 2.5];

#[derive(Debug)]
pub(super) struct Results {
    tools: Names,
    decisions: IntCounterVec,
    requested: Amounts,
    effective: Amounts,
    delivered: Amounts,
    cap_bytes: IntGaugeVec,
    cap_items: IntGaugeVec,
    continuations: IntCounterVec,
    continuation_bytes: IntCounterVec,
    uninspected: IntCounterVec,
    upstream_seconds: HistogramVec,
    overhead_seconds: HistogramVec,
}

#[derive(Debug)]
struct Amounts {
    bytes: IntCounterVec,
    items: IntCounterVec,
}

impl Results {
    pub(super) fn new(make: &Families) -> Self {
        const TOOL: &[&str] = &["tool"];
        const OUTCOME: &[&str] = &["tool", "outcome"];
        let amounts = |stage: &str, what: &str| Amounts {
            bytes: make.counter(
                &format!("weir_{stage}_bytes_total"),
                &format!("Bytes that {what}"),
                TOOL,
            ),
            items: make.counter(
                &format!("weir_{stage}_items_total"),
                &format!("Items that {what}"),
                TOOL,
            ),
        };
        Self {
            tools: Names::default(),
            decisions: make.counter(
                "weir_results_total",
                "Results, by what enforce does or would do",
                &["tool", "decision"],
            ),
            requested: amounts("requested", "tools returned"),
            effective: amounts("effective", "enforce delivers or would deliver"),
            delivered: amounts("delivered", "went out in place of results"),
            cap_bytes: make.gauge("weir_cap_bytes", "The byte cap on the latest result", TOOL),
            cap_items: make.gauge("weir_cap_items", "The item cap on the latest result", TOOL),
            continuations: make.counter(
                "weir_continuations_total",
                "Requests for later pages",
                OUTCOME,
            ),
            continuation_bytes: make.counter(
                "weir_continuation_bytes_total",
                "Bytes of later pages",
                OUTCOME,
            ),
            uninspected: make.counter(
                "weir_uninspected_total",
                "Exchanges that went unmeasured",
                TOOL,
            ),
            upstream_seconds: make.histogram(
                "weir_upstream_seconds",
                "The wait for a whole result",
                UPSTREAM_BUCKETS,
            ),
            overhead_seconds: make.histogram(
                "weir_overhead_seconds",
                "The time to judge, cut and store a result",
                OVERHEAD_BUCKETS,
            ),
        }
    }

    pub(super) fn result(&self, [digest, mode]: [&str; 2], event: &ResultEvent<'_>) {
        let (outcome, tool) = (event.outcome, self.tools.label(event.tool));
        let labels = [digest, mode, tool];
        self.decisions.with_label_values(&[digest, mode, tool, outcome.decision.as_str()]).inc();
        self.requested.add(&labels, outcome.requested);
        self.effective.add(&labels, outcome.effective);
        self.delivered.add(&labels, outcome.delivered);
        if let Some(Amount { bytes, items: Some(items), .. }) = outcome.cap {
            self.cap_bytes.with_label_values(&labels).set(gauged(bytes));
            self.cap_items.with_label_values(&labels).set(gauged(items));
        }
        if event.uninspected {
            self.uninspected([digest, mode], tool);
        }
        // At the provider seam the tool ran before Weir heard of it.
        if event.seam != Seam::Provider {
            self.upstream_seconds.with_label_values(&labels).observe(event.upstream_ms / 1e3);
        }
        self.overhead_seconds.with_label_values(&labels).observe(event.overhead_ms / 1e3);
    }

    pub(super) fn continuation(&self, [digest, mode]: [&str; 2], event: &ContinuationEvent) {
        let tool = event.tool.as_deref().map_or("unknown", |tool| self.tools.label(tool));
        let labels = [digest, mode, tool, event.outcome];
        self.continuations.with_label_values(&labels).inc();
        self.continuation_bytes
            .with_label_values(&labels)
            .inc_by(event.delivered.map_or(0, |page| page.bytes));
    }

    pub(super) fn uninspected(&self, [digest, mode]: [&str; 2], tool: &str) {
        self.uninspected.with_label_values(&[digest, mode, self.tools.label(tool)]).inc();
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
