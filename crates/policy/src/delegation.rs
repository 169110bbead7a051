//! The `delegation` section: what sub-agents may use. The doc comments are the schema's descriptions.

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
    /// Whether there may be any.
    enabled: Option<bool>,
    /// How the tasks of a plan may relate.
    strategy: Option<Strategy>,
    /// The most requests of sub-agents at the provider at once, and the most tasks running.
    max_concurrent: Option<AtLeast<1>>,
    /// The seconds that one may take, less its time in the queue.
    timeout: Option<Seconds>,
    /// The tokens that one may use.
    subagent_max_tokens: Option<AtLeast<0>>,
    /// The tokens that all may use together.
    total_delegation_budget: Option<AtLeast<0>>,
    /// Which tokens count.
    count: Option<Count>,
    /// The most that a plan of one task may ask for.
    single_child: Option<WrittenCeilings>,
    /// Replaces the model of the main agent.
    main_model: Option<Name>,
    /// Replaces the model of each sub-agent.
    subagent_model: Option<Name>,
    /// Other values for agents of one type, such as `code`, `research` or `test`.
    types: Option<BTreeMap<String, Option<OfType>>>,
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct OfType {
    max_concurrent: Option<AtLeast<1>>,
    timeout: Option<Seconds>,
    subagent_max_tokens: Option<AtLeast<0>>,
    main_model: Option<Name>,
    subagent_model: Option<Name>,
}

#[derive(Clone, Copy, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "SingleChild")]
struct WrittenCeilings {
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

/// What applies to an agent of one type.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct AgentLimits<'a> {
    /// The most requests of this type at once, within the limit for all.
    pub max_concurrent: Option<u64>,
    /// How long it may take.
    pub timeout: Option<Duration>,
    /// The tokens that it may use.
    pub max_tokens: Option<u64>,
    /// Its model, if it is the main agent.
    pub main_model: Option<&'a str>,
    /// Its model, if it is a sub-agent.
    pub subagent_model: Option<&'a str>,
}

impl Delegation {
    /// Whether there may be sub-agents at all.
    pub fn is_enabled(&self) -> bool {
        self.enabled.unwrap_or(true)
    }

    /// How the tasks of a plan may relate.
    pub fn strategy(&self) -> Strategy {
        self.strategy.unwrap_or(Strategy::Hybrid)
    }

    /// The most sub-agents at work at once.
    pub fn slots(&self) -> u64 {
        if self.strategy() == Strategy::Sequential {
            1
        } else {
            self.max_concurrent.map_or(3, |most| most.0)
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
        let written = self.single_child.unwrap_or_default();
        Ceilings {
            domains: written.domains.map_or(1, |most| most.0),
            artifacts: written.artifacts.map_or(4, |most| most.0),
            bytes: written.bytes.map_or(100 << 10, |most| most.0),
            calls: written.calls.map_or(8, |most| most.0),
        }
    }

    /// What applies to an agent whose type is `kind`, in any case.
    pub fn limits(&self, kind: Option<&str>) -> AgentLimits<'_> {
        let mut types = self.types.iter().flatten();
        let own = types
            .find(|(name, _)| kind.is_some_and(|kind| name.eq_ignore_ascii_case(kind)))
            .and_then(|(_, own)| own.as_ref());
        AgentLimits {
            max_concurrent: own.and_then(|own| own.max_concurrent).map(|most| most.0),
            timeout: own.and_then(|own| own.timeout).or(self.timeout).map(|seconds| seconds.0),
            max_tokens: own
                .and_then(|own| own.subagent_max_tokens)
                .or(self.subagent_max_tokens)
                .map(|tokens| tokens.0),
            main_model: own
                .and_then(|own| own.main_model.as_ref())
                .or(self.main_model.as_ref())
                .map(|name| name.0.as_str()),
            subagent_model: own
                .and_then(|own| own.subagent_model.as_ref())
                .or(self.subagent_model.as_ref())
                .map(|name| name.0.as_str()),
        }
    }
}
