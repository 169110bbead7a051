//! Fills a page with the most valuable lines first.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::kind::{self, Kind};
use super::likeness::Likeness;
use super::line::{Place, Reader};
use super::plan::{self, Lead, Walk};
use super::scan::Survey;
use super::sheet::Sheet;
use crate::text::Text;

/// The page counts as full once this many lines have not fitted.
const REFUSALS: usize = 48;

/// A family at least this large has its size shown.
const CROWD: usize = 10;

/// What is known of a line that a walk has reached.
#[derive(Clone)]
struct Seen {
    span: Range<usize>,
    window: Range<usize>,
    kind: Kind,
    likeness: Likeness,
    /// What its kind and length do to its worth.
    merit: f32,
    is_foreign: bool,
}

enum Task {
    Lead(Lead),
    Step { from: Place, forwards: bool, walk: Walk, worth: f32, distance: f32 },
    Offer { place: Place, worth: f32, stands_for: usize },
}

struct Chooser<'a> {
    text: Text<'a>,
    reader: Reader<'a>,
    sheet: &'a mut Sheet,
    /// By worth, whose bits sort as it does, and then by age.
    queue: BinaryHeap<(u32, Reverse<usize>)>,
    /// The tasks in the queue, by age.
    tasks: FxHashMap<usize, Task>,
    issued: usize,
    seen: FxHashMap<usize, Seen>,
    /// How often each exact text and each family is on the page.
    repeats: FxHashMap<u64, u16>,
    kin: FxHashMap<u64, u16>,
    /// The bytes of each family that walks have come across.
    met: FxHashMap<u64, usize>,
    /// The first line and the last, which are shown even if they repeat another.
    ends: [Place; 2],
    clipped: Vec<Place>,
    refusals: usize,
    /// When a service failed is evidence. When a CI job did is not.
    keeps_times: bool,
}

pub(super) fn fill(sheet: &mut Sheet, text: Text<'_>, survey: &Survey) {
    if survey.last.number == 0 {
        return;
    }
    let leads = plan::leads(survey, sheet.room());
    let mut chooser = Chooser {
        text,
        reader: Reader::new(text),
        sheet,
        queue: BinaryHeap::new(),
        tasks: FxHashMap::default(),
        issued: 0,
        seen: FxHashMap::default(),
        repeats: FxHashMap::default(),
        kin: FxHashMap::default(),
        met: FxHashMap::default(),
        ends: [Place::FIRST, survey.last],
        clipped: Vec::new(),
        refusals: 0,
        keeps_times: !survey.is_job,
    };
    for lead in leads.into_iter().filter(|lead| lead.place.number > 0) {
        chooser.push(lead.worth, Task::Lead(lead));
    }
    chooser.run();
    chooser.close_gaps();
    chooser.widen();
}

impl Chooser<'_> {
    fn push(&mut self, worth: f32, task: Task) {
        self.queue.push((worth.to_bits(), Reverse(self.issued)));
        self.tasks.insert(self.issued, task);
        self.issued += 1;
    }

    fn run(&mut self) {
        while self.refusals < REFUSALS
            && let Some((bits, Reverse(id))) = self.queue.pop()
            && let Some(task) = self.tasks.remove(&id)
        {
            match task {
                Task::Lead(Lead { place, worth, before, after, stands_for }) => {
                    self.push(worth, Task::Offer { place, worth, stands_for });
                    for (forwards, walk) in [(false, before), (true, after)] {
                        let worth = worth * walk.share;
                        let step = Task::Step { from: place, forwards, walk, worth, distance: 0.0 };
                        self.push(worth, step);
                    }
                }
                Task::Step { from, forwards, walk, worth, distance } => {
                    self.step(from, forwards, walk, worth, distance);
                }
                Task::Offer { place, worth, stands_for } => {
                    self.offer(place, worth, stands_for, f32::from_bits(bits));
                }
            }
        }
    }

    fn step(&mut self, from: Place, forwards: bool, mut walk: Walk, worth: f32, distance: f32) {
        let Some(limit) = walk.limit.checked_sub(1) else { return };
        let next = if forwards { from.after(self.text) } else { from.before(self.text) };
        let Some(place) = next else { return };
        let seen = self.see(place);
        // A walk that has met a pageful of one family has nothing to gain from more of the same.
        let met = self.met.entry(seen.likeness.family).or_default();
        *met += seen.span.len();
        if *met > 2 * self.sheet.room() && seen.kind == Kind::Plain {
            return;
        }
        let here = worth / (1.0 + distance / walk.reach);
        self.push(
            here * seen.merit,
            Task::Offer { place, worth: here * seen.merit, stands_for: 0 },
        );

        // The reader's own frames may lie beyond many others.
        let distance = distance
            + match seen.kind {
                _ if seen.is_foreign => 0.1,
                Kind::Scaffold => 0.1,
                Kind::Blank => 0.3,
                Kind::Routine | Kind::Progress => walk.routine,
                Kind::Step | Kind::Cleanup => 12.0,
                _ => 1.0,
            };
        walk.limit = limit;
        let step = Task::Step { from: place, forwards, walk, worth, distance };
        self.push(worth / (1.0 + distance / walk.reach), step);
    }

    /// Shows a line, unless what was shown since it was queued has made it worth less.
    fn offer(&mut self, place: Place, worth: f32, stands_for: usize, queued_at: f32) {
        let seen = self.see(place);
        if self.sheet.get(place.number).is_some() {
            return;
        }
        let repeats = self.repeats.get(&seen.likeness.exact).copied().unwrap_or(0);
        let kin = f32::from(self.kin.get(&seen.likeness.family).copied().unwrap_or(0));
        let adjoins = self.sheet.adjoins(place.number);
        let novelty = match (seen.kind, repeats) {
            (Kind::Blank, _) if adjoins && seen.span.len() < 64 => 1.0,
            (Kind::Blank, _) => return,
            _ if self.ends.contains(&place) => 1.0,
            (Kind::Scaffold, _) => return,
            (Kind::Summary | Kind::Marker | Kind::Verdict, 0) => 1.0,
            (Kind::Error | Kind::Failure, 0) => 1.0 / (1.0 + 0.12 * kin.sqrt()),
            (_, 0) => 1.0 / (1.0 + 0.25 * kin),
            (_, 1..=2) if adjoins => 0.35,
            (_, 1) => 0.15,
            _ => return,
        };
        if worth * novelty < queued_at * 0.95 {
            return self.push(worth * novelty, Task::Offer { place, worth, stands_for });
        }

        let usual = if seen.kind.is_failure() { 480 } else { 240 };
        let limit = (self.sheet.room() / 10).clamp(90, usual);
        let (mut line, whole) = self.reader.excerpt(&seen.span, &seen.window, limit);
        if self.keeps_times && whole && seen.kind.is_failure() {
            line.insert_str(0, &self.reader.stamp(&seen.span));
        }
        if stands_for >= CROWD && whole {
            line = format!("{line} [1 of {stands_for} like it]");
        }
        if !self.sheet.put(place.number, line) {
            self.refusals += 1;
            return;
        }
        for count in [
            self.repeats.entry(seen.likeness.exact).or_default(),
            self.kin.entry(seen.likeness.family).or_default(),
        ] {
            *count = count.saturating_add(1);
        }
        self.clipped.extend((!whole).then_some(place));
    }

    fn see(&mut self, place: Place) -> Seen {
        let seen = self.seen.entry(place.number).or_insert_with(|| {
            let span = self.text.line_at(place.start).map_or(0..0, |(span, _)| span);
            let line = self.reader.read(span.clone());
            let is_foreign = line.kind == Kind::Frame && kind::is_foreign(line.text);
            let merit = match line.kind {
                _ if is_foreign => 0.3,
                Kind::Routine | Kind::Progress | Kind::Scaffold | Kind::Cleanup => 0.25,
                Kind::Frame => 1.4,
                Kind::Blank => 0.9,
                _ if !line.text.iter().any(|&b| b.is_ascii_alphanumeric() || b > 0xe2) => 0.6,
                _ if line.text.len() > 200 => 0.7,
                _ => 1.0,
            };
            let likeness = Likeness::of(line.text, line.kind);
            Seen { span, window: line.window, kind: line.kind, likeness, merit, is_foreign }
        });
        seen.clone()
    }

    /// Shows the lines that are shorter than the marker for them.
    fn close_gaps(&mut self) {
        let mut in_order: Vec<_> = self.seen.iter().collect();
        in_order.sort_unstable_by_key(|(number, _)| **number);
        for (&number, seen) in in_order {
            if self.sheet.get(number).is_none() && self.sheet.adjoins(number) {
                let (line, whole) = self.reader.excerpt(&seen.span, &seen.window, 32);
                if whole && self.sheet.is_free(number, &line) {
                    self.sheet.put(number, line);
                }
            }
        }
    }

    /// Shares the room that is left among the lines that were clipped.
    fn widen(&mut self) {
        let clipped = std::mem::take(&mut self.clipped);
        for (done, &place) in clipped.iter().enumerate() {
            let seen = self.see(place);
            let shown = self.sheet.get(place.number).map_or(0, str::len);
            let mut more = self.sheet.left() / (clipped.len() - done);
            // Escapes make a line wider than its bytes, by an amount that only trying tells.
            while more > 0 {
                let (line, _) = self.reader.excerpt(&seen.span, &seen.window, shown + more);
                if line.len() <= shown || self.sheet.put(place.number, line) {
                    break;
                }
                more = more * 7 / 8;
            }
        }
    }
}
