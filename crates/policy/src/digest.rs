//! A policy's identity.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use weir_hash::sha256;

/// The SHA-256 of a policy's canonical JSON (RFC 8785), written as `sha256:` and 64 hex digits.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Digest([u8; 32]);

/// Text that is not a [`Digest`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("a digest is `sha256:` and 64 hex digits; `weir policy digest FILE` prints a policy's")]
pub struct InvalidDigest;

/// A policy is not the one that was pinned.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "the policy's digest is {actual}, but the pin is {pinned}; restore the policy, or review it and update the pin"
)]
pub struct PinMismatch {
    pub pinned: Digest,
    pub actual: Digest,
}

impl Digest {
    pub(crate) fn of(data: &impl Serialize) -> Self {
        let canonical = serde_json_canonicalizer::to_vec(data)
            .expect("a valid policy has only text keys and exact numbers");
        Self(sha256(canonical))
    }

    pub fn as_bytes(&self) -> &[u8; 32] {
        &self.0
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("sha256:")?;
        f.write_str(hex::Buffer::<32>::new().format(&self.0))
    }
}

impl fmt::Debug for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl FromStr for Digest {
    type Err = InvalidDigest;

    fn from_str(text: &str) -> Result<Self, InvalidDigest> {
        let digits = text.trim().strip_prefix("sha256:").ok_or(InvalidDigest)?;
        hex::FromHex::from_hex(digits).map(Self).map_err(|_| InvalidDigest)
    }
}

impl Serialize for Digest {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Digest {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(de::Error::custom)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_round_trips_in_lower_case() {
        let digest: Digest = format!("sha256:{}\n", "Ab".repeat(32)).parse().unwrap();
        assert_eq!(digest.as_bytes(), &[0xab; 32]);
        assert_eq!(digest.to_string(), format!("sha256:{}", "ab".repeat(32)));
        assert_eq!(serde_json::from_value::<Digest>(serde_json::json!(digest)).unwrap(), digest);
    }

    #[test]
    fn other_text_is_refused() {
        for text in ["ab".repeat(32), "sha256:abcd".into(), format!("sha256:{}", "zz".repeat(32))] {
            assert_eq!(text.parse::<Digest>(), Err(InvalidDigest));
        }
    }
}
