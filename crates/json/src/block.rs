//! Looks at many bytes at once, and answers with one bit for each.
//!
//! In a log that travels as a JSON string, escapes are too close together for a call into `memchr`
//! to pay, and too irregular for the processor to predict.

use memchr::memchr2;
use wide::u8x16;

/// `VECTORS` times sixteen bytes, at most 64. The first byte is the lowest bit of a mask.
#[derive(Clone, Copy)]
pub(crate) struct Block<const VECTORS: usize>([u8x16; VECTORS]);

/// The widest block that a mask can describe.
pub(crate) type Block64 = Block<4>;

impl<const VECTORS: usize> Block<VECTORS> {
    pub(crate) const LEN: usize = 16 * VECTORS;

    /// The start of `bytes`, with zeros for any that are missing.
    #[inline]
    pub(crate) fn new(bytes: &[u8]) -> Self {
        let (vectors, _) = bytes.as_chunks();
        let Some(all) = vectors.first_chunk() else { return Self::padded(bytes) };
        Self(all.map(u8x16::from_array))
    }

    #[cold]
    fn padded(bytes: &[u8]) -> Self {
        let mut vectors = [[0; 16]; VECTORS];
        vectors.as_flattened_mut()[..bytes.len()].copy_from_slice(bytes);
        Self(vectors.map(u8x16::from_array))
    }

    /// Where the block holds `byte`.
    #[inline]
    pub(crate) fn equal(self, byte: u8) -> u64 {
        self.mask(|vector| vector.simd_eq(u8x16::splat(byte)))
    }

    /// Where the block holds a byte below the space.
    #[inline]
    pub(crate) fn controls(self) -> u64 {
        self.mask(is_control)
    }

    /// Where the block holds a quote, a backslash or a byte below the space.
    #[inline]
    pub(crate) fn string_stops(self) -> u64 {
        let is = |vector: u8x16, byte| vector.simd_eq(u8x16::splat(byte));
        self.mask(|vector| is(vector, b'"') | is(vector, b'\\') | is_control(vector))
    }

    #[inline]
    fn mask(self, test: impl Fn(u8x16) -> u8x16) -> u64 {
        let mut mask = 0;
        for (index, vector) in self.0.into_iter().enumerate() {
            mask |= u64::from(test(vector).to_bitmask()) << (16 * index);
        }
        mask
    }
}

#[inline]
fn is_control(vector: u8x16) -> u8x16 {
    vector.simd_eq(vector.min(u8x16::splat(b' ' - 1)))
}

/// The first `one` or `other` in `bytes`, where that is mostly within `VECTORS` times sixteen bytes.
#[inline]
pub fn find_near<const VECTORS: usize>(one: u8, other: u8, bytes: &[u8]) -> Option<usize> {
    debug_assert!(one != 0 && other != 0, "a short block is padded with zeros");
    let near = Block::<VECTORS>::new(bytes);
    offsets(near.equal(one) | near.equal(other)).next().or_else(|| memchr2(one, other, bytes))
}

/// The offsets of the bits that are set, in order.
#[inline]
pub(crate) fn offsets(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let offset = (mask != 0).then(|| mask.trailing_zeros() as usize);
        mask &= mask.wrapping_sub(1);
        offset
    })
}
