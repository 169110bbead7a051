//! Admits sub-agents' requests to a provider: in order, within the slots, and with tokens reserved.

use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use weir_policy::{Delegation, Strategy};
use weir_wire::provider::OutputLimit;

use super::queued;
use crate::{Action, AgentRef, AgentState, Refusal, Session, SessionRules};

/// A slot or a place in the queue lasts this long unless it is renewed, so that a process which is
/// killed does not keep it.
pub const LEASE: Duration = Duration::from_secs(10);

/// Past this many children, the session forgets one that is idle and is not a task.
const MAX_CHILDREN: usize = 1024;

/// No model writes more in one turn, so a request with no limit needs none while this much is left.
const MAX_OUTPUT_TOKENS: u64 = 128_000;

/// The highest limit that Weir gives a request that has none. A model refuses a limit above its own
/// maximum.
const SAFE_OUTPUT_LIMIT: u64 = 16_384;

#[derive(Clone, Debug)]
pub struct SlotRequest {
    /// Distinguishes the request from every other.
    pub id: u64,
    pub agent_ref: AgentRef,
    /// The limits on output that the request states.
    pub output: OutputLimit,
    /// An estimate of the input tokens.
    pub input: u64,
}

/// What becomes of a request that is not refused.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum SlotDecision {
    /// The request holds a slot until it is [released](Session::release).
    Granted {
        /// The limit on output to set in the request.
        limit: Option<u64>,
        /// The model to set in the request.
        model: Option<String>,
    },
    /// The request is in the queue, until [`Session::advance`] decides it. Its place has to be
    /// [renewed](Session::renew_waiting) within the [`LEASE`].
    Wait,
}

/// What a finished request used.
#[derive(Clone, Copy, Debug, Default)]
pub struct TokenUse {
    pub input: u64,
    pub output: u64,
    /// The turn ran to its end and called no tool.
    pub is_final_turn: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Lease {
    id: u64,
    pub(super) agent: String,
    pub(super) reserved: u64,
    pub(super) renewed: Timestamp,
}

/// A request's lowered limit on output, if any, and the tokens reserved for the request.
#[derive(Default)]
pub(super) struct Reservation {
    limit: Option<u64>,
    reserved: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Waiter {
    pub(super) id: u64,
    pub(super) agent: String,
    pub(super) renewed: Timestamp,
}

impl SlotRequest {
    /// Returns `None` if the tokens `left` are too few for any limit that the provider accepts.
    fn reserve(&self, left: Option<u64>, rules: &SessionRules<'_>) -> Option<Reservation> {
        let Some(left) = left else { return Some(Reservation::default()) };
        let OutputLimit { asked, least, answers } = self.output;
        let input = rules.counted_input(self.input);
        let each = left.checked_sub(input)? / answers.max(1);
        let wanted = asked.unwrap_or(MAX_OUTPUT_TOKENS);
        // A larger thinking budget shows that the model takes more, and the answer needs room after it.
        let safe = if least > SAFE_OUTPUT_LIMIT {
            least.saturating_add(SAFE_OUTPUT_LIMIT)
        } else {
            SAFE_OUTPUT_LIMIT
        };
        let limit = (each < wanted).then(|| if asked.is_some() { each } else { each.min(safe) });
        limit.is_none_or(|limit| limit >= least).then(|| Reservation {
            limit,
            reserved: input + limit.unwrap_or(wanted) * answers.max(1),
        })
    }
}

pub(super) fn has_lapsed(renewed: Timestamp, now: Timestamp) -> bool {
    Duration::try_from(now.duration_since(renewed)).is_ok_and(|age| age > LEASE)
}

impl Session {
    /// Admits, queues or refuses a request. A queued request keeps its place by calling this again.
    pub fn request(
        &mut self,
        request: &SlotRequest,
        rules: &SessionRules<'_>,
    ) -> Result<SlotDecision, Refusal> {
        let agent = request.agent_ref.id();
        self.updated = rules.now;
        self.team.budget = rules.delegation.and_then(Delegation::total_budget);
        self.register_child(&request.agent_ref);
        let violation = self.violation(request, rules);
        let has_violation = violation.is_some();
        self.check(agent, violation, rules.enforce)
            .inspect_err(|_| self.team.queue.retain(|waiter| waiter.id != request.id))?;

        let reservation = self.reservation(request, rules);
        let must_wait = !has_violation && (reservation.is_none() || !self.is_next(request, rules));
        if must_wait {
            if let Some(waiter) = self.team.queue.iter_mut().find(|waiter| waiter.id == request.id)
            {
                waiter.renewed = rules.now;
                return Ok(SlotDecision::Wait);
            }
            self.emit(agent, Action::Queued);
            if rules.enforce {
                let agent = agent.to_owned();
                self.team.queue.push(Waiter { id: request.id, agent, renewed: rules.now }.into());
                return Ok(SlotDecision::Wait);
            }
        }
        Ok(self.admit(request, reservation.unwrap_or_default(), rules))
    }

    /// Keeps a request's slot for another [`LEASE`].
    pub fn renew(&mut self, id: u64, now: Timestamp) {
        for lease in self.team.leases.iter_mut().filter(|lease| lease.id == id) {
            lease.renewed = now;
        }
    }

    /// The tokens that a request in flight has reserved.
    pub fn reserved(&self, id: u64) -> u64 {
        self.team.leases.iter().find(|lease| lease.id == id).map_or(0, |lease| lease.reserved)
    }

    /// Frees a request's slot or place in the queue, and charges the tokens `used` in place of the
    /// reservation.
    pub fn release(&mut self, id: u64, used: TokenUse, rules: &SessionRules<'_>) {
        self.team.queue.retain(|waiter| waiter.id != id);
        let Some(at) = self.team.leases.iter().position(|lease| lease.id == id) else { return };
        let agent = self.team.leases.remove(at).agent;
        self.charge(&agent, used.output.saturating_add(rules.counted_input(used.input)));
        if used.is_final_turn && self.team.state(&agent) == Some(AgentState::Running) {
            self.set_state(&agent, AgentState::Completed);
        }
    }

    /// Drops the leases and waiters that were not renewed. What a killed process used is unknown,
    /// so its lease is charged the whole reservation.
    pub(super) fn expire_leases(&mut self, now: Timestamp) {
        self.team.queue.retain(|waiter| !has_lapsed(waiter.renewed, now));
        for lease in self
            .team
            .leases
            .extract_if(.., |lease| has_lapsed(lease.renewed, now))
            .collect::<Vec<_>>()
        {
            self.charge(&lease.agent, lease.reserved);
        }
    }

    fn charge(&mut self, agent: &str, tokens: u64) {
        self.team.spent = self.team.spent.saturating_add(tokens);
        if let Some(child) = self.team.children.get_mut(agent) {
            child.spent = child.spent.saturating_add(tokens);
        }
    }

    fn register_child(&mut self, agent_ref: &AgentRef) {
        let team = &mut self.team;
        if team.children.len() >= MAX_CHILDREN && !team.children.contains_key(agent_ref.id()) {
            let queued = queued(&team.queue, &team.leases);
            let idle = team.children.iter().filter(|(id, child)| {
                child.planned.is_none() && !team.is_live(id) && !queued.contains(id.as_str())
            });
            let oldest =
                idle.max_by_key(|(_, child)| (child.state != AgentState::Running, child.clock));
            oldest.map(|(id, _)| id.clone()).and_then(|id| team.children.remove(&id));
        }
        let child = team.children.entry(agent_ref.id().to_owned()).or_default();
        child.parent = child.parent.take().or_else(|| agent_ref.parent.clone());
        child.kind = child.kind.take().or_else(|| agent_ref.kind.clone());
    }

    /// The rule that refuses the request, if any. A child that is out of time or tokens gets the
    /// matching state.
    fn violation(&mut self, request: &SlotRequest, rules: &SessionRules<'_>) -> Option<Refusal> {
        let agent = request.agent_ref.id();
        if rules.delegation.is_some_and(|delegation| !delegation.is_enabled()) {
            return Some(Refusal::DelegationDisabled);
        }
        let child = self.team.children.get(agent)?;
        let state = child.state;
        // A report stands, whatever its child goes on to ask for.
        let has_reported = matches!(state, AgentState::Reported | AgentState::Verified);
        let is_late = child.time_left() == Some(Duration::ZERO);
        if has_reported && is_late {
            return Some(Refusal::TimedOut);
        }
        if state == AgentState::TimedOut || (state == AgentState::Completed && is_late) {
            self.set_state(agent, AgentState::TimedOut);
            return Some(Refusal::TimedOut);
        }
        if matches!(state, AgentState::Planned | AgentState::Rejected) {
            if let Some(refusal) = self.start_violation(agent, rules) {
                return Some(refusal);
            }
            // Queueing would let two tasks alternate, and this strategy runs one after the other.
            let is_sequential =
                rules.delegation.map(Delegation::strategy) == Some(Strategy::Sequential);
            if is_sequential && child.planned.is_some() && self.is_at_capacity(agent, rules) {
                return Some(Refusal::AtCapacity);
            }
        }

        let [own, all] = self
            .tokens_left(agent, rules, false)
            .map(|left| request.reserve(left, rules).is_none());
        let refusal = match (own, all) {
            (false, true) => Refusal::DelegationBudgetSpent,
            (true, _) => Refusal::AgentBudgetSpent,
            (false, false) => {
                return (state == AgentState::BudgetSpent).then_some(Refusal::AgentBudgetSpent);
            }
        };
        if !has_reported {
            self.set_state(agent, AgentState::BudgetSpent);
        }
        Some(refusal)
    }

    /// The tokens left in the agent's own budget, and in the budget of all sub-agents.
    fn tokens_left(
        &self,
        agent: &str,
        rules: &SessionRules<'_>,
        less_reserved: bool,
    ) -> [Option<u64>; 2] {
        let leases = || self.team.leases.iter().filter(|_| less_reserved);
        let child = self.team.children.get(agent);
        let own_budget = rules.limits(self.team.kind(agent)).max_tokens;
        let own = leases()
            .filter(|lease| lease.agent == agent)
            .map(|lease| lease.reserved)
            .fold(child.map_or(0, |child| child.spent), u64::saturating_add);
        let all = leases().map(|lease| lease.reserved).fold(self.team.spent, u64::saturating_add);
        [
            own_budget.map(|budget| budget.saturating_sub(own)),
            self.team.budget.map(|budget| budget.saturating_sub(all)),
        ]
    }

    /// Tokens that are only reserved may yet come back, so a request that gets `None` waits for them.
    pub(super) fn reservation(
        &self,
        request: &SlotRequest,
        rules: &SessionRules<'_>,
    ) -> Option<Reservation> {
        let left = self.tokens_left(request.agent_ref.id(), rules, true);
        request.reserve(left.into_iter().flatten().min(), rules)
    }

    fn admit(
        &mut self,
        request: &SlotRequest,
        Reservation { limit, reserved }: Reservation,
        rules: &SessionRules<'_>,
    ) -> SlotDecision {
        let agent = request.agent_ref.id();
        self.team.queue.retain(|waiter| waiter.id != request.id);
        let lease = Lease { id: request.id, agent: agent.to_owned(), reserved, renewed: rules.now };
        self.team.leases.push(lease);
        match self.team.state(agent).unwrap_or_default() {
            AgentState::Planned | AgentState::Rejected => self.start_child(agent, rules),
            AgentState::Completed => self.set_state(agent, AgentState::Running),
            _ => {}
        }
        if let Some(to) = limit {
            self.emit(agent, Action::Lowered { from: request.output.asked, to });
        }
        let model = rules.limits(self.team.kind(agent)).subagent_model.map(str::to_owned);
        SlotDecision::Granted { limit: limit.filter(|_| rules.enforce), model }
    }
}
