//! The `delegation` section. Doc comments on its fields are the JSON Schema's descriptions.

use std::collections::BTreeMap;
use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;
use weir_settings::{ByteSize, Name};

use crate::keyword::{Count, Strategy};
use crate::scalar::{AtLeast, Seconds};

/// Limits on the sub-agents of each session.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Delegation {
    /// Whether sub-agents are allowed.
    enabled: Option<bool>,
    /// How the tasks of a plan may relate.
    strategy: Option<Strategy>,
    /// The most sub-agent requests at the provider at once, and the most tasks running at once.
    max_concurrent: Option<AtLeast<1>>,
    /// The seconds that a sub-agent may take, not counting its time in the queue.
    timeout: Option<Seconds>,
    /// The token budget of each sub-agent.
    subagent_max_tokens: Option<AtLeast<0>>,
    /// The token budget of all sub-agents together.
    total_delegation_budget: Option<AtLeast<0>>,
    /// Which tokens count towards the budgets.
    count: Option<Count>,
    /// The most that a plan of one task may ask for.
    single_child: Option<RawCeilings>,
    /// Replaces the model of the main agent.
    main_model: Option<Name>,
    /// Replaces the model of each sub-agent.
    subagent_model: Option<Name>,
    /// Overrides for agents of one type, such as `code`, `research` or `test`.
    types: Option<BTreeMap<String, Option<TypeOverrides>>>,
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "OfType")]
struct TypeOverrides {
    max_concurrent: Option<AtLeast<1>>,
    timeout: Option<Seconds>,
    subagent_max_tokens: Option<AtLeast<0>>,
    main_model: Option<Name>,
    subagent_model: Option<Name>,
}

#[derive(Clone, Copy, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "SingleChild")]
struct RawCeilings {
    domains: Option<AtLeast<0>>,
    artifacts: Option<AtLeast<0>>,
    bytes: Option<ByteSize>,
    calls: Option<AtLeast<0>>,
}

/// The most that a plan of one task may ask for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ceilings {
    pub domains: u64,
    pub artifacts: u64,
    pub bytes: u64,
    pub calls: u64,
}

/// The limits on an agent of one type.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct AgentLimits<'a> {
    /// The most requests of this type at once, within the limit for all.
    pub max_concurrent: Option<u64>,
    pub timeout: Option<Duration>,
    pub max_tokens: Option<u64>,
    pub main_model: Option<&'a str>,
    pub subagent_model: Option<&'a str>,
}

impl Delegation {
    pub fn is_enabled(&self) -> bool {
        self.enabled.unwrap_or(true)
    }

    pub fn strategy(&self) -> Strategy {
        self.strategy.unwrap_or(Strategy::Hybrid)
    }

    /// The most sub-agents at work at once.
    pub fn slots(&self) -> u64 {
        match self.strategy() {
            Strategy::Sequential => 1,
            _ => self.max_concurrent.map_or(3, |limit| limit.0),
        }
    }

    /// The tokens that all sub-agents may use together.
    pub fn total_budget(&self) -> Option<u64> {
        self.total_delegation_budget.map(|tokens| tokens.0)
    }

    /// Whether input tokens count as well as output.
    pub fn counts_input(&self) -> bool {
        self.count == Some(Count::Total)
    }

    /// The most that a plan of one task may ask for.
    pub fn ceilings(&self) -> Ceilings {
        let raw = self.single_child.unwrap_or_default();
        Ceilings {
            domains: raw.domains.map_or(1, |limit| limit.0),
            artifacts: raw.artifacts.map_or(4, |limit| limit.0),
            bytes: raw.bytes.map_or(100 << 10, |limit| limit.0),
            calls: raw.calls.map_or(8, |limit| limit.0),
        }
    }

    /// The limits on an agent of type `kind`, which matches in any letter case.
    pub fn limits(&self, kind: Option<&str>) -> AgentLimits<'_> {
        let is_kind = |name: &str| kind.is_some_and(|kind| name.eq_ignore_ascii_case(kind));
        let entry = self.types.iter().flatten().find(|(name, _)| is_kind(name));
        let of_type = entry.and_then(|(_, of_type)| of_type.as_ref());
        let max_tokens = of_type.and_then(|of_type| of_type.subagent_max_tokens);
        let main_model = of_type.and_then(|of_type| of_type.main_model.as_ref());
        let subagent_model = of_type.and_then(|of_type| of_type.subagent_model.as_ref());
        AgentLimits {
            max_concurrent: of_type.and_then(|of_type| of_type.max_concurrent).map(|limit| limit.0),
            timeout: of_type.and_then(|of_type| of_type.timeout).or(self.timeout).map(|t| t.0),
            max_tokens: max_tokens.or(self.subagent_max_tokens).map(|tokens| tokens.0),
            main_model: main_model.or(self.main_model.as_ref()).map(|name| &*name.0),
            subagent_model: subagent_model.or(self.subagent_model.as_ref()).map(|name| &*name.0),
        }
    }
}
