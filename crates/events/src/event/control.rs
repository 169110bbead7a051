//! Changes of mode and reloads of the policy.

use serde::{Deserialize, Serialize};
use weir_policy::{Digest, Mode};

#[derive(Debug, Serialize)]
pub struct ModeEvent {
    pub from: Mode,
    pub to: Mode,
    pub reason: String,
    pub prior_digest: Digest,
    pub source: ModeSource,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ModeSource {
    /// An operator, at run time.
    Override,
    /// A flag, a variable or the config.
    Setting,
    Policy,
}

#[serde_with::skip_serializing_none]
#[derive(Debug, Serialize)]
pub struct PolicyEvent {
    pub(crate) outcome: &'static str,
    reason: Option<ReloadError>,
    prior_digest: Digest,
    offered_digest: Option<Digest>,
}

impl PolicyEvent {
    pub(crate) const LOADED: &str = "loaded";
    pub(crate) const REFUSED: &str = "refused";

    pub fn loaded(prior_digest: Digest) -> Self {
        Self { outcome: Self::LOADED, reason: None, prior_digest, offered_digest: None }
    }

    pub fn refused(reason: ReloadError, prior_digest: Digest, offered: Option<Digest>) -> Self {
        Self { outcome: Self::REFUSED, reason: Some(reason), prior_digest, offered_digest: offered }
    }
}

/// Why a reload kept the old policy.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum ReloadError {
    /// A file cannot be read, or holds an error.
    Invalid,
    /// The policy has changed, and nothing pins it.
    Unpinned,
    PinMismatch,
}
