//! Scores the blocks of a document by how likely a reader is to need them.
//!
//! A block that no hint points to scores at most about 1. The blocks of a section score alike, so
//! that it is shown whole, unless they are long comments or the section is too large for that.

use rustc_hash::FxHashSet;

use super::blocks::{Block, Document, Mentions, Section};
use super::definition::is_word_byte;
use super::role::Content;
use crate::hints::{KeywordSet, Keywords};
use crate::views::overview::page::OverviewPage;
use crate::views::overview::relevance::{float, rarity};
use crate::views::overview::source::Source;

/// A block with this score is one that the hints point to.
pub(super) const HINTED: f32 = 2.0;

/// How the need for a kind of document is spread over its length.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Reading {
    /// Any part may be wanted, and only a whole section is of use.
    AnyPart,
    /// The document and each of its sections say first what matters most.
    FromTheTop,
}

pub(super) struct Scorer<'d, 'a> {
    pub(super) document: &'d Document<'a>,
    source: &'d Source<'a>,
    reading: Reading,
    room: usize,
    /// What each keyword is worth in a block, and in a title.
    in_blocks: Worths,
    in_titles: Worths,
}

type Worths = [f32; Keywords::MAX];

impl<'d, 'a> Scorer<'d, 'a> {
    pub(super) fn new(
        document: &'d Document<'a>,
        page: &OverviewPage<'a>,
        reading: Reading,
    ) -> Self {
        let (source, keywords, room) = (page.source(), page.keywords(), page.room());
        let [in_blocks, in_titles] =
            [&document.in_blocks, &document.in_titles].map(|it| worths(keywords, it));
        Self { document, source, reading, room, in_blocks, in_titles }
    }

    /// A score for each block, in order.
    pub(super) fn scores(&self) -> Vec<f32> {
        let sections: Vec<_> = self.document.blocks.chunk_by(Block::shares_section).collect();
        let merits: Vec<_> = sections.iter().map(|blocks| self.merit(blocks)).collect();
        let used = self.words_of_named();
        let mut scores = Vec::with_capacity(self.document.blocks.len());
        for (index, blocks) in sections.iter().enumerate() {
            // Related code stands together, and neighbours that are both shown need no marker.
            let near = &merits[index.saturating_sub(1)..merits.len().min(index + 2)];
            let merit = 0.7 * merits[index] + 0.3 * near.iter().sum::<f32>() / float(near.len());
            let is_used =
                blocks[0].section.as_ref().is_some_and(|it| used.contains(it.name.as_bytes()));
            self.score_section(blocks, merit + if is_used { 0.4 } else { 0.0 }, &mut scores);
        }
        scores
    }

    /// The words in the first few sections that the hints name, such as the functions that they call.
    fn words_of_named(&self) -> FxHashSet<&'a [u8]> {
        const MAX_BLOCKS: usize = 32;
        let is_named = |block: &&Block<'_>| {
            block.content == Content::Main
                && block.section.as_ref().is_some_and(|it| self.name_score(it) >= HINTED)
        };
        let named = self.document.blocks.iter().filter(is_named).take(MAX_BLOCKS);
        let texts =
            named.map(|block| self.source.raw_from(block.first, block.bytes.min(self.room)));
        texts.flat_map(|text| text.split(|&byte| !is_word_byte(byte))).collect()
    }

    /// How well the name of `section`, or of one around it, matches the hints.
    pub(super) fn name_score(&self, section: &Section<'_>) -> f32 {
        let score = |it: &Section<'_>| matches(it.keywords, &self.in_titles);
        let exactness = if section.is_keyword { 3.0 } else { 2.0 };
        exactness * score(section) + section.and_outer().skip(1).map(score).fold(0.0, f32::max)
    }

    fn score_section(&self, blocks: &[Block<'_>], whole: f32, scores: &mut Vec<f32>) {
        let bytes_of = |content| -> usize {
            blocks.iter().filter(|block| block.content == content).map(|block| block.bytes).sum()
        };
        let (main_bytes, comment_bytes) = (bytes_of(Content::Main), bytes_of(Content::Comment));
        let name = blocks[0].section.as_deref().map_or(0.0, |section| self.name_score(section));
        let is_named = name >= HINTED;
        let stays_whole = match self.reading {
            _ if is_named => main_bytes <= self.room * 3 / 4,
            Reading::AnyPart => main_bytes <= self.room / 2,
            Reading::FromTheTop => false,
        };
        let keeps_comments = is_named && main_bytes + comment_bytes <= self.room / 2;

        let mut offset = 0;
        for (index, block) in blocks.iter().enumerate() {
            let own = || self.merit(&blocks[index..=index]);
            let near = &blocks[index.saturating_sub(1)..blocks.len().min(index + 2)];
            let score = if stays_whole {
                name + whole * self.prominence(blocks[0].first.start, 0)
            } else {
                let fading = 1.0 + float(offset) / float(self.room);
                let merit = (own() + self.merit(near) + whole) / 3.0;
                name / fading + merit * self.prominence(block.first.start, offset)
            };
            scores.push(match block.content {
                Content::Main | Content::Attribute => score,
                Content::Comment if keeps_comments || block.is_short_comment() => score,
                Content::Comment => 0.2 * score.midpoint(own()),
                Content::Import => 1.1 * own() / (1.0 + float(offset) / 1500.0),
                Content::Boilerplate => 0.05 * own(),
            });
            offset += if block.content == Content::Comment { 0 } else { block.bytes };
        }
    }

    /// How much `blocks` say that was not said before, and how well they match the hints.
    fn merit(&self, blocks: &[Block<'_>]) -> f32 {
        let (mut totals, mut keywords) = ([0; 4], KeywordSet::default());
        for block in blocks {
            keywords = keywords.union(block.keywords);
            if block.content != Content::Comment || blocks.len() == 1 {
                let counts = [block.bytes, block.pairs, block.new_pairs, block.statements];
                totals.iter_mut().zip(counts).for_each(|(total, count)| *total += count);
            }
        }
        let [bytes, pairs, new_pairs, statements] = totals.map(float);
        let novelty = (new_pairs + 1.0) / (pairs + 4.0);
        let density = (12.0 * new_pairs / (bytes + 40.0)).min(1.0);
        // Faults, and so edits, are mostly where code decides something.
        let logic = (150.0 * statements / (bytes + 150.0)).min(1.0);
        // A long passage has more words by chance.
        let matches = matches(keywords, &self.in_blocks) / (bytes / 1000.0).max(1.0).sqrt();
        // Among many records that are alike, the one that differs at all is the one to see.
        let is_copy = new_pairs == 0.0 && pairs >= 12.0;
        let substance = match self.reading {
            _ if is_copy => 0.2,
            Reading::AnyPart => 0.3 + 0.25 * (novelty + density + logic),
            Reading::FromTheTop => 0.75,
        };
        substance + 1.2 * matches
    }

    /// The weight of a place that is `start` bytes into the text and `offset` into its section.
    fn prominence(&self, start: usize, offset: usize) -> f32 {
        let (start, offset) = (float(start) / float(self.room), float(offset) / float(self.room));
        match self.reading {
            Reading::AnyPart => 0.8 + 0.2 / (1.0 + start / 4.0),
            Reading::FromTheTop => (0.6 + 0.5 / (1.0 + start)) * (0.5 + 0.5 / (1.0 + 8.0 * offset)),
        }
    }
}

fn worths(keywords: &Keywords, mentions: &Mentions) -> Worths {
    std::array::from_fn(|keyword| {
        // All of a file is about the words in its path.
        let share = if keywords.in_paths.contains(keyword) { 0.2 } else { 1.0 };
        match mentions.by_keyword[keyword] {
            0 => 0.0,
            count => share * keywords.weight(keyword) * rarity(count, mentions.pieces),
        }
    })
}

fn matches(keywords: KeywordSet, worths: &Worths) -> f32 {
    keywords.iter().map(|keyword| worths[keyword]).sum()
}
