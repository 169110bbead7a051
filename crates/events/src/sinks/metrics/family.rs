//! Makes metrics whose labels start with the digest and the mode, and bounds the values of the rest.

use std::collections::HashSet;

use parking_lot::RwLock;
use prometheus::core::{Atomic, Collector, GenericCounterVec};
use prometheus::{HistogramOpts, HistogramVec, IntGaugeVec, Opts, Registry, Result};

/// Tools, and models, past this many share the label `other`, so no client can grow the series for ever.
const MAX_NAMES: usize = 256;

/// The longest tool name that the MCP specification allows.
const MAX_LABEL: usize = 128;

/// Declares a struct of metrics, each on one line with the method of [`Families`] that makes it.
macro_rules! metrics {
    ($name:ident { $($visibility:vis $field:ident: $type:ty = $make:ident $arguments:tt;)+ }) => {
        #[derive(Debug)]
        pub(super) struct $name { $($visibility $field: $type),+ }

        impl $name {
            pub(in crate::sinks::metrics) fn new(families: &Families) -> Self {
                Self { $($field: families.$make $arguments),+ }
            }
        }
    };
}
pub(super) use metrics;

#[derive(Debug, Default)]
pub(super) struct Families(pub(super) Registry);

impl Families {
    pub(super) fn counter<N: Atomic + 'static>(
        &self,
        name: &str,
        help: &str,
        extra: &[&str],
    ) -> GenericCounterVec<N> {
        self.register(GenericCounterVec::new(Opts::new(name, help), &labels(extra)))
    }

    pub(super) fn gauge(&self, name: &str, help: &str, extra_labels: &[&str]) -> IntGaugeVec {
        self.register(IntGaugeVec::new(Opts::new(name, help), &labels(extra_labels)))
    }

    pub(super) fn histogram(&self, name: &str, help: &str, buckets: &[f64]) -> HistogramVec {
        let options = HistogramOpts::new(name, help).buckets(buckets.to_vec());
        self.register(HistogramVec::new(options, &labels(&["tool"])))
    }

    /// Makes a field that is no metric.
    #[expect(clippy::unused_self, reason = "`metrics!` makes every field with a method")]
    pub(super) fn empty<T: Default>(&self) -> T {
        T::default()
    }

    pub(super) fn register<M: Collector + Clone + 'static>(&self, metric: Result<M>) -> M {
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
    pub(super) fn names(&self) -> Vec<String> {
        self.0.read().iter().cloned().collect()
    }

    pub(super) fn extend(&self, names: &[String]) {
        self.0.write().extend(names.iter().cloned());
    }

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
