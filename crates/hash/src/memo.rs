//! Remembers the SHA-256 of long inputs that come again and again.
//!
//! An input is known again by its `HighwayHash`, which takes a fraction of the time. That hash has a
//! random key and never leaves this module, so nobody can make two inputs collide.

use std::sync::LazyLock;

use hashlink::LruCache;
use highway::{HighwayHash, HighwayHasher, Key};
use parking_lot::Mutex;

use crate::{Sha256, Update};

/// The most hashes that are kept. They take about 3 MB.
const CAPACITY: usize = 28_000;

/// A shorter input is hashed as quickly as it is looked up.
const MIN_BYTES: usize = 512;

static MEMO: LazyLock<Memo> = LazyLock::new(|| Memo::new(CAPACITY));

/// The SHA-256 of the bytes that `write` gives. It may be called twice, and must give the same again.
pub fn memoized_sha256(write: &dyn Fn(&mut dyn Update)) -> [u8; 32] {
    MEMO.sha256(write)
}

struct Memo {
    key: Key,
    hashes: Mutex<LruCache<[u64; 2], [u8; 32]>>,
}

impl Memo {
    fn new(capacity: usize) -> Self {
        Self { key: Key(rand::random()), hashes: Mutex::new(LruCache::new(capacity)) }
    }

    fn sha256(&self, write: &dyn Fn(&mut dyn Update)) -> [u8; 32] {
        let mut quick = QuickHash { hasher: HighwayHasher::new(self.key), bytes: 0 };
        write(&mut quick);
        let key = (quick.bytes >= MIN_BYTES).then(|| quick.hasher.finalize128());
        if let Some(known) = key.and_then(|key| self.hashes.lock().get(&key).copied()) {
            return known;
        }
        let mut hash = Sha256::new();
        write(&mut hash);
        let hash = hash.finalize();
        if let Some(key) = key {
            self.hashes.lock().insert(key, hash);
        }
        hash
    }
}

struct QuickHash {
    hasher: HighwayHasher,
    bytes: usize,
}

impl QuickHash {
    /// Each part has its length and its kind before it, so that no bytes can pose as a source.
    fn append(&mut self, bytes: &[u8], is_source: bool) {
        self.hasher.append(&(bytes.len() << 1 | usize::from(is_source)).to_le_bytes());
        self.hasher.append(bytes);
        self.bytes += bytes.len();
    }
}

impl Update for QuickHash {
    fn update(&mut self, bytes: &[u8]) {
        self.append(bytes, false);
    }

    fn update_derived(&mut self, source: &[u8], _: &dyn Fn(&mut dyn Update)) {
        self.append(source, true);
    }
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use super::*;
    use crate::sha256;

    #[test]
    fn a_long_input_is_hashed_once_while_it_is_remembered() {
        let memo = Memo::new(2);
        let long = |last: &str| "x".repeat(MIN_BYTES) + last;
        for (input, is_known) in [
            (long("a"), false),
            (long("b"), false),
            (long("a"), true),
            ("short".to_owned(), false),
            ("short".to_owned(), false),
            (long("c"), false),
            (long("a"), true),
            (long("b"), false),
        ] {
            let passes = Cell::new(0);
            let hash = memo.sha256(&|hash| {
                passes.set(passes.get() + 1);
                input.as_bytes().chunks(100).for_each(|part| hash.update(part));
            });
            assert_eq!((hash, passes.get() == 1), (sha256(&input), is_known), "{input}");
        }
    }

    #[test]
    fn a_source_stands_for_what_is_derived_from_it_and_not_for_itself() {
        let (memo, source, derivations) = (Memo::new(2), [b'x'; MIN_BYTES], Cell::new(0));
        let derive = |hash: &mut dyn Update| {
            derivations.set(derivations.get() + 1);
            hash.update(b"derived");
        };
        for _ in 0..2 {
            let derived = memo.sha256(&|hash| hash.update_derived(&source, &derive));
            assert_eq!((derived, derivations.get()), (sha256("derived"), 1));
            assert_eq!(memo.sha256(&|hash| hash.update(&source)), sha256(source));
        }
    }
}
