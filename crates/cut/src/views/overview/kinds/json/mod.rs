//! JSON that is not a whole result: it has a warning, a fence, a tag or line numbers around it, or
//! it is broken off.

mod extract;

use self::extract::{Extract, is_record};
use super::{ContentKind, Malformed};
use crate::log::classify::classify;
use crate::sort;
use crate::views::overview::json::{Sketch, standalone_sketch};
use crate::views::overview::page::OverviewPage;
use crate::views::overview::source::{Line, Source};

const SAMPLE_BYTES: usize = 128 << 10;
const SAMPLE_LINES: usize = 200;

/// The lines around the JSON that are considered.
const MAX_OTHER_LINES: usize = 2000;

/// The room for the words before a sketch, and for the gap after it.
const HEADING_BYTES: usize = 120;

pub(super) struct Json;

impl ContentKind for Json {
    fn name(&self) -> &'static str {
        "JSON within text"
    }

    fn detects(&self, source: &Source<'_>) -> bool {
        let sample = source.raw_body().len().min(SAMPLE_BYTES);
        extract::mended(source, SAMPLE_BYTES).is_some_and(|found| found.read * 10 >= sample * 7)
    }

    fn fill(&self, page: &mut OverviewPage<'_>) -> Result<(), Malformed> {
        let source = page.source();
        let found = extract::document(source).ok_or(Malformed)?;
        let Extract { first, last, .. } = found;
        let before = source.lines().take_while(|line| line.number < first.number);
        show_other_lines(page, before.chain(source.lines_from(last).skip(1)));

        // An agent edits a file by exact match, so a short one is worth showing in its own lines.
        let is_indented = found.read / (last.number + 1 - first.number) < 100;
        let is_numbered = source.number_shift().is_some();
        if is_indented
            && !found.is_mended
            && found.read <= page.room() * if is_numbered { 3 } else { 1 } + page.room() / 2
        {
            return show_in_lines(page, &found);
        }
        let sketch = sketch(page, &found, page.left().saturating_sub(HEADING_BYTES))?;
        let state = match (found.is_truncated, found.is_mended) {
            (true, _) => " (it breaks off)",
            (false, true) => " (not valid as it stands)",
            (false, false) => "",
        };
        let json = String::from_utf8_lossy(&sketch.json);
        page.summarize(first.number, &format!("the JSON below{state}, shortened: {json}"))
            .then_some(())
            .ok_or(Malformed)
    }

    /// The members of the root and of its children, where each starts a line.
    fn outline(&self, source: &Source<'_>, entry: &mut dyn FnMut(usize, &str)) {
        let indent = |line: &Line<'_>| line.text.len() - line.text.trim_start().len();
        let mut members =
            source.lines().filter(|line| line.text.trim_start().starts_with('"')).peekable();
        let Some(step) = members.peek().map(indent) else { return };
        for line in members {
            if indent(&line) <= step
                || (indent(&line) <= 2 * step && line.text.ends_with(['{', '[']))
            {
                entry(line.number, line.text);
            }
        }
    }
}

/// JSON Lines among other lines, as a build tool prints them with its errors.
pub(super) struct JsonLines;

impl ContentKind for JsonLines {
    fn name(&self) -> &'static str {
        "JSON Lines within text"
    }

    fn detects(&self, source: &Source<'_>) -> bool {
        let sample = || source.lines().take(SAMPLE_LINES);
        let records = || sample().filter(is_record);
        let size = |line: Line<'_>| line.text.len();
        records().count() >= 4
            && records().map(size).sum::<usize>() * 10 >= sample().map(size).sum::<usize>() * 8
    }

    fn fill(&self, page: &mut OverviewPage<'_>) -> Result<(), Malformed> {
        let source = page.source();
        let found = extract::records(source).ok_or(Malformed)?;
        show_other_lines(page, source.lines().filter(|line| !is_record(line)));

        let sketch = sketch(page, &found, page.left() * 7 / 8)?;
        let mut end = 0;
        let outermost = sketch.values.iter().skip(1).filter(|(bounds, _)| {
            let is_outermost = bounds.start >= end;
            end = end.max(bounds.end);
            is_outermost
        });
        let places: Vec<_> = outermost.map(|(bounds, weight)| (bounds.start, *weight)).collect();
        let json = String::from_utf8_lossy(&sketch.json);
        let shortened = json.split('\n').filter(|record| record.starts_with('{'));
        let mut records: Vec<_> =
            lines_at(source, &found, &places).into_iter().zip(shortened).collect();
        sort::best_first(&mut records, |&((_, score), _)| score);
        if sketch.failures > 0 {
            page.summarize(
                found.first.number,
                &format!("records that report a failure: {}", sketch.failures),
            );
        }
        for ((line, _), record) in records {
            if line.text.len() <= record.len() * 5 / 4 + 16 {
                page.show_within(line, line.raw.len(), None);
            } else {
                page.summarize(line.number, &format!("line {}: {record}", line.number));
            }
        }
        Ok(())
    }
}

fn sketch(page: &OverviewPage<'_>, found: &Extract<'_>, room: usize) -> Result<Sketch, Malformed> {
    standalone_sketch(&found.json, page.keywords(), room, page.builder().width()).ok_or(Malformed)
}

/// Shows the `lines` that are not JSON in a part of the page: failures, then those at either end.
fn show_other_lines<'a>(page: &mut OverviewPage<'_>, lines: impl Iterator<Item = Line<'a>>) {
    let mut kept = Vec::new();
    for line in lines.filter(|line| !line.text.trim().is_empty()) {
        if kept.len() == MAX_OTHER_LINES {
            kept.drain(MAX_OTHER_LINES / 4..MAX_OTHER_LINES * 3 / 4);
        }
        kept.push(line);
    }
    let count = kept.len();
    let mut ranked: Vec<_> = kept.into_iter().enumerate().collect();
    ranked.sort_by_cached_key(|&(nth, line)| {
        let start = &line.text.as_bytes()[..line.text.len().min(400)];
        (!classify(start).0.is_failure(), nth.min(count - 1 - nth))
    });
    page.within(page.room() / 4, |page| {
        for (_, line) in ranked {
            page.show(line);
        }
    });
}

/// Shows the first and the last line of each value, the heaviest first.
fn show_in_lines(page: &mut OverviewPage<'_>, found: &Extract<'_>) -> Result<(), Malformed> {
    let sketch = sketch(page, found, page.room())?;
    let ends = |(bounds, weight): &(std::ops::Range<usize>, f32)| {
        [(bounds.start, *weight), (bounds.end - 1, *weight)]
    };
    let mut places: Vec<_> = sketch.values.iter().flat_map(ends).collect();
    sort::ascending(&mut places, |&(offset, _)| offset);
    let mut lines = lines_at(page.source(), found, &places);
    sort::best_first(&mut lines, |&(_, score)| score);
    for line in lines.into_iter().map(|(line, _)| line).chain(page.source().lines()) {
        page.show(line);
    }
    Ok(())
}

/// The line at each of `places`, which are rising offsets in the extract, each with a weight.
fn lines_at<'a>(
    source: &Source<'a>,
    found: &Extract<'a>,
    places: &[(usize, f32)],
) -> Vec<(Line<'a>, f32)> {
    let (mut line, mut reached) = (found.first, 0);
    let locate = |&(offset, weight): &(usize, f32)| {
        let breaks = memchr::memchr_iter(b'\n', &found.json[reached..offset]).count();
        if breaks > 0 {
            line = source.lines_from(line).nth(breaks)?;
        }
        reached = offset;
        Some((line, weight))
    };
    places.iter().map_while(locate).collect()
}
