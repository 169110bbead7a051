//! Ranks lines, or any other pieces of a result, by the hints' words in them.

use rustc_hash::FxHashMap;

use super::source::{Line, Source};
use crate::hints::{KeywordScan, KeywordSet, Keywords};

/// The pieces that are kept for each combination of keywords, and the most combinations.
const MAX_ALIKE: usize = 48;
const MAX_SETS: usize = 2048;

/// Takes pieces one at a time, and keeps a bounded number of those with keywords.
pub(crate) struct Ranker<'a, T> {
    keywords: &'a Keywords,
    scan: KeywordScan<'a>,
    pieces: usize,
    /// How many pieces have each keyword.
    frequencies: [usize; Keywords::MAX],
    by_set: FxHashMap<KeywordSet, Vec<(usize, T)>>,
}

impl<'a, T> Ranker<'a, T> {
    pub(crate) fn new(keywords: &'a Keywords) -> Self {
        Self::within(&[], keywords)
    }

    /// A ranker that is quicker with the pieces of `text`, if it gets them in order. A piece that starts or
    /// ends within a word may count that word as the whole text has it.
    pub(crate) fn within(text: &'a [u8], keywords: &'a Keywords) -> Self {
        let scan = KeywordScan::new(keywords, text);
        Self {
            keywords,
            scan,
            pieces: 0,
            frequencies: [0; Keywords::MAX],
            by_set: FxHashMap::default(),
        }
    }

    /// Counts a piece with this `text`. `piece` is called only if the piece is kept.
    #[inline]
    pub(crate) fn add(&mut self, text: &[u8], piece: impl FnOnce() -> T) {
        self.pieces += 1;
        let set = self.scan.set_in(text);
        if set.is_empty() {
            return;
        }
        let mut is_novel = false;
        for keyword in set.iter() {
            self.frequencies[keyword] += 1;
            is_novel |= self.frequencies[keyword] <= 4;
        }
        if is_novel || self.by_set.len() < MAX_SETS || self.by_set.contains_key(&set) {
            let alike = self.by_set.entry(set).or_default();
            if alike.len() < MAX_ALIKE {
                alike.push((self.pieces, piece()));
            }
        }
    }

    /// The kept pieces with their scores, the best first. The only piece with an ordinary keyword
    /// scores 1. A keyword counts for less the more pieces have it, and so does a repeat.
    pub(crate) fn finish(self) -> Vec<(T, f32)> {
        let Self { keywords, pieces, frequencies, by_set, .. } = self;
        let worths: [f32; Keywords::MAX] =
            std::array::from_fn(|keyword| match frequencies[keyword] {
                0 => 0.0,
                frequency => keywords.weight(keyword) * rarity(frequency, pieces),
            });
        let worth = |keyword: usize| worths[keyword];
        let mut ranked = Vec::new();
        for (set, alike) in by_set {
            let score: f32 = set.iter().map(worth).sum();
            let repeats = alike.into_iter().enumerate();
            ranked.extend(
                repeats.map(|(nth, (at, piece))| (at, piece, score / (1.0 + 0.08 * float(nth)))),
            );
        }
        ranked.sort_unstable_by(|a, b| b.2.total_cmp(&a.2).then(a.0.cmp(&b.0)));
        ranked.into_iter().map(|(_, piece, score)| (piece, score)).collect()
    }
}

/// The body's lines that have keywords, with their scores, the best first.
pub(super) fn relevant_lines<'a>(source: &Source<'a>, keywords: &Keywords) -> Vec<(Line<'a>, f32)> {
    let mut ranker = Ranker::within(source.raw_body().as_bytes(), keywords);
    if !keywords.is_empty() {
        source.lines().for_each(|line| ranker.add(line.text.as_bytes(), || line));
    }
    ranker.finish()
}

/// 1 for a keyword that only one of the `pieces` has, and near 0 for one that they all have.
pub(super) fn rarity(frequency: usize, pieces: usize) -> f32 {
    let pieces = float(pieces) + 1.0;
    ((pieces / float(frequency)).ln() / pieces.ln()).powi(2)
}

#[expect(clippy::cast_precision_loss, reason = "a score needs only the size of a count")]
pub(super) fn float(count: usize) -> f32 {
    count as f32
}
