//! Makes metrics whose labels start with the digest and the mode, and bounds the values of the rest.

use std::collections::HashSet;

use parking_lot::RwLock;
use prometheus::core::Collector;
use prometheus::{
    CounterVec, HistogramOpts, HistogramVec, IntCounterVec, IntGaugeVec, Opts, Registry,
};

/// Tools, and models, past this many share the label `other`, so no client can grow the series for ever.
const MAX_NAMES: usize = 256;

/// The longest tool name that the MCP specification allows.
const MAX_LABEL: usize = 128;

#[derive(Debug, Default)]
pub(super) struct Families(pub(super) Registry);

impl Families {
    pub(super) fn counter(&self, name: &str, help: &str, extra_labels: &[&str]) -> IntCounterVec {
        self.register(IntCounterVec::new(Opts::new(name, help), &labels(extra_labels)))
    }

    pub(super) fn float_counter(
        &self,
        name: &str,
        help: &str,
        extra_labels: &[&str],
    ) -> CounterVec {
        self.register(CounterVec::new(Opts::new(name, help), &labels(extra_labels)))
    }

    pub(super) fn gauge(&self, name: &str, help: &str, extra_labels: &[&str]) -> IntGaugeVec {
        self.register(IntGaugeVec::new(Opts::new(name, help), &labels(extra_labels)))
    }

    pub(super) fn histogram(&self, name: &str, help: &str, buckets: &[f64]) -> HistogramVec {
        self.register(HistogramVec::new(
            HistogramOpts::new(name, help).buckets(buckets.to_vec()),
            &labels(&["tool"]),
        ))
    }

    pub(super) fn register<M: Collector + Clone + 'static>(
        &self,
        metric: prometheus::Result<M>,
    ) -> M {
        let metric = metric.expect("the metric's names are valid");
        self.0.register(Box::new(metric.clone())).expect("the metric's name is unique");
        metric
    }
}

fn labels<'a>(extra_labels: &[&'a str]) -> Vec<&'a str> {
    [&["digest", "mode"], extra_labels].concat()
}

pub(super) fn gauge_value(count: u64) -> i64 {
    i64::try_from(count).unwrap_or(i64::MAX)
}

/// The names that have a label of their own.
#[derive(Debug, Default)]
pub(super) struct LabelSet(RwLock<HashSet<String>>);

impl LabelSet {
    pub(super) fn label<'a>(&self, name: &'a str) -> &'a str {
        if self.0.read().contains(name) {
            return name;
        }
        let mut names = self.0.write();
        if names.len() < MAX_NAMES && name.len() <= MAX_LABEL {
            names.insert(name.to_owned());
        }
        if names.contains(name) { name } else { "other" }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_past_the_limit_share_one_label() {
        let known = LabelSet::default();
        let names: Vec<_> = (0..5000).map(|number| format!("tool{number}")).collect();
        let labels: HashSet<_> = names.iter().map(|name| known.label(name)).collect();
        assert_eq!(labels.len(), MAX_NAMES + 1);
        assert_eq!((known.label("tool255"), known.label("tool256")), ("tool255", "other"));
    }
}
