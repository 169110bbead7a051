//! The `calls` and `breaker` sections, which stop an agent that is stuck in a loop. Doc comments on
//! their fields are the JSON Schema's descriptions.

use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;

use crate::scalar::{AtLeast, Percent, Seconds};
use crate::selector::ToolPattern;

/// A budget of tool calls for each session.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Calls {
    /// How many tool calls a session may make.
    budget: Option<AtLeast<1>>,
    /// The last part of the budget, in which only `verify_tools` run and no sub-agent starts.
    reserve_percent: Option<Percent>,
    /// Names or globs of the tools that check finished work.
    verify_tools: Option<Vec<ToolPattern>>,
}

impl Calls {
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
    pub fn is_verify_tool(&self, tool: &str) -> bool {
        self.verify_tools.iter().flatten().any(|pattern| pattern.matches_name(tool))
    }
}

/// Refuses a call that has just given the same result several times in a row.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Breaker {
    /// How many identical errors in a row open the breaker.
    failures: Option<AtLeast<1>>,
    /// How many identical results in a row open the breaker.
    repeats: Option<AtLeast<1>>,
    /// The seconds for which the breaker stays open.
    cooldown: Option<Seconds>,
    /// Names or globs of the tools that poll, which the breaker ignores.
    except: Option<Vec<ToolPattern>>,
}

impl Breaker {
    /// How many identical results open the breaker, or how many identical errors if `failed`.
    pub fn threshold(&self, failed: bool) -> u64 {
        let (limit, default) = if failed { (self.failures, 2) } else { (self.repeats, 3) };
        limit.map_or(default, |limit| limit.0)
    }

    pub fn cooldown(&self) -> Duration {
        self.cooldown.map_or(Duration::from_mins(1), |seconds| seconds.0)
    }

    /// Whether `tool` is meant to be called again and again.
    pub fn is_excepted(&self, tool: &str) -> bool {
        self.except.iter().flatten().any(|pattern| pattern.matches_name(tool))
    }
}
