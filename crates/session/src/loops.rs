//! The budget of calls, and the breaker.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{Refusal, Session, SessionRules};

/// Past this many agents, the session forgets the streak that has been idle longest.
const MAX_STREAKS: usize = 256;

/// A tool call in a session.
#[derive(Clone, Copy, Debug)]
pub struct ToolCall<'a> {
    pub agent: &'a str,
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
    /// Counts a call that is about to run, unless the call budget or the breaker refuses it.
    pub fn call(&mut self, call: ToolCall<'_>, rules: &SessionRules<'_>) -> Result<(), Refusal> {
        let used = self.loops.calls;
        let spent = rules.calls.and_then(|calls| match calls.budget() {
            Some(budget) if used >= budget => Some(Refusal::CallBudgetSpent),
            _ => (calls.is_in_reserve(used) && !calls.is_verify_tool(call.tool))
                .then_some(Refusal::Reserve),
        });
        let streak =
            self.loops.streaks.get(call.agent).filter(|streak| streak.call == call.fingerprint);
        let is_open = rules.breaker.zip(streak).is_some_and(|(breaker, streak)| {
            streak.count >= breaker.threshold(streak.failed)
                && rules.now.duration_since(streak.at).unsigned_abs() < breaker.cooldown()
        });
        let is_repeat = streak.is_some();
        self.check(call.agent, spent.or(is_open.then_some(Refusal::BreakerOpen)), rules.enforce)?;

        (self.loops.calls, self.updated) = (used + 1, rules.now);
        if is_repeat {
            return Ok(());
        }
        let streaks = &mut self.loops.streaks;
        streaks.remove(call.agent);
        if rules.breaker.is_some_and(|breaker| !breaker.is_excepted(call.tool)) {
            if streaks.len() >= MAX_STREAKS {
                let oldest = streaks.iter().min_by_key(|(_, streak)| streak.at);
                oldest.map(|(agent, _)| agent.clone()).and_then(|agent| streaks.remove(&agent));
            }
            let streak =
                Streak { call: call.fingerprint.into(), at: rules.now, ..Streak::default() };
            streaks.insert(call.agent.to_owned(), streak);
        }
        Ok(())
    }

    /// Records the hash of a call's result, unless the agent has made another call since.
    pub fn call_result(&mut self, call: ToolCall<'_>, result: &str, failed: bool, now: Timestamp) {
        let streak = self.loops.streaks.get_mut(call.agent);
        let Some(streak) = streak.filter(|streak| streak.call == call.fingerprint) else { return };
        let is_repeat = streak.result == result && streak.failed == failed;
        streak.count = if is_repeat { streak.count + 1 } else { 1 };
        (streak.result, streak.failed, streak.at) = (result.to_owned(), failed, now);
    }
}
