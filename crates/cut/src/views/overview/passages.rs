//! Grows passages around scored lines, always taking the best line on offer.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rustc_hash::FxHashSet;

use super::page::OverviewPage;
use super::source::Line;

/// A line to show, and how far its passage reaches on each side.
#[derive(Clone, Copy, Debug)]
pub(super) struct Anchor<'a> {
    line: Line<'a>,
    score: f32,
    reaches: [Option<Reach>; 2],
}

/// How the score of a passage's lines falls with their distance from its anchor.
#[derive(Clone, Copy, Debug)]
pub(super) struct Reach {
    /// The score of the nearest line, as a share of the anchor's.
    share: f32,
    /// The distance in lines at which that score has halved.
    half_at: f32,
}

impl Reach {
    pub(super) const fn new(share: f32, half_at: f32) -> Self {
        Self { share, half_at }
    }
}

impl<'a> Anchor<'a> {
    /// A line alone. One with a score of zero is never shown.
    pub(super) fn new(line: Line<'a>, score: f32) -> Self {
        Self { line, score, reaches: [None; 2] }
    }

    pub(super) fn before(self, reach: Reach) -> Self {
        Self { reaches: [Some(reach), self.reaches[1]], ..self }
    }

    pub(super) fn after(self, reach: Reach) -> Self {
        Self { reaches: [self.reaches[0], Some(reach)], ..self }
    }
}

/// A line on offer: an anchor's own, or one at a distance on its side 0 (before) or 1 (after).
struct Offer<'a> {
    line: Line<'a>,
    anchor: usize,
    side: Option<usize>,
    distance: f32,
}

/// Shows the anchors and their passages, best first, until the page is full or nothing is on offer.
/// A passage ends with the first line that `goes_on` rejects.
pub(super) fn grow<'a>(
    page: &mut OverviewPage<'a>,
    anchors: &[Anchor<'a>],
    goes_on: impl Fn(Line<'a>) -> bool,
) {
    let source = page.source();
    // The bits of positive floats sort as the floats do. Among equals, the earlier offer wins.
    let (mut heap, mut offers) = (BinaryHeap::new(), Vec::new());
    for (anchor, &Anchor { line, score, .. }) in
        anchors.iter().enumerate().filter(|it| it.1.score > 0.0)
    {
        heap.push((score.to_bits(), Reverse(offers.len())));
        offers.push(Offer { line, anchor, side: None, distance: 0.0 });
    }
    let mut visited = FxHashSet::default();
    while let Some((_, Reverse(index))) = heap.pop() {
        let Offer { line, anchor, side, distance } = offers[index];
        if !visited.insert((line.number, side))
            || !page.show(line)
            || (side.is_some() && !goes_on(line))
        {
            continue;
        }
        let Anchor { score, reaches, .. } = anchors[anchor];
        for next_side in (0..2).filter(|&next| side.is_none_or(|side| side == next)) {
            let next = if next_side == 0 { source.before(line) } else { source.after(line) };
            let Some((line, Reach { share, half_at })) = next.zip(reaches[next_side]) else {
                continue;
            };
            heap.push((
                (score * share / (1.0 + distance / half_at)).to_bits(),
                Reverse(offers.len()),
            ));
            offers.push(Offer { line, anchor, side: Some(next_side), distance: distance + 1.0 });
        }
    }
}
