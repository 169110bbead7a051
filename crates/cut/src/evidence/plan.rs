//! Where to look for lines, and how much they are worth there.

use std::collections::BTreeMap;

use super::kind::Kind;
use super::line::Place;
use super::scan::Survey;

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
}

const fn walk(share: f32, reach: f32, limit: usize) -> Walk {
    Walk { share, reach, limit }
}

const STAY: Walk = walk(0.0, 1.0, 0);

pub(super) fn leads(survey: &Survey, room: usize) -> Vec<Lead> {
    let lead = |place, worth, before, after| Lead { place, worth, before, after, stands_for: 0 };
    let far = room / 8;
    let [first, last] = survey.failed;
    let mut leads = vec![
        lead(Place::FIRST, 70.0, STAY, walk(0.4, 2.0, far)),
        lead(last.end, 90.0, walk(1.0, 14.0, far), walk(0.3, 2.0, 8)),
        lead(survey.last, 60.0, walk(0.3, 1.0, 4), STAY),
    ];
    if first.end != last.end {
        leads.push(lead(first.end, 90.0, walk(0.9, 10.0, 100), STAY));
    }
    leads.extend(survey.title.map(|title| lead(title, 75.0, STAY, STAY)));
    for failed in &survey.failed[..=usize::from(first.step != last.step)] {
        leads.extend(failed.step.map(|step| lead(step, 85.0, STAY, walk(0.5, 6.0, 60))));
        leads.extend(failed.command.map(|command| lead(command, 70.0, STAY, walk(0.4, 2.0, 8))));
    }
    leads.extend(findings(survey));
    leads
}

fn findings(survey: &Survey) -> Vec<Lead> {
    let mut found = Vec::new();
    for family in survey.families.values() {
        let mut places: Vec<_> = family.members.iter().map(|&(place, _)| place).collect();
        if !places.contains(&family.last) {
            places.insert(1, family.last);
        }
        places.sort_by(|a, b| bearing(survey, *b).total_cmp(&bearing(survey, *a)));
        let (before, after) = context(family.kind);
        let mut kin = 0.0_f32;
        for place in places {
            let worth = family.kind.weight() * bearing(survey, place) / (1.0 + 0.5 * kin.sqrt());
            let stands_for = if kin == 0.0 { family.count } else { 0 };
            found.push((family.kind, Lead { place, worth, before, after, stands_for }));
            kin += 1.0;
        }
    }
    found.sort_by(|(_, a), (_, b)| b.worth.total_cmp(&a.worth).then(a.place.cmp(&b.place)));

    // The thirtieth finding of a kind tells less than the context of the first.
    let mut crowding = BTreeMap::new();
    for (kind, lead) in &mut found {
        let crowd = crowding.entry(*kind).or_insert(0.0_f32);
        lead.worth /= 1.0 + 0.03 * *crowd;
        *crowd += 1.0;
    }
    found.into_iter().map(|(_, lead)| lead).collect()
}

/// How much a finding at `place` is likely to have to do with the outcome.
fn bearing(survey: &Survey, place: Place) -> f32 {
    let in_failed_step =
        survey.failed.iter().any(|failed| failed.step <= Some(place) && place <= failed.end);
    match survey.failed[1].end.number.checked_sub(place.number) {
        None => 0.4,
        Some(_) if in_failed_step => 1.0,
        Some(_) => 0.5,
    }
}

fn context(kind: Kind) -> (Walk, Walk) {
    match kind {
        Kind::Verdict | Kind::Marker => (walk(0.6, 3.0, 20), walk(0.4, 2.0, 8)),
        Kind::Summary => (walk(0.5, 2.0, 12), walk(0.6, 3.0, 20)),
        Kind::Failure => (walk(0.35, 2.0, 12), walk(0.75, 7.0, 80)),
        Kind::Error => (walk(0.6, 3.0, 40), walk(0.75, 5.0, 80)),
        _ => (walk(0.4, 1.0, 3), walk(0.6, 2.0, 6)),
    }
}
