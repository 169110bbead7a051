//! Any text: its start and its end, the passages that match the hints, and the lines unlike the others.

use super::{ContentKind, Malformed};
use crate::views::overview::page::OverviewPage;
use crate::views::overview::passages::{Anchor, Reach, grow};
use crate::views::overview::relevance::relevant_lines;
use crate::views::overview::repetition::Repetition;
use crate::views::overview::source::{Line, Source};
use crate::views::overview::template::Detail;

pub(super) struct PlainText;

impl ContentKind for PlainText {
    fn name(&self) -> &'static str {
        "the text"
    }

    fn detects(&self, _: &Source<'_>) -> bool {
        true
    }

    fn fill(&self, page: &mut OverviewPage<'_>) -> Result<(), Malformed> {
        let source = page.source();
        let repetition = Repetition::of(source, Detail::Fine);
        // Like lines that say things of their own are worth the room, the more so if most of them fit.
        let is_small = source.raw_body().len() <= 4 * page.room();
        let folds = if is_small { repetition.own_words() < 0.3 } else { !repetition.is_wordy() };
        let is_folded = |line| folds && repetition.count_if_common(line).is_some();
        let (first, last) = (source.lines().next(), source.last_line());
        let mut anchors = Vec::new();
        anchors.extend(first.map(|line| Anchor::new(line, 2.0).after(Reach::new(0.5, 8.0))));
        anchors.extend(last.map(|line| Anchor::new(line, 2.0).before(Reach::new(0.5, 5.0))));
        let relevant = relevant_lines(source, page.keywords());
        // A paragraph is often one long line, and the best of them are worth having whole.
        let limit = page.room() / 4;
        page.within(2 * limit, |page| {
            for &(line, _) in relevant.iter().take(3).filter(|(line, _)| line.raw.len() <= limit) {
                page.show_within(line, limit, None);
            }
        });
        for (line, score) in relevant {
            let score = if score < 0.5 && is_folded(line) { 0.0 } else { score };
            anchors.extend(record_start(source, line).map(|start| Anchor::new(start, score * 0.8)));
            anchors.push(
                Anchor::new(line, score).before(Reach::new(0.6, 1.0)).after(Reach::new(0.7, 3.0)),
            );
        }
        for (line, score) in repetition.unlike_lines() {
            anchors.push(
                Anchor::new(line, score).before(Reach::new(0.5, 1.0)).after(Reach::new(0.7, 3.0)),
            );
        }
        anchors.extend(repetition.examples().map(|line| Anchor::new(line, 0.5)));

        page.keeping(repetition.label_bytes(page.room()), |page| {
            grow(page, &anchors, |line| !is_folded(line));
            page.widen_clipped_lines();
        });
        repetition.label_gaps(page);
        Ok(())
    }

    /// Lists the lines that look like headings or stand out, and some line in each long stretch with none.
    fn outline(&self, source: &Source<'_>, entry: &mut dyn FnMut(usize, &str)) {
        const STRETCHES: usize = 50;
        const TITLE_BYTES: usize = 80;
        let unlike = Repetition::of(source, Detail::Fine).unlike_lines();
        let stretch = (source.body_lines() / STRETCHES).max(20);
        let (mut due, mut starts_paragraph) = (0, true);
        for line in source.lines() {
            let text = line.text.trim();
            let is_listed = (starts_paragraph && (line.number >= due || is_heading(text)))
                || line.number >= due + stretch / 2
                || unlike.binary_search_by_key(&line.number, |(line, _)| line.number).is_ok();
            if is_listed && !text.is_empty() {
                entry(line.number, &text[..text.floor_char_boundary(TITLE_BYTES)]);
                due = line.number + stretch;
            }
            starts_paragraph = text.is_empty();
        }
    }
}

/// The first line of the header above an indented `line`, such as a commit's above its message.
fn record_start<'a>(source: &Source<'a>, line: Line<'a>) -> Option<Line<'a>> {
    const MAX_BODY_LINES: usize = 40;
    const MAX_HEADER_LINES: usize = 5;
    let is_indented = |line: &Line<'_>| line.text.starts_with([' ', '\t']);
    let is_body = |line: &Line<'_>| is_indented(line) || line.text.is_empty();
    let above = std::iter::successors(Some(line).filter(is_indented), |it| source.before(*it));
    let header = above.take(MAX_BODY_LINES).skip_while(is_body).take_while(|line| !is_body(line));
    header.take(MAX_HEADER_LINES).last()
}

/// Whether `text`, at the start of a paragraph, is a numbered clause, a line in capitals or a label.
fn is_heading(text: &str) -> bool {
    let clause = text.split_once(". ").map(|(number, _)| number);
    let is_clause =
        clause.is_some_and(|it| it.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.'));
    let is_capitals = text.contains(char::is_uppercase) && !text.contains(char::is_lowercase);
    is_clause
        || (text.len() <= 60
            && (is_capitals || text.ends_with(':') || text.starts_with(['#', '='])))
}
