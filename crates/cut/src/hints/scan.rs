//! Finds the keywords in many short pieces of one text.

use super::keywords::{KeywordSet, Keywords};

/// The bytes that are searched at once.
const STRETCH_BYTES: usize = 4096;

/// Searches a text a stretch at a time, because starting a search costs as much as a short line does.
pub(crate) struct KeywordScan<'a> {
    keywords: &'a Keywords,
    text: &'a [u8],
    /// `found` holds each keyword between these offsets, after its own, the last first.
    start: usize,
    end: usize,
    found: Vec<(usize, usize)>,
}

impl<'a> KeywordScan<'a> {
    pub(crate) fn new(keywords: &'a Keywords, text: &'a [u8]) -> Self {
        Self { keywords, text, start: 0, end: 0, found: Vec::new() }
    }

    /// The keywords in `piece`, which neither starts nor ends within a word. This is quick for the
    /// pieces of the text in their order, and searches any other by itself.
    #[inline]
    pub(crate) fn set_in(&mut self, piece: &[u8]) -> KeywordSet {
        let mut set = KeywordSet::default();
        let Some(first) = piece.first().filter(|_| !self.keywords.is_empty()) else { return set };
        let is_ahead = |&start: &usize| start >= self.start && piece.len() <= STRETCH_BYTES / 8;
        let Some(start) = self.text.element_offset(first).filter(is_ahead) else {
            return self.keywords.set_in(piece);
        };
        let end = start + piece.len();
        if end > self.end {
            self.search_from(start);
        }
        while let Some((at, keyword)) = self.found.pop_if(|(at, _)| *at < end) {
            if at >= start {
                set.insert(keyword);
            }
        }
        self.start = end;
        set
    }

    fn search_from(&mut self, start: usize) {
        self.end = self.text.len().min(start + STRETCH_BYTES);
        self.found.clear();
        self.keywords.find(&self.text[start..self.end], &mut |keyword, at| {
            self.found.push((start + at.start, keyword));
        });
        self.found.reverse();
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::hints::Hints;

    #[test]
    fn a_piece_has_the_same_keywords_as_it_has_alone() {
        let keywords = Keywords::new(&Hints::about("refund api 4711"));
        let line = |n: usize| {
            format!("{} {n}\n", ["a refund", "apis", "the api", ""][n % 4].repeat(n % 90))
        };
        let text: String = (4000..5000).map(line).collect();
        let mut scan = KeywordScan::new(&keywords, text.as_bytes());
        let lines = || text.lines().map(str::as_bytes);
        for piece in lines().step_by(3).chain(lines()).chain([&b"api"[..]]) {
            assert_eq!(scan.set_in(piece), keywords.set_in(piece));
        }
    }
}
