//! An operator's override of the mode, and the report of which mode is in force.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use weir_events::{ModeSource, PolicyIdentity};
use weir_policy::Mode;
use weir_store::{Store, StoreError};

/// A mode that an operator has set for a policy's name, until it is cleared.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct ModeOverride {
    pub(crate) mode: Mode,
    pub(crate) reason: String,
    pub(crate) since: Timestamp,
}

/// What the store holds for a policy's name.
#[derive(Debug, Default)]
pub(crate) enum StoredOverride {
    /// No override was ever set, or the store has lost it.
    #[default]
    Missing,
    Cleared,
    Set(ModeOverride),
}

impl ModeOverride {
    pub(crate) fn load(store: &Store, policy: &str) -> Result<StoredOverride, StoreError> {
        let Some(json) = store.mode(policy)? else { return Ok(StoredOverride::Missing) };
        let stored: Option<Self> = serde_json::from_slice(&json)
            .map_err(|error| StoreError::Damaged(error.to_string()))?;
        Ok(stored.map_or(StoredOverride::Cleared, StoredOverride::Set))
    }
}

impl StoredOverride {
    pub(crate) fn into_override(self) -> Option<ModeOverride> {
        if let Self::Set(set) = self { Some(set) } else { None }
    }
}

/// The mode in force and who chose it, as `weir mode` and `/admin/mode` report it.
#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ModeStatus {
    pub mode: Mode,
    pub source: ModeSource,
    /// The operator's reason for an override.
    pub reason: Option<String>,
    pub since: Option<Timestamp>,
    /// The mode that returns if the override is cleared, or lost with the store.
    pub fallback: Option<Mode>,
    pub policy: PolicyIdentity,
}
