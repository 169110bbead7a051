//! Keeps a bounded number of a page's blocks, and scores them.

use super::block::{Block, Role};
use super::entries::{Contents, Entry};
use crate::hints::Keywords;
use crate::sort;
use crate::views::overview::relevance::{Ranker, float};

/// Every block is kept until the blocks take this much memory. After that, headings are kept up to
/// the second limit, and matches with the blocks after them up to the third.
const MEMORY_LIMITS: [usize; 3] = [6 << 20, 8 << 20, 14 << 20];
const KEPT_AFTER_MATCH: usize = 4;

/// The best matches get a passage, which reaches at most this many blocks to each side.
const MAX_PASSAGES: usize = 64;
const MAX_REACH: usize = 200;

pub(super) struct Document<'a> {
    pub(super) entries: Vec<Entry>,
    pub(super) contents: Contents,
    /// How many blocks there are, kept or not.
    pub(super) total: usize,
    /// The index and the score of each entry that matches the hints, the best first.
    pub(super) matches: Vec<(usize, f32)>,
    keywords: &'a Keywords,
    /// Whether each keyword is in the title. Such a word names the whole page, and no part of it.
    in_title: [bool; Keywords::MAX],
}

impl<'a> Document<'a> {
    /// Collects the blocks that `parse` gives to its sink.
    pub(super) fn collect(
        keywords: &'a Keywords,
        parse: impl FnOnce(&mut dyn FnMut(&Block)),
    ) -> Self {
        let (mut entries, mut ranker) = (Vec::<Entry>::new(), Ranker::new(keywords));
        let (mut total, mut memory, mut keep_until) = (0, 0, 0);
        let mut contents = Contents::default();
        let (mut heading, mut header_row) = (None, None);
        parse(&mut |block| {
            let (number, index) = (total, entries.len());
            total += 1;
            if memory < MEMORY_LIMITS[2] {
                ranker.add(block.text.as_bytes(), || {
                    keep_until = total + KEPT_AFTER_MATCH;
                    index
                });
            }
            let is_heading = matches!(block.role, Role::Heading(_));
            let tier = if number < keep_until { 2 } else { usize::from(is_heading) };
            let is_kept = memory < MEMORY_LIMITS[tier];
            let parent = match block.role {
                Role::Row => header_row.or(heading),
                Role::Text | Role::HeaderRow | Role::Controls => heading,
                _ => None,
            };
            match block.role {
                Role::Heading(_) => (heading, header_row) = (is_kept.then_some(index), None),
                Role::Landmark => (heading, header_row) = (None, None),
                Role::HeaderRow => header_row = is_kept.then_some(index),
                Role::Text => header_row = None,
                _ => {}
            }
            if is_kept {
                memory += size_of::<Entry>() + block.heap_bytes();
                entries.push(contents.keep(block, number, parent));
            }
        });
        let mut in_title = [false; Keywords::MAX];
        for title in entries.iter().filter(|entry| entry.role == Role::Title) {
            keywords
                .set_in(contents.text(title).as_bytes())
                .iter()
                .for_each(|it| in_title[it] = true);
        }
        Self { entries, contents, total, matches: Vec::new(), keywords, in_title }
            .with_matches(ranker.finish())
    }

    fn with_matches(self, mut matches: Vec<(usize, f32)>) -> Self {
        for (index, score) in &mut matches {
            let entry = &self.entries[*index];
            *score *= 0.1 + 0.9 * self.specific_share(self.text(*index));
            *score *= match entry.role {
                Role::Title | Role::Landmark => 0.0,
                Role::Heading(_) => 1.3,
                Role::Menu | Role::Secondary => 0.6,
                _ => 1.0,
            };
        }
        sort::best_first(&mut matches, |&(_, score)| score);
        Self { matches, ..self }
    }

    pub(super) fn text(&self, index: usize) -> &str {
        self.contents.text(&self.entries[index])
    }

    /// The share of the keywords in `text` that the title lacks.
    pub(super) fn specific_share(&self, text: &str) -> f32 {
        let found = self.keywords.set_in(text.as_bytes());
        let specific = found.iter().filter(|&keyword| !self.in_title[keyword]).count();
        float(specific) / float(found.iter().count().max(1))
    }

    /// A score for each entry, on a page of `room` bytes. The only match of a keyword scores about 1.
    pub(super) fn scores(&self, room: usize) -> Vec<f32> {
        let mut relevance = vec![0.0_f32; self.entries.len()];
        for (rank, &(index, score)) in self.matches.iter().enumerate() {
            relevance[index] = relevance[index].max(score);
            if rank < MAX_PASSAGES {
                self.passage(index, |near, share| {
                    relevance[near] = relevance[near].max(score * share);
                });
            }
        }
        self.priors(room).zip(relevance).map(|(prior, relevance)| prior + relevance).collect()
    }

    /// Scores the entries without the hints: by their role, and by how much of that role came before.
    fn priors(&self, room: usize) -> impl Iterator<Item = f32> {
        let main = self.entries.iter().position(|entry| entry.starts_main).unwrap_or(0);
        // A fragment may be the end of a page, or of a search's output.
        let is_fragment = self.entries.iter().all(|entry| entry.role != Role::Title);
        let mut bytes_after: usize = self.entries.iter().map(Entry::text_len).sum();
        let mut bytes_before = [0; 6];
        self.entries.iter().enumerate().map(move |(index, entry)| {
            let (class, score, half_at) = match entry.role {
                Role::Title | Role::Alert => (0, 1.5, room / 24),
                Role::Controls => (1, 0.6, room / 16),
                Role::Menu => (2, 0.03, room),
                role if role == Role::Secondary || index < main => (3, 0.15, room / 2),
                Role::Row => (4, 0.4, room / 3),
                _ => (5, 0.4, room / 2),
            };
            bytes_after -= entry.text_len();
            let from_end = if is_fragment { bytes_after.saturating_mul(2) } else { usize::MAX };
            let distance = bytes_before[class].min(from_end);
            bytes_before[class] += entry.text_len();
            score / (1.0 + float(distance) / float(half_at.max(1)))
        })
    }

    /// Gives `each` the entries around the one at `index`, with their shares of its score.
    fn passage(&self, index: usize, mut each: impl FnMut(usize, f32)) {
        let entry = &self.entries[index];
        // What follows a heading or a short label is what the reader wants from it.
        let (level, share, half_at) = match entry.role {
            Role::Menu | Role::Secondary => return,
            Role::Heading(level) => (level, 0.9, 1200.0),
            Role::HeaderRow => (u8::MAX, 0.7, 800.0),
            Role::Row => (u8::MAX, 0.4, 100.0),
            _ if entry.text_len() < 100 => (u8::MAX, 0.8, 300.0),
            _ => (u8::MAX, 0.6, 300.0),
        };
        let ends_passage = |role| match role {
            Role::Heading(other) => other <= level,
            other => other == Role::Menu,
        };
        let mut walk = |indices: &mut dyn Iterator<Item = usize>, share: f32, half_at: f32| {
            let mut distance = 0;
            for near in indices.take(MAX_REACH) {
                let entry = &self.entries[near];
                if ends_passage(entry.role) {
                    break;
                }
                let share = if entry.role == Role::Secondary { share / 3.0 } else { share };
                each(near, share / (1.0 + float(distance) / half_at));
                distance += entry.text_len();
            }
        };
        walk(&mut (index + 1..self.entries.len()), share, half_at);
        if level == u8::MAX {
            walk(&mut (0..index).rev(), 0.35, 100.0);
        }
    }
}
