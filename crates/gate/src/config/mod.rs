//! What a gate is made from.

mod models;
mod tool_costs;

use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use weir_events::Destination;
use weir_policy::{Digest, Mode, Policy};
use weir_store::{Retention, StateDir, Store, StoreUrl};

pub use self::models::Models;
pub use self::tool_costs::ToolCost;
use crate::extractor::Extractor;
use crate::token::Secret;

/// The settings that last as long as the process, and the config that it starts with.
#[derive(Debug)]
pub struct Settings {
    pub config: GateConfig,
    pub state_dir: StateDir,
    pub storage: Storage,
    pub retention: Retention,
    pub receipts: Destination,
}

/// A store, and the secret that signs its tokens.
#[derive(Debug)]
pub enum Storage {
    /// The state directory, which generates a secret unless it is given one.
    Embedded(Option<Secret>),
    /// A server. Replicas have no directory in common, so they must be given their secret.
    Shared(StoreUrl, Secret),
}

impl Storage {
    /// Touches neither the disk nor the network.
    pub fn store(&self, dir: StateDir, retention: Retention) -> Store {
        match self {
            Self::Embedded(_) => Store::embedded(dir, retention),
            Self::Shared(url, secret) => Store::shared(url, secret.fingerprint(), dir, retention),
        }
    }
}

/// The settings that a reload replaces.
#[derive(Clone, Debug)]
pub struct GateConfig {
    pub policy: Policy,
    /// Replaces the policy's mode. An operator's override outranks both.
    pub mode: Option<Mode>,
    pub issuer: Issuer,
    /// The most bytes to read of one result.
    pub result_bytes: u64,
    /// How long one query may take, its waits included.
    pub query_timeout: Duration,
    pub models: Models,
    pub tool_costs: Vec<ToolCost>,
    /// The model's API, for a policy that has `extraction`.
    pub extractor: Option<Arc<dyn Extractor>>,
}

impl GateConfig {
    pub const DEFAULT_QUERY_TIMEOUT: Duration = Duration::from_secs(10);

    /// A config with the policy's own mode and no prices.
    pub fn new(policy: Policy, issuer: String, result_bytes: u64) -> Self {
        Self {
            issuer: Issuer { name: issuer, digest: *policy.base_digest() },
            policy,
            mode: None,
            result_bytes,
            query_timeout: Self::DEFAULT_QUERY_TIMEOUT,
            models: Models::default(),
            tool_costs: Vec::new(),
            extractor: None,
        }
    }
}

/// The deployment that issues tokens. A reader with no policy of its own looks the issuer up, to
/// see whether a token's policy has been replaced.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Issuer {
    /// Stays the same when the issuer restarts or changes its policy.
    pub name: String,
    /// The digest of the policy as loaded, before flags derived another from it.
    pub digest: Digest,
}
