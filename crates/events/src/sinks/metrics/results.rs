//! The metrics of results and their later pages.

use std::sync::OnceLock;

use parking_lot::RwLock;
use prometheus::core::{MetricVec, MetricVecBuilder};
use prometheus::{Histogram, HistogramVec, IntCounter, IntCounterVec, IntGauge, IntGaugeVec};
use rustc_hash::FxHashMap;
use weir_policy::Digest;

use super::facts::ResultFacts;
use super::family::{Families, LabelSet, gauge_value, metrics};
use crate::decision::Decision;
use crate::event::{Amount, Seam};
use crate::receipt::Scope;

const UPSTREAM_BUCKETS: &[f64] =
    &[0.001, 0.005, 0.025, 0.1, 0.25, 0.5, 1.0, 2.5, 10.0, 30.0, 120.0];
const OVERHEAD_BUCKETS: &[f64] = &[0.000_025, 0.000_1, 0.000_5, 0.001, 0.005, 0.025, 0.1, 0.5, 2.5];

const TOOL: &[&str] = &["tool"];
const OUTCOME: &[&str] = &["tool", "outcome"];

metrics!(ResultMetrics {
    pub(super) tools: LabelSet = empty();
    handles: RwLock<FxHashMap<(Digest, &'static str), HandlesByTool>> = empty();
    decisions: IntCounterVec = counter("weir_results_total", "Results, by what enforce does or would do", &["tool", "decision"]);
    requested: Amounts = amounts("requested", "tools returned");
    effective: Amounts = amounts("effective", "enforce delivers or would deliver");
    delivered: Amounts = amounts("delivered", "went out in place of results");
    cap_bytes: IntGaugeVec = gauge("weir_cap_bytes", "The byte cap on the latest result", TOOL);
    cap_items: IntGaugeVec = gauge("weir_cap_items", "The item cap on the latest result", TOOL);
    continuations: IntCounterVec = counter("weir_continuations_total", "Requests for later pages", OUTCOME);
    continuation_bytes: IntCounterVec = counter("weir_continuation_bytes_total", "Bytes of later pages", OUTCOME);
    uninspected: IntCounterVec = counter("weir_uninspected_total", "Exchanges that went unmeasured", TOOL);
    out_of_reach: IntCounterVec = counter("weir_out_of_reach_total", "Cut results whose model has no tool to read on with", TOOL);
    upstream_seconds: HistogramVec = histogram("weir_upstream_seconds", "The wait for a whole result", UPSTREAM_BUCKETS);
    overhead_seconds: HistogramVec = histogram("weir_overhead_seconds", "The time to judge, cut and store a result", OVERHEAD_BUCKETS);
});

/// A counter of bytes, and a counter of items.
type Amounts = [IntCounterVec; 2];

impl Families {
    fn amounts(&self, stage: &str, what: &str) -> Amounts {
        [("bytes", "Bytes"), ("items", "Items")].map(|(unit, noun)| {
            self.counter(
                &format!("weir_{stage}_{unit}_total"),
                &format!("{noun} that {what}"),
                TOOL,
            )
        })
    }
}

/// Finding a series by its labels costs more than counting in it, so each is found once.
type HandlesByTool = FxHashMap<String, ToolHandles>;

/// The series of one tool under one digest and mode.
#[derive(Debug, Default)]
struct ToolHandles {
    decisions: [OnceLock<IntCounter>; Decision::COUNT],
    /// The bytes and the items that were requested, effective and delivered.
    amounts: [[OnceLock<IntCounter>; 2]; 3],
    cap_bytes: OnceLock<IntGauge>,
    cap_items: OnceLock<IntGauge>,
    upstream_seconds: OnceLock<Histogram>,
    overhead_seconds: OnceLock<Histogram>,
}

fn series<'a, B: MetricVecBuilder>(
    handle: &'a OnceLock<B::M>,
    family: &MetricVec<B>,
    labels: &[&str],
) -> &'a B::M {
    handle.get_or_init(|| family.with_label_values(labels))
}

impl ResultMetrics {
    pub(super) fn label<'a>(&self, tool: &'a str) -> &'a str {
        self.tools.label(tool)
    }

    pub(super) fn result(&self, scope: &Scope, event: &ResultFacts<'_>) {
        let ([digest, mode], key) = (scope.labels(), (scope.policy.digest, scope.mode.as_str()));
        if let Some(known) = self.handles.read().get(&key).and_then(|tools| tools.get(&*event.tool))
        {
            return self.count([digest, mode, &event.tool], known, event);
        }
        let (tool, mut handles) = (self.label(&event.tool), self.handles.write());
        let added = handles.entry(key).or_default().entry(tool.to_owned()).or_default();
        self.count([digest, mode, tool], added, event);
    }

    fn count(&self, labels: [&str; 3], handles: &ToolHandles, event: &ResultFacts<'_>) {
        let [digest, mode, tool] = labels;
        let decided = [digest, mode, tool, event.decision.as_str()];
        series(&handles.decisions[event.decision as usize], &self.decisions, &decided).inc();
        let stages = [
            (&self.requested, event.requested),
            (&self.effective, event.effective),
            (&self.delivered, event.delivered),
        ];
        for ((family, amount), [bytes, items]) in stages.into_iter().zip(&handles.amounts) {
            let Some(amount) = amount else { continue };
            series(bytes, &family[0], &labels).inc_by(amount.bytes);
            series(items, &family[1], &labels).inc_by(amount.items.unwrap_or(0));
        }
        if let Some(Amount { bytes, items: Some(items), .. }) = event.cap {
            series(&handles.cap_bytes, &self.cap_bytes, &labels).set(gauge_value(bytes));
            series(&handles.cap_items, &self.cap_items, &labels).set(gauge_value(items));
        }
        if event.uninspected {
            self.uninspected([digest, mode], tool);
        }
        if event.out_of_reach {
            self.out_of_reach.with_label_values(&labels).inc();
        }
        // At the provider seam the tool ran before Weir heard of it.
        if event.seam != Seam::Provider {
            series(&handles.upstream_seconds, &self.upstream_seconds, &labels)
                .observe(event.upstream_ms / 1e3);
        }
        series(&handles.overhead_seconds, &self.overhead_seconds, &labels)
            .observe(event.overhead_ms / 1e3);
    }

    pub(super) fn continuation(
        &self,
        [digest, mode]: [&str; 2],
        tool: Option<&str>,
        outcome: &str,
        page: Option<Amount>,
    ) {
        let labels = [digest, mode, tool.map_or("unknown", |tool| self.tools.label(tool)), outcome];
        self.continuations.with_label_values(&labels).inc();
        self.continuation_bytes
            .with_label_values(&labels)
            .inc_by(page.map_or(0, |page| page.bytes));
    }

    pub(super) fn uninspected(&self, [digest, mode]: [&str; 2], tool: &str) {
        self.uninspected.with_label_values(&[digest, mode, self.tools.label(tool)]).inc();
    }
}
