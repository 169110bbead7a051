//! Fills a page with the most valuable lines first.

use rustc_hash::FxHashMap;

use super::line_info::{LineCache, LineInfo, Worth};
use super::plan::{Anchor, Falloff};
use super::queue::ScoreQueue;
use super::scan::LogScan;
use crate::log::{Fingerprint, Line, LineKind, LineRef};
use crate::page::PageBuilder;
use crate::sort;
use crate::text::Text;

/// The page counts as full once this many lines have not fitted.
const MAX_MISSES: usize = 48;

/// A family at least this large has its size shown.
const LARGE_FAMILY: usize = 10;

/// After this many steps, which only a very large page takes, no walk follows in another's track, and
/// lines are ranked more coarsely. Each line would otherwise be visited and queued a hundred times.
const MAX_FREE_STEPS: usize = 1 << 16;

/// Once walks have passed this many folded lines that only repeat a pattern, a run of them ends a
/// walk. In a log that is nearly all such lines the page never fills, and walks would read it all again.
const MAX_FREE_REPEATS: usize = 1024;

/// A page that lines of a log are selected for. It decides how each line is written.
pub(crate) trait LogPage {
    fn builder(&self) -> &PageBuilder;

    fn worth(&self, _place: LineRef, _line: &Line<'_>) -> Worth {
        Worth::Times(1.0)
    }

    /// The line in about `limit` bytes, and whether that is all of it.
    fn render(&mut self, line: &LineInfo, limit: usize) -> (String, bool);

    /// Shows `text` for the line, if it fits.
    fn put(&mut self, line: &LineInfo, text: String) -> bool;

    /// Shows all of a line that was selected, with the size of its family if that is large.
    fn put_whole(&mut self, line: &LineInfo, text: String, family: Option<usize>) -> bool;
}

/// A walk away from an anchor, which has got as far as the line `from`.
#[derive(Clone, Copy)]
struct Walk {
    from: LineRef,
    forwards: bool,
    falloff: Falloff,
    score: f32,
    distance: f32,
    /// How many lines in a row have only repeated a pattern.
    repeated: u8,
}

#[derive(Clone, Copy)]
enum Task {
    Step(Walk),
    Offer { place: LineRef, score: f32, family_size: usize },
}

#[derive(Default)]
struct FamilyTally {
    /// The family's lines that are on the page.
    shown: u16,
    /// The bytes of the family's lines that walks have come across.
    visited: u32,
}

struct Selector<'a> {
    text: Text<'a>,
    scan: &'a LogScan<'a>,
    lines: LineCache<'a>,
    page: &'a mut dyn LogPage,
    queue: ScoreQueue<Task>,
    steps: usize,
    repeats_passed: usize,
    /// For each line that was reached, the most lines that a walk still had to go from there, backwards
    /// and forwards.
    tracks: FxHashMap<LineRef, [u32; 2]>,
    /// How often each exact text is on the page.
    repeats: FxHashMap<u64, u16>,
    families: FxHashMap<u64, FamilyTally>,
    clipped: Vec<LineRef>,
    misses: usize,
}

pub(crate) fn fill(page: &mut dyn LogPage, scan: &LogScan<'_>, mut anchors: Vec<Anchor>) {
    if scan.last.number == 0 {
        return;
    }
    let mut selector = Selector {
        text: scan.log.text,
        scan,
        lines: LineCache::new(scan.log),
        page,
        queue: ScoreQueue::new(),
        steps: 0,
        repeats_passed: 0,
        tracks: FxHashMap::default(),
        repeats: FxHashMap::default(),
        families: FxHashMap::default(),
        clipped: Vec::new(),
        misses: 0,
    };
    anchors.retain(|anchor| anchor.place.number > 0);
    sort::best_first(&mut anchors, |anchor| anchor.score);
    selector.run(anchors);
    selector.close_gaps();
    selector.widen();
}

impl Selector<'_> {
    /// `anchors` come best first. Each starts its walks once nothing in the queue is better.
    fn run(&mut self, anchors: Vec<Anchor>) {
        let mut anchors = anchors.into_iter().peekable();
        while self.misses < MAX_MISSES {
            if let Some(anchor) = anchors.next_if(|it| Some(it.score) >= self.queue.best_score()) {
                self.start(anchor);
                continue;
            }
            match self.queue.pop() {
                Some((_, Task::Step(walk))) => self.step(walk),
                Some((queued_at, Task::Offer { place, score, family_size })) => {
                    self.offer(place, score, family_size, queued_at);
                }
                None => break,
            }
        }
        // The queue of a very large page takes megabytes, which the last passes can use.
        self.queue = ScoreQueue::new();
    }

    fn start(&mut self, Anchor { place, score, before, after, family_size }: Anchor) {
        self.tracks.entry(place).or_default();
        let own = self.info(place).worth.apply(score);
        self.queue.push(own, Task::Offer { place, score: own, family_size });
        for (forwards, falloff) in [(false, before), (true, after)] {
            let score = score * falloff.share;
            let walk = Walk { from: place, forwards, falloff, score, distance: 0.0, repeated: 0 };
            self.queue.push(score, Task::Step(walk));
        }
    }

    fn step(&mut self, Walk { from, forwards, mut falloff, score, distance, repeated }: Walk) {
        let Some(limit) = falloff.limit.checked_sub(1) else { return };
        let next = if forwards { from.after(self.text) } else { from.before(self.text) };
        let Some(place) = next else { return };
        let track = &mut self.tracks.entry(place).or_default()[usize::from(forwards)];
        self.steps += 1;
        if self.steps > MAX_FREE_STEPS && *track >= falloff.limit {
            return;
        }
        *track = falloff.limit.max(*track);
        let info = self.info(place);
        // A walk that has met a pageful of one family has nothing to gain from more of the same.
        let visited = &mut self.families.entry(info.fingerprint.family).or_default().visited;
        *visited = visited.saturating_add(info.span.len().try_into().unwrap_or(u32::MAX));
        if *visited as usize > 2 * self.page.builder().room() && info.kind == LineKind::Plain {
            return;
        }
        let is_repeat = info.worth == Worth::Folded && !info.kind.is_routine();
        let repeated = if is_repeat { repeated.saturating_add(1) } else { 0 };
        self.repeats_passed += usize::from(is_repeat);
        if self.repeats_passed > MAX_FREE_REPEATS && f32::from(repeated) > falloff.reach {
            return;
        }
        if info.worth != Worth::Folded && self.page.builder().get(place.number).is_none() {
            let here = info.worth.apply(score / (1.0 + distance / falloff.reach) * info.factor);
            self.queue.push(here, Task::Offer { place, score: here, family_size: 0 });
        }

        // The reader's own frames may lie beyond many others.
        let distance = distance
            + match info.kind {
                _ if info.in_library => 0.1,
                LineKind::Scaffold => 0.1,
                LineKind::Blank => 0.3,
                LineKind::Routine | LineKind::Progress => falloff.routine,
                LineKind::Step | LineKind::Cleanup => 12.0,
                _ => 1.0,
            };
        falloff.limit = limit;
        let step = Task::Step(Walk { from: place, forwards, falloff, score, distance, repeated });
        self.queue.push(score / (1.0 + distance / falloff.reach), step);
    }

    /// Shows a line, unless what was shown since it was queued has lowered its score.
    fn offer(&mut self, place: LineRef, score: f32, family_size: usize, queued_at: f32) {
        if self.page.builder().get(place.number).is_some() {
            return;
        }
        let info = self.info(place);
        let repeats = self.repeats.get(&info.fingerprint.exact).copied().unwrap_or(0);
        let in_family = self.families.get(&info.fingerprint.family).map_or(0, |it| it.shown);
        let (relatives, adjoins) =
            (f32::from(in_family), self.page.builder().adjoins(place.number));
        let novelty = match (info.kind, repeats) {
            (LineKind::Blank, _) if adjoins && info.span.len() < 64 => 1.0,
            (LineKind::Blank, _) => return,
            // The first line and the last are shown even if they repeat another.
            _ if place == self.scan.log.first || place == self.scan.last => 1.0,
            // Lines with a fixed score belong together, so the short ones do not go on alone.
            _ if matches!(info.worth, Worth::Fixed(_)) && self.misses > 0 => return,
            _ if matches!(info.worth, Worth::Fixed(_)) => 1.0,
            (LineKind::Scaffold, _) => return,
            (LineKind::Summary | LineKind::Marker | LineKind::Verdict, 0) => 1.0,
            (LineKind::Error | LineKind::Failure, 0) => 1.0 / (1.0 + 0.12 * relatives.sqrt()),
            (_, 0) => 1.0 / (1.0 + 0.25 * relatives),
            (_, 1..=2) if adjoins => 0.35,
            (_, 1) => 0.15,
            _ => return,
        };
        let tolerance = if self.steps > MAX_FREE_STEPS { 0.5 } else { 0.95 };
        if score * novelty < queued_at * tolerance {
            return self.queue.push(score * novelty, Task::Offer { place, score, family_size });
        }

        let usual = if info.kind.is_failure() { 480 } else { 240 };
        let limit = (self.page.builder().room() / 10).clamp(90, usual);
        let (line, whole) = self.page.render(&info, limit);
        let family = (family_size >= LARGE_FAMILY).then_some(family_size);
        let fits = if whole {
            self.page.put_whole(&info, line, family)
        } else {
            self.page.put(&info, line)
        };
        if !fits {
            self.misses += 1;
            return;
        }
        let Fingerprint { exact, family, .. } = info.fingerprint;
        self.repeats.insert(exact, repeats.saturating_add(1));
        self.families.entry(family).or_default().shown = in_family.saturating_add(1);
        self.clipped.extend((!whole).then_some(place));
    }

    fn info(&mut self, place: LineRef) -> LineInfo {
        self.lines.get(place, |line| self.page.worth(place, line))
    }

    /// Shows the lines that are shorter than the marker for them.
    fn close_gaps(&mut self) {
        let mut reached: Vec<_> = std::mem::take(&mut self.tracks).into_keys().collect();
        reached.sort_unstable();
        for place @ LineRef { number, .. } in reached {
            if self.page.builder().get(number).is_none() && self.page.builder().adjoins(number) {
                let info = self.info(place);
                let (line, whole) = self.page.render(&info, 32);
                if whole && self.page.builder().is_free(number, &line) {
                    self.page.put(&info, line);
                }
            }
        }
    }

    /// Shares the room that is left among the lines that were clipped.
    fn widen(&mut self) {
        let clipped = std::mem::take(&mut self.clipped);
        for (done, &place) in clipped.iter().enumerate() {
            let info = self.info(place);
            let shown = self.page.builder().get(place.number).map_or(0, str::len);
            let mut more = self.page.builder().left() / (clipped.len() - done);
            // Escapes make a line wider than its bytes, by an amount that only trying tells.
            while more > 0 {
                let (line, _) = self.page.render(&info, shown + more);
                if line.len() <= shown || self.page.put(&info, line) {
                    break;
                }
                more = more * 7 / 8;
            }
        }
    }
}
