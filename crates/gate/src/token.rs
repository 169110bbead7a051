//! Signed handles to places in stored results.
//!
//! | Bytes | Field |
//! |---|---|
//! | 12 | The result's identity, under which the store keeps its allowance |
//! | 4 | The start of the policy's digest |
//! | 8 | The start of the SHA-256 of the cursor, under which the store keeps the cursor |
//! | 12 | The start of an HMAC-SHA-256 of the above |
//!
//! Thirty-six bytes fill 48 base64 characters exactly, so a token has only one spelling.

use std::fmt;
use std::str::FromStr;
use std::sync::OnceLock;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use serde_with::{DeserializeFromStr, SerializeDisplay};
use subtle::ConstantTimeEq;
use weir_hash::{HmacKey, sha256};
use weir_policy::Digest;
use weir_store::{ResultId, StateDir, StoreError};

const PREFIX: &str = "w1_";
const POLICY: usize = 12;
const CURSOR: usize = 16;
const SIGNATURE: usize = 24;
const LEN: usize = 36;

/// The key that signs tokens.
#[derive(Clone)]
pub struct Secret(HmacKey);

/// A secret that is short enough to guess.
#[derive(Debug, thiserror::Error)]
#[error("a secret needs at least {} bytes; `openssl rand -hex 32` makes one", Secret::MIN_LEN)]
pub struct WeakSecret;

impl Secret {
    const MIN_LEN: usize = 16;

    /// Takes the contents of a secret's file, less the whitespace that an editor may have added.
    pub fn new(contents: &[u8]) -> Result<Self, WeakSecret> {
        let key = Some(contents.trim_ascii()).filter(|key| key.len() >= Self::MIN_LEN);
        key.map(HmacKey::new).map(Self).ok_or(WeakSecret)
    }

    pub(crate) fn issue(&self, result: ResultId, policy: &Digest, cursor: &str) -> Token {
        let mut bytes = [0; LEN];
        bytes[..POLICY].copy_from_slice(&result.0);
        bytes[POLICY..CURSOR].copy_from_slice(&policy.as_bytes()[..CURSOR - POLICY]);
        bytes[CURSOR..SIGNATURE].copy_from_slice(&sha256(cursor)[..SIGNATURE - CURSOR]);
        let signature = self.0.sign(&bytes[..SIGNATURE]);
        bytes[SIGNATURE..].copy_from_slice(&signature[..LEN - SIGNATURE]);
        Token(bytes)
    }

    /// A result id that follows from `seed`, and that nobody without the secret can predict.
    pub(crate) fn derive(&self, seed: &[u8; 32]) -> ResultId {
        let hash = self.0.sign(&[b"result", &seed[..]].concat());
        ResultId(*hash.first_chunk().expect("a hash is longer than an identity"))
    }

    /// A public value that tells secrets apart.
    pub(crate) fn fingerprint(&self) -> String {
        hex::encode(self.0.sign(b"fingerprint"))
    }

    pub(crate) fn signed(&self, token: &Token) -> bool {
        let (claims, signature) = token.0.split_at(SIGNATURE);
        self.0.sign(claims)[..LEN - SIGNATURE].ct_eq(signature).into()
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Secret").finish_non_exhaustive()
    }
}

/// The configured secret, or else the state directory's, which is made on first use.
#[derive(Debug)]
pub(crate) struct Signer {
    secret: OnceLock<Secret>,
    dir: StateDir,
}

impl Signer {
    const FILE: &str = "secret";

    pub(crate) fn new(secret: Option<Secret>, dir: StateDir) -> Self {
        Self { secret: secret.map_or_else(OnceLock::new, OnceLock::from), dir }
    }

    pub(crate) fn generated(&self, name: &str) -> Result<Vec<u8>, StoreError> {
        self.dir.read_or_create(name, hex::encode(rand::random::<[u8; 32]>()).as_bytes())
    }

    pub(crate) fn key(&self) -> Result<&Secret, StoreError> {
        if let Some(secret) = self.secret.get() {
            return Ok(secret);
        }
        let contents = self.generated(Self::FILE)?;
        let path = self.dir.prepare(Self::FILE)?;
        let secret = Secret::new(&contents)
            .map_err(|weak| StoreError::File { path, cause: std::io::Error::other(weak) })?;
        Ok(self.secret.get_or_init(|| secret))
    }
}

/// A token that is well formed, and not yet known to be genuine.
#[derive(Clone, Copy, PartialEq, Eq, SerializeDisplay, DeserializeFromStr)]
pub(crate) struct Token([u8; LEN]);

impl Token {
    /// Has the length of a real token, for a page that is measured and not sent.
    pub(crate) const BLANK: Self = Self([0; LEN]);

    pub(crate) fn parse(text: &str) -> Option<Self> {
        let encoded = text.strip_prefix(PREFIX).filter(|encoded| encoded.len() * 3 == LEN * 4)?;
        URL_SAFE_NO_PAD.decode(encoded).ok()?.try_into().ok().map(Self)
    }

    /// Everything in `text` that has the form of a token, the last first.
    pub(crate) fn find_from_end(text: &[u8]) -> impl Iterator<Item = Self> {
        memchr::memmem::rfind_iter(text, PREFIX).filter_map(|at| {
            Self::parse(str::from_utf8(text[at..].get(..PREFIX.len() + LEN / 3 * 4)?).ok()?)
        })
    }

    pub(crate) fn result(&self) -> ResultId {
        ResultId(*self.0.first_chunk().expect("a token starts with an identity"))
    }

    pub(crate) fn names_policy(&self, digest: &Digest) -> bool {
        digest.as_bytes().starts_with(&self.0[POLICY..CURSOR])
    }

    /// The key of the token's cursor in the store. The key includes the signature, so a token that finds its
    /// cursor is one that Weir issued.
    pub(crate) fn cursor_key(&self) -> &[u8] {
        &self.0[POLICY..]
    }
}

impl FromStr for Token {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        Self::parse(text).ok_or("this is not a token")
    }
}

/// A token is a credential, so it never reaches a log.
impl fmt::Debug for Token {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Token").finish_non_exhaustive()
    }
}

impl fmt::Display for Token {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{PREFIX}{}", URL_SAFE_NO_PAD.encode(self.0))
    }
}

#[cfg(test)]
mod tests {
    use weir_policy::Policy;

    use super::*;

    #[test]
    fn no_other_spelling_or_secret_verifies() {
        let secret = Secret::new(b"0123456789abcdef\n").unwrap();
        let token =
            secret.issue(ResultId([7; 12]), Policy::embedded().digest(), "cursor").to_string();
        let verifies =
            |secret: &Secret, text: &str| Token::parse(text).is_some_and(|t| secret.signed(&t));
        assert!(token.len() <= weir_cut::NoticeOptions::MAX_TOKEN);
        assert!(verifies(&Secret::new(b"0123456789abcdef").unwrap(), &token));
        assert!(!verifies(&Secret::new(b"0123456789abcdeX").unwrap(), &token));
        for at in 0..token.len() {
            for other in (b' '..=b'~').filter(|&other| other != token.as_bytes()[at]) {
                let mut altered = token.clone();
                altered.replace_range(at..=at, &char::from(other).to_string());
                assert!(!verifies(&secret, &altered), "{altered}");
            }
        }
    }
}
