//! The errors that a service's log repeats. A reader needs to know when each began, when it last
//! happened, and how often.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::cases::Cases;
use crate::log::{LineKind, LineRef};
use crate::views::findings::scan::LogScan;
use crate::views::overview::relevance::float;

#[derive(Default)]
pub(super) struct Repeats {
    /// The first and the last line of each repeated error, with their score.
    ends: BTreeMap<LineRef, f32>,
    /// The count of each error, by its last line.
    counts: BTreeMap<LineRef, usize>,
}

impl Repeats {
    pub(super) fn of(scan: &LogScan<'_>, cases: &Cases) -> Self {
        let mut families: Vec<_> = scan
            .families
            .values()
            .filter(|it| !scan.is_job && it.kind == LineKind::Error && it.count > 1)
            // Tests and compile errors are counted already.
            .filter(|it| cases.at(it.members[0].0).is_none() && cases.at(it.last).is_none())
            .collect();
        families.sort_by_key(|family| Reverse(family.last));
        let mut repeats = Self::default();
        for (index, family) in families.into_iter().enumerate() {
            let score = LineKind::Error.weight() / (1.0 + 0.1 * float(index));
            repeats.ends.extend([(family.members[0].0, score), (family.last, score)]);
            repeats.counts.insert(family.last, family.count);
        }
        repeats
    }

    pub(super) fn score(&self, place: LineRef) -> Option<f32> {
        self.ends.get(&place).copied()
    }

    /// The count of the error whose last line is at `place`.
    pub(super) fn count_ending_at(&self, place: LineRef) -> Option<usize> {
        self.counts.get(&place).copied()
    }

    /// The count of the most frequent error, if any is repeated.
    pub(super) fn largest_count(&self) -> Option<usize> {
        self.counts.values().copied().max()
    }
}
