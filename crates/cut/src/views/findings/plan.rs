//! Picks the anchors around which lines are selected, and scores them.

use std::collections::BTreeMap;

use super::scan::{Family, JobStep, LogScan};
use crate::log::{LineKind, LineRef};
use crate::sort;

/// A line to show, and a walk away from it in each direction.
#[derive(Clone, Copy)]
pub(crate) struct Anchor {
    pub(crate) place: LineRef,
    pub(crate) score: f32,
    pub(crate) before: Falloff,
    pub(crate) after: Falloff,
    /// The size of the family that the line stands for, or zero.
    pub(crate) family_size: usize,
}

impl Anchor {
    /// A line without its context.
    pub(crate) fn lone(place: LineRef, score: f32) -> Self {
        Self { place, score, before: NO_WALK, after: NO_WALK, family_size: 0 }
    }

    /// A line that is no finding, with a little context.
    pub(crate) fn passage(place: LineRef, score: f32) -> Self {
        Self {
            before: falloff(0.5, 1.0, 4),
            after: falloff(0.7, 3.0, 20),
            ..Self::lone(place, score)
        }
    }
}

/// How the score of lines falls with their distance from an anchor.
#[derive(Clone, Copy)]
pub(crate) struct Falloff {
    /// The score of the nearest line, as a share of the anchor's.
    pub(crate) share: f32,
    /// The distance in lines at which the score has halved.
    pub(crate) reach: f32,
    /// The most lines to visit.
    pub(crate) limit: u32,
    /// The distance that a line of progress or a passed test counts for.
    pub(crate) routine: f32,
}

/// A walk through a report, which ends where routine output starts again.
const fn falloff(share: f32, reach: f32, limit: u32) -> Falloff {
    Falloff { share, reach, limit, routine: 3.0 }
}

/// A walk back from the end of a step. Parallel jobs and test runners carry on after a failure, so
/// the failure may lie behind many routine lines.
const fn retrace(share: f32, reach: f32, limit: u32) -> Falloff {
    Falloff { share, reach, limit, routine: 0.2 }
}

const NO_WALK: Falloff = falloff(0.0, 1.0, 0);

/// The relevance of a step that passed.
const PASSED_STEP: f32 = 0.45;

pub(crate) fn anchors(scan: &LogScan<'_>, room: usize) -> Vec<Anchor> {
    let anchor =
        |place, score, before, after| Anchor { place, score, before, after, family_size: 0 };
    // Enough lines to fill the page, and to get past some hundreds that are not worth showing.
    // Each line visited is remembered, so on a very large page the lines are taken to be longer.
    let far = (room / 8 + 256).min(room / 48 + 8192).try_into().unwrap_or(u32::MAX);
    let last = scan.failed;
    let mut anchors = vec![
        anchor(scan.log.first, 90.0, NO_WALK, falloff(0.3, 2.0, far)),
        anchor(last.end, 90.0, retrace(1.0, 18.0, far), falloff(0.3, 2.0, 8)),
        anchor(scan.last, 60.0, falloff(0.3, 1.0, 4), NO_WALK),
    ];
    for failed in scan.earlier.iter().filter(|failed| failed.end != last.end) {
        anchors.push(anchor(failed.end, 90.0, retrace(0.9, 12.0, far), NO_WALK));
    }
    anchors.extend(scan.title.map(|title| anchor(title, 75.0, NO_WALK, NO_WALK)));
    for failed in scan.earlier.iter().filter(|failed| failed.step != last.step).chain([&last]) {
        anchors.extend(failed.step.map(|at| anchor(at, 85.0, NO_WALK, falloff(0.4, 4.0, 60))));
        anchors.extend(failed.command.map(|at| anchor(at, 70.0, NO_WALK, falloff(0.4, 2.0, 8))));
    }
    anchors.extend(findings(scan));
    anchors
}

fn findings(scan: &LogScan<'_>) -> Vec<Anchor> {
    let mut found = Vec::new();
    for family in scan.families.values() {
        found.extend(members(scan, family).map(|anchor| (family.kind, anchor)));
    }

    // The first finding tends to be the cause, and the last the one that ended the run.
    sort::ascending(&mut found, |(_, anchor)| anchor.place.number);
    let last = found.len().saturating_sub(1);
    for (index, (_, anchor)) in found.iter_mut().enumerate() {
        let depth = u16::try_from(index.min(last - index)).unwrap_or(u16::MAX);
        anchor.score *= 0.96 + 0.04 / (1.0 + f32::from(depth)).sqrt();
    }
    sort::best_first(&mut found, |(_, anchor)| anchor.score);

    // The thirtieth finding of a kind tells less than the context of the first, and outside a
    // step that failed, so does the sixth.
    let mut crowding = BTreeMap::new();
    for (kind, anchor) in &mut found {
        let crowd = crowding.entry(*kind).or_insert(0.0_f32);
        anchor.score /= 1.0 + *crowd;
        *crowd += if relevance(scan, anchor.place) > PASSED_STEP { 0.03 } else { 0.15 };
    }
    found.into_iter().map(|(_, anchor)| anchor).collect()
}

/// The members of a family, each worth less than the one before, and much less if it adds no name.
fn members(scan: &LogScan<'_>, family: &Family) -> impl Iterator<Item = Anchor> {
    let mut members: Vec<_> = family.members.iter().map(|(at, like)| (*at, like.variant)).collect();
    if members.iter().all(|&(place, _)| place != family.last) {
        members.insert(1, (family.last, members[0].1));
    }
    sort::best_first(&mut members, |&(place, _)| relevance(scan, place));

    let (before, after) = context(family.kind);
    let (mut in_family, mut variants) = (0.0_f32, BTreeMap::new());
    members.into_iter().map(move |(place, variant)| {
        let in_variant = variants.entry(variant).or_insert(0.0_f32);
        let staleness = match family.kind {
            LineKind::Failure => 0.3 * in_family.sqrt(),
            kind if kind.is_failure() => 0.2 * in_family.sqrt() + 0.35 * in_variant.sqrt(),
            LineKind::Complaint => 0.2 * in_family.sqrt() + 0.5 * in_variant.sqrt(),
            _ => 0.3 * in_family + *in_variant,
        };
        let relevance = if family.kind == LineKind::Verdict { 1.0 } else { relevance(scan, place) };
        let score = family.kind.weight() * relevance / (1.0 + staleness);
        let family_size = if in_family == 0.0 { family.count } else { 0 };
        (in_family, *in_variant) = (in_family + 1.0, *in_variant + 1.0);
        Anchor { place, score, before, after, family_size }
    })
}

/// How much a finding at `place` is likely to have to do with the outcome.
pub(crate) fn relevance(scan: &LogScan<'_>, place: LineRef) -> f32 {
    let of_step = |failed: &JobStep| match failed.step <= Some(place) && place <= failed.end {
        // A script stops at the command that fails, so it got past those before.
        true if Some(place) < failed.command => 0.8,
        true => 1.0,
        false if place <= failed.end => PASSED_STEP,
        false => 0.35,
    };
    scan.earlier.iter().map(of_step).fold(of_step(&scan.failed), f32::max)
}

fn context(kind: LineKind) -> (Falloff, Falloff) {
    match kind {
        LineKind::Verdict | LineKind::Marker => (falloff(0.6, 3.0, 20), falloff(0.4, 2.0, 8)),
        LineKind::Summary => (falloff(0.5, 2.0, 12), falloff(0.6, 3.0, 20)),
        LineKind::Failure => (falloff(0.35, 2.0, 12), falloff(0.75, 7.0, 80)),
        LineKind::Error => (falloff(0.6, 3.0, 40), falloff(0.75, 5.0, 80)),
        LineKind::Complaint => (falloff(0.6, 2.0, 8), falloff(0.75, 3.0, 20)),
        _ => (falloff(0.4, 1.0, 3), falloff(0.6, 2.0, 6)),
    }
}
