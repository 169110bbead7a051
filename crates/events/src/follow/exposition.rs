//! Adds up metrics in the text that the `prometheus` crate writes. That crate cannot give a histogram
//! a value, so totals that outlive a process are kept as text.

use std::collections::{BTreeMap, HashMap};
use std::fmt;

/// Families, by name.
#[derive(Debug, Default)]
pub(super) struct Exposition<'a>(BTreeMap<&'a str, Family<'a>>);

#[derive(Debug, Default)]
struct Family<'a> {
    help: &'a str,
    kind: &'a str,
    /// Series and their values in the order that they came, which keeps a histogram's buckets in theirs.
    samples: Vec<(&'a str, f64)>,
    positions: HashMap<&'a str, usize>,
}

impl<'a> Exposition<'a> {
    /// Takes in the series that are `wanted`. A gauge replaces an earlier value, and all else adds to it.
    pub(super) fn add(&mut self, text: &'a str, wanted: impl Fn(&str) -> bool) {
        let (mut name, mut help, mut kind) = ("", "", "");
        for line in text.split('\n') {
            let comment = |prefix| line.strip_prefix(prefix)?.split_once(' ');
            if let Some(described) = comment("# HELP ") {
                help = described.1;
            } else if let Some(typed) = comment("# TYPE ") {
                (name, kind) = typed;
            } else if let Some((series, value)) = line.rsplit_once(' ')
                && let Ok(value) = value.parse()
                && wanted(series)
            {
                let new = || Family { help, kind, ..Family::default() };
                self.0.entry(name).or_insert_with(new).add(series, value);
            }
        }
    }
}

impl<'a> Family<'a> {
    fn add(&mut self, series: &'a str, value: f64) {
        let position = *self.positions.entry(series).or_insert(self.samples.len());
        match self.samples.get_mut(position) {
            Some((_, earlier)) if self.kind == "gauge" => *earlier = value,
            Some((_, earlier)) => *earlier += value,
            None => self.samples.push((series, value)),
        }
    }
}

impl fmt::Display for Exposition<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (name, Family { help, kind, samples, .. }) in &self.0 {
            writeln!(f, "# HELP {name} {help}\n# TYPE {name} {kind}")?;
            samples.iter().try_for_each(|(series, value)| writeln!(f, "{series} {value}"))?;
        }
        Ok(())
    }
}

/// The value of a series' `digest` label. No other value can pass for it, because quotes are escaped.
pub(super) fn digest_of(series: &str) -> Option<&str> {
    let (_, rest) = series.split_once("{digest=\"").or_else(|| series.split_once(",digest=\""))?;
    Some(rest.split_once('"')?.0)
}
