//! Picks and weighs the items of a list: its ends, and those that fail, stand out or match the hints.

use std::ops::Range;

use rustc_hash::FxHashMap;
use weir_json::{Entries, Entry, Position, Tree};

use super::leaves::Leaves;
use super::profile::{Profile, Salience, Traits};
use crate::hints::Keywords;
use crate::sort;
use crate::views::overview::relevance::{Ranker, float};

/// The decay of the list that the result is about, of a large one beside it, and of any other.
pub(super) const MAIN_DECAY: f32 = 0.08;
pub(super) const LARGE_DECAY: f32 = 0.25;
pub(super) const MINOR_DECAY: f32 = 0.7;

/// The records of a log matter for what goes wrong, and little otherwise.
const LOG_DECAY: f32 = 0.5;

const SAMPLE_ITEMS: usize = 128;

/// The leaves and the bytes that are read in all, or else of each item, whichever is more.
const READ_LEAVES: (usize, usize) = (1 << 18, 256);
const READ_BYTES: (usize, usize) = (4 << 20, 8 << 10);

/// The ways of standing out that are kept, and the items for each.
const GROUPS_PER_SALIENCE: usize = 128;
const MAX_ALIKE: usize = 48;

/// The records of a log that are shown before and after one that fails.
const NEIGHBOURS: (usize, usize) = (3, 2);

/// The elements of an array, the members of a map, or the records of JSON Lines.
pub(super) struct List<'a> {
    pub(super) tree: Tree<'a>,
    pub(super) bounds: Range<usize>,
    pub(super) len: usize,
    pub(super) is_map: bool,
    pub(super) is_json_lines: bool,
    /// How fast the factors fall with the distance from the ends, as an exponent.
    pub(super) decay: f32,
    /// The most items to pick by their places alone.
    pub(super) quota: usize,
    /// The most items to pick in all.
    pub(super) most: usize,
    /// The indices of further items to pick, in order.
    pub(super) featured: &'a [usize],
}

#[derive(Clone, Copy)]
pub(super) struct Pick<'a> {
    pub(super) entry: Entry<'a>,
    pub(super) factor: f32,
    pub(super) is_relevant: bool,
}

#[derive(Default)]
pub(super) struct Picks<'a> {
    /// In the source's order, once all are picked.
    pub(super) items: Vec<Pick<'a>>,
    pub(super) profile: Profile,
    /// How many of all the items report a failure.
    pub(super) failures: usize,
}

/// Items that stand out in the same way, each with the place where its neighbours start.
struct Group<'a> {
    salience: Salience,
    count: usize,
    first: Vec<(Entry<'a>, Position)>,
    last: (Entry<'a>, Position),
}

impl<'a> List<'a> {
    pub(super) fn pick(&self, keywords: &Keywords) -> Picks<'a> {
        let is_series = self.len >= 8
            && !self.is_map
            && self.all().take(4).all(|it| self.measure(it).is_some());
        let mut picks = if is_series { self.pick_points() } else { self.pick_items(keywords) };
        picks.keep_heaviest(self.most);
        picks
    }

    fn all(&self) -> Entries<'a> {
        self.starting_at(Position::default())
    }

    fn starting_at(&self, at: Position) -> Entries<'a> {
        self.tree.entries(self.bounds.clone(), self.is_map, at)
    }

    /// The value of a point in a series: a number, alone or after a time.
    fn measure(&self, entry: Entry<'_>) -> Option<f64> {
        let raw = Some(self.tree.raw(entry.value))
            .filter(|it| it.len() <= 128 && entry.value.children <= 2)?;
        let mut leaves = Leaves::of_item(raw);
        let first = leaves.next()?;
        let is_time = first.text.first().is_some_and(u8::is_ascii_digit);
        let value = leaves.next().map_or(Some(first), |second| is_time.then_some(second))?;
        str::from_utf8(value.text).ok()?.parse().ok()
    }

    fn pick_points(&self) -> Picks<'a> {
        let mut picks = Picks::default();
        let mut extremes: [Option<(f64, Entry<'a>)>; 2] = [None; 2];
        for entry in self.all() {
            self.pick_by_place(&mut picks, entry, (0, 1), 1.5 * self.decay);
            let Some(value) = self.measure(entry).filter(|it| !it.is_nan()) else { continue };
            for (extreme, value) in extremes.iter_mut().zip([value, -value]) {
                if extreme.is_none_or(|(greatest, _)| value > greatest) {
                    *extreme = Some((value, entry));
                }
            }
        }
        extremes.into_iter().flatten().for_each(|(_, entry)| picks.add(entry, 1.0, false));
        picks
    }

    fn pick_items(&self, keywords: &Keywords) -> Picks<'a> {
        let (mut rest, mut passed) = (self.all(), Vec::new());
        let sample = self.sample(rest.by_ref().inspect(|&entry| passed.push(entry)));
        let mut picks =
            Picks { profile: Profile::of(sample, self.is_json_lines), ..Picks::default() };
        let is_table = passed.first().is_some_and(|it| self.tree.raw(it.value).starts_with(b"["));
        let tail = match self.decay {
            _ if picks.profile.is_log => (0, 1),
            MINOR_DECAY.. => (2, 4),
            _ if is_table => (0, 2),
            _ => (0, 16),
        };
        let decay = if picks.profile.is_log { LOG_DECAY } else { self.decay };
        let share = |(all, each): (usize, usize)| (all / self.len.max(1)).max(each);
        let (leaves, bytes) = (share(READ_LEAVES), share(READ_BYTES));

        let mut ranker = Ranker::within(&self.tree.source()[..self.bounds.end], keywords);
        let mut groups = FxHashMap::<u64, Group<'a>>::default();
        let mut recent = [Position::default(); NEIGHBOURS.0];
        for entry in passed.into_iter().chain(rest) {
            self.pick_by_place(&mut picks, entry, tail, decay);
            if !keywords.is_empty() {
                let text =
                    &self.tree.source()[self.bounds.start + entry.at.offset..entry.value.end];
                ranker.add(&text[..text.len().min(bytes)], || entry);
            }
            let found =
                (entry, std::mem::replace(&mut recent[entry.at.index % NEIGHBOURS.0], entry.at));
            let Traits { salience, signature, .. } =
                picks.profile.traits(&mut Leaves::of_item(self.tree.raw(entry.value)), leaves);
            picks.failures += usize::from(salience == Salience::Failure);
            // Lesser oddities leave room for greater ones.
            let has_room = groups.len() < GROUPS_PER_SALIENCE * salience as usize;
            if salience > Salience::Usual && (has_room || groups.contains_key(&signature)) {
                let new = || Group { salience, count: 0, first: Vec::new(), last: found };
                let group = groups.entry(signature).or_insert_with(new);
                (group.count, group.last) = (group.count + 1, found);
                group.first.extend((group.count <= MAX_ALIKE).then_some(found));
            }
        }

        self.pick_relevant(&mut picks, ranker.finish());
        self.pick_groups(&mut picks, groups.into_values().collect());
        picks
    }

    /// Items from all over a short list, or from the start of a long one.
    fn sample(&self, items: impl Iterator<Item = Entry<'a>>) -> impl Iterator<Item = &'a [u8]> {
        // The items that the sample passes are kept, and a wider one would gain little.
        let (step, tree) = ((self.len / SAMPLE_ITEMS).clamp(1, 32), self.tree);
        // A fixed step would fall in with values that repeat.
        let is_sampled = move |index: usize| {
            (index.wrapping_mul(index).wrapping_mul(0x9e37_79b9) >> 12).is_multiple_of(step)
        };
        let sampled = items.filter(move |entry| is_sampled(entry.at.index));
        sampled.take(2 * SAMPLE_ITEMS).map(move |entry| tree.raw(entry.value))
    }

    /// `tail` is the distance from the start that the last item counts as, and the step from there.
    #[inline]
    fn pick_by_place(
        &self,
        picks: &mut Picks<'a>,
        entry: Entry<'a>,
        tail: (usize, usize),
        decay: f32,
    ) {
        let index = entry.at.index;
        let distance = index.min(tail.0 + self.len.saturating_sub(index + 1) * tail.1);
        if self.featured.contains(&index) {
            picks.add(entry, 0.9, false);
        }
        if distance < self.quota.min(self.most) {
            picks.add(entry, (1.0 + float(distance)).powf(-decay), false);
        }
    }

    /// The items that match the hints share one boost, so that many matches are many items.
    fn pick_relevant(&self, picks: &mut Picks<'a>, mut ranked: Vec<(Entry<'a>, f32)>) {
        ranked.truncate(self.quota);
        ranked.retain(|&(_, score)| score >= 0.1);
        let total: f32 = ranked.iter().map(|(_, score)| score * score).sum();
        for (entry, score) in ranked {
            let boost = 5.0 * score.min(1.0) * score * score / total;
            picks.add(entry, self.boosted(boost), true);
        }
    }

    fn pick_groups(&self, picks: &mut Picks<'a>, mut groups: Vec<Group<'a>>) {
        sort::ascending(&mut groups, |group| group.first[0].0.at.index);
        let crowd = |salience| float(groups.iter().filter(|it| it.salience == salience).count());
        let (unusual, exceptional) = (crowd(Salience::Unusual), crowd(Salience::Exceptional));
        let mut failing_groups = 0;
        for Group { salience, count, mut first, last } in groups {
            let fails = salience >= Salience::Complaint;
            failing_groups += usize::from(fails);
            let boost = match salience {
                Salience::Failure => 8.0 / float(failing_groups).sqrt(),
                Salience::Complaint => 4.0 / float(failing_groups).sqrt(),
                _ if count * 8 > self.len => continue,
                Salience::Exceptional => 3.0 / (exceptional * float(count).sqrt()).sqrt(),
                _ => 2.0 / (unusual * float(count).sqrt()),
            };
            // The last of its kind says how long the trouble went on.
            first.retain(|(entry, _)| entry.at != last.0.at);
            first.insert(first.len().min(1), last);
            let kept = if fails { self.quota } else { 4 };
            for (nth, (entry, before)) in first.into_iter().take(kept).enumerate() {
                let repeat = 1.0 + float(nth);
                let mut factor = self.boosted(boost / repeat);
                if picks.profile.is_log {
                    factor /= repeat.sqrt();
                } else if !fails && boost < 0.2 * repeat {
                    break;
                }
                picks.add(entry, factor, false);
                if picks.profile.is_log && fails && nth < 2 {
                    let last_index = entry.at.index + NEIGHBOURS.1;
                    for near in self.starting_at(before).take_while(|it| it.at.index <= last_index)
                    {
                        let distance = float(near.at.index.abs_diff(entry.at.index));
                        picks.add(near, factor.min(2.0) / (1.0 + distance), false);
                    }
                }
            }
        }
    }

    /// The factor of an item that stands out. A few items share the room almost evenly, and the
    /// items of a minor list must not outweigh those of the list around it.
    fn boosted(&self, boost: f32) -> f32 {
        let is_damped = self.len <= 5 || self.decay >= MINOR_DECAY;
        (1.0 + boost).powf(if is_damped { 0.1 } else { 1.0 })
    }
}

impl<'a> Picks<'a> {
    fn add(&mut self, entry: Entry<'a>, factor: f32, is_relevant: bool) {
        self.items.push(Pick { entry, factor, is_relevant });
    }

    /// Merges the picks of each item, and keeps the `most` heaviest items.
    fn keep_heaviest(&mut self, most: usize) {
        let index = |pick: &Pick<'_>| pick.entry.at.index;
        sort::ascending(&mut self.items, index);
        self.items.dedup_by(|again, pick| {
            let is_same = index(again) == index(pick);
            if is_same {
                pick.factor = pick.factor.max(again.factor);
                pick.is_relevant |= again.is_relevant;
            }
            is_same
        });
        if self.items.len() > most {
            sort::best_first(&mut self.items, |item| item.factor);
            self.items.truncate(most);
            sort::ascending(&mut self.items, index);
        }
    }
}
