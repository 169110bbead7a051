//! Reduces a line to a template, which like lines share in any language.
//!
//! A sample of the text gives its frequent words. A line's *template* is its frequent words in order,
//! with a blank for each run of other words. A word with digits, such as `job17`, may be frequent by its
//! *stem*, which is the word without them. The stems of hashes and IDs differ, so those stay blanks.

use std::hash::Hasher;

use rustc_hash::{FxHashMap, FxHashSet, FxHasher};

use super::relevance::float;
use super::source::Source;
use crate::text::window::{Window, pop};
use crate::text::words::{Word, for_each_word, mix};

/// A word is frequent and a template is common from this many lines on.
pub(super) const MIN_COMMON: usize = 12;

/// The lines that the frequent words are learned from.
const SAMPLE_LINES: usize = 2000;

/// Only this many bytes of a line make its template.
const TEMPLATE_BYTES: usize = 256;

/// Of those, this many are at the end of a longer line, where a log tends to give the outcome.
const END_BYTES: usize = 48;

/// The most shapes of lines whose templates are remembered, and the new ones that may come in a row.
const MAX_SHAPES: usize = 4096;
const CREDIT: usize = 1024;

/// How closely lines are compared.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Detail {
    /// By the words between spaces, commas, quotes and brackets, at the start of a line. The evidence
    /// view keeps to this, so that an upgrade does not change its pages.
    Coarse,
    /// Also by stems, by the fields between other punctuation, and by the end of a long line.
    Fine,
}

pub(super) struct Vocabulary {
    detail: Detail,
    frequent: FxHashSet<u64>,
    /// A bit for the length of each frequent word with digits. In any other, they make no difference.
    numbered_lengths: u64,
    /// A log's lines mostly differ only in their digits, and then need not be split into words again.
    by_shape: FxHashMap<u64, u64>,
    /// Falls with each shape that is new, and rises with each that is known. At zero, they are given up.
    credit: usize,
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
        let mut counts = FxHashMap::<u64, (u32, u32, u32, u32)>::default();
        counts.reserve(source.body_lines().min(2 * SAMPLE_LINES));
        let mut sampled = 0;
        // An odd step does not fall in with lines that alternate.
        for line in source.lines().step_by((source.body_lines() / SAMPLE_LINES) | 1) {
            sampled += 1;
            let mut add = |hash, divisor, word: Word| {
                let (count, last_line, ..) =
                    counts.entry(hash).or_insert((0, 0, divisor, length_bit(word)));
                *count += u32::from(std::mem::replace(last_line, sampled) != sampled);
            };
            detail.for_each_word(line.text, |word, text| {
                add(word.hash, if word.has_digits { NUMBERED } else { PLAIN }, word);
                if let Some(stem) = detail.stem(word, text) {
                    add(stem, STEM, word);
                }
            });
        }
        let (mut frequent, mut numbered_lengths, mut own_words) = (FxHashSet::default(), 0, 0);
        for (hash, (count, _, divisor, length)) in counts {
            if count as usize >= MIN_COMMON && count >= sampled / divisor {
                frequent.insert(hash);
                numbered_lengths |= u64::from(divisor == NUMBERED) << length;
            } else if divisor == PLAIN {
                own_words += count as usize;
            }
        }
        let own_words = float(own_words) / float(sampled.max(1) as usize);
        Self {
            detail,
            frequent,
            numbered_lengths,
            by_shape: FxHashMap::default(),
            credit: CREDIT,
            own_words,
        }
    }

    pub(super) fn template(&self, line: &str) -> u64 {
        let known =
            (self.credit > 0).then(|| self.by_shape.get(&self.detail.shape(line))).flatten();
        known.copied().unwrap_or_else(|| self.read(line).0)
    }

    /// [`Self::template`], which is then quicker for the lines that differ from `line` only in digits.
    pub(super) fn learn_template(&mut self, line: &str) -> u64 {
        if self.credit == 0 {
            return self.read(line).0;
        }
        let shape = self.detail.shape(line);
        if let Some(&template) = self.by_shape.get(&shape) {
            self.credit = CREDIT.min(self.credit + 4);
            return template;
        }
        self.credit -= 1;
        let (template, digits_matter) = self.read(line);
        if !digits_matter && self.by_shape.len() < MAX_SHAPES {
            self.by_shape.insert(shape, template);
        }
        template
    }

    /// The template of `line`, and whether other digits in it could change that.
    fn read(&self, line: &str) -> (u64, bool) {
        let mut lengths = 0;
        let (mut template, mut first, mut previous, mut has_frequent) = (1, 0, 1, false);
        self.detail.for_each_word(line, |word, text| {
            let is_frequent = self.frequent.contains(&word.hash);
            let stem = || self.detail.stem(word, text).filter(|stem| self.frequent.contains(stem));
            // Zero is a blank.
            let token = if is_frequent { word.hash } else { stem().unwrap_or(0) };
            if token | previous != 0 {
                template = mix(template, token);
            }
            if first == 0 && !word.has_digits {
                first = word.hash;
            }
            lengths |= u64::from(word.has_digits) << length_bit(word);
            (previous, has_frequent) = (token, has_frequent || is_frequent);
        });
        // Two lines with no frequent word have nothing in common unless they start alike.
        let template = if has_frequent { template } else { mix(template, first) };
        (template, lengths & self.numbered_lengths != 0)
    }
}

impl Detail {
    #[inline]
    fn stem(self, word: Word, text: &[u8]) -> Option<u64> {
        if self == Self::Coarse || !word.has_digits {
            return None;
        }
        // The colon of a time comes right after the digits.
        let letters =
            text[word.start..word.end].iter().filter(|byte| !(b'0'..=b':').contains(byte));
        let hash = letters.fold(0_u64, |hash, &byte| hash.rotate_left(7) ^ u64::from(byte));
        (hash != 0).then_some(!hash)
    }

    /// A hash of the parts of `line` that count, in which all digits are alike.
    fn shape(self, line: &str) -> u64 {
        let mut hasher = FxHasher::default();
        for part in self.parts(line) {
            part.chunks(Window::LEN).for_each(|chunk| hasher.write(&Window::new(chunk).shape()));
            hasher.write_usize(part.len());
        }
        hasher.finish()
    }

    /// Gives `each` the words that count, with the text that their offsets are in.
    #[inline]
    fn for_each_word(self, line: &str, mut each: impl FnMut(Word, &[u8])) {
        for part in self.parts(line) {
            for_each_word(
                part,
                |window, base| self.separators(window, part, base),
                |word| each(word, part),
            );
        }
    }

    fn parts(self, line: &str) -> [&[u8]; 2] {
        let line = line.as_bytes();
        if self == Self::Coarse || line.len() <= TEMPLATE_BYTES {
            return [&line[..line.len().min(TEMPLATE_BYTES)], &[]];
        }
        // A fixed number of words, so that the lengths of numbers do not change the template.
        let end = &line[line.len() - END_BYTES..];
        let space = memchr::memrchr_iter(b' ', end).take(2).last();
        [&line[..TEMPLATE_BYTES - END_BYTES], &end[space.unwrap_or(0)..]]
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

fn length_bit(word: Word) -> u32 {
    u32::try_from((word.end - word.start) % 64).unwrap_or_default()
}

/// Whether the punctuation at `at` is the colon of a time or the start of a kana.
fn joins(text: &[u8], at: usize) -> bool {
    matches!(text[at..], [0xe3, 0x81..=0xff, ..])
        || at > 0 && matches!(text[at - 1..], [b'0'..=b'9', b':', b'0'..=b'9', ..])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_counter_leaves_a_template_as_it_is_and_a_usual_status_does_not() {
        let text: String =
            (1000..1100).flat_map(|n| [format!("job{n} "), "gave 200\n".into()]).collect();
        let mut vocabulary = Vocabulary::of(&Source::new(&text), Detail::Fine);
        let [usual, other_job, other_status] =
            ["job1000 gave 200", "job2345 gave 200", "job1000 gave 503"]
                .map(|it| vocabulary.learn_template(it));
        assert_eq!(usual, other_job);
        assert_ne!(usual, other_status);
    }
}
