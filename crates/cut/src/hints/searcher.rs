//! Finds any of some words at the starts of a text's words, whatever the case of their ASCII letters.
//!
//! It looks only where a word starts, which makes it several times as fast as `aho-corasick`.

use std::ops::Range;

use crate::text::window::{Window, pop};

const HASH_BITS: u32 = 13;

#[derive(Debug)]
pub(super) struct Searcher {
    /// The patterns, in groups by a hash of their first three bytes. The first group is empty.
    groups: Vec<Vec<Pattern>>,
    group_of: Box<[u8; 1 << HASH_BITS]>,
    /// Every pattern starts with an ASCII letter or digit.
    is_plain: bool,
}

#[derive(Debug)]
struct Pattern {
    keyword: usize,
    text: Box<[u8]>,
    /// The first sixteen bytes, and those of their bits that a match has too.
    opening: u128,
    significant: u128,
}

impl Searcher {
    /// Takes at most 255 spellings, each with the index of its keyword.
    pub(super) fn new(spellings: impl Iterator<Item = (usize, String)>) -> Self {
        let (mut groups, mut group_of) = (vec![Vec::new()], Box::new([0; 1 << HASH_BITS]));
        for (keyword, text) in spellings.filter(|(_, text)| text.len() >= 3) {
            let text = text.into_bytes().into_boxed_slice();
            let group = &mut group_of[hash(Window::new(&text).sixteen_at(0))];
            if *group == 0 {
                *group = u8::try_from(groups.len()).expect("there are fewer spellings than that");
                groups.push(Vec::new());
            }
            let bits = |byte: &u8| if byte.is_ascii_alphabetic() { !0x20 } else { u8::MAX };
            let significant = Window::new(&text.iter().map(bits).collect::<Vec<_>>()).sixteen_at(0);
            let opening = Window::new(&text).sixteen_at(0) & significant;
            groups[usize::from(*group)].push(Pattern { keyword, text, opening, significant });
        }
        let is_plain = groups.iter().flatten().all(|it| it.text[0].is_ascii_alphanumeric());
        Self { groups, group_of, is_plain }
    }

    /// Gives `found` each keyword that starts a word of `text` or a hump of one, from left to right.
    pub(super) fn find(&self, text: &[u8], found: &mut dyn FnMut(usize, Range<usize>)) {
        // The classes of the last byte of the window before.
        let mut before = [0; 3];
        for base in (0..text.len().saturating_sub(2)).step_by(Window::LEN) {
            let window = Window::new(&text[base..]);
            let (lower, upper) = (window.between(b'a', b'z'), window.between(b'A', b'Z'));
            let digits = window.between(b'0', b'9');
            let opens = |class: u64, joined: u64, before: u64| class & !(joined << 1 | before);
            let mut starts = opens(lower, lower | upper, before[0] | before[1])
                | opens(upper, upper, before[1])
                | opens(digits, digits, before[2]);
            if !self.is_plain {
                // In a script without spaces, a keyword is any two characters, such as a dash and a kanji.
                let others = window.between(0xc0, 0xff);
                starts |= (others | others >> 1 | 1 << 63) & !(lower | upper | digits);
            }
            before = [lower >> 63, upper >> 63, digits >> 63];
            // The candidates are sifted first, in a loop that has no branch to mispredict.
            let group_at = |at| usize::from(self.group_of[hash(window.sixteen_at(at))]);
            let mut candidates = starts;
            while starts != 0 {
                let at = pop(&mut starts);
                candidates ^= u64::from(group_at(at) == 0) << at;
            }
            while candidates != 0 {
                let bit = pop(&mut candidates);
                let (at, opening) = (base + bit, window.sixteen_at(bit));
                for pattern in &self.groups[group_at(bit)] {
                    if opening & pattern.significant == pattern.opening && pattern.ends(text, at) {
                        found(pattern.keyword, at..at + pattern.text.len());
                    }
                }
            }
        }
    }
}

impl Pattern {
    /// Whether the pattern, whose opening is at `at`, goes on to its end. A short one or a number
    /// must end a word too.
    fn ends(&self, text: &[u8], at: usize) -> bool {
        let end = at + self.text.len();
        let Some(found @ [.., last]) = text.get(at..end) else { return false };
        let ends_word = || match text.get(end) {
            Some(next) if last.is_ascii_alphabetic() && next.is_ascii_alphabetic() => {
                last.is_ascii_lowercase() && next.is_ascii_uppercase()
            }
            next => !(last.is_ascii_digit() && next.is_some_and(u8::is_ascii_digit)),
        };
        (found.len() <= 16 || found.eq_ignore_ascii_case(&self.text))
            && (found.len() > 3 && !last.is_ascii_digit() || ends_word())
    }
}

/// A hash of the first three bytes of `opening`, which is the same for a letter in either case.
fn hash(opening: u128) -> usize {
    let folded = (opening & 0x00df_dfdf) as u32;
    (folded.wrapping_mul(0x9e37_79b1) >> (u32::BITS - HASH_BITS)) as usize
}
