//! SHA-256 and HMAC-SHA-256, as arrays of bytes.
//!
//! Both come from `ring`, which has vector code for the CPUs that lack SHA instructions.

mod memo;

use std::fmt;

use ring::{digest, hmac};

pub use self::memo::memoized_sha256;

/// A hash that takes its input in parts.
pub trait Update {
    fn update(&mut self, bytes: &[u8]);

    /// Adds the bytes that `write` gives, which must follow from `source` alone. [`memoized_sha256`]
    /// does not call `write` for an input that it knows.
    fn update_derived(&mut self, source: &[u8], write: &dyn Fn(&mut dyn Update));
}

pub fn sha256(bytes: impl AsRef<[u8]>) -> [u8; 32] {
    to_array(digest::digest(&digest::SHA256, bytes.as_ref()))
}

/// The SHA-256 of bytes that come in parts.
#[derive(Clone)]
pub struct Sha256(digest::Context);

impl Sha256 {
    pub fn new() -> Self {
        Self(digest::Context::new(&digest::SHA256))
    }

    pub fn update(&mut self, bytes: impl AsRef<[u8]>) {
        self.0.update(bytes.as_ref());
    }

    #[must_use]
    pub fn chain_update(mut self, bytes: impl AsRef<[u8]>) -> Self {
        self.update(bytes);
        self
    }

    pub fn finalize(self) -> [u8; 32] {
        to_array(self.0.finish())
    }
}

impl Update for Sha256 {
    fn update(&mut self, bytes: &[u8]) {
        self.0.update(bytes);
    }

    fn update_derived(&mut self, _: &[u8], write: &dyn Fn(&mut dyn Update)) {
        write(self);
    }
}

impl Default for Sha256 {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for Sha256 {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Sha256").finish_non_exhaustive()
    }
}

/// A key for HMAC-SHA-256. Its `Debug` output names only the algorithm.
#[derive(Clone, Debug)]
pub struct HmacKey(hmac::Key);

impl HmacKey {
    pub fn new(secret: &[u8]) -> Self {
        Self(hmac::Key::new(hmac::HMAC_SHA256, secret))
    }

    pub fn sign(&self, message: &[u8]) -> [u8; 32] {
        to_array(hmac::sign(&self.0, message))
    }
}

fn to_array(hash: impl AsRef<[u8]>) -> [u8; 32] {
    hash.as_ref().try_into().expect("SHA-256 has 32 bytes")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hashes_agree_with_openssl() {
        let expected = "641e93657a8386c8c05008a44cb36dc36d46b3b8f9006ac51d337524b4d0f3e5";
        assert_eq!(hex::encode(sha256("a weir")), expected);
        let in_parts = Sha256::new().chain_update("a ").chain_update("weir");
        assert_eq!(hex::encode(in_parts.finalize()), expected);
        assert_eq!(
            hex::encode(HmacKey::new(b"key").sign(b"a weir")),
            "42f44340b8927ff23155914d87f27f37696c9d252e639a5aaa87efe3fdbb9e93"
        );
    }
}
