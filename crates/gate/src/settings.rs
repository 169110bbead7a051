//! What a gate is made from.

use serde::{Deserialize, Serialize};
use weir_policy::{Digest, Mode, Policy};
use weir_store::{Retention, StateDir, StoreUrl};

use crate::capture::Capture;
use crate::models::Models;
use crate::receipt_log::Destination;
use crate::token::Secret;
use crate::tool_costs::ToolCost;

/// What stays the same for as long as a process runs, and the regime that it starts with.
#[derive(Debug)]
pub struct Settings {
    /// What it decides by.
    pub regime: Regime,
    /// Holds local files.
    pub state_dir: StateDir,
    /// Where results are stored.
    pub storage: Storage,
    /// How many, and for how long.
    pub retention: Retention,
    /// Where receipts go.
    pub receipts: Destination,
    /// Where a sample of results goes.
    pub capture: Option<Capture>,
}

/// A store, and the secret that signs its tokens.
#[derive(Debug)]
pub enum Storage {
    /// The state directory, which has a secret of its own unless it is given one.
    Embedded(Option<Secret>),
    /// A server. Its replicas have no directory in common, so they must be given their secret.
    Shared(StoreUrl, Secret),
}

/// What a gate decides by, and a reload replaces.
#[derive(Clone, Debug)]
pub struct Regime {
    /// The policy.
    pub policy: Policy,
    /// Replaces the policy's mode, and gives way to an operator's override.
    pub mode: Option<Mode>,
    /// Who issues the tokens.
    pub issuer: Issuer,
    /// The most bytes to read of one result.
    pub result_bytes: u64,
    /// Windows and prices.
    pub models: Models,
    /// What tools charge for a call.
    pub tool_costs: Vec<ToolCost>,
}

impl Regime {
    /// That of `policy` alone, under which `issuer` reads at most `result_bytes` of a result.
    pub fn new(policy: Policy, issuer: String, result_bytes: u64) -> Self {
        Self {
            issuer: Issuer { name: issuer, digest: *policy.digest() },
            policy,
            mode: None,
            result_bytes,
            models: Models::default(),
            tool_costs: Vec::new(),
        }
    }
}

/// Lets a reader that has no policy of its own see whether a token's has been replaced.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Issuer {
    /// Stays the same when the issuer restarts or changes its policy.
    pub name: String,
    /// The digest of the policy that it loaded, before flags derived another from it.
    pub digest: Digest,
}
