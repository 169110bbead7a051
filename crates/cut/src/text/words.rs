//! Splits a text into words and hashes them, without a loop over its bytes.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use super::window::{Window, pop};

/// For each length, the bits of that many bytes.
static BYTE_MASKS: [u128; 17] = {
    let (mut masks, mut len) = ([u128::MAX; 17], 0);
    while len < 16 {
        masks[len] = (1 << (8 * len)) - 1;
        len += 1;
    }
    masks
};

#[derive(Clone, Copy)]
pub(crate) struct Word {
    pub(crate) start: usize,
    pub(crate) end: usize,
    pub(crate) hash: u64,
    pub(crate) has_digits: bool,
    /// A line feed stands between this word and the one before.
    pub(crate) starts_line: bool,
}

/// Gives `each` the words of `text`. `separators` finds the bytes between them in a window, which
/// starts at the offset that it is given.
#[inline]
pub(crate) fn for_each_word(
    text: &[u8],
    separators: impl Fn(&Window, usize) -> u64,
    mut each: impl FnMut(Word),
) {
    let (mut base, mut has_break) = (0, false);
    // The start of a word that has filled a window, and whether it has digits so far.
    let (mut long_start, mut is_long_numbered) = (None, false);
    while base < text.len() {
        let window = Window::new(&text[base..]);
        let inside = window.filled & !separators(&window, base);
        let digits = window.between(b'0', b'9') | u64::from(std::mem::take(&mut is_long_numbered));
        if inside == u64::MAX {
            (long_start, is_long_numbered) = (long_start.or(Some(base)), digits != 0);
            // The word's last byte so far starts the next window.
            base += Window::LEN - 1;
            continue;
        }
        // A digit makes a sum carry through its word, into the bit after it. So does a line feed
        // through the gap between two words.
        let after_digits = inside.wrapping_add(digits);
        let (after_breaks, ends_in_break) = (!inside).carrying_add(window.any_of(b"\n"), has_break);
        let (mut starts, mut ends) = (inside & !(inside << 1), inside << 1 & !inside);
        while ends != 0 {
            let (first, after) = (pop(&mut starts), pop(&mut ends));
            let (start, end) = (long_start.take().unwrap_or(base + first), base + after);
            let hash = match BYTE_MASKS.get(end - start) {
                Some(mask) => hash_short(window.sixteen_at(first) & mask),
                None => FxBuildHasher.hash_one(&text[start..end]),
            };
            let (has_digits, starts_line) =
                (after_digits >> after & 1 == 1, after_breaks >> first & 1 == 1);
            each(Word { start, end, hash, has_digits, starts_line });
        }
        // The next window starts with the word that this one ends within.
        let next = pop(&mut starts);
        has_break = if next == Window::LEN { ends_in_break } else { after_breaks >> next & 1 == 1 };
        base += next;
    }
}

/// A hash of a sequence, from that of its start and its next `item`.
#[inline]
pub(crate) fn mix(hash: u64, item: u64) -> u64 {
    (hash.rotate_left(23) ^ item).wrapping_mul(0x517c_c1b7_2722_0a95)
}

#[inline]
#[expect(clippy::cast_possible_truncation, reason = "the casts take halves")]
fn hash_short(word: u128) -> u64 {
    let (low, high) =
        (word as u64 ^ 0x243f_6a88_85a3_08d3, (word >> 64) as u64 ^ 0x1319_8a2e_0370_7344);
    let product = u128::from(low) * u128::from(high);
    product as u64 ^ (product >> 64) as u64
}

#[cfg(test)]
mod tests {
    use super::*;

    fn words(text: &str) -> Vec<Word> {
        let mut words = Vec::new();
        for_each_word(text.as_bytes(), |window, _| window.any_of(b" \n"), |word| words.push(word));
        words
    }

    #[test]
    fn a_word_is_the_same_wherever_it_stands() {
        let (long, gap) = ("y".repeat(130), " ".repeat(70));
        let all = format!("a \n job17 x{long}\n1{long} {long}2 longer_than_sixteen\n{gap}b c3");
        for (start, end) in (0..200).flat_map(|cut| [(cut, all.len()), (0, all.len() - cut)]) {
            let text = &all[start..end];
            let found = words(text);
            assert!(found.iter().map(|it| &text[it.start..it.end]).eq(text.split_whitespace()));
            let mut previous_end = 0;
            for Word { start, end, hash, has_digits, starts_line } in found {
                assert_eq!(hash, words(&text[start..end])[0].hash);
                assert_eq!(has_digits, text[start..end].contains(|c: char| c.is_ascii_digit()));
                assert_eq!(starts_line, text[previous_end..start].contains('\n'));
                previous_end = end;
            }
        }
        assert_ne!(words("ab")[0].hash, words("ba")[0].hash);
    }
}
