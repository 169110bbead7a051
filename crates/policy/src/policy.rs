//! A validated policy.

use jiff::civil::Date;
use serde_json::json;
use weir_settings::{ByteSize, Diagnostic, MAX_INTEGER, SettingsFile};

use crate::selector::Selector;
use crate::terms::Layer;
use crate::{
    Breaker, Calls, Context, Contract, Delegation, Digest, Exemption, MIN_CAP_BYTES, Mode,
    PinMismatch, ViewName, compile, raw,
};

/// Budgets for tools, known to be valid.
#[derive(Clone, Debug)]
pub struct Policy {
    pub(crate) name: String,
    pub(crate) version: String,
    pub(crate) mode: Mode,
    pub(crate) digest: Digest,
    pub(crate) base: Layer,
    pub(crate) rules: Vec<Rule>,
    pub(crate) exemptions: Vec<Exemption>,
    pub(crate) contracts: Vec<Contract>,
    pub(crate) context: Option<Context>,
    pub(crate) delegation: Option<Delegation>,
    pub(crate) calls: Option<Calls>,
    pub(crate) breaker: Option<Breaker>,
    /// By literal tool name, oldest first.
    pub(crate) overrides: Vec<(String, Layer)>,
    pub(crate) asks_for_micro_context: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct Rule {
    pub(crate) selector: Selector,
    pub(crate) layer: Layer,
    pub(crate) items_at: Option<String>,
}

/// Values that replace a policy's for one tool. See [`Policy::derive`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Overrides {
    /// Replaces `initial.bytes`.
    pub bytes: Option<u64>,
    /// Replaces `initial.items`.
    pub items: Option<u64>,
    /// Replaces `view`.
    pub view: Option<ViewName>,
}

/// An override that no policy could hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum InvalidOverride {
    /// The byte cap is below [`MIN_CAP_BYTES`].
    #[error("a cap of {} is too small; give at least {}", ByteSize(*.0), ByteSize(MIN_CAP_BYTES))]
    TooFewBytes(u64),
    /// The item cap is zero.
    #[error("a cap of 0 items would show nothing; give at least 1")]
    NoItems,
    /// A cap is above 2^53.
    #[error("a cap of {0} is too large; give at most 2^53")]
    TooLarge(u64),
}

impl Policy {
    /// A commented policy to start from.
    pub const STARTER: &str = include_str!("starter.yaml");

    /// Reads a policy from YAML or JSON. Diagnostics call the file `origin`.
    pub fn parse(source: &[u8], origin: &str) -> Result<Self, Diagnostic> {
        compile::policy(&SettingsFile::parse(source, origin)?)
    }

    /// The policy that applies when none is given.
    pub fn embedded() -> Self {
        Self::parse(include_bytes!("embedded.yaml"), "embedded.yaml")
            .expect("the embedded policy is valid")
    }

    /// The JSON Schema of the format.
    pub fn schema() -> serde_json::Value {
        schemars::schema_for!(raw::Policy).to_value()
    }

    /// The name that its author gave it.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its semantic version.
    pub fn version(&self) -> &str {
        &self.version
    }

    /// The mode that it asks for.
    pub fn mode(&self) -> Mode {
        self.mode
    }

    /// Its identity.
    pub fn digest(&self) -> &Digest {
        &self.digest
    }

    /// The `delegation` section, if it has one.
    pub fn delegation(&self) -> Option<&Delegation> {
        self.delegation.as_ref()
    }

    /// The `calls` section, if it has one.
    pub fn calls(&self) -> Option<&Calls> {
        self.calls.as_ref()
    }

    /// The `breaker` section, if it has one.
    pub fn breaker(&self) -> Option<&Breaker> {
        self.breaker.as_ref()
    }

    /// The `context` section, if it has one.
    pub fn context(&self) -> Option<Context> {
        self.context
    }

    /// How many rules it has.
    pub fn rule_count(&self) -> usize {
        self.rules.len()
    }

    /// Those of its exemptions that apply on `today`.
    pub fn active_exemptions(&self, today: Date) -> impl Iterator<Item = &Exemption> {
        self.exemptions.iter().filter(move |exemption| exemption.is_live(today))
    }

    /// Checks that this is the policy that `pin` names.
    pub fn verify_pin(&self, pin: &Digest) -> Result<(), PinMismatch> {
        if *pin == self.digest {
            Ok(())
        } else {
            Err(PinMismatch { pinned: *pin, actual: self.digest })
        }
    }

    /// A policy in which `overrides` beat every rule for `tool`, a literal name. Exemptions stay.
    ///
    /// It has a digest of its own, unless `overrides` is empty.
    pub fn derive(&self, tool: &str, overrides: Overrides) -> Result<Self, InvalidOverride> {
        let Overrides { bytes, items, view } = overrides;
        match (bytes, items) {
            (None, None) if view.is_none() => return Ok(self.clone()),
            (Some(bytes), _) if bytes < MIN_CAP_BYTES => {
                return Err(InvalidOverride::TooFewBytes(bytes));
            }
            (_, Some(0)) => return Err(InvalidOverride::NoItems),
            (Some(cap), _) | (_, Some(cap)) if cap > MAX_INTEGER => {
                return Err(InvalidOverride::TooLarge(cap));
            }
            _ => {}
        }
        let identity = json!({"base": self.digest, "tool": tool, "bytes": bytes, "items": items, "view": view});
        let layer = Layer { initial_bytes: bytes, initial_items: items, view, ..Layer::default() };
        let mut derived = Self { digest: Digest::of(&identity), ..self.clone() };
        derived.overrides.push((tool.to_owned(), layer));
        Ok(derived)
    }
}
