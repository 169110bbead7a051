//! The one pass over a whole log.

use std::collections::BTreeMap;

use crate::log::{Fingerprint, LineKind, LineRef, Log};

/// The least number of families to keep. A larger page keeps one for each 64 bytes.
const FAMILIES: usize = 512;

/// The least number of a family's first members to keep.
const MEMBERS: usize = 48;

/// The most failed steps that are kept. Some systems go on to the next step after a failure.
const STEPS: usize = 6;

/// Lines that say the same thing about different files, tests or numbers.
pub(crate) struct Family {
    pub(crate) kind: LineKind,
    pub(crate) count: usize,
    /// The first few lines of the family.
    pub(crate) members: Vec<(LineRef, Fingerprint)>,
    /// The family has lines beyond `members` that may not be repeats.
    pub(crate) is_truncated: bool,
    pub(crate) last: LineRef,
}

/// A step of a CI job.
#[derive(Clone, Copy, Default)]
pub(crate) struct JobStep {
    pub(crate) step: Option<LineRef>,
    /// The last command that was echoed.
    pub(crate) command: Option<LineRef>,
    pub(crate) end: LineRef,
}

#[derive(Default)]
pub(crate) struct LogScan<'a> {
    pub(crate) log: Log<'a>,
    pub(crate) families: BTreeMap<u64, Family>,
    pub(crate) title: Option<LineRef>,
    /// The last step that a CI system called failed. Without such a verdict, the last that ran.
    pub(crate) failed: JobStep,
    /// The first few steps that failed before `failed`.
    pub(crate) earlier: Vec<JobStep>,
    pub(crate) last: LineRef,
    /// How many lines are routine or tell of progress.
    pub(crate) routine_lines: usize,
    /// A CI system gave a verdict.
    pub(crate) is_job: bool,
}

/// A family keeps at most `repeats` members with the very same text.
pub(crate) fn scan(log: Log<'_>, room: usize, repeats: usize) -> LogScan<'_> {
    let (families, members) = (FAMILIES.max(room / 64), MEMBERS.max(room / 96));
    let (mut scan, mut job) = (LogScan { log, ..LogScan::default() }, Job::default());
    let mut reader = log.reader().for_all();
    let mut place = log.first;
    while let Some((span, next)) = log.text.line_at(place.start) {
        let line = reader.read(span);
        if job.follow(line.kind, line.text, place) && line.kind.weight() > 0.0 {
            scan.note(line.kind, Fingerprint::of(line.text, line.kind), place, (members, repeats));
            if scan.families.len() >= 2 * families {
                scan.prune(families, place.number);
            }
        }
        if line.kind == LineKind::Title {
            scan.title.get_or_insert(place);
        }
        scan.routine_lines += usize::from(line.kind.is_routine());
        scan.last = place;
        place = LineRef { number: place.number + 1, start: next };
    }
    scan.earlier = if job.verdicts.is_empty() { job.markers } else { job.verdicts };
    scan.is_job = !scan.earlier.is_empty();
    scan.failed = scan.earlier.pop().unwrap_or(job.running);
    scan
}

impl LogScan<'_> {
    pub(crate) fn has_failure(&self) -> bool {
        self.families.values().any(|family| family.kind.is_failure())
    }

    fn note(
        &mut self,
        kind: LineKind,
        fingerprint: Fingerprint,
        place: LineRef,
        (limit, repeats): (usize, usize),
    ) {
        let new = || {
            // In a log with very many families, most have one member.
            let members = Vec::with_capacity(1);
            Family { kind, count: 0, members, is_truncated: false, last: place }
        };
        let family = self.families.entry(fingerprint.family).or_insert_with(new);
        (family.count, family.last) = (family.count + 1, place);
        family.is_truncated = family.members.len() >= limit;
        if !family.is_truncated {
            // The same words may head different failures, so a few repeats stay.
            let recent = family.members.iter().rev().take(MEMBERS);
            if recent
                .filter(|(_, other)| other.exact == fingerprint.exact)
                .nth(repeats - 1)
                .is_none()
            {
                family.members.push((place, fingerprint));
            }
        }
    }

    /// Keeps the most severe families, and among equals the earliest and the latest.
    fn prune(&mut self, keep: usize, now: usize) {
        let mut families: Vec<_> = std::mem::take(&mut self.families).into_iter().collect();
        let depth = |family: &Family| family.members[0].0.number.min(now - family.last.number);
        families.select_nth_unstable_by(keep, |(_, a), (_, b)| {
            b.kind.weight().total_cmp(&a.kind.weight()).then(depth(a).cmp(&depth(b)))
        });
        self.families = families.into_iter().take(keep).collect();
    }
}

/// The course of a CI job, as far as its log has been read.
#[derive(Default)]
struct Job {
    running: JobStep,
    verdicts: Vec<JobStep>,
    markers: Vec<JobStep>,
    /// GitHub prints a step's script and settings before it runs them.
    in_script: bool,
    cleaning: bool,
}

impl Job {
    /// Returns whether the line is output, as opposed to the text of a script.
    fn follow(&mut self, kind: LineKind, line: &[u8], place: LineRef) -> bool {
        match kind {
            LineKind::Cleanup => self.cleaning = true,
            LineKind::Step if !self.cleaning => {
                self.running = JobStep { step: Some(place), command: None, end: place };
                self.in_script = line.starts_with(b"##[group]");
            }
            LineKind::Command if !self.cleaning => self.running.command = Some(place),
            LineKind::Title => self.cleaning = false,
            LineKind::Scaffold if line.starts_with(b"##[endgroup]") => self.in_script = false,
            LineKind::Verdict | LineKind::Marker => {
                self.in_script = false;
                let (seen, most) = match kind {
                    LineKind::Verdict => (&mut self.verdicts, STEPS),
                    _ => (&mut self.markers, 2),
                };
                // Some systems give their verdict only after they have cleaned up.
                let end = if self.cleaning { self.running.end } else { place };
                seen.truncate(most - 1);
                seen.push(JobStep { end, ..self.running });
            }
            _ => {}
        }
        if !self.cleaning {
            self.running.end = place;
        }
        !self.in_script
    }
}
