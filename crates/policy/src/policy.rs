//! A validated policy.

use jiff::civil::Date;
use serde_json::json;
use weir_settings::{ByteSize, MAX_INTEGER};

use crate::selector::Selector;
use crate::terms::PartialTerms;
use crate::{
    Breaker, Calls, Context, Contract, Delegation, Digest, Exemption, Extraction, MIN_CAP_BYTES,
    Mode, PinMismatch, Tool, ViewName,
};

/// A validated policy: the budgets of tools, and the limits on sessions.
#[derive(Clone, Debug)]
pub struct Policy {
    pub(crate) name: String,
    pub(crate) version: String,
    pub(crate) mode: Mode,
    pub(crate) digest: Digest,
    pub(crate) base_digest: Digest,
    pub(crate) defaults: PartialTerms,
    pub(crate) rules: Vec<Rule>,
    pub(crate) exemptions: Vec<Exemption>,
    pub(crate) contracts: Vec<Contract>,
    pub(crate) turn_bytes: Option<u64>,
    pub(crate) context: Option<Context>,
    pub(crate) delegation: Option<Delegation>,
    pub(crate) calls: Option<Calls>,
    pub(crate) breaker: Option<Breaker>,
    pub(crate) extraction: Option<Extraction>,
    /// Overrides for one literal tool name or for every tool, oldest first.
    pub(crate) overrides: Vec<(Option<String>, PartialTerms)>,
    pub(crate) asks_for_micro_context: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct Rule {
    pub(crate) selector: Selector,
    pub(crate) terms: PartialTerms,
    pub(crate) items_at: Option<String>,
    pub(crate) forbids_extraction: bool,
}

/// Values that replace a policy's for one tool. See [`Policy::derive`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Overrides {
    pub bytes: Option<u64>,
    pub items: Option<u64>,
    pub view: Option<ViewName>,
}

/// An override that no policy could hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum InvalidOverride {
    #[error("a cap of {} is too small; give at least {}", ByteSize(*.0), ByteSize(MIN_CAP_BYTES))]
    TooFewBytes(u64),
    #[error("a cap of 0 items would show nothing; give at least 1")]
    NoItems,
    #[error("a cap of {0} is too large; give at most 2^53")]
    TooLarge(u64),
}

impl Policy {
    /// A commented policy to start from.
    pub const STARTER: &str = include_str!("starter.yaml");

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn version(&self) -> &str {
        &self.version
    }

    /// The mode that the policy asks for. The config or an operator may override it.
    pub fn mode(&self) -> Mode {
        self.mode
    }

    pub fn digest(&self) -> &Digest {
        &self.digest
    }

    /// The digest of the policy as it was written, before any other was derived from it.
    pub fn base_digest(&self) -> &Digest {
        &self.base_digest
    }

    pub fn delegation(&self) -> Option<&Delegation> {
        self.delegation.as_ref()
    }

    pub fn calls(&self) -> Option<&Calls> {
        self.calls.as_ref()
    }

    pub fn breaker(&self) -> Option<&Breaker> {
        self.breaker.as_ref()
    }

    /// The cap on all new results of one provider request together.
    pub fn turn_bytes(&self) -> Option<u64> {
        self.turn_bytes
    }

    pub fn context(&self) -> Option<Context> {
        self.context
    }

    pub fn rule_count(&self) -> usize {
        self.rules.len()
    }

    /// Each rule's tool pattern and route, in order.
    pub fn rule_scopes(&self) -> impl Iterator<Item = (&str, Option<&str>)> {
        self.rules.iter().map(|rule| (rule.selector.tool(), rule.selector.route()))
    }

    /// The index of every rule that matches a call, whether or not it gives the call its budget.
    pub fn matching_rules(&self, route: &str, tool: Tool<'_>) -> impl Iterator<Item = usize> {
        (0..self.rules.len()).filter(move |&index| self.rules[index].selector.matches(route, tool))
    }

    /// The exemptions that have not expired by `today`.
    pub fn active_exemptions(&self, today: Date) -> impl Iterator<Item = &Exemption> {
        self.exemptions.iter().filter(move |exemption| exemption.is_active(today))
    }

    /// Checks that this is the policy that `pin` names, or is derived from it.
    pub fn verify_pin(&self, pin: &Digest) -> Result<(), PinMismatch> {
        if *pin == self.base_digest {
            Ok(())
        } else {
            Err(PinMismatch { pinned: *pin, actual: self.base_digest })
        }
    }

    /// A policy in which `overrides` beat every rule for `tool`, a literal name. Exemptions stay.
    ///
    /// The derived policy has its own digest, unless `overrides` is empty.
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
        Ok(self.overridden(Some(tool), overrides))
    }

    /// A policy in which `view` beats every rule for every tool. It has its own digest.
    #[must_use]
    pub fn with_view(&self, view: ViewName) -> Self {
        self.overridden(None, Overrides { view: Some(view), ..Overrides::default() })
    }

    fn overridden(&self, tool: Option<&str>, Overrides { bytes, items, view }: Overrides) -> Self {
        let identity = json!({"base": self.digest, "tool": tool, "bytes": bytes, "items": items, "view": view});
        let terms = PartialTerms {
            initial_bytes: bytes,
            initial_items: items,
            view,
            ..PartialTerms::default()
        };
        let mut derived = Self { digest: Digest::of(&identity), ..self.clone() };
        derived.overrides.push((tool.map(str::to_owned), terms));
        derived
    }
}
