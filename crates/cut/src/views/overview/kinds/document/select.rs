//! Shows the best blocks of a document, and names the hidden sections in the markers of the gaps.

use std::ops::RangeInclusive;

use super::blocks::{Block, Document, Section};
use super::role::Content;
use super::scores::{HINTED, Reading, Scorer};
use crate::sort;
use crate::views::overview::page::OverviewPage;
use crate::views::overview::relevance::float;

/// Stands between the names in a label.
const SEPARATOR: &str = "; ";

/// Ends a label that does not name every section in its gap.
const AND_MORE: &str = "…";

/// About the size of a gap's marker.
const MARKER_BYTES: usize = 22;

/// Kept for the labels that say that a gap hides only comments or imports.
const SLACK_BYTES: usize = 30;

pub(super) fn fill<'a>(page: &mut OverviewPage<'a>, document: &Document<'a>, reading: Reading) {
    let (source, room) = (page.source(), page.room());
    let scorer = Scorer::new(document, page, reading);
    let by_block = scorer.scores();
    let ranked: Vec<_> = sort::indices_best_first(&by_block)
        .into_iter()
        .map(|at| (&document.blocks[at], by_block[at]))
        .collect();

    // An echoed command, a warning or an error would be at one of the ends.
    let first = document.blocks.first().filter(|block| block.content != Content::Boilerplate);
    page.within(room / 8, |page| {
        for line in first.map(|block| block.first).into_iter().chain(source.last_line()) {
            page.show_within(line, 200, None);
        }
    });

    if let Some(shift) = source.number_shift().filter(|shift| shift.abs() > 1) {
        page.summarize(1, &format!("marks count this result's lines; {shift:+} gives the file's"));
    }

    let sections: Vec<_> = document.blocks.iter().filter_map(Block::opens).collect();
    let hidden = sections.iter().filter(|it| !page.is_shown(it.title.number));
    let mut outline_bytes: usize = hidden.map(|it| entry_bytes(it)).sum();
    // The less of a document fits, the more its reader depends on the outline.
    let outline_share = if source.raw_body().len() > 4 * room { room / 2 } else { room / 4 };
    let mut is_complete = true;
    for passage in ranked.chunk_by(|a, b| a.1.total_cmp(&b.1).is_eq() && a.0.shares_section(b.0)) {
        let (block, score) = passage[0];
        if block.content == Content::Boilerplate && !is_complete {
            continue;
        }
        let bytes: usize = passage.iter().map(|(block, _)| block.bytes).sum();
        // A smaller passage that is whole is of more use than the start of this one.
        let needed = (bytes + MARKER_BYTES).min(room / 10);
        let titles = || block.section.iter().flat_map(|it| it.and_outer());
        let hidden_bytes = |page: &OverviewPage<'_>| -> usize {
            titles().filter(|it| !page.is_shown(it.title.number)).map(entry_bytes).sum()
        };
        let own_entries = hidden_bytes(page);
        let others = outline_bytes.saturating_sub(own_entries);
        // The outline gives way to a passage that the hints point to, if that is then whole.
        let floor = if page.left() > room * 3 / 4 { room / 10 } else { room / 5 };
        let goes_first = score >= HINTED && bytes + floor <= page.left();
        let kept = others.min(if goes_first { room / 16 } else { outline_share });
        if page.left().saturating_sub(kept + SLACK_BYTES) < needed {
            (is_complete, outline_bytes) = (false, others + own_entries);
            continue;
        }
        is_complete &= page.keeping(kept + SLACK_BYTES, |page| {
            passage.iter().all(|(block, _)| show_block(page, block))
        });
        outline_bytes = others + hidden_bytes(page);
    }
    page.close_small_gaps();
    label_gaps(page, &scorer, &sections);
    page.widen_clipped_lines();
}

/// Shows `block` under the titles of its sections, as far as it fits.
fn show_block<'a>(page: &mut OverviewPage<'a>, block: &Block<'a>) -> bool {
    let source = page.source();
    let mut titles = block.section.iter().flat_map(|it| it.and_outer()).map(|it| it.title);
    // A paragraph is often one long line, and is quoted whole.
    let limit = (page.room() / 4).max(400);
    titles.all(|title| page.show(title))
        && source
            .lines_from(block.first)
            .take(block.lines)
            .all(|line| page.show_within(line, limit, None))
}

fn entry(section: &Section<'_>) -> String {
    format!("{} {}", section.title.number, section.name)
}

fn entry_bytes(section: &Section<'_>) -> usize {
    section.title.number.ilog10() as usize + 2 + section.name.len() + SEPARATOR.len()
}

/// Names as many hidden sections as fit: those that match the hints, then the outer ones.
fn label_gaps(page: &mut OverviewPage<'_>, scorer: &Scorer<'_, '_>, sections: &[&Section<'_>]) {
    let gaps = page.gaps();
    let hidden: Vec<_> = sections.iter().filter(|it| !page.is_shown(it.title.number)).collect();
    let mut left = page.left();
    if hidden.iter().map(|it| entry_bytes(it)).sum::<usize>() > left {
        let count = scorer.document.in_titles.pieces;
        page.summarize(1, &format!("{count} sections; the query outline lists them all"));
        left = page.left().saturating_sub(gaps.len() * (SEPARATOR.len() + AND_MORE.len()));
    }
    let priority = |it: &Section<'_>| scorer.name_score(it) - float(it.and_outer().count());
    let priorities: Vec<_> = hidden.iter().map(|it| priority(it)).collect();
    let mut is_named = vec![false; hidden.len()];
    for index in sort::indices_best_first(&priorities) {
        let Some(rest) = left.checked_sub(entry_bytes(hidden[index])) else { break };
        (left, is_named[index]) = (rest, true);
    }

    let mut unlabelled = Vec::new();
    for gap in gaps {
        let index = |number| hidden.partition_point(|it| it.title.number < number);
        let within = index(*gap.start())..index(gap.end() + 1);
        let mut entries: Vec<_> =
            within.clone().filter(|&at| is_named[at]).map(|at| entry(hidden[at])).collect();
        if within.is_empty() {
            unlabelled.push(gap);
            continue;
        }
        // Escapes in a JSON string can make a label larger than it was reckoned.
        while !entries.is_empty() {
            let more = if entries.len() < within.len() { &[SEPARATOR, AND_MORE][..] } else { &[] };
            if page.label_gap(gap.clone(), &(entries.join(SEPARATOR) + &more.concat())) {
                break;
            }
            entries.truncate(entries.len() * 7 / 8);
        }
    }
    for gap in unlabelled {
        if let Some(label) = folded_content(&scorer.document.blocks, &gap) {
            page.label_gap(gap, label);
        }
    }
}

/// What `gap` hides, if a reader need not look there for code.
fn folded_content(blocks: &[Block<'_>], gap: &RangeInclusive<usize>) -> Option<&'static str> {
    let start = blocks.partition_point(|block| block.first.number + block.lines <= *gap.start());
    let end = blocks.partition_point(|block| block.first.number <= *gap.end());
    let (first, last) = (blocks.get(start)?, blocks[..end].last()?);
    let hides_only = |content| blocks[start..end].iter().all(|block| block.content == content);
    let is_covered =
        first.first.number <= *gap.start() && last.first.number + last.lines > *gap.end();
    [(Content::Comment, "comment"), (Content::Import, "imports")]
        .into_iter()
        .find_map(|(content, label)| (is_covered && hides_only(content)).then_some(label))
}
