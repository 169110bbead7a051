//! The one pass over a whole log.

use std::collections::BTreeMap;

use super::kind::Kind;
use super::likeness::Likeness;
use super::line::{Place, Reader};
use crate::text::Text;

/// The families that are kept at the least. A larger page keeps one for each 64 bytes.
const FAMILIES: usize = 512;

/// The first members of a family that are kept at the least.
const MEMBERS: usize = 48;

/// The most members with the very same text.
const REPEATS: usize = 4;

/// The most failed steps that are kept. Some systems go on to the next step after a failure.
const STEPS: usize = 6;

/// Lines that say the same thing about different files, tests or numbers.
pub(super) struct Family {
    pub(super) kind: Kind,
    pub(super) count: usize,
    /// The first few.
    pub(super) members: Vec<(Place, Likeness)>,
    pub(super) last: Place,
}

/// A step of a job that failed.
#[derive(Clone, Copy, Default)]
pub(super) struct Failed {
    pub(super) step: Option<Place>,
    /// The last command that was echoed.
    pub(super) command: Option<Place>,
    pub(super) end: Place,
}

#[derive(Default)]
pub(super) struct Survey {
    pub(super) families: BTreeMap<u64, Family>,
    pub(super) title: Option<Place>,
    /// The last step that a CI system called failed. With no such word, the last that ran.
    pub(super) failed: Failed,
    /// The first few that failed before it.
    pub(super) earlier: Vec<Failed>,
    pub(super) last: Place,
    /// A CI system gave a verdict.
    pub(super) is_job: bool,
}

pub(super) fn survey(text: Text<'_>, room: usize) -> Survey {
    let (families, members) = (FAMILIES.max(room / 64), MEMBERS.max(room / 96));
    let (mut survey, mut job) = (Survey::default(), Job::default());
    let mut reader = Reader::for_all(text);
    let mut place = Place::FIRST;
    while let Some((span, next)) = text.line_at(place.start) {
        let line = reader.read(span);
        if job.follow(line.kind, line.text, place) && line.kind.weight() > 0.0 {
            survey.note(line.kind, Likeness::of(line.text, line.kind), place, members);
            if survey.families.len() >= 2 * families {
                survey.prune(families, place.number);
            }
        }
        if line.kind == Kind::Title {
            survey.title.get_or_insert(place);
        }
        survey.last = place;
        place = Place { number: place.number + 1, start: next };
    }
    survey.earlier = if job.verdicts.is_empty() { job.markers } else { job.verdicts };
    survey.is_job = !survey.earlier.is_empty();
    survey.failed = survey.earlier.pop().unwrap_or(job.running);
    survey
}

impl Survey {
    fn note(&mut self, kind: Kind, likeness: Likeness, place: Place, limit: usize) {
        let new = || Family { kind, count: 0, members: Vec::new(), last: place };
        let family = self.families.entry(likeness.family).or_insert_with(new);
        (family.count, family.last) = (family.count + 1, place);
        if family.members.len() < limit {
            // The same words may head different failures, so a few repeats stay.
            let recent = family.members.iter().rev().take(MEMBERS);
            if recent.filter(|(_, other)| other.exact == likeness.exact).nth(REPEATS - 1).is_none()
            {
                family.members.push((place, likeness));
            }
        }
    }

    /// Keeps the gravest families, and among equals the earliest and the latest.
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
    running: Failed,
    verdicts: Vec<Failed>,
    markers: Vec<Failed>,
    /// GitHub prints a step's script and settings before it runs them.
    in_script: bool,
    cleaning: bool,
}

impl Job {
    /// Returns whether the line is output, as opposed to the text of a script.
    fn follow(&mut self, kind: Kind, line: &[u8], place: Place) -> bool {
        match kind {
            Kind::Cleanup => self.cleaning = true,
            Kind::Step if !self.cleaning => {
                self.running = Failed { step: Some(place), command: None, end: place };
                self.in_script = line.starts_with(b"##[group]");
            }
            Kind::Command if !self.cleaning => self.running.command = Some(place),
            Kind::Title => self.cleaning = false,
            Kind::Scaffold if line.starts_with(b"##[endgroup]") => self.in_script = false,
            Kind::Verdict | Kind::Marker => {
                self.in_script = false;
                let (seen, most) = match kind {
                    Kind::Verdict => (&mut self.verdicts, STEPS),
                    _ => (&mut self.markers, 2),
                };
                // Some systems give their verdict only after they have cleaned up.
                let end = if self.cleaning { self.running.end } else { place };
                seen.truncate(most - 1);
                seen.push(Failed { end, ..self.running });
            }
            _ => {}
        }
        if !self.cleaning {
            self.running.end = place;
        }
        !self.in_script
    }
}
