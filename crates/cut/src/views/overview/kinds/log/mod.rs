//! A log or a test run: the evidence view's lines, and also the lines that match the hints, the lines
//! unlike the others, and the name of every failure. Routine output is folded.

mod cases;
mod page;
mod repeats;
mod reports;
mod roster;

use self::cases::Cases;
use self::page::MarkedPage;
use self::reports::Reports;
use self::roster::{NAME_SCORE, Roster};
use super::{ContentKind, Malformed};
use crate::log::{LineKind, LineRef, Log, is_log};
use crate::text::Text;
use crate::views::findings::plan::{self, Anchor};
use crate::views::findings::scan::{LogScan, scan};
use crate::views::findings::select;
use crate::views::overview::page::OverviewPage;
use crate::views::overview::relevance::relevant_lines;
use crate::views::overview::repetition::Repetition;
use crate::views::overview::source::{Line, Source};
use crate::views::overview::template::Detail;

/// A routine line is shown if it matches the hints this well.
const MIN_ROUTINE_MATCH: f32 = 0.3;

/// The best few lines that match the hints this well bring their whole cases with them.
const MIN_WANTED_MATCH: f32 = 0.8;
const MAX_WANTED: usize = 4;

/// An outline's title has at most this many bytes.
const TITLE_BYTES: usize = 160;

pub(super) struct TextLog;

impl ContentKind for TextLog {
    fn name(&self) -> &'static str {
        "a log"
    }

    fn detects(&self, source: &Source<'_>) -> bool {
        is_log(Text::Plain(source.body().as_bytes()))
    }

    fn fill(&self, page: &mut OverviewPage<'_>) -> Result<(), Malformed> {
        let (source, room) = (page.source(), page.room());
        let scan = scan(log_of(source).ok_or(Malformed)?, room, usize::MAX);
        let repetition = Repetition::of(source, Detail::Fine);
        let mut relevant = relevant_lines(source, page.keywords());
        relevant.truncate(room / 32);
        let best = relevant.iter().take(MAX_WANTED).filter(|(_, score)| *score >= MIN_WANTED_MATCH);
        let wanted: Vec<_> = best.map(|(line, _)| line.number).collect();

        let reports = Reports::of(&scan);
        let cases = Cases::of(&reports, &wanted, room);
        let roster = page.within(room * 2 / 5, |page| Roster::write(page, &reports));
        let mut anchors = plan::anchors(&scan, room);
        anchors.extend(roster.to_show.iter().map(|&place| Anchor::lone(place, NAME_SCORE)));
        anchors.extend(cases.cores().map(|(place, score)| Anchor::lone(place, score)));
        page.keeping(repetition.label_bytes(room), |page| {
            let mut page = MarkedPage::new(page, &scan, &repetition, &cases, &roster);
            let more = more_anchors(&page, &scan, &repetition, relevant);
            page.single_out(&more);
            anchors.extend(more);
            let examples = repetition.examples();
            anchors.extend(examples.map(|line| Anchor::lone(place_of(source, line), 10.0)));
            select::fill(&mut page, &scan, anchors);
        });
        repetition.label_gaps(page);
        Ok(())
    }

    fn outline(&self, source: &Source<'_>, entry: &mut dyn FnMut(usize, &str)) {
        let Some(log) = log_of(source) else { return };
        let (mut reader, mut previous) = (log.reader().for_all(), LineKind::Blank);
        for line in source.lines() {
            let start = place_of(source, line).start;
            let read = reader.read(start..start + line.raw.len());
            let is_stage =
                matches!(read.kind, LineKind::Title | LineKind::Step | LineKind::Cleanup);
            // Errors on consecutive lines are mostly one message.
            let is_continued = read.kind == LineKind::Error && previous == LineKind::Error;
            if is_stage || read.kind.is_failure() && !is_continued {
                let title = String::from_utf8_lossy(read.text.trim_ascii());
                entry(line.number, &title[..title.floor_char_boundary(TITLE_BYTES)]);
            }
            previous = read.kind;
        }
    }

    fn queries(&self) -> &'static [&'static str] {
        &["search", "lines", "outline"]
    }
}

fn log_of<'a>(source: &Source<'a>) -> Option<Log<'a>> {
    let first = place_of(source, source.lines().next()?);
    let text = Text::Plain(source.raw_body().as_bytes());
    Some(Log { text, first, is_numbered: source.number_shift().is_some() })
}

fn place_of(source: &Source<'_>, line: Line<'_>) -> LineRef {
    LineRef { number: line.number, start: line.start - source.body_start() }
}

/// The lines that match the hints, and the rare lines.
fn more_anchors(
    page: &MarkedPage<'_, '_>,
    scan: &LogScan<'_>,
    repetition: &Repetition<'_>,
    relevant: Vec<(Line<'_>, f32)>,
) -> Vec<Anchor> {
    let (source, keywords) = (page.source(), page.keywords());
    let passage = |line, score| {
        let place = place_of(source, line);
        Anchor::passage(place, score * plan::relevance(scan, place))
    };
    let mut reader = scan.log.reader();
    let mut kind_of = |line: Line<'_>| {
        let start = place_of(source, line).start;
        reader.read_start(start..start + line.raw.len()).kind
    };
    let mut anchors = Vec::new();
    for (line, score) in relevant {
        if score >= MIN_ROUTINE_MATCH || !page.is_routine(line, kind_of(line)) {
            anchors.push(passage(line, (score * 60.0).min(80.0)));
        }
    }
    // When no line reports the failure in words that Weir knows, the rare lines do.
    let weight = match (scan.has_failure(), keywords.failed) {
        (true, _) => 36.0,
        (false, false) => 50.0,
        (false, true) => 62.0,
    };
    for (line, score) in repetition.unlike_lines() {
        if !page.is_routine(line, kind_of(line)) {
            anchors.push(passage(line, score * weight));
        }
    }
    anchors
}
