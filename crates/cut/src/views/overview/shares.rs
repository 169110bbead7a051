//! Shares a page fairly among groups of lines, such as the files of a diff.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rustc_hash::FxHashMap;

use super::page::OverviewPage;
use super::relevance::{Ranker, float};
use super::source::{Line, Source};
use crate::hints::Keywords;

/// About what the marker of a gap takes.
const GAP_BYTES: usize = 22;

/// The page counts as full once this many pieces in a row have not fitted.
const MAX_MISSES: usize = 256;

/// How a kind of content shows one line.
pub(super) trait LineStyle {
    /// The most bytes that `line` may take.
    fn limit(&self, line: Line<'_>) -> usize;

    /// The offset of the part to keep if `line` is clipped.
    fn focus(&self, _line: Line<'_>) -> Option<usize> {
        None
    }
}

/// Shows pieces until none fits, always from the group that has had least for its weight, where an
/// ordinary group has 1. `pieces_of` gives those of the group at an index, in order.
pub(super) fn share<'a, I: Iterator<Item = Vec<Line<'a>>>>(
    page: &mut OverviewPage<'a>,
    weights: &[f32],
    pieces_of: impl Fn(usize) -> I,
    style: &impl LineStyle,
) {
    // The bits of positive floats sort as the floats do. The start lets heavier groups go first.
    let turn = |index: usize, had| Reverse(((float(had) / weights[index]).to_bits(), index, had));
    let mut turns: BinaryHeap<_> = (0..weights.len()).map(|index| turn(index, 200)).collect();
    let (mut groups, mut misses) = (FxHashMap::default(), 0);
    while misses < MAX_MISSES
        && let Some(Reverse((_, index, had))) = turns.pop()
    {
        let pieces = groups.entry(index).or_insert_with(|| Box::new(pieces_of(index)));
        let Some(piece) = pieces.next() else { continue };
        if show_piece(page, &piece, style) {
            let bytes: usize = piece.iter().map(|line| bytes(*line, style)).sum();
            turns.push(turn(index, had + bytes));
            misses = 0;
        } else {
            misses += 1;
        }
    }
}

/// Whether a piece with `line` in it could fit, which is quicker to tell than the piece is to make.
pub(super) fn may_fit(page: &OverviewPage<'_>, line: Line<'_>, style: &impl LineStyle) -> bool {
    bytes(line, style) <= page.left() || page.is_shown(line.number)
}

/// Shows the lines of `piece`, which are in order and make sense only together, if there is room for all of them.
pub(super) fn show_piece(
    page: &mut OverviewPage<'_>,
    piece: &[Line<'_>],
    style: &impl LineStyle,
) -> bool {
    let (mut needed, mut previous) = (0, 0);
    for line in piece.iter().filter(|line| !page.is_shown(line.number)) {
        let follows = line.number == previous + 1 || page.is_shown(line.number - 1);
        needed += bytes(*line, style) + if follows { 0 } else { GAP_BYTES };
        previous = line.number;
    }
    needed <= page.left()
        && piece.iter().all(|&line| {
            let limit = style.limit(line);
            page.is_shown(line.number)
                || page.show_within(
                    line,
                    limit,
                    (line.raw.len() > limit).then(|| style.focus(line)).flatten(),
                )
        })
}

/// The weight of each of the groups with these `titles`, which is greater if it matches the hints.
pub(super) fn weights<'t>(titles: impl Iterator<Item = &'t str>, keywords: &Keywords) -> Vec<f32> {
    let (mut ranker, mut weights) = (Ranker::new(keywords), Vec::new());
    for title in titles {
        ranker.add(title.as_bytes(), || weights.len());
        weights.push(1.0);
    }
    ranker.finish().into_iter().for_each(|(index, score)| weights[index] += 6.0 * score);
    weights
}

/// The lines from `first` to the line numbered `last`.
pub(super) fn lines_to<'a>(
    source: &'a Source<'a>,
    first: Line<'a>,
    last: usize,
) -> impl Iterator<Item = Line<'a>> {
    source.lines_from(first).take((last + 1).saturating_sub(first.number))
}

fn bytes(line: Line<'_>, style: &impl LineStyle) -> usize {
    line.raw.len().min(style.limit(line)) + 1
}
