//! Chooses the units that a model reads, when they do not all fit.
//!
//! The overview's ranking comes first: the units with the question's rarer words, then their neighbours
//! and the lines unlike the others. What room is left goes to short runs at even distances, so that a
//! question about the whole gets a fair sample of it.

use rustc_hash::FxHashSet;

use super::units::{Numbering, Unit, Units};
use crate::hints::Keywords;
use crate::views::overview::{Ranker, rare_lines};

/// About the size of one run of the sample.
const RUN_BYTES: usize = 300;

pub(super) struct Picked {
    pub(super) units: Vec<Unit>,
    /// How many units there are in all.
    pub(super) total: usize,
    /// The most bytes to show of any one unit.
    pub(super) widest: usize,
}

pub(super) fn pick(units: &Units<'_>, keywords: &Keywords, room: usize) -> Picked {
    let widest = room / 8;
    let label =
        |unit: &Unit| "[] \n".len() + unit.number.checked_ilog10().unwrap_or(0) as usize + 1;
    let cost = |unit: &Unit| label(unit) + unit.span.len().min(widest);
    let mut ranker = Ranker::new(keywords);
    let (mut total, mut whole, mut clipped, mut last) = (0, 0, 0, None);
    for unit in units.iter() {
        (total, whole, clipped) =
            (total + 1, whole + label(&unit) + unit.span.len(), clipped + cost(&unit));
        ranker.add(units.raw(&unit), || unit.clone());
        last = Some(unit);
    }
    if clipped <= room {
        let widest = if whole <= room { room } else { widest };
        return Picked { units: units.iter().collect(), total, widest };
    }

    let (mut left, mut best, mut further) =
        (room * 5 / 8, FxHashSet::default(), FxHashSet::default());
    for unit in last.into_iter().chain(ranker.finish().into_iter().map(|(unit, _)| unit)) {
        if cost(&unit) <= left && best.insert(unit.number) {
            left -= cost(&unit);
            further.extend([unit.number.saturating_sub(1), unit.number + 1]);
        }
    }
    match units.numbering {
        // An item stands by itself.
        Numbering::Items => further.clear(),
        Numbering::Passages => {}
        Numbering::Lines => {
            let rare = units.text().to_str().map(|text| rare_lines(&text)).unwrap_or_default();
            further.extend(rare.into_iter().map(|(number, _)| number));
        }
    }
    let taken = room * 5 / 8 - left;
    let is_further = |unit: &Unit| further.contains(&unit.number) && !best.contains(&unit.number);
    let mut for_further =
        units.iter().filter(is_further).map(|unit| cost(&unit)).sum::<usize>().min(room / 8);
    let mut sample = Sample::new(room - taken - for_further, clipped - taken - for_further);

    let is_picked = |unit: &Unit| {
        let cost = cost(unit);
        let is_affordable = is_further(unit) && cost <= for_further;
        for_further -= if is_affordable { cost } else { 0 };
        best.contains(&unit.number) || is_affordable || sample.takes(cost)
    };
    Picked { units: units.iter().filter(is_picked).collect(), total, widest }
}

/// Spreads some room evenly over units that would take more.
struct Sample {
    room: usize,
    wanted: usize,
    seen: usize,
    spent: usize,
    is_running: bool,
}

impl Sample {
    fn new(room: usize, wanted: usize) -> Self {
        Self { room, wanted, seen: 0, spent: 0, is_running: true }
    }

    /// Whether the next unit, which takes `cost` bytes, is in the sample.
    fn takes(&mut self, cost: usize) -> bool {
        self.seen += cost;
        // The sample starts one run ahead, so that it has the result's start.
        let run = RUN_BYTES.min(self.room);
        let earned = (self.room - run) as u128 * self.seen as u128 / self.wanted.max(1) as u128;
        let earned = usize::try_from(earned).map_or(self.room, |it| (it + run).min(self.room));
        let credit = earned - self.spent;
        self.is_running = credit >= cost && (self.is_running || credit >= run);
        self.spent += if self.is_running { cost } else { 0 };
        self.is_running
    }
}
