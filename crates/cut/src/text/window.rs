//! Classifies up to 64 bytes at once, with one bit for each.
//!
//! A loop over a line's bytes pays for a mispredicted branch at each word. A loop over a mask's bits
//! pays for one at each line.

use wide::u8x16;

/// The start of a text. Its first byte is the lowest bit of a mask.
#[derive(Clone, Copy)]
pub(crate) struct Window {
    /// Each vector with its offset. In a short text they overlap, which spares a copy.
    vectors: [(u8x16, usize); 4],
    /// The bits that stand for bytes of the text.
    pub(crate) filled: u64,
}

impl Window {
    pub(crate) const LEN: usize = 64;

    /// The bytes of `text` from the offset `start`, which is within it.
    #[inline]
    pub(crate) fn new(text: &[u8], start: usize) -> Self {
        let rest = &text[start..];
        let filled = u64::MAX >> Self::LEN.saturating_sub(rest.len());
        let Some(last) = rest.len().checked_sub(16) else {
            let vector = u8x16::from_array(sixteen_at(text, start).to_le_bytes());
            return Self { vectors: [(vector, 0); 4], filled };
        };
        let vector = |at: usize| {
            let at = at.min(last);
            (u8x16::from_array(rest[at..].first_chunk().copied().unwrap_or_default()), at)
        };
        Self { vectors: [vector(0), vector(16), vector(32), vector(48)], filled }
    }

    /// Where the window holds one of `bytes`, of which none is zero.
    #[inline]
    pub(crate) fn any_of(&self, bytes: &[u8]) -> u64 {
        self.mask(|vector| {
            bytes.iter().fold(u8x16::ZERO, |any, &byte| any | vector.simd_eq(u8x16::splat(byte)))
        })
    }

    /// Where the window holds a byte from `first`, which is not zero, to `last`.
    #[inline]
    pub(crate) fn between(&self, first: u8, last: u8) -> u64 {
        self.mask(|vector| {
            let above = vector - u8x16::splat(first);
            above.simd_eq(above.min(u8x16::splat(last - first)))
        })
    }

    #[inline]
    fn mask(&self, test: impl Fn(u8x16) -> u8x16) -> u64 {
        let bits = |(vector, at)| u64::from(test(vector).to_bitmask()) << at;
        let [a, b, c, d] = self.vectors;
        bits(a) | bits(b) | bits(c) | bits(d)
    }
}

/// The sixteen bytes from `start`, which is within `text`, with zeros for those past its end.
#[inline]
pub(crate) fn sixteen_at(text: &[u8], start: usize) -> u128 {
    let at = start.min(text.len().saturating_sub(16));
    let bytes =
        text[at..].first_chunk().map_or_else(|| padded(text), |it| u128::from_le_bytes(*it));
    bytes >> (8 * (start - at))
}

/// Two reads that overlap cover a `text` of under sixteen bytes.
fn padded(text: &[u8]) -> u128 {
    if let (Some(&first), Some(&last)) = (text.first_chunk(), text.last_chunk()) {
        let [first, last] = [first, last].map(|it| u128::from(u64::from_le_bytes(it)));
        first | last << (8 * (text.len() - 8))
    } else {
        text.iter().rev().fold(0, |bytes, &byte| bytes << 8 | u64::from(byte)).into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mask_has_a_bit_for_each_byte_that_passes_at_any_length() {
        let all = "a1, b22 ".repeat(12);
        for (start, end) in (1..all.len()).flat_map(|end| (0..end).map(move |start| (start, end))) {
            let text = &all.as_bytes()[..end];
            let expected = |test: fn(&u8) -> bool| {
                let bytes = text[start..].iter().take(Window::LEN).enumerate();
                bytes.fold(0, |mask, (at, byte)| mask | u64::from(test(byte)) << at)
            };
            let window = Window::new(text, start);
            assert_eq!(window.between(b'0', b'9'), expected(u8::is_ascii_digit));
            assert_eq!(window.any_of(b", "), expected(|byte| b", ".contains(byte)));
            assert_eq!(window.filled, expected(|_| true));
        }
    }
}
