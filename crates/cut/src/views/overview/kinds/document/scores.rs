//! Scores the blocks of a document by how likely a reader is to need them.
//!
//! A block that no hint points to scores at most about 1. The blocks of a section score alike, so
//! that it is shown whole, unless they are long comments or the section is too large for that.

use super::blocks::{Block, Document, Mentions, Section};
use super::role::Content;
use crate::hints::{KeywordSet, Keywords};
use crate::views::overview::relevance::{float, rarity};

/// A block with this score is one that the hints point to.
pub(super) const HINTED: f32 = 2.0;

/// A comment that is no longer than this stays with the code around it.
const SHORT_COMMENT_BYTES: usize = 240;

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
    pub(super) keywords: &'d Keywords,
    pub(super) reading: Reading,
    pub(super) room: usize,
}

impl Scorer<'_, '_> {
    /// A score for each block, in order.
    pub(super) fn scores(&self) -> Vec<f32> {
        let mut scores = Vec::with_capacity(self.document.blocks.len());
        for blocks in self.document.blocks.chunk_by(Block::shares_section) {
            self.score_section(blocks, &mut scores);
        }
        scores
    }

    /// How well the name of `section`, or of one around it, matches the hints.
    pub(super) fn name_score(&self, section: &Section<'_>) -> f32 {
        let score = |it: &Section<'_>| self.matches(it.keywords, &self.document.in_titles);
        2.0 * score(section) + section.and_outer().skip(1).map(score).fold(0.0, f32::max)
    }

    fn score_section(&self, blocks: &[Block<'_>], scores: &mut Vec<f32>) {
        let bytes_of = |content| -> usize {
            blocks.iter().filter(|block| block.content == content).map(|block| block.bytes).sum()
        };
        let (main_bytes, comment_bytes) = (bytes_of(Content::Main), bytes_of(Content::Comment));
        let name = blocks[0].section.as_deref().map_or(0.0, |section| self.name_score(section));
        let whole = self.merit(blocks);
        let is_named = name >= HINTED;
        let stays_whole = match self.reading {
            _ if is_named => main_bytes <= self.room * 3 / 4,
            Reading::AnyPart => main_bytes <= self.room / 2,
            Reading::FromTheTop => false,
        };
        let keeps_comments = is_named && main_bytes + comment_bytes <= self.room / 2;

        let mut offset = 0;
        for (index, block) in blocks.iter().enumerate() {
            let own = self.merit(&blocks[index..=index]);
            let near = &blocks[index.saturating_sub(1)..blocks.len().min(index + 2)];
            let score = if stays_whole {
                name + whole * self.prominence(blocks[0].first.start, 0)
            } else {
                let fading = 1.0 + float(offset) / float(self.room);
                let merit = own.midpoint(self.merit(near));
                name / fading + merit * self.prominence(block.first.start, offset)
            };
            let is_short = || {
                let is_comment = |other: &&Block<'_>| other.content == Content::Comment;
                block.bytes <= SHORT_COMMENT_BYTES && near.iter().filter(is_comment).count() == 1
            };
            scores.push(match block.content {
                Content::Main | Content::Attribute => score,
                Content::Comment if keeps_comments || is_short() => score,
                Content::Comment => 0.2 * score.midpoint(own),
                Content::Import => 0.6 * own / (1.0 + float(offset) / 2000.0),
                Content::Boilerplate => 0.05 * own,
            });
            offset += if block.content == Content::Comment { 0 } else { block.bytes };
        }
    }

    /// What `blocks` say that was not said before, and how well they match the hints.
    fn merit(&self, blocks: &[Block<'_>]) -> f32 {
        let (mut pairs, mut new_pairs, mut bytes) = (0, 0, 0);
        let mut keywords = KeywordSet::default();
        for block in blocks {
            keywords = keywords.union(block.keywords);
            if block.content != Content::Comment || blocks.len() == 1 {
                pairs += block.pairs;
                new_pairs += block.new_pairs;
                bytes += block.bytes;
            }
        }
        let novelty = (float(new_pairs) + 1.0) / (float(pairs) + 4.0);
        // A long passage has more words by chance.
        let dilution = (float(bytes) / 1000.0).max(1.0).sqrt();
        0.3 + 0.7 * novelty + 1.2 * self.matches(keywords, &self.document.in_blocks) / dilution
    }

    /// The weight of a place that is `start` bytes into the text and `offset` into its section.
    fn prominence(&self, start: usize, offset: usize) -> f32 {
        let (start, offset) = (float(start) / float(self.room), float(offset) / float(self.room));
        match self.reading {
            Reading::AnyPart => 0.8 + 0.2 / (1.0 + start / 4.0),
            Reading::FromTheTop => (0.6 + 0.5 / (1.0 + start)) * (0.6 + 0.4 / (1.0 + 8.0 * offset)),
        }
    }

    fn matches(&self, keywords: KeywordSet, mentions: &Mentions) -> f32 {
        let score = |keyword| {
            self.keywords.weight(keyword) * rarity(mentions.by_keyword[keyword], mentions.pieces)
        };
        keywords.iter().map(score).sum()
    }
}
