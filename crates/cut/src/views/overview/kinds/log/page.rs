//! Writes the selected lines of a log by the overview's rules: a line is the source's own, or has a mark.

use rustc_hash::{FxHashMap, FxHashSet};

use super::cases::Cases;
use super::repeats::Repeats;
use super::roster::{NAME_SCORE, Roster};
use crate::hints::Keywords;
use crate::log::{self, HASHED_BYTES, LineKind, LineReader, LineRef, clean};
use crate::page::PageBuilder;
use crate::views::findings::line_info::{LineInfo, Worth};
use crate::views::findings::plan::Anchor;
use crate::views::findings::scan::LogScan;
use crate::views::findings::select::LogPage;
use crate::views::overview::clip::{CLIP_MARK, clip, spots};
use crate::views::overview::page::OverviewPage;
use crate::views::overview::repetition::Repetition;
use crate::views::overview::source::{Line, Source};

/// A log of up to this many pages is short. Its reader may need any line of it.
const SHORT_LOG_PAGES: usize = 3;

/// A short log keeps its routine lines if it has fewer than this many.
const MIN_FOLDED: usize = 24;

pub(super) struct MarkedPage<'p, 'a> {
    page: &'p mut OverviewPage<'a>,
    reader: LineReader<'p>,
    repetition: &'p Repetition<'a>,
    cases: &'p Cases,
    roster: &'p Roster,
    repeats: Repeats,
    /// The count of the most frequent error, in a log that repeats one.
    repeated_errors: Option<usize>,
    /// The numbers of the lines, besides failures, whose time is evidence.
    timed: FxHashSet<usize>,
    /// The scores of the rare lines that may differ from the others only where a fingerprint does not look.
    long_and_rare: FxHashMap<usize, f32>,
    is_job: bool,
    folds_routine: bool,
    folds_runs: bool,
    /// For each line that has its timestamp only because it starts a passage, its form without it.
    unstamped: FxHashMap<usize, String>,
}

impl<'p, 'a> MarkedPage<'p, 'a> {
    pub(super) fn new(
        page: &'p mut OverviewPage<'a>,
        scan: &LogScan<'p>,
        repetition: &'p Repetition<'a>,
        cases: &'p Cases,
        roster: &'p Roster,
    ) -> Self {
        let is_short = scan.log.text.raw().len() <= SHORT_LOG_PAGES * page.room();
        let repeats = Repeats::of(scan, cases);
        Self {
            repeated_errors: repeats.largest_count(),
            repeats,
            long_and_rare: FxHashMap::default(),
            timed: FxHashSet::default(),
            reader: scan.log.reader(),
            repetition,
            cases,
            roster,
            is_job: scan.is_job,
            // With no failure to show, the passes and the progress are what a short log has to say.
            folds_routine: !is_short || scan.has_failure() && scan.routine_lines >= MIN_FOLDED,
            folds_runs: !is_short || !repetition.is_wordy(),
            unstamped: FxHashMap::default(),
            page,
        }
    }

    pub(super) fn source(&self) -> &'a Source<'a> {
        self.page.source()
    }

    pub(super) fn keywords(&self) -> &'a Keywords {
        self.page.keywords()
    }

    /// Takes note of the lines that are rare or match the hints.
    pub(super) fn single_out(&mut self, anchors: &[Anchor]) {
        self.timed.extend(anchors.iter().map(|anchor| anchor.place.number));
        let rare = self.repetition.unlike_lines();
        for anchor in anchors {
            let found = rare.binary_search_by_key(&anchor.place.number, |(line, _)| line.number);
            if found.is_ok_and(|index| rare[index].0.text.len() > HASHED_BYTES) {
                let score = self.long_and_rare.entry(anchor.place.number).or_default();
                *score = score.max(anchor.score);
            }
        }
    }

    /// Whether `line` is left out even if there is room for it.
    pub(super) fn is_routine(&self, line: Line<'_>, kind: LineKind) -> bool {
        match kind {
            LineKind::Routine | LineKind::Progress => self.folds_routine,
            LineKind::Plain | LineKind::Warning => {
                self.folds_runs
                    && (self.repetition.is_in_run(line) || self.repeated_errors.is_some())
                    && self.repetition.count_if_common(line).is_some_and(|count| {
                        self.repetition.is_in_run(line) || self.is_between_errors(line, count)
                    })
            }
            _ => false,
        }
    }

    /// Whether `line`, one of `count` like it, is routine output whose runs a repeated error breaks up.
    /// A line that comes with the error, as in its stack trace, has no level and is no more frequent.
    fn is_between_errors(&self, line: Line<'_>, count: usize) -> bool {
        let is_level =
            |word: &str| ["info", "debug"].iter().any(|level| word.eq_ignore_ascii_case(level));
        self.repeated_errors.is_some_and(|errors| {
            count > 2 * errors
                || line.text.split(|it: char| !it.is_alphanumeric()).take(16).any(is_level)
        })
    }

    fn line(&self, place: LineRef) -> Line<'a> {
        let source = self.source();
        let line = source.line_at(place.number, source.body_start() + place.start);
        line.expect("the log is the source's body")
    }

    fn put_line(&mut self, place: LineRef, text: String, keeps_stamp: bool) -> bool {
        let line = self.line(place);
        let starts_passage = place.start == 0 || !self.page.is_shown(line.number - 1);
        let stamped = stamped(line, &text).filter(|_| keeps_stamp || starts_passage);
        // The next line no longer starts a passage, which frees some of the room for this one.
        let next = self.source().after(line).and_then(|next| {
            let shorter = self.unstamped.get(&next.number)?.clone();
            let longer = self.page.builder().get(next.number)?.to_owned();
            self.page.show_as(next, shorter).then_some((next, longer))
        });
        let is_provisional = stamped.is_some() && !keeps_stamp;
        if !self.page.show_as(line, stamped.unwrap_or_else(|| text.clone())) {
            if let Some((next, longer)) = next {
                self.page.show_as(next, longer);
            }
            return false;
        }
        self.unstamped.remove(&(line.number + 1));
        self.unstamped.extend(is_provisional.then_some((line.number, text)));
        true
    }
}

/// `text` with the timestamp that [`LogPage::render`] took off `line`, if it took one.
fn stamped(line: Line<'_>, text: &str) -> Option<String> {
    let message = text.strip_prefix(CLIP_MARK)?.strip_prefix(' ')?;
    let (stamp, rest) =
        line.text.split_at(line.text.len() - clean::unstamped(line.text.as_bytes()).len());
    match stamp.rsplit_once('\t') {
        _ if stamp.is_empty() => None,
        Some((_, time)) => Some(format!("{CLIP_MARK} {time}{text}")),
        None if rest.trim_end() == message => Some(line.raw.to_owned()),
        None => Some(format!("{stamp}{text}")),
    }
}

impl LogPage for MarkedPage<'_, '_> {
    fn builder(&self) -> &PageBuilder {
        self.page.builder()
    }

    fn worth(&self, place: LineRef, read: &log::Line<'_>) -> Worth {
        if self.roster.to_show.contains(&place) {
            return Worth::Fixed(NAME_SCORE);
        }
        if let Some(score) = self.repeats.score(place) {
            return Worth::Fixed(score);
        }
        let rare = self.long_and_rare.get(&place.number).filter(|_| read.kind == LineKind::Plain);
        let fixed = self.cases.worth(place).or(rare.copied().map(Worth::Fixed));
        fixed.unwrap_or_else(|| match clean::message(read.text) {
            _ if self.is_routine(self.line(place), read.kind) => Worth::Folded,
            message if self.roster.has_listed(place.number, message) => Worth::Times(0.1),
            _ => Worth::Times(1.0),
        })
    }

    fn render(&mut self, info: &LineInfo, limit: usize) -> (String, bool) {
        let line = self.line(info.place);
        let bytes = line.text.as_bytes();
        if !line.text.contains(['\x1b', '\r']) && clean::unstamped(bytes).len() == bytes.len() {
            if line.raw.len() <= limit {
                return (line.raw.to_owned(), true);
            }
            let focus = info.window.start - info.span.start + info.focus;
            let focus = (info.kind.weight() > 0.0).then_some(focus);
            return (clip(line, limit, &spots(line, self.keywords(), focus)), false);
        }
        let (text, whole) = self.reader.excerpt(&info.span, &info.window, limit);
        let space = if text.is_empty() { "" } else { " " };
        (format!("{CLIP_MARK}{space}{text}"), whole)
    }

    fn put(&mut self, info: &LineInfo, text: String) -> bool {
        // The time of each failure and of each rare line is evidence in a service's log.
        let is_timed = info.kind.is_failure() || self.timed.contains(&info.place.number);
        let is_new = !self.page.is_shown(info.place.number);
        let fits = self.put_line(info.place, text, !self.is_job && is_timed);
        let count = self.repeats.count_ending_at(info.place);
        if let Some(count) = count.filter(|&count| fits && is_new && count > 2) {
            let summary = format!("the next line is the last of {count} like it");
            self.page.summarize(info.place.number, &summary);
        }
        fits
    }

    fn put_whole(&mut self, info: &LineInfo, text: String, family: Option<usize>) -> bool {
        let fits = self.put(info, text);
        // Tests and cases are counted already.
        let is_counted = info.kind == LineKind::Failure || self.cases.at(info.place).is_some();
        if let Some(size) = family.filter(|_| fits && !is_counted) {
            self.page
                .summarize(info.place.number, &format!("the next line is 1 of {size} like it"));
        }
        fits
    }
}
