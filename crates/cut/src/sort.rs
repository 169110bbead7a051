//! Stable sorts by a number.
//!
//! `sort_by` compiles to about 8 kB at each call. `sort_by_cached_key` sorts only keys and indices, so
//! calls with one type of key share their code.

pub(crate) fn ascending<T>(items: &mut [T], key: impl FnMut(&T) -> usize) {
    items.sort_by_cached_key(key);
}

pub(crate) fn best_first<T>(items: &mut [T], score: impl Fn(&T) -> f32) {
    items.sort_by_cached_key(|item| rank(score(item)));
}

pub(crate) fn indices_best_first(scores: &[f32]) -> Vec<usize> {
    let key = |(&score, index): (&f32, u32)| u64::from(rank(score)) << 32 | u64::from(index);
    let mut keys: Vec<_> = scores.iter().zip(0..).map(key).collect();
    keys.sort_unstable();
    keys.into_iter().map(|key| (key & 0xffff_ffff) as usize).collect()
}

/// A number that falls as `score` rises, in the order of [`f32::total_cmp`]. Whole numbers sort several
/// times as fast as floats.
fn rank(score: f32) -> u32 {
    let bits = score.to_bits();
    if score.is_sign_negative() { bits } else { !bits & u32::MAX >> 1 }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_best_comes_first_and_equals_keep_their_order() {
        let mut items = [(-2.0, 'f'), (0.5, 'b'), (0.0, 'd'), (-1.0, 'e'), (0.5, 'c'), (9.0, 'a')];
        assert_eq!(indices_best_first(&items.map(|item| item.0)), [5, 1, 4, 2, 3, 0]);
        best_first(&mut items, |item| item.0);
        assert_eq!(items.map(|item| item.1), ['a', 'b', 'c', 'd', 'e', 'f']);
    }
}
