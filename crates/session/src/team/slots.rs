//! Admits sub-agents' requests to a provider: in order, within the slots, and with tokens reserved.

use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use weir_policy::Strategy;
use weir_wire::provider::OutputLimit;

use super::{Child, State};
use crate::{Action, AgentRef, Refusal, Rules, Session};

/// A slot or a place in the queue lasts this long unless it is renewed, so that a process which is
/// killed does not keep it.
pub const LEASE: Duration = Duration::from_secs(10);

/// Past this many children, one that is finished and is no task is forgotten.
const MOST_CHILDREN: usize = 1024;

/// No model writes more in one turn, so a request with no limit needs none while this much is left.
const LONGEST_OUTPUT: u64 = 128_000;

/// The most that is filled in for a request with no limit. A model refuses one above its own maximum.
const SAFE_LIMIT: u64 = 16_384;

/// A sub-agent's request.
#[derive(Clone, Debug)]
pub struct SlotRequest {
    /// Tells it from every other request.
    pub id: u64,
    /// Its agent.
    pub speaker: AgentRef,
    /// What it says about its output.
    pub output: OutputLimit,
    /// An estimate of its input tokens.
    pub input: u64,
}

/// What becomes of a request that is not refused.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum SlotDecision {
    /// It holds a slot until it is [released](Session::release).
    Go {
        /// The limit on output that it must be given.
        limit: Option<u64>,
        /// The model that it must be given.
        model: Option<String>,
    },
    /// It is in the queue, and must ask again within the [`LEASE`].
    Wait,
}

/// What a finished request used.
#[derive(Clone, Copy, Debug, Default)]
pub struct TokenUse {
    /// Input tokens.
    pub input: u64,
    /// Output tokens.
    pub output: u64,
    /// It was a whole turn with no tool call.
    pub is_last_word: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Lease {
    id: u64,
    pub(super) agent: String,
    pub(super) reserved: u64,
    renewed: Timestamp,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Waiter {
    id: u64,
    pub(super) agent: String,
    renewed: Timestamp,
}

/// How much output a request can be given from some tokens.
struct Reservation {
    limit: Option<u64>,
    reserved: u64,
}

impl SlotRequest {
    /// None if `left` is too little for any limit that the provider accepts.
    fn grant(&self, left: Option<u64>, rules: &Rules<'_>) -> Option<Reservation> {
        let Some(left) = left else { return Some(Reservation { limit: None, reserved: 0 }) };
        let OutputLimit { asked, least, answers } = self.output;
        let input = rules.counted_input(self.input);
        let each = left.checked_sub(input)? / answers.max(1);
        let wanted = asked.unwrap_or(LONGEST_OUTPUT);
        // A larger thinking budget shows that the model takes more, and the answer needs room after it.
        let safe = if least > SAFE_LIMIT { least.saturating_add(SAFE_LIMIT) } else { SAFE_LIMIT };
        let limit = (each < wanted).then(|| if asked.is_some() { each } else { each.min(safe) });
        limit.is_none_or(|limit| limit >= least).then(|| Reservation {
            limit,
            reserved: input + limit.unwrap_or(wanted) * answers.max(1),
        })
    }
}

impl Session {
    /// Admits a request, queues it or refuses it. One that waits calls this again with the same `ask`.
    pub fn request(
        &mut self,
        ask: &SlotRequest,
        rules: &Rules<'_>,
    ) -> Result<SlotDecision, Refusal> {
        let agent = ask.speaker.id();
        self.updated = rules.now;
        self.team.budget = rules.delegation.and_then(weir_policy::Delegation::total_budget);
        self.enrol(&ask.speaker);
        let objection = self.objection(ask, rules);
        let is_objected_to = objection.is_some();
        self.object(rules, agent, objection)
            .inspect_err(|_| self.team.queue.retain(|waiter| waiter.id != ask.id))?;

        // Tokens that are only reserved may yet come back, so a request waits for them too.
        let grant = ask.grant(self.left(agent, rules, true).into_iter().flatten().min(), rules);
        let must_wait = !is_objected_to && (grant.is_none() || !self.is_next(ask, rules));
        if must_wait {
            if let Some(waiter) = self.team.queue.iter_mut().find(|waiter| waiter.id == ask.id) {
                waiter.renewed = rules.now;
                return Ok(SlotDecision::Wait);
            }
            self.tell(agent, Action::Queued);
            if rules.enforce {
                self.team.queue.push(Waiter {
                    id: ask.id,
                    agent: agent.to_owned(),
                    renewed: rules.now,
                });
                return Ok(SlotDecision::Wait);
            }
        }
        Ok(self.admit(ask, grant.unwrap_or(Reservation { limit: None, reserved: 0 }), rules))
    }

    /// Keeps a request's slot for another [`LEASE`].
    pub fn renew(&mut self, id: u64, now: Timestamp) {
        self.team
            .leases
            .iter_mut()
            .filter(|lease| lease.id == id)
            .for_each(|lease| lease.renewed = now);
    }

    /// The tokens that a request in flight has reserved.
    pub fn reserved(&self, id: u64) -> u64 {
        self.team.leases.iter().find(|lease| lease.id == id).map_or(0, |lease| lease.reserved)
    }

    /// Frees a request's slot or its place in the queue, and charges what it used in place of what it reserved.
    pub fn release(&mut self, id: u64, used: TokenUse, rules: &Rules<'_>) {
        self.team.queue.retain(|waiter| waiter.id != id);
        let Some(at) = self.team.leases.iter().position(|lease| lease.id == id) else { return };
        let agent = self.team.leases.remove(at).agent;
        self.charge(&agent, used.output.saturating_add(rules.counted_input(used.input)));
        if used.is_last_word
            && self.team.children.get(&agent).is_some_and(|child| child.state == State::Running)
        {
            self.set_state(&agent, State::Completed);
        }
    }

    /// Nobody knows what the request of a killed process used, so it is charged all that it could have.
    pub(super) fn expire_leases(&mut self, now: Timestamp) {
        let is_stale = |renewed: Timestamp| {
            Duration::try_from(now.duration_since(renewed)).is_ok_and(|age| age > LEASE)
        };
        self.team.queue.retain(|waiter| !is_stale(waiter.renewed));
        for lease in
            self.team.leases.extract_if(.., |lease| is_stale(lease.renewed)).collect::<Vec<_>>()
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

    fn enrol(&mut self, speaker: &AgentRef) {
        let team = &mut self.team;
        if team.children.len() >= MOST_CHILDREN && !team.children.contains_key(speaker.id()) {
            let idle = team.children.iter().filter(|(id, child)| {
                child.planned.is_none() && !team.is_live(id) && !team.is_queued(id)
            });
            let oldest = idle
                .max_by_key(|(_, child)| (child.state != State::Running, child.clock))
                .map(|(id, _)| id.clone());
            oldest.and_then(|id| team.children.remove(&id));
        }
        let child = team.children.entry(speaker.id().to_owned()).or_default();
        child.parent = child.parent.take().or_else(|| speaker.parent.clone());
        child.kind = child.kind.take().or_else(|| speaker.kind.clone());
    }

    /// Why the request may not go now or later. A child that has run out of something is marked so.
    fn objection(&mut self, ask: &SlotRequest, rules: &Rules<'_>) -> Option<Refusal> {
        let agent = ask.speaker.id();
        if rules.delegation.is_some_and(|delegation| !delegation.is_enabled()) {
            return Some(Refusal::DelegationDisabled);
        }
        let child = self.team.children.get(agent)?;
        let state = child.state;
        // A report stands, whatever its child goes on to ask for.
        let has_reported = matches!(state, State::Reported | State::Verified);
        let is_late = child.time_left() == Some(Duration::ZERO);
        if has_reported && is_late {
            return Some(Refusal::TimedOut);
        }
        if state == State::TimedOut || (state == State::Completed && is_late) {
            self.set_state(agent, State::TimedOut);
            return Some(Refusal::TimedOut);
        }
        if matches!(state, State::Planned | State::Rejected)
            && let Some(stop) = self.objection_to_start(agent, rules)
        {
            return Some(stop);
        }

        // A wait for a slot would let two tasks take turns, and this strategy wants one after the other.
        let is_sequential = rules
            .delegation
            .is_some_and(|delegation| delegation.strategy() == Strategy::Sequential);
        if is_sequential
            && matches!(state, State::Planned | State::Rejected)
            && self.task(agent).is_some()
            && self.is_at_capacity(agent, rules)
        {
            return Some(Refusal::AtCapacity);
        }

        let [own, all] =
            self.left(agent, rules, false).map(|left| ask.grant(left, rules).is_none());
        let stop = match (own, all) {
            (false, true) => Refusal::DelegationBudgetSpent,
            (true, _) => Refusal::AgentBudgetSpent,
            (false, false) => {
                return (state == State::BudgetSpent).then_some(Refusal::AgentBudgetSpent);
            }
        };
        if !has_reported {
            self.set_state(agent, State::BudgetSpent);
        }
        Some(stop)
    }

    /// The tokens left to the agent, and to all.
    fn left(&self, agent: &str, rules: &Rules<'_>, less_reserved: bool) -> [Option<u64>; 2] {
        let leases = || self.team.leases.iter().filter(|_| less_reserved);
        let child = self.team.children.get(agent);
        let own_budget = rules.limits(child.and_then(|child| child.kind.as_deref())).max_tokens;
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

    /// Whether a slot is free, and no request that could take it came earlier.
    fn is_next(&self, ask: &SlotRequest, rules: &Rules<'_>) -> bool {
        let Some(delegation) = rules.delegation else { return true };
        let kind =
            |agent: &str| self.team.children.get(agent).and_then(|child| child.kind.as_deref());
        let has_slot = |agent: &str| {
            let alike =
                self.team.leases.iter().filter(|lease| kind(&lease.agent) == kind(agent)).count()
                    as u64;
            (self.team.leases.len() as u64) < delegation.slots()
                && delegation.limits(kind(agent)).max_concurrent.is_none_or(|most| alike < most)
        };
        let mut ahead = self.team.queue.iter().take_while(|waiter| waiter.id != ask.id);
        has_slot(ask.speaker.id()) && !ahead.any(|waiter| has_slot(&waiter.agent))
    }

    fn admit(
        &mut self,
        ask: &SlotRequest,
        Reservation { limit, reserved }: Reservation,
        rules: &Rules<'_>,
    ) -> SlotDecision {
        let agent = ask.speaker.id();
        self.team.queue.retain(|waiter| waiter.id != ask.id);
        self.team.leases.push(Lease {
            id: ask.id,
            agent: agent.to_owned(),
            reserved,
            renewed: rules.now,
        });
        let Child { state, kind, .. } = self.team.children.get(agent).cloned().unwrap_or_default();
        match state {
            State::Planned | State::Rejected => self.begin(agent, rules),
            State::Completed => self.set_state(agent, State::Running),
            _ => {}
        }
        if let Some(to) = limit {
            self.tell(agent, Action::Lowered { from: ask.output.asked, to });
        }
        let model = rules.limits(kind.as_deref()).subagent_model.map(str::to_owned);
        SlotDecision::Go { limit: limit.filter(|_| rules.enforce), model }
    }
}
