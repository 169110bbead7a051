//! Classifies up to 64 bytes at once, with one bit for each.
//!
//! A loop over a line's bytes pays for a mispredicted branch at each word. A loop over a mask's bits
//! pays for one at each line.

use wide::i8x16;

/// A part of a text, with zeros past its end. The first byte is the lowest bit of a mask.
pub(crate) struct Window {
    /// The bytes that the masks describe, and sixteen more.
    bytes: [u8; Self::LEN + 16],
    /// The bits that stand for bytes of the text.
    pub(crate) filled: u64,
}

impl Window {
    pub(crate) const LEN: usize = 64;

    /// The start of `text`.
    #[inline]
    pub(crate) fn new(text: &[u8]) -> Self {
        let filled = if text.len() < Self::LEN { (1 << text.len()) - 1 } else { u64::MAX };
        let padded = || {
            let mut bytes = [0; _];
            bytes[..text.len()].copy_from_slice(text);
            bytes
        };
        Self { bytes: text.first_chunk().copied().unwrap_or_else(padded), filled }
    }

    /// The sixteen bytes from the offset `at` of a bit.
    #[inline]
    pub(crate) fn sixteen_at(&self, at: usize) -> u128 {
        self.bytes[at % Self::LEN..].first_chunk().map_or(0, |&bytes| u128::from_le_bytes(bytes))
    }

    /// The bytes that the masks describe, with a `0` for each digit.
    #[inline]
    pub(crate) fn shape(&self) -> [u8; Self::LEN] {
        std::array::from_fn(
            |at| if self.bytes[at].is_ascii_digit() { b'0' } else { self.bytes[at] },
        )
    }

    /// Where the window holds one of `bytes`, of which none is zero.
    #[inline]
    pub(crate) fn any_of(&self, bytes: &[u8]) -> u64 {
        self.mask(|vector| any_of(vector, bytes))
    }

    /// Where the window holds a byte from `first`, which is not zero, to `last`: at most 127 values.
    #[inline]
    pub(crate) fn between(&self, first: u8, last: u8) -> u64 {
        // Moving the range to the bottom of the signed bytes leaves one comparison.
        let shift = i8x16::splat(0x80_u8.wrapping_sub(first).cast_signed());
        let end = i8x16::splat((0x81 + (last - first)).cast_signed());
        self.mask(|vector| (vector + shift).simd_lt(end))
    }

    #[inline]
    fn mask(&self, test: impl Fn(i8x16) -> i8x16) -> u64 {
        let (vectors, _) = self.bytes.as_chunks();
        let bits = |nth: usize| u64::from(test(vector(&vectors[nth])).to_bitmask()) << (16 * nth);
        bits(0) | bits(1) | bits(2) | bits(3)
    }
}

/// Clears the lowest bit that is set, and gives its offset.
#[inline]
pub(crate) fn pop(mask: &mut u64) -> usize {
    let offset = mask.trailing_zeros() as usize;
    *mask &= mask.wrapping_sub(1);
    offset
}

/// The distance from `start` to the first `one` or `other` in `text`, where that is mostly short.
#[inline]
pub(crate) fn find_either(one: u8, other: u8, text: &[u8], start: usize) -> Option<usize> {
    let rest = text.get(start..).filter(|rest| !rest.is_empty())?;
    let at = start.min(text.len().saturating_sub(16));
    let stops = |bytes| any_of(vector(bytes), &[one, other]).to_bitmask() >> (start - at);
    let near = text[at..].first_chunk().map_or(0, stops);
    if near == 0 { memchr::memchr2(one, other, rest) } else { Some(near.trailing_zeros() as usize) }
}

/// The offset of the first of any number of `stops` in `text`.
#[inline]
pub(crate) fn find_any(stops: &[u8], text: &[u8]) -> Option<usize> {
    let (chunks, rest) = text.as_chunks();
    for (nth, chunk) in chunks.iter().enumerate() {
        if let found @ 1.. = any_of(vector(chunk), stops).to_bitmask() {
            return Some(16 * nth + found.trailing_zeros() as usize);
        }
    }
    rest.iter().position(|byte| stops.contains(byte)).map(|at| 16 * chunks.len() + at)
}

#[inline]
fn vector(bytes: &[u8; 16]) -> i8x16 {
    i8x16::from_array(bytes.map(u8::cast_signed))
}

#[inline]
fn any_of(vector: i8x16, bytes: &[u8]) -> i8x16 {
    let is = |byte: u8| vector.simd_eq(i8x16::splat(byte.cast_signed()));
    bytes.iter().fold(i8x16::ZERO, |any, &byte| any | is(byte))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mask_has_a_bit_for_each_byte_that_passes_at_any_length() {
        let all = "a1, b22 ".repeat(11) + "x!y";
        for (start, end) in (1..all.len()).flat_map(|end| (0..end).map(move |start| (start, end))) {
            let text = &all.as_bytes()[..end];
            let expected = |test: fn(&u8) -> bool| {
                let bytes = text[start..].iter().take(Window::LEN).enumerate();
                bytes.fold(0, |mask, (at, byte)| mask | u64::from(test(byte)) << at)
            };
            let window = Window::new(&text[start..]);
            assert_eq!(window.between(b'0', b'9'), expected(u8::is_ascii_digit));
            assert_eq!(window.any_of(b", "), expected(|byte| b", ".contains(byte)));
            let first = |stops: &[u8]| text[start..].iter().position(|it| stops.contains(it));
            assert_eq!(find_either(b',', b'b', text, start), first(b",b"));
            assert_eq!(find_any(b"!?", &text[start..]), first(b"!?"));
            assert_eq!(window.filled, expected(|_| true));
        }
    }
}
