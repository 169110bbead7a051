//! The `calls` and `breaker` sections, which stop an agent that goes round in circles. The doc comments
//! are the schema's descriptions.

use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;

use crate::scalar::{AtLeast, Percent, Seconds};
use crate::selector::Pattern;

/// A budget of tool calls for each session.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Calls {
    /// How many a session may make.
    budget: Option<AtLeast<1>>,
    /// The last part of the budget, in which only `verify_tools` run and no sub-agent starts.
    reserve_percent: Option<Percent>,
    /// Names or globs of the tools that check finished work.
    verify_tools: Option<Vec<Pattern>>,
}

impl Calls {
    /// How many calls a session may make.
    pub fn budget(&self) -> Option<u64> {
        self.budget.map(|calls| calls.0)
    }

    /// Whether a session that has made `used` calls has only its reserve left, or nothing.
    #[expect(clippy::cast_precision_loss, reason = "a budget is at most 2^53")]
    pub fn is_in_reserve(&self, used: u64) -> bool {
        let percent = self.reserve_percent.map_or(20.0, |percent| percent.0);
        self.budget().is_some_and(|budget| {
            budget.saturating_sub(used) as f64 * 100.0 <= budget as f64 * percent
        })
    }

    /// Whether `tool` may run in the reserve.
    pub fn verifies(&self, tool: &str) -> bool {
        self.verify_tools.iter().flatten().any(|pattern| pattern.names(tool))
    }
}

/// Refuses a call that has just given the same result several times in a row.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Breaker {
    /// How many identical errors open it.
    failures: Option<AtLeast<1>>,
    /// How many identical results open it.
    repeats: Option<AtLeast<1>>,
    /// The seconds for which it stays open.
    cooldown: Option<Seconds>,
    /// Names or globs of the tools that poll.
    except: Option<Vec<Pattern>>,
}

impl Breaker {
    /// How many identical results open it, which may be errors.
    pub fn threshold(&self, failed: bool) -> u64 {
        if failed {
            self.failures.map_or(2, |most| most.0)
        } else {
            self.repeats.map_or(3, |most| most.0)
        }
    }

    /// How long it stays open.
    pub fn cooldown(&self) -> Duration {
        self.cooldown.map_or(Duration::from_mins(1), |seconds| seconds.0)
    }

    /// Whether `tool` is meant to be called again and again.
    pub fn excepts(&self, tool: &str) -> bool {
        self.except.iter().flatten().any(|pattern| pattern.names(tool))
    }
}
