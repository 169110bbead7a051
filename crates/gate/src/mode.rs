//! Which mode is in force, and why.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use weir_policy::{Digest, Mode, Policy};
use weir_store::{Store, StoreError};

use crate::gate::Gate;
use crate::record::to_json;
use crate::settings::Regime;

/// A mode that an operator has set for a policy's name, until it is cleared.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Override {
    pub(crate) mode: Mode,
    pub(crate) reason: String,
    pub(crate) since: Timestamp,
}

/// What the store holds for a policy's name.
#[derive(Debug, Default)]
pub(crate) enum Stored {
    /// Nothing was ever set, or the store has lost it.
    #[default]
    Nothing,
    Cleared,
    Set(Override),
}

impl Override {
    pub(crate) fn stored(store: &Store, policy: &Policy) -> Result<Stored, StoreError> {
        let Some(json) = store.mode(policy.name())? else { return Ok(Stored::Nothing) };
        let decision: Option<Self> = serde_json::from_slice(&json)
            .map_err(|error| StoreError::Damaged(error.to_string()))?;
        Ok(decision.map_or(Stored::Cleared, Stored::Set))
    }
}

impl Stored {
    pub(crate) fn into_override(self) -> Option<Override> {
        if let Self::Set(set) = self { Some(set) } else { None }
    }
}

/// The mode in force, as an operator is told of it.
#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Standing {
    /// The mode.
    pub mode: Mode,
    /// Who chose it.
    pub source: ModeSource,
    /// Why it was overridden.
    pub reason: Option<String>,
    /// When.
    pub since: Option<Timestamp>,
    /// The policy that it is the mode of.
    pub policy: PolicyIdentity,
}

/// Who chose a mode.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ModeSource {
    /// An operator, at run time.
    Override,
    /// A flag, a variable or the config.
    Setting,
    /// The policy itself.
    Policy,
}

/// What names a policy in receipts and reports.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct PolicyIdentity {
    /// Its name.
    pub name: String,
    /// Its version.
    pub version: String,
    /// Its digest.
    pub digest: Digest,
}

impl From<&Policy> for PolicyIdentity {
    fn from(policy: &Policy) -> Self {
        let (name, version) = (policy.name().to_owned(), policy.version().to_owned());
        Self { name, version, digest: *policy.digest() }
    }
}

impl Regime {
    pub(crate) fn mode_under(&self, overriding: Option<&Override>) -> Mode {
        overriding.map(|set| set.mode).or(self.mode).unwrap_or(self.policy.mode())
    }
}

impl Gate {
    /// The mode in force, and why.
    pub fn standing(&self) -> Standing {
        let source = match (&self.overriding, self.regime.mode) {
            (Some(_), _) => ModeSource::Override,
            (None, Some(_)) => ModeSource::Setting,
            (None, None) => ModeSource::Policy,
        };
        let (reason, since) = self.overriding.clone().map(|set| (set.reason, set.since)).unzip();
        Standing { mode: self.mode, source, reason, since, policy: self.policy().into() }
    }

    /// Makes this gate's override the stored one.
    pub(crate) fn store_override(&self) -> Result<(), StoreError> {
        self.store.set_mode(self.policy().name(), to_json(&self.overriding).as_bytes())
    }
}
