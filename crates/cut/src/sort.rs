//! Stable sorts by a number.
//!
//! `sort_by` compiles to about 8 kB at each call. `sort_by_cached_key` sorts only keys and indices, so
//! calls with one type of key share their code.

use std::cmp::Reverse;

pub(crate) fn ascending<T>(items: &mut [T], key: impl FnMut(&T) -> usize) {
    items.sort_by_cached_key(key);
}

/// The highest score first, in the order of [`f32::total_cmp`].
pub(crate) fn best_first<T>(items: &mut [T], score: impl Fn(&T) -> f32) {
    items.sort_by_cached_key(|item| {
        let bits = score(item).to_bits();
        Reverse(if bits >> 31 == 0 { bits | 1 << 31 } else { !bits })
    });
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_best_comes_first_and_equals_keep_their_order() {
        let mut items = [(-2.0, 'f'), (0.5, 'b'), (0.0, 'd'), (-1.0, 'e'), (0.5, 'c'), (9.0, 'a')];
        best_first(&mut items, |item| item.0);
        assert_eq!(items.map(|item| item.1), ['a', 'b', 'c', 'd', 'e', 'f']);
    }
}
