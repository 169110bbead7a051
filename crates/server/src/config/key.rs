//! A credential that Weir checks, and has no need to keep.

use std::fmt;

use subtle::ConstantTimeEq;
use weir_hash::sha256;

/// The SHA-256 of a key. Keys are compared in constant time.
#[derive(Clone, Copy, Eq)]
pub struct Key([u8; 32]);

impl Key {
    pub(crate) fn new(key: &[u8]) -> Self {
        Self(sha256(key))
    }
}

impl PartialEq for Key {
    fn eq(&self, other: &Self) -> bool {
        self.0.ct_eq(&other.0).into()
    }
}

// The hash of a short key gives the key away.
impl fmt::Debug for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Key").finish_non_exhaustive()
    }
}
