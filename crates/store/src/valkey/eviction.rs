//! Drops results and forms that have expired, or that are over their limit.
//!
//! A script has to name the keys that it deletes, and a limit spans partitions. So a survey lists the
//! oldest entries of each partition, and a second round trip drops those that are still as they were.

use std::collections::HashSet;
use std::time::SystemTime;

use super::keys::Partition;
use super::pool::Pool;
use super::script::{Command, script};
use crate::error::Result;
use crate::eviction::{Excess, SWEEP_BATCH};
use crate::forms::FORM_LIFETIME;
use crate::{Occupancy, millis};

/// How many of each partition's oldest entries the first survey lists. Each further one lists more.
const FIRST_DEPTH: usize = 4;
const MAX_DEPTH: usize = 8192;

/// Whatever these leave over the limit is for the next call.
const MAX_SURVEYS: u32 = 16;

#[derive(Clone, Copy, Debug)]
pub(super) enum Kind {
    Results,
    Forms,
}

/// An entry's id, its score in an index, and its size.
type Listed = (String, f64, u64);

/// A partition's total, its expired entries, and its oldest.
type Survey = (u64, Vec<Listed>, Vec<Listed>);

/// One call's eviction.
pub(super) struct Eviction<'a> {
    pub(super) kind: Kind,
    pub(super) limit: u64,
    /// The bytes that the call has added, or is about to.
    pub(super) added: u64,
    /// The ids of entries that must stay.
    pub(super) keep: &'a HashSet<String>,
}

impl Eviction<'_> {
    /// Returns how many entries it dropped.
    pub(super) fn run(&self, pool: &Pool, now: SystemTime) -> Result<usize> {
        let (mut excess, mut dropped) = (Excess::new(0, self.limit, self.added), 0);
        let mut max_expired = (SWEEP_BATCH as usize).div_ceil(pool.partitions.iter().len());
        let mut depth = FIRST_DEPTH;
        for _ in 0..MAX_SURVEYS {
            let surveys = pool.run_on_each(|it| self.kind.survey(it, now, max_expired, depth))?;
            let surveys: Vec<_> = pool.partitions.iter().zip(surveys).collect();
            let before = excess;
            let (drops, is_last) = self.choose(&surveys, depth, &mut excess);
            let done: Vec<bool> = pool.run_all(drops)?;
            dropped += done.iter().filter(|&&done| done).count();
            max_expired = 0;
            if done.contains(&false) {
                // An entry that has changed since the survey has freed nothing.
                excess = before;
            } else if is_last {
                break;
            }
            depth = if is_last { depth } else { (depth * 8).min(MAX_DEPTH) };
        }
        Ok(dropped)
    }

    /// The commands that drop what `surveys` call for, and whether a deeper survey would add none.
    fn choose(
        &self,
        surveys: &[(Partition, Survey)],
        depth: usize,
        excess: &mut Excess,
    ) -> (Vec<Command>, bool) {
        let (mut drops, mut total, mut oldest) = (Vec::new(), 0, Vec::new());
        // A list that is full may leave out entries that are older than the later ones in other lists.
        let mut horizon = f64::INFINITY;
        for (partition, (bytes, expired, by_use)) in surveys {
            drops.extend(expired.iter().map(|entry| self.kind.drop(*partition, entry, false)));
            total += bytes.saturating_sub(expired.iter().map(|(_, _, size)| size).sum());
            horizon = by_use.get(depth - 1).map_or(horizon, |&(_, score, _)| score.min(horizon));
            let may_go = |(id, ..): &&Listed| {
                !self.keep.contains(id) && expired.iter().all(|(other, ..)| other != id)
            };
            oldest.extend(by_use.iter().filter(may_go).map(|entry| (*partition, entry)));
        }
        oldest.sort_by(|(_, a), (_, b)| a.1.total_cmp(&b.1));
        *excess = excess.with_total(total, self.limit);
        for (partition, entry @ (_, score, size)) in oldest {
            if excess.remains() && *score <= horizon {
                excess.free(*size);
                drops.push(self.kind.drop(partition, entry, true));
            }
        }
        (drops, !excess.remains() || horizon.is_infinite())
    }
}

impl Kind {
    pub(super) fn occupancy(self, pool: &Pool, limit: u64) -> Result<Occupancy> {
        let (total, evicted) = self.fields();
        let totals: Vec<(Option<u64>, Option<u64>)> =
            pool.run_on_each(|it| Command::new("HMGET", (it.meta(), total, evicted)))?;
        let counts: Vec<u64> = pool.run_on_each(|it| Command::new("HLEN", &self.indexes(it)[1]))?;
        Ok(Occupancy {
            count: counts.iter().sum(),
            bytes: totals.iter().filter_map(|(bytes, _)| *bytes).sum(),
            limit,
            evicted: totals.iter().filter_map(|(_, evicted)| *evicted).sum(),
        })
    }

    /// The fields that hold a partition's total size and its count of evictions.
    fn fields(self) -> (&'static str, &'static str) {
        match self {
            Self::Results => ("bytes", "evicted_results"),
            Self::Forms => ("form_bytes", "evicted_forms"),
        }
    }

    /// As [`Partition::result_indexes`]. All forms have one lifetime, so one order serves them twice.
    fn indexes(self, partition: Partition) -> [String; 4] {
        match self {
            Self::Results => partition.result_indexes(),
            Self::Forms => {
                let [meta, sizes, by_use] = partition.form_indexes();
                [meta, sizes, by_use.clone(), by_use]
            }
        }
    }

    fn survey(
        self,
        partition: Partition,
        now: SystemTime,
        expired: usize,
        oldest: usize,
    ) -> Command {
        let expired_at = match self {
            Self::Results => millis(now),
            Self::Forms => millis(now - FORM_LIFETIME),
        };
        let args = (self.fields().0, expired_at, expired, oldest);
        script!("eviction/survey").call(&self.indexes(partition), args)
    }

    fn drop(self, partition: Partition, (id, score, _): &Listed, is_eviction: bool) -> Command {
        let keys = match self {
            Self::Results => partition.result(id).to_vec(),
            Self::Forms => vec![partition.form(id)],
        };
        let (total, evicted) = self.fields();
        let args = (total, id, score, if is_eviction { evicted } else { "" });
        script!("eviction/drop").call((&self.indexes(partition), keys), args)
    }
}
