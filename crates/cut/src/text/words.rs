//! Splits a line into words and hashes them, without a loop over its bytes.

use std::hash::BuildHasher;
use std::ops::Range;

use rustc_hash::FxBuildHasher;

use super::window::{Window, sixteen_at};

#[derive(Clone, Copy)]
pub(crate) struct Word<'a> {
    pub(crate) text: &'a [u8],
    pub(crate) hash: u64,
    pub(crate) has_digits: bool,
}

/// Gives `each` the words of `line`. `separators` finds the bytes between them in a window, which
/// starts at the offset that it is given.
#[inline]
pub(crate) fn for_each_word<'a>(
    line: &'a [u8],
    separators: impl Fn(&Window, usize) -> u64,
    mut each: impl FnMut(Word<'a>),
) {
    // The start of a word that goes on past the window, and whether it has digits so far.
    let (mut open, mut carry) = (None, false);
    for base in (0..=line.len()).step_by(Window::LEN) {
        let (inside, digits) = if base < line.len() {
            let window = Window::new(line, base);
            (window.filled & !separators(&window, base), window.between(b'0', b'9'))
        } else {
            (0, 0)
        };
        let follows = inside << 1 | u64::from(open.is_some());
        let (mut starts, mut ends) = (inside & !follows, follows & !inside);
        // A digit makes the sum carry through its word, into the bit after it.
        let after_digits;
        (after_digits, carry) = inside.carrying_add(digits, carry);
        while ends != 0 {
            let start = open.take().unwrap_or_else(|| base + pop(&mut starts));
            let end = pop(&mut ends);
            let (range, has_digits) = (start..base + end, after_digits >> end & 1 == 1);
            each(Word { text: &line[range.clone()], hash: hash(line, range), has_digits });
        }
        if starts != 0 {
            open = Some(base + pop(&mut starts));
        }
    }
}

/// Clears the lowest bit that is set, and gives its offset.
#[inline]
pub(crate) fn pop(mask: &mut u64) -> usize {
    let offset = mask.trailing_zeros() as usize;
    *mask &= mask.wrapping_sub(1);
    offset
}

/// A hash of a sequence, from that of its start and its next `item`.
#[inline]
pub(crate) fn mix(hash: u64, item: u64) -> u64 {
    (hash.rotate_left(23) ^ item).wrapping_mul(0x517c_c1b7_2722_0a95)
}

#[inline]
fn hash(line: &[u8], word: Range<usize>) -> u64 {
    if word.len() > 16 {
        return FxBuildHasher.hash_one(&line[word]);
    }
    let bytes = (sixteen_at(line, word.start) << (8 * (16 - word.len()))).to_le_bytes();
    let (halves, _) = bytes.as_chunks();
    let half = |at: usize| u64::from_le_bytes(halves[at]);
    mix(mix(0, half(1).swap_bytes()), half(0).swap_bytes())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn words(line: &[u8]) -> Vec<Word<'_>> {
        let mut words = Vec::new();
        for_each_word(line, |window, _| window.any_of(b" "), |word| words.push(word));
        words
    }

    #[test]
    fn a_word_is_the_same_wherever_it_stands() {
        let all = format!("a  job17 x{} 1{0} {0}2 longer_than_sixteen b c3", "y".repeat(130));
        for (start, end) in (0..80).flat_map(|cut| [(cut, all.len()), (0, all.len() - cut)]) {
            let line = &all[start..end];
            let alone = |word: &str| {
                (words(word.as_bytes())[0].hash, word.contains(|c: char| c.is_ascii_digit()))
            };
            let found =
                words(line.as_bytes()).into_iter().map(|it| (it.text, (it.hash, it.has_digits)));
            assert!(
                found.eq(line.split_whitespace().map(|it| (it.as_bytes(), alone(it)))),
                "{line}"
            );
        }
        assert_ne!(words(b"ab")[0].hash, words(b"ba")[0].hash);
    }
}
