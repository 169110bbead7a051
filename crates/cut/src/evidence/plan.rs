//! Where to look for lines, and how much they are worth there.

use std::collections::BTreeMap;

use super::kind::Kind;
use super::line::Place;
use super::scan::{Failed, Family, Survey};

/// A line to show, and a walk away from it in each direction.
#[derive(Clone, Copy)]
pub(super) struct Lead {
    pub(super) place: Place,
    pub(super) worth: f32,
    pub(super) before: Walk,
    pub(super) after: Walk,
    /// The size of the family that the line stands for, or zero.
    pub(super) stands_for: usize,
}

/// How the worth of lines falls off with their distance from a lead.
#[derive(Clone, Copy)]
pub(super) struct Walk {
    /// The worth of the nearest line, as a share of the lead's.
    pub(super) share: f32,
    /// The distance in lines at which that has halved.
    pub(super) reach: f32,
    /// The most lines to visit.
    pub(super) limit: usize,
    /// The distance that a line of progress or a passed test counts for.
    pub(super) routine: f32,
}

/// A walk through a report, which ends where routine starts again.
const fn walk(share: f32, reach: f32, limit: usize) -> Walk {
    Walk { share, reach, limit, routine: 3.0 }
}

/// A walk back from the end of a step. Parallel jobs and test runners carry on after a failure, so
/// it may lie behind much routine.
const fn retrace(share: f32, reach: f32, limit: usize) -> Walk {
    Walk { share, reach, limit, routine: 0.2 }
}

const STAY: Walk = walk(0.0, 1.0, 0);

/// The bearing of a step that passed.
const ASIDE: f32 = 0.45;

pub(super) fn leads(survey: &Survey, room: usize) -> Vec<Lead> {
    let lead = |place, worth, before, after| Lead { place, worth, before, after, stands_for: 0 };
    // Enough lines to fill the page, and to get past some hundreds that are not worth showing.
    // Each line visited is remembered, so on a very large page the lines are taken to be longer.
    let far = (room / 8 + 256).min(room / 48 + 8192);
    let last = survey.failed;
    let mut leads = vec![
        lead(Place::FIRST, 90.0, STAY, walk(0.3, 2.0, far)),
        lead(last.end, 90.0, retrace(1.0, 18.0, far), walk(0.3, 2.0, 8)),
        lead(survey.last, 60.0, walk(0.3, 1.0, 4), STAY),
    ];
    for failed in survey.earlier.iter().filter(|failed| failed.end != last.end) {
        leads.push(lead(failed.end, 90.0, retrace(0.9, 12.0, far), STAY));
    }
    leads.extend(survey.title.map(|title| lead(title, 75.0, STAY, STAY)));
    for failed in survey.earlier.iter().filter(|failed| failed.step != last.step).chain([&last]) {
        leads.extend(failed.step.map(|step| lead(step, 85.0, STAY, walk(0.4, 4.0, 60))));
        leads.extend(failed.command.map(|command| lead(command, 70.0, STAY, walk(0.4, 2.0, 8))));
    }
    leads.extend(findings(survey));
    leads
}

fn findings(survey: &Survey) -> Vec<Lead> {
    let mut found = Vec::new();
    for family in survey.families.values() {
        found.extend(members(survey, family).map(|lead| (family.kind, lead)));
    }

    // The first finding tends to be the cause, and the last the one that ended the run.
    found.sort_by_key(|(_, lead)| lead.place);
    let last = found.len().saturating_sub(1);
    for (index, (_, lead)) in found.iter_mut().enumerate() {
        let depth = u16::try_from(index.min(last - index)).unwrap_or(u16::MAX);
        lead.worth *= 0.96 + 0.04 / (1.0 + f32::from(depth)).sqrt();
    }
    found.sort_by(|(_, a), (_, b)| b.worth.total_cmp(&a.worth).then(a.place.cmp(&b.place)));

    // The thirtieth finding of a kind tells less than the context of the first, and outside a
    // step that failed, so does the sixth.
    let mut crowding = BTreeMap::new();
    for (kind, lead) in &mut found {
        let crowd = crowding.entry(*kind).or_insert(0.0_f32);
        lead.worth /= 1.0 + *crowd;
        *crowd += if bearing(survey, lead.place) > ASIDE { 0.03 } else { 0.15 };
    }
    found.into_iter().map(|(_, lead)| lead).collect()
}

/// The members of a family, each worth less than the one before, and much less if it adds no name.
fn members(survey: &Survey, family: &Family) -> impl Iterator<Item = Lead> {
    let mut members: Vec<_> = family.members.iter().map(|(at, like)| (*at, like.variant)).collect();
    if members.iter().all(|&(place, _)| place != family.last) {
        members.insert(1, (family.last, members[0].1));
    }
    members.sort_by(|(a, _), (b, _)| bearing(survey, *b).total_cmp(&bearing(survey, *a)));

    let (before, after) = context(family.kind);
    let (mut kin, mut variants) = (0.0_f32, BTreeMap::new());
    members.into_iter().map(move |(place, variant)| {
        let twins = variants.entry(variant).or_insert(0.0_f32);
        let staleness = match family.kind {
            Kind::Failure => 0.3 * kin.sqrt(),
            kind if kind.is_failure() => 0.2 * kin.sqrt() + 0.35 * twins.sqrt(),
            Kind::Complaint => 0.2 * kin.sqrt() + 0.5 * twins.sqrt(),
            _ => 0.3 * kin + *twins,
        };
        let bearing = if family.kind == Kind::Verdict { 1.0 } else { bearing(survey, place) };
        let worth = family.kind.weight() * bearing / (1.0 + staleness);
        let stands_for = if kin == 0.0 { family.count } else { 0 };
        (kin, *twins) = (kin + 1.0, *twins + 1.0);
        Lead { place, worth, before, after, stands_for }
    })
}

/// How much a finding at `place` is likely to have to do with the outcome.
fn bearing(survey: &Survey, place: Place) -> f32 {
    let of_step = |failed: &Failed| match failed.step <= Some(place) && place <= failed.end {
        // A script stops at the command that fails, so it got past those before.
        true if Some(place) < failed.command => 0.8,
        true => 1.0,
        false if place <= failed.end => ASIDE,
        false => 0.35,
    };
    survey.earlier.iter().map(of_step).fold(of_step(&survey.failed), f32::max)
}

fn context(kind: Kind) -> (Walk, Walk) {
    match kind {
        Kind::Verdict | Kind::Marker => (walk(0.6, 3.0, 20), walk(0.4, 2.0, 8)),
        Kind::Summary => (walk(0.5, 2.0, 12), walk(0.6, 3.0, 20)),
        Kind::Failure => (walk(0.35, 2.0, 12), walk(0.75, 7.0, 80)),
        Kind::Error => (walk(0.6, 3.0, 40), walk(0.75, 5.0, 80)),
        Kind::Complaint => (walk(0.6, 2.0, 8), walk(0.75, 3.0, 20)),
        _ => (walk(0.4, 1.0, 3), walk(0.6, 2.0, 6)),
    }
}
