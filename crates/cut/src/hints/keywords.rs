//! Finds the hints' words in a text.

use std::ops::Range;

use aho_corasick::{AhoCorasick, FindOverlappingIter, Input};

use super::Hints;
use super::words::{file_words, weighted_words};

/// The heaviest words of some hints, ready to be searched for.
#[derive(Debug, Default)]
pub(crate) struct Keywords {
    /// `None` if there are no words.
    searcher: Option<Searcher>,
    /// The keyword that each of the searcher's patterns spells.
    keyword_of: Vec<u8>,
    weights: Vec<f32>,
    /// The keywords in the paths of the files that the call names.
    pub(crate) in_paths: KeywordSet,
    /// The tool reported a failure.
    pub(crate) failed: bool,
}

/// Some of the keywords, one bit for each.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct KeywordSet(u64);

impl Keywords {
    pub(crate) const MAX: usize = 64;

    pub(crate) fn none() -> &'static Self {
        static NONE: Keywords = Keywords {
            searcher: None,
            keyword_of: Vec::new(),
            weights: Vec::new(),
            in_paths: KeywordSet(0),
            failed: false,
        };
        &NONE
    }

    pub(crate) fn new(hints: &Hints) -> Self {
        let mut words = weighted_words(hints);
        words.sort_by(|(_, a), (_, b)| b.total_cmp(a));
        words.truncate(Self::MAX);
        let (keyword_of, patterns): (Vec<u8>, Vec<String>) = (0..)
            .zip(&words)
            .flat_map(|(index, (word, _))| spellings(word).into_iter().map(move |it| (index, it)))
            .unzip();
        let searcher = Searcher::new(&patterns);
        let file_words = file_words(hints);
        let in_paths = words.iter().enumerate().filter(|(_, (word, _))| file_words.contains(word));
        let in_paths = KeywordSet(in_paths.fold(0, |set, (keyword, _)| set | 1 << keyword));
        let weights = words.into_iter().map(|(_, weight)| weight).collect();
        Self { searcher, keyword_of, weights, in_paths, failed: hints.failed }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.searcher.is_none()
    }

    /// About 1 for an ordinary word, and 2 for a name such as `parse_header`.
    pub(crate) fn weight(&self, keyword: usize) -> f32 {
        self.weights[keyword]
    }

    /// Each keyword that starts a word of `text`, and where.
    pub(crate) fn find<'a>(
        &'a self,
        text: &'a [u8],
    ) -> impl Iterator<Item = (usize, Range<usize>)> {
        let found = self.searcher.as_ref().and_then(|it| it.find(text));
        found
            .into_iter()
            .flatten()
            .filter(|found| is_word(text, found.range()))
            .map(|found| (self.keyword_of[found.pattern().as_usize()].into(), found.range()))
    }

    pub(crate) fn set_in(&self, text: &[u8]) -> KeywordSet {
        KeywordSet(self.find(text).fold(0, |set, (keyword, _)| set | 1 << keyword))
    }
}

/// Most lines have no keyword, and a table of the patterns' first three bytes rules those out in half
/// the time that the automaton takes.
#[derive(Debug)]
struct Searcher {
    automaton: AhoCorasick,
    starts: Box<[bool; 1 << Self::HASH_BITS]>,
}

impl Searcher {
    const HASH_BITS: u32 = 13;

    fn new(patterns: &[String]) -> Option<Self> {
        patterns.first()?;
        let mut starts = Box::new([false; 1 << Self::HASH_BITS]);
        for start in patterns.iter().filter_map(|pattern| pattern.as_bytes().first_chunk()) {
            starts[Self::hash(*start)] = true;
        }
        let mut builder = AhoCorasick::builder();
        let automaton =
            builder.ascii_case_insensitive(true).prefilter(false).build(patterns).ok()?;
        Some(Self { automaton, starts })
    }

    fn find<'a>(&'a self, text: &'a [u8]) -> Option<FindOverlappingIter<'a, 'a>> {
        let first = text.array_windows().position(|&bytes| self.starts[Self::hash(bytes)])?;
        Some(self.automaton.find_overlapping_iter(Input::new(text).range(first..)))
    }

    /// The same for a letter in either case.
    fn hash([a, b, c]: [u8; 3]) -> usize {
        let folded = u32::from_le_bytes([a, b, c, 0]) | 0x0020_2020;
        (folded.wrapping_mul(0x9e37_79b1) >> (u32::BITS - Self::HASH_BITS)) as usize
    }
}

impl KeywordSet {
    pub(crate) fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub(crate) fn contains(self, keyword: usize) -> bool {
        self.0 & 1 << keyword != 0
    }

    pub(crate) fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub(crate) fn iter(self) -> impl Iterator<Item = usize> {
        let remaining = std::iter::successors(Some(self.0), |set| Some(set & set.wrapping_sub(1)));
        remaining.take_while(|&set| set != 0).map(|set| set.trailing_zeros() as usize)
    }
}

/// The searcher ignores the case of ASCII alone, so another word is also tried with capitals.
fn spellings(word: &str) -> Vec<String> {
    let first = word.ceil_char_boundary(1);
    let mut all = vec![word.to_owned()];
    if !word.is_ascii() {
        all.extend([word[..first].to_uppercase() + &word[first..], word.to_uppercase()]);
    }
    all.dedup();
    all
}

/// Whether `found` starts a word or a hump of one. A short keyword or a number must end one too.
fn is_word(text: &[u8], found: Range<usize>) -> bool {
    let is_boundary = |at: usize| match (at.checked_sub(1).map(|before| text[before]), text.get(at))
    {
        (Some(before), Some(after))
            if before.is_ascii_alphabetic() && after.is_ascii_alphabetic() =>
        {
            before.is_ascii_lowercase() && after.is_ascii_uppercase()
        }
        (Some(before), Some(after)) => !(before.is_ascii_digit() && after.is_ascii_digit()),
        _ => true,
    };
    let may_go_on = found.len() > 3 && !text[found.end - 1].is_ascii_digit();
    is_boundary(found.start) && (may_go_on || is_boundary(found.end))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_keyword_matches_the_forms_of_its_word_and_no_other_word() {
        for (about, text, matches) in [
            ("the lookups", "class IsNullLookup:", true),
            ("parsing dates", "fn parse_date()", true),
            ("the validation", "def validate(self):", true),
            ("cart", "a descartes", false),
            ("api", "rapid apis", false),
            ("order 4711", "id=47110", false),
            ("ошибка", "Ошибка: нет", true),
            ("为什么支付失败", "订单支付超时", true),
            ("let us look at the file", "look at the file", false),
        ] {
            let found = Keywords::new(&Hints::about(about)).set_in(text.as_bytes());
            assert_eq!(!found.is_empty(), matches, "{about} in {text}");
        }
    }
}
