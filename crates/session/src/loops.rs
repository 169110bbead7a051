//! The budget of calls, and the breaker.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{Refusal, Rules, Session};

/// Past this many agents, the streak that has been still longest is forgotten.
const MOST_STREAKS: usize = 256;

/// A tool call in a session.
#[derive(Clone, Copy, Debug)]
pub struct ToolCall<'a> {
    /// Its agent.
    pub agent: &'a str,
    /// Its tool.
    pub tool: &'a str,
    /// A hash of the tool and the arguments.
    pub fingerprint: &'a str,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Loops {
    pub(crate) calls: u64,
    streaks: BTreeMap<String, Streak>,
}

/// An agent's latest call, and how often in a row it has had the same result.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
struct Streak {
    call: String,
    result: String,
    failed: bool,
    count: u64,
    at: Timestamp,
}

impl Session {
    /// Counts a call that is about to run, unless it may not.
    pub fn call(&mut self, call: ToolCall<'_>, rules: &Rules<'_>) -> Result<(), Refusal> {
        let used = self.loops.calls;
        let spent = rules.calls.and_then(|calls| match calls.budget() {
            Some(budget) if used >= budget => Some(Refusal::CallBudgetSpent),
            _ => (calls.is_in_reserve(used) && !calls.verifies(call.tool))
                .then_some(Refusal::Reserve),
        });
        let streak =
            self.loops.streaks.get(call.agent).filter(|streak| streak.call == call.fingerprint);
        let is_open = rules.breaker.zip(streak).is_some_and(|(breaker, streak)| {
            streak.count >= breaker.threshold(streak.failed)
                && rules.now.duration_since(streak.at).unsigned_abs() < breaker.cooldown()
        });
        let is_repeat = streak.is_some();
        self.object(rules, call.agent, spent.or(is_open.then_some(Refusal::BreakerOpen)))?;

        (self.loops.calls, self.updated) = (used + 1, rules.now);
        let streaks = &mut self.loops.streaks;
        if !is_repeat {
            streaks.remove(call.agent);
        }
        if !is_repeat && rules.breaker.is_some_and(|breaker| !breaker.excepts(call.tool)) {
            if streaks.len() >= MOST_STREAKS {
                let still = streaks
                    .iter()
                    .min_by_key(|(_, streak)| streak.at)
                    .map(|(agent, _)| agent.clone());
                still.and_then(|agent| streaks.remove(&agent));
            }
            streaks.insert(
                call.agent.to_owned(),
                Streak { call: call.fingerprint.to_owned(), at: rules.now, ..Streak::default() },
            );
        }
        Ok(())
    }

    /// Notes the hash of a call's result, unless its agent has made another call since.
    pub fn call_result(&mut self, call: ToolCall<'_>, result: &str, failed: bool, now: Timestamp) {
        if let Some(streak) =
            self.loops.streaks.get_mut(call.agent).filter(|streak| streak.call == call.fingerprint)
        {
            let count = if streak.result == result && streak.failed == failed {
                streak.count + 1
            } else {
                1
            };
            *streak = Streak {
                call: std::mem::take(&mut streak.call),
                result: result.to_owned(),
                failed,
                count,
                at: now,
            };
        }
    }
}
