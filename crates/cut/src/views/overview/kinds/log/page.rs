//! Writes the selected lines of a log by the overview's rules: a line is the source's own, or has a mark.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::hints::Keywords;
use crate::log::{self, LineKind, LineReader, LineRef, clean};
use crate::page::PageBuilder;
use crate::views::evidence::scan::LogScan;
use crate::views::evidence::select::{LineInfo, LogPage};
use crate::views::overview::clip::{CLIP_MARK, clip};
use crate::views::overview::page::OverviewPage;
use crate::views::overview::repetition::Repetition;
use crate::views::overview::source::{Line, Source};

/// A log of up to this many pages is short. Its reader may need any line of it.
const SHORT_LOG_PAGES: usize = 3;

pub(super) struct MarkedPage<'p, 'a> {
    page: &'p mut OverviewPage<'a>,
    reader: LineReader<'p>,
    repetition: &'p Repetition<'a>,
    /// The lines that say no more than a roster on the page does.
    listed: &'p FxHashSet<usize>,
    is_job: bool,
    is_short: bool,
    has_failure: bool,
    /// For each line that has its timestamp only because it starts a passage, its form without it.
    unstamped: FxHashMap<usize, String>,
}

impl<'p, 'a> MarkedPage<'p, 'a> {
    pub(super) fn new(
        page: &'p mut OverviewPage<'a>,
        scan: &LogScan<'p>,
        repetition: &'p Repetition<'a>,
        listed: &'p FxHashSet<usize>,
    ) -> Self {
        Self {
            reader: scan.log.reader(),
            repetition,
            listed,
            is_job: scan.is_job,
            is_short: scan.log.text.raw().len() <= SHORT_LOG_PAGES * page.room(),
            has_failure: scan.has_failure(),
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

    pub(super) fn room(&self) -> usize {
        self.page.room()
    }

    /// Whether `line` is left out even if there is room for it.
    pub(super) fn is_routine(&self, line: Line<'_>, kind: LineKind) -> bool {
        match kind {
            _ if self.is_short && !self.has_failure && !self.repetition.is_common(line) => false,
            LineKind::Routine | LineKind::Progress => true,
            LineKind::Plain | LineKind::Warning => {
                self.repetition.is_common(line) && self.repetition.is_in_run(line)
            }
            _ => false,
        }
    }

    fn line(&self, place: LineRef) -> Line<'a> {
        let source = self.source();
        let line = source.line_at(place.number, source.body_start() + place.start);
        line.expect("the log is the source's body")
    }

    /// `text` with the timestamp that [`LogPage::render`] took off the line, if it took one.
    fn stamped(&self, place: LineRef, text: &str) -> Option<String> {
        let line = self.line(place);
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

    fn put_line(&mut self, place: LineRef, text: String, keeps_stamp: bool) -> bool {
        let (number, next) = (place.number, place.number + 1);
        let starts_passage = number == self.source().lines().next().map_or(0, |it| it.number)
            || !self.page.is_shown(number - 1);
        let stamped = self.stamped(place, &text).filter(|_| keeps_stamp || starts_passage);
        let builder = self.page.builder_mut();
        // The next line no longer starts a passage, which frees some of the room for this one.
        let next_stamped = self.unstamped.get(&next).and_then(|shorter| {
            let longer = builder.get(next)?.to_owned();
            builder.put(next, shorter.clone()).then_some(longer)
        });
        let is_provisional = stamped.is_some() && !keeps_stamp;
        if !builder.put(number, stamped.unwrap_or_else(|| text.clone())) {
            next_stamped.map(|longer| builder.put(next, longer));
            return false;
        }
        self.unstamped.remove(&next);
        self.unstamped.extend(is_provisional.then_some((number, text)));
        true
    }
}

impl LogPage for MarkedPage<'_, '_> {
    fn builder(&self) -> &PageBuilder {
        self.page.builder()
    }

    fn worth(&self, place: LineRef, read: &log::Line<'_>) -> Option<f32> {
        let line = self.line(place);
        match read.text.trim_ascii_start() {
            _ if self.is_routine(line, read.kind) => None,
            _ if self.listed.contains(&place.number) => Some(0.1),
            // pytest and Jest point so at the line of source that failed.
            [b'>', b' ', ..] if self.has_failure => Some(1.5),
            _ => Some(1.0),
        }
    }

    fn render(&mut self, info: &LineInfo, limit: usize) -> (String, bool) {
        let line = self.line(info.place);
        let bytes = line.text.as_bytes();
        if !line.text.contains(['\x1b', '\r']) && clean::unstamped(bytes).len() == bytes.len() {
            let focus = info.window.start - info.span.start + info.focus;
            let focus = (info.kind.weight() > 0.0).then_some(focus);
            return (clip(line, limit, self.keywords(), focus), line.raw.len() <= limit);
        }
        let (text, whole) = self.reader.excerpt(&info.span, &info.window, limit);
        let space = if text.is_empty() { "" } else { " " };
        (format!("{CLIP_MARK}{space}{text}"), whole)
    }

    fn put(&mut self, info: &LineInfo, text: String) -> bool {
        // The time of each failure is evidence in a service's log.
        self.put_line(info.place, text, !self.is_job && info.kind.is_failure())
    }

    fn put_whole(&mut self, info: &LineInfo, text: String, family: Option<usize>) -> bool {
        let fits = self.put(info, text);
        if let Some(size) = family.filter(|_| fits) {
            self.page
                .summarize(info.place.number, &format!("the next line is 1 of {size} like it"));
        }
        fits
    }
}
