//! Finds the hints' words in a text.

use std::ops::Range;

use super::Hints;
use super::searcher::Searcher;
use super::words::{file_words, weighted_words};
use crate::sort;

/// The heaviest words of some hints, ready to be searched for.
#[derive(Debug, Default)]
pub(crate) struct Keywords {
    /// `None` if there are no words.
    searcher: Option<Searcher>,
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
            weights: Vec::new(),
            in_paths: KeywordSet(0),
            failed: false,
        };
        &NONE
    }

    pub(crate) fn new(hints: &Hints) -> Self {
        let mut words = weighted_words(hints);
        sort::best_first(&mut words, |&(_, score)| score);
        words.truncate(Self::MAX);
        let patterns = words.iter().enumerate().flat_map(|(keyword, (word, _))| {
            spellings(word).into_iter().map(move |it| (keyword, it))
        });
        let searcher = (!words.is_empty()).then(|| Searcher::new(patterns));
        let file_words = file_words(hints);
        let in_paths = words.iter().enumerate().filter(|(_, (word, _))| file_words.contains(word));
        let in_paths = KeywordSet(in_paths.fold(0, |set, (keyword, _)| set | 1 << keyword));
        let weights = words.into_iter().map(|(_, weight)| weight).collect();
        Self { searcher, weights, in_paths, failed: hints.failed }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.searcher.is_none()
    }

    /// About 1 for an ordinary word, and 2 for a name such as `parse_header`.
    pub(crate) fn weight(&self, keyword: usize) -> f32 {
        self.weights[keyword]
    }

    /// Gives `found` each keyword that starts a word of `text`, and where, from left to right.
    #[inline]
    pub(crate) fn find(&self, text: &[u8], found: &mut dyn FnMut(usize, Range<usize>)) {
        if let Some(searcher) = &self.searcher {
            searcher.find(text, found);
        }
    }

    #[inline]
    pub(crate) fn set_in(&self, text: &[u8]) -> KeywordSet {
        let mut set = KeywordSet::default();
        self.find(text, &mut |keyword, _| set.insert(keyword));
        set
    }

    /// The bytes of the longest keyword in `text`, or zero.
    pub(crate) fn longest_in(&self, text: &[u8]) -> usize {
        let mut longest = 0;
        self.find(text, &mut |_, at| longest = at.len().max(longest));
        longest
    }
}

impl KeywordSet {
    pub(crate) fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub(crate) fn contains(self, keyword: usize) -> bool {
        self.0 & 1 << keyword != 0
    }

    pub(crate) fn insert(&mut self, keyword: usize) {
        self.0 |= 1 << keyword;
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
            ("internationalization", "internationalizable", false),
            ("internationalization", "INTERNATIONALIZATIONS", true),
            ("ошибка", "Ошибка: нет", true),
            ("为什么支付失败", "订单支付超时", true),
            ("let us look at the file", "look at the file", false),
        ] {
            let keywords = Keywords::new(&Hints::about(about));
            for indent in 0..70 {
                let found = keywords.set_in(format!("{:indent$}{text}", "").as_bytes());
                assert_eq!(!found.is_empty(), matches, "{about} in {text} at {indent}");
            }
        }
    }
}
