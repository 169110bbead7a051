//! The order of the requests that wait for a slot.
//!
//! The session lists the waiters of every process. Each process decides only its own, which it
//! passes as `waiting`, in the order of their arrival.

use super::slots::has_lapsed;
use crate::{Refusal, Session, SessionRules, SlotDecision, SlotRequest};

/// A request that has left the queue, with a slot or with a refusal.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Decided {
    pub id: u64,
    pub decision: Result<SlotDecision, Refusal>,
}

impl Session {
    /// Decides those of `waiting` whose turn it is, and leaves the others alone.
    pub fn advance(&mut self, waiting: &[&SlotRequest], rules: &SessionRules<'_>) -> Vec<Decided> {
        std::iter::from_fn(|| self.ask_again(self.next_of(waiting, rules)?, rules)).collect()
    }

    /// Whether a [tick](Self::tick) and an [advance](Self::advance) could move the queue.
    pub fn can_advance(&self, waiting: &[&SlotRequest], rules: &SessionRules<'_>) -> bool {
        let (leases, queue) = (&self.team.leases, &self.team.queue);
        let mut renewals = leases
            .iter()
            .map(|lease| lease.renewed)
            .chain(queue.iter().map(|waiter| waiter.renewed));
        renewals.any(|renewed| has_lapsed(renewed, rules.now))
            || self
                .next_of(waiting, rules)
                .is_some_and(|next| leases.is_empty() || self.reservation(next, rules).is_some())
    }

    /// Makes each of `waiting` again. That keeps its place, gives it a new one if it had lost its
    /// own, or refuses it if a rule has come to forbid it.
    pub fn renew_waiting(
        &mut self,
        waiting: &[&SlotRequest],
        rules: &SessionRules<'_>,
    ) -> Vec<Decided> {
        waiting.iter().filter_map(|request| self.ask_again(request, rules)).collect()
    }

    /// Whether a slot is free, and no request that could take it came earlier.
    pub(super) fn is_next(&self, request: &SlotRequest, rules: &SessionRules<'_>) -> bool {
        let mut ahead = self.team.queue.iter().take_while(|waiter| waiter.id != request.id);
        rules.delegation.is_none()
            || (self.has_slot(request.agent_ref.id(), rules)
                && !ahead.any(|waiter| self.has_slot(&waiter.agent, rules)))
    }

    fn ask_again(&mut self, request: &SlotRequest, rules: &SessionRules<'_>) -> Option<Decided> {
        let decision = self.request(request, rules);
        (decision != Ok(SlotDecision::Wait)).then_some(Decided { id: request.id, decision })
    }

    /// The first waiter for which a slot is free, if it is one of `waiting`.
    fn next_of<'a>(
        &self,
        waiting: &[&'a SlotRequest],
        rules: &SessionRules<'_>,
    ) -> Option<&'a SlotRequest> {
        if waiting.is_empty() || self.is_full(rules) {
            return None;
        }
        let next = self.team.queue.iter().find(|waiter| self.has_slot(&waiter.agent, rules))?;
        waiting.iter().copied().find(|request| request.id == next.id)
    }

    fn is_full(&self, rules: &SessionRules<'_>) -> bool {
        rules
            .delegation
            .is_some_and(|delegation| self.team.leases.len() as u64 >= delegation.slots())
    }

    fn has_slot(&self, agent: &str, rules: &SessionRules<'_>) -> bool {
        let (team, kind) = (&self.team, self.team.kind(agent));
        let same_kind = team.leases.iter().filter(|lease| team.kind(&lease.agent) == kind);
        !self.is_full(rules)
            && rules
                .limits(kind)
                .max_concurrent
                .is_none_or(|limit| (same_kind.count() as u64) < limit)
    }
}
