//! A table: its header, what each column holds, and then the rows that say the most.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use super::matches::SearchMatches;
use super::{ContentKind, Malformed};
use crate::sort;
use crate::table::{ColumnStats, Table};
use crate::views::overview::clip::clip;
use crate::views::overview::page::{MIN_CLIPPED_BYTES, OverviewPage};
use crate::views::overview::relevance::{Ranker, float};
use crate::views::overview::source::{Line, Source};

/// The columns that get statistics.
const MAX_DESCRIBED: usize = 200;

/// The rows that are kept from each end, and the most lines of one row that are shown.
const MAX_END_ROWS: usize = 2000;
const MAX_ROW_LINES: usize = 40;

/// The page counts as full once more rows than this have not fitted.
const MAX_MISSES: usize = 16;

/// A row that shares its line with others is quoted in at most this many bytes.
const MAX_QUOTED_BYTES: usize = 400;

pub(super) struct Tabular;

impl ContentKind for Tabular {
    fn name(&self) -> &'static str {
        "a table"
    }

    fn detects(&self, source: &Source<'_>) -> bool {
        let mut sample = String::new();
        for line in source.lines().take(200) {
            let room = Table::SAMPLE_BYTES.saturating_sub(sample.len());
            sample.extend([&line.text[..line.text.floor_char_boundary(room)], "\n"]);
        }
        // The matches of a search for a function's calls have as many commas in each line.
        Table::in_text(&sample)
            .is_some_and(|table| table.header().is_some() || !SearchMatches.detects(source))
    }

    fn fill(&self, page: &mut OverviewPage<'_>) -> Result<(), Malformed> {
        let source = page.source();
        let body = source.body();
        let table = Table::in_text(&body).ok_or(Malformed)?;
        let survey = Survey::of(&table, &body, page)?;
        let picks = survey.picks(page.room());
        let top = survey.first.first().copied().ok_or(Malformed)?;
        let bottom = survey.last.back().copied().unwrap_or(top);
        let starts = picks.iter().map(|row| row.start).chain([top.start, bottom.end]);
        let lines = lines_at(source, &body, starts.chain(table.header()));
        let first_line = lines[&top.start];

        // The title and the header stand above the rows, and a count or an error below them.
        let room = page.room();
        if let Some(header) = table.header() {
            page.show_within(lines[&header], room / 4, None);
        }
        page.within(room / 8, |page| {
            let above = source.lines().take_while(|line| line.number < first_line.number);
            let below = std::iter::successors(Some(lines[&bottom.end]), |it| source.after(*it));
            above.chain(below.skip(1).take(8)).for_each(|line| _ = page.show(line));
        });
        page.within(room * 2 / 5, |page| survey.describe(&table, page, first_line.number));

        if survey.rows > source.body_lines() {
            // The rows that match the hints are quoted, so the line needs only its ends.
            if !page.is_shown(first_line.number) {
                page.show_as(first_line, clip(first_line, (room / 12).max(120), &[]));
            }
            quote_rows(page, &body, picks, first_line.number + 1);
            return Ok(());
        }
        let mut misses = 0;
        for row in picks {
            let row_lines = std::iter::successors(Some(lines[&row.start]), |it| source.after(*it));
            let count = body[row.start..row.end].lines().take(MAX_ROW_LINES).count();
            misses += usize::from(!row_lines.take(count).all(|line| page.show(line)));
            if misses > MAX_MISSES {
                break;
            }
        }
        Ok(())
    }

    fn outline(&self, source: &Source<'_>, entry: &mut dyn FnMut(usize, &str)) {
        let body = source.body();
        let Some(table) = Table::in_text(&body) else { return };
        let mut stats = vec![ColumnStats::default(); table.columns().len().min(MAX_DESCRIBED)];
        let (mut rows, mut top) = (table.rows(), table.header());
        while let Some(row) = rows.next_row() {
            top.get_or_insert(row.span.start);
            stats.iter_mut().enumerate().for_each(|(at, stats)| stats.add(row.cell(at), 0));
        }
        let Some(top) = top else { return };
        let number = lines_at(source, &body, [top].into_iter())[&top].number;
        for (at, name) in table.columns().iter().enumerate() {
            let summary = stats.get(at).map(|stats| format!(": {stats}")).unwrap_or_default();
            entry(number, &format!("{name}{summary}").replace(char::is_control, " "));
        }
    }

    fn queries(&self) -> &'static [&'static str] {
        &["sql", "search", "count_by", "lines"]
    }
}

/// A row, by its index and its bounds in the body.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
struct RowPlace {
    index: usize,
    start: usize,
    end: usize,
}

/// What one pass over the rows finds.
struct Survey {
    rows: usize,
    ragged_rows: usize,
    stats: Vec<ColumnStats<RowPlace>>,
    first: Vec<RowPlace>,
    last: VecDeque<RowPlace>,
    /// The first rows whose cells do not match the columns, such as an error among the rows.
    ragged: Vec<RowPlace>,
    relevant: Vec<(RowPlace, f32)>,
}

impl Survey {
    /// Fails if the table is only the start of another kind of text.
    fn of(table: &Table<'_>, body: &str, page: &OverviewPage<'_>) -> Result<Self, Malformed> {
        let width = table.columns().len();
        let mut stats = vec![ColumnStats::default(); width.min(MAX_DESCRIBED)];
        let (mut first, mut last, mut ragged) = (Vec::new(), VecDeque::new(), Vec::new());
        let mut ranker = Ranker::within(body.as_bytes(), page.keywords());
        let (mut reader, mut rows, mut ragged_bytes) = (table.rows(), 0, 0);
        let mut ragged_rows = 0;
        while let Some(row) = reader.next_row() {
            let place = RowPlace { index: rows, start: row.span.start, end: row.span.end };
            rows += 1;
            if table.is_ragged(row) {
                ragged_rows += 1;
                ragged_bytes += row.span.len();
                ragged.extend((ragged.len() < 8).then_some(place));
            } else {
                stats.iter_mut().enumerate().for_each(|(at, stats)| stats.add(row.cell(at), place));
            }
            ranker.add(&body.as_bytes()[row.span.clone()], || place);
            first.extend((rows <= MAX_END_ROWS).then_some(place));
            if last.len() == MAX_END_ROWS {
                last.pop_front();
            }
            last.push_back(place);
        }
        let survey =
            Self { rows, ragged_rows, stats, first, last, ragged, relevant: ranker.finish() };
        if ragged_bytes * 5 > body.len() { Err(Malformed) } else { Ok(survey) }
    }

    /// The rows to show, the most telling first. They are more than a page of `room` holds.
    fn picks(&self, room: usize) -> Vec<RowPlace> {
        let falling = |top: f32| move |(nth, &row): (usize, &RowPlace)| (row, top / float(nth + 1));
        let mut scored = Vec::new();
        scored.extend(self.first.iter().enumerate().map(falling(1.5)));
        scored.extend(self.last.iter().rev().enumerate().map(falling(0.9)));
        scored.extend(self.ragged.iter().enumerate().map(falling(1.0)));
        scored.extend(self.relevant.iter().map(|&(row, score)| (row, score * 2.0)));
        for stats in &self.stats {
            let mut rare = stats.rare_rows();
            sort::ascending(&mut rare, |&(_, count)| count);
            let score = |nth, count| 0.9 / (float(count).powf(0.3) + 0.05 * float(nth));
            scored.extend(rare.iter().enumerate().map(|(nth, it)| (it.0, score(nth, it.1))));
            scored.extend(stats.extreme_rows().map(|row| (row, 0.3)));
        }
        sort::best_first(&mut scored, |&(_, score)| score);
        let mut seen = rustc_hash::FxHashSet::default();
        let rows = scored.into_iter().map(|(row, _)| row).filter(|row| seen.insert(row.index));
        // A long row may be clipped or passed over, so it counts for little.
        let mut bytes = 0;
        rows.take_while(|row| {
            bytes += (row.end - row.start).min(MIN_CLIPPED_BYTES);
            bytes <= room + (MAX_MISSES + 1) * MIN_CLIPPED_BYTES
        })
        .collect()
    }

    /// Summarizes the columns above the line `number`. Those that the hints name come first.
    fn describe(&self, table: &Table<'_>, page: &mut OverviewPage<'_>, number: usize) {
        let columns = table.columns();
        let ragged = match self.ragged_rows {
            0 => String::new(),
            rows => format!(" ({rows} do not fit the columns)"),
        };
        page.summarize(number, &format!("{} rows{ragged}, {} columns", self.rows, columns.len()));
        let mut described: Vec<_> = columns.iter().zip(&self.stats).collect();
        if columns.len() * 50 > page.left() {
            sort::ascending(&mut described, |(name, _)| {
                page.keywords().set_in(name.as_bytes()).is_empty().into()
            });
        }
        let shown = page.keeping(60, |page| {
            let fits = |(name, stats): &_| page.summarize(number, &format!("{name}: {stats}"));
            described.into_iter().take_while(fits).count()
        });
        if shown < columns.len() {
            let more = columns.len() - shown;
            page.summarize(number, &format!("see outline for {more} more"));
        }
    }
}

/// Quotes rows that have no line of their own, as many as fit, in the table's order.
fn quote_rows(page: &mut OverviewPage<'_>, body: &str, picks: Vec<RowPlace>, number: usize) {
    let mut left = page.left();
    let mut quoted = Vec::new();
    for row in picks {
        let text = &body[row.start..row.end];
        let kept = &text[..text.floor_char_boundary(MAX_QUOTED_BYTES)];
        let mark = if kept.len() < text.len() { " […]" } else { "" };
        let quote = format!("item {}: {kept}{mark}", row.index);
        let cost = weir_json::escape::escaped_len(&quote) + "[= ]\\n".len();
        let Some(rest) = left.checked_sub(cost) else { break };
        left = rest;
        quoted.push((row.index, quote));
    }
    quoted.sort_unstable();
    for (_, quote) in quoted {
        page.summarize(number, &quote);
    }
}

/// The line of `source` that holds each of these offsets in its `body`.
fn lines_at<'a>(
    source: &Source<'a>,
    body: &str,
    offsets: impl Iterator<Item = usize>,
) -> FxHashMap<usize, Line<'a>> {
    let mut offsets: Vec<_> = offsets.collect();
    offsets.sort_unstable();
    let (mut found, mut previous) = (FxHashMap::default(), 0);
    found.reserve(offsets.len());
    let Some(mut line) = source.lines().next() else { return found };
    for offset in offsets {
        line = source.line_after_stretch(line, &body.as_bytes()[previous..offset]);
        found.insert(offset, line);
        previous = offset;
    }
    found
}
