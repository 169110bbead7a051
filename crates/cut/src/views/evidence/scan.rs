//! The one pass over a whole log.

use std::collections::BTreeMap;

use crate::log::{Fingerprint, LineKind, LineReader, LineRef};
use crate::text::Text;

/// The least number of families to keep. A larger page keeps one for each 64 bytes.
const FAMILIES: usize = 512;

/// The least number of a family's first members to keep.
const MEMBERS: usize = 48;

/// The most members with the very same text.
const REPEATS: usize = 4;

/// The most failed steps that are kept. Some systems go on to the next step after a failure.
const STEPS: usize = 6;

/// Lines that say the same thing about different files, tests or numbers.
pub(super) struct Family {
    pub(super) kind: LineKind,
    pub(super) count: usize,
    /// The first few lines of the family.
    pub(super) members: Vec<(LineRef, Fingerprint)>,
    pub(super) last: LineRef,
}

/// A step of a CI job.
#[derive(Clone, Copy, Default)]
pub(super) struct JobStep {
    pub(super) step: Option<LineRef>,
    /// The last command that was echoed.
    pub(super) command: Option<LineRef>,
    pub(super) end: LineRef,
}

#[derive(Default)]
pub(super) struct LogScan {
    pub(super) families: BTreeMap<u64, Family>,
    pub(super) title: Option<LineRef>,
    /// The last step that a CI system called failed. Without such a verdict, the last that ran.
    pub(super) failed: JobStep,
    /// The first few steps that failed before `failed`.
    pub(super) earlier: Vec<JobStep>,
    pub(super) last: LineRef,
    /// A CI system gave a verdict.
    pub(super) is_job: bool,
}

pub(super) fn scan(text: Text<'_>, room: usize) -> LogScan {
    let (families, members) = (FAMILIES.max(room / 64), MEMBERS.max(room / 96));
    let (mut scan, mut job) = (LogScan::default(), Job::default());
    let mut reader = LineReader::for_all(text);
    let mut place = LineRef::FIRST;
    while let Some((span, next)) = text.line_at(place.start) {
        let line = reader.read(span);
        if job.follow(line.kind, line.text, place) && line.kind.weight() > 0.0 {
            scan.note(line.kind, Fingerprint::of(line.text, line.kind), place, members);
            if scan.families.len() >= 2 * families {
                scan.prune(families, place.number);
            }
        }
        if line.kind == LineKind::Title {
            scan.title.get_or_insert(place);
        }
        scan.last = place;
        place = LineRef { number: place.number + 1, start: next };
    }
    scan.earlier = if job.verdicts.is_empty() { job.markers } else { job.verdicts };
    scan.is_job = !scan.earlier.is_empty();
    scan.failed = scan.earlier.pop().unwrap_or(job.running);
    scan
}

impl LogScan {
    fn note(&mut self, kind: LineKind, fingerprint: Fingerprint, place: LineRef, limit: usize) {
        let new = || Family { kind, count: 0, members: Vec::new(), last: place };
        let family = self.families.entry(fingerprint.family).or_insert_with(new);
        (family.count, family.last) = (family.count + 1, place);
        if family.members.len() < limit {
            // The same words may head different failures, so a few repeats stay.
            let recent = family.members.iter().rev().take(MEMBERS);
            if recent
                .filter(|(_, other)| other.exact == fingerprint.exact)
                .nth(REPEATS - 1)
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
