//! Reduces a line to a template, which like lines share in any language.
//!
//! A sample of the text gives its frequent words. A line's *template* is its frequent words in order,
//! with a blank for each run of other words. A word with digits, such as `job17`, may be frequent by its
//! *stem*, which is the word without them. The stems of hashes and IDs differ, so those stay blanks.

use rustc_hash::{FxHashMap, FxHashSet};

use super::relevance::float;
use super::source::Source;
use crate::text::window::Window;
use crate::text::words::{Word, for_each_word, mix, pop};

/// A word is frequent and a template is common from this many lines on.
pub(super) const MIN_COMMON: usize = 12;

/// The lines that the frequent words are learned from.
const SAMPLE_LINES: usize = 2000;

/// Only this many bytes of a line make its template.
const TEMPLATE_BYTES: usize = 256;

/// Of those, this many are at the end of a longer line, where a log tends to give the outcome.
const END_BYTES: usize = 48;

/// How closely lines are compared.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Detail {
    /// By the words between spaces, commas, quotes and brackets, at the start of a line. The evidence
    /// view keeps to this, because a policy's digest pins its pages.
    Coarse,
    /// Also by stems, by the fields between other punctuation, and by the end of a long line.
    Fine,
}

pub(super) struct Vocabulary {
    detail: Detail,
    frequent: FxHashSet<u64>,
    /// The words of an average line that are neither frequent nor numbers, as in a changelog's entry.
    pub(super) own_words: f32,
}

impl Vocabulary {
    /// The words in a fiftieth of the sampled lines, and the stems in a tenth. A whole word with a
    /// digit must be in half of them, as a status code is and a counter is not.
    pub(super) fn of(source: &Source<'_>, detail: Detail) -> Self {
        // Each of these divides the sampled lines.
        const PLAIN: u32 = 50;
        const STEM: u32 = 10;
        const NUMBERED: u32 = 2;
        let mut counts = FxHashMap::<u64, (u32, u32, u32)>::default();
        counts.reserve(source.body_lines().min(2 * SAMPLE_LINES));
        let mut sampled = 0;
        // An odd step does not fall in with lines that alternate.
        for line in source.lines().step_by((source.body_lines() / SAMPLE_LINES) | 1) {
            sampled += 1;
            let mut add = |hash, divisor| {
                let (count, last_line, _) = counts.entry(hash).or_insert((0, 0, divisor));
                *count += u32::from(std::mem::replace(last_line, sampled) != sampled);
            };
            detail.for_each_word(line.text, |word| {
                add(word.hash, if word.has_digits { NUMBERED } else { PLAIN });
                if let Some(stem) = detail.stem(word) {
                    add(stem, STEM);
                }
            });
        }
        let (mut frequent, mut own_words) = (FxHashSet::default(), 0);
        for (hash, (count, _, divisor)) in counts {
            if count as usize >= MIN_COMMON && count >= sampled / divisor {
                frequent.insert(hash);
            } else if divisor == PLAIN {
                own_words += count as usize;
            }
        }
        Self { detail, frequent, own_words: float(own_words) / float(sampled.max(1) as usize) }
    }

    pub(super) fn template(&self, line: &str) -> u64 {
        let (mut template, mut first, mut is_blank, mut has_frequent) = (1, None, false, false);
        self.detail.for_each_word(line, |word| {
            let is_frequent = self.frequent.contains(&word.hash);
            let token = if is_frequent {
                Some(word.hash)
            } else {
                self.detail.stem(word).filter(|stem| self.frequent.contains(stem))
            };
            if token.is_some() || !is_blank {
                template = mix(template, token.unwrap_or(0));
            }
            first = first.or((!word.has_digits).then_some(word.hash));
            (is_blank, has_frequent) = (token.is_none(), has_frequent || is_frequent);
        });
        // Two lines with no frequent word have nothing in common unless they start alike.
        if has_frequent { template } else { mix(template, first.unwrap_or(0)) }
    }
}

impl Detail {
    fn stem(self, word: Word<'_>) -> Option<u64> {
        if self == Self::Coarse || !word.has_digits {
            return None;
        }
        // The colon of a time comes right after the digits.
        let letters = word.text.iter().filter(|byte| !(b'0'..=b':').contains(byte));
        let hash = letters.fold(0_u64, |hash, &byte| hash.rotate_left(7) ^ u64::from(byte));
        (hash != 0).then_some(!hash)
    }

    fn for_each_word(self, line: &str, mut each: impl FnMut(Word<'_>)) {
        let line = line.as_bytes();
        let parts = if self == Self::Fine && line.len() > TEMPLATE_BYTES {
            // A fixed number of words, so that the lengths of numbers do not change the template.
            let end = &line[line.len() - END_BYTES..];
            let space = memchr::memrchr_iter(b' ', end).take(2).last();
            &[&line[..TEMPLATE_BYTES - END_BYTES], &end[space.unwrap_or(0)..]][..]
        } else {
            &[&line[..line.len().min(TEMPLATE_BYTES)]]
        };
        for part in parts {
            for_each_word(part, |window, base| self.separators(window, part, base), &mut each);
        }
    }

    /// `window` is at the offset `base` in `text`.
    #[inline]
    fn separators(self, window: &Window, text: &[u8], base: usize) -> u64 {
        let mut separators = window.any_of(b" \t,=\"'()[]");
        // The last two are the first bytes of CJK and of full-width punctuation.
        let mut others = if self == Self::Fine { window.any_of(b":;|\xe3\xef") } else { 0 };
        while others != 0 {
            let at = pop(&mut others);
            separators |= u64::from(!joins(text, base + at)) << at;
        }
        separators
    }
}

/// Whether the punctuation at `at` is the colon of a time or the start of a kana.
fn joins(text: &[u8], at: usize) -> bool {
    matches!(text[at..], [0xe3, 0x81..=0xff, ..])
        || at > 0 && matches!(text[at - 1..], [b'0'..=b'9', b':', b'0'..=b'9', ..])
}
