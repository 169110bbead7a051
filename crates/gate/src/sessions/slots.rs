//! Sub-agents' slots at the provider, and the models that the policy gives to agents.

use weir_session::{
    Action, Decided, Session, SessionEvent, SessionRules, SlotDecision, SlotRequest, TokenUse,
};
use weir_store::{SessionKey, StoreError};

use super::{SessionError, Sessions};
use crate::call::ModelCall;
use crate::log_failure;

/// A slot or a place in the queue that is to be freed, and the requests that may get it.
#[derive(Clone, Copy, Debug)]
pub struct Slot<'a> {
    pub id: u64,
    /// The session's requests that wait in this process.
    pub waiting: &'a [&'a SlotRequest],
}

impl Slot<'_> {
    /// If the slot's use is unknown, all that it reserved is charged.
    pub(super) fn hand_on(
        self,
        session: &mut Session,
        used: Option<TokenUse>,
        rules: &SessionRules<'_>,
    ) -> Vec<Decided> {
        let reserved = TokenUse { output: session.reserved(self.id), ..TokenUse::default() };
        session.release(self.id, used.unwrap_or(reserved), rules);
        session.advance(self.waiting, rules)
    }
}

impl Sessions<'_> {
    /// Admits a sub-agent's request, queues it or refuses it.
    pub fn request_slot(
        self,
        key: &SessionKey,
        request: &SlotRequest,
    ) -> Result<SlotDecision, SessionError> {
        Ok(self.update_team(key, |session, rules| session.request(request, rules))??)
    }

    /// Keeps a slot whose request is still in flight.
    pub fn renew_slot(self, key: &SessionKey, id: u64) {
        let renewed = self.update_team(key, |session, rules| session.renew(id, rules.now));
        log_failure("change a session", renewed);
    }

    /// Frees a slot or a place in the queue, and decides the requests whose turn it then is.
    pub fn release_slot(
        self,
        key: &SessionKey,
        slot: Slot<'_>,
        used: Option<TokenUse>,
    ) -> Vec<Decided> {
        let released = self.update_team(key, |session, rules| slot.hand_on(session, used, rules));
        log_failure("change a session", released).unwrap_or_default()
    }

    /// Decides those of `waiting` for which another process has made way. Writes only if one has.
    pub fn poll_queue(
        self,
        key: &SessionKey,
        waiting: &[&SlotRequest],
    ) -> Result<Vec<Decided>, StoreError> {
        match self.cached(key)?.map(|session| session.can_advance(waiting, &self.rules())) {
            Some(false) => Ok(Vec::new()),
            Some(true) => self.update_team(key, |session, rules| session.advance(waiting, rules)),
            None => self.renew_queue(key, waiting),
        }
    }

    /// Keeps the places of all of `waiting`, in one write.
    pub fn renew_queue(
        self,
        key: &SessionKey,
        waiting: &[&SlotRequest],
    ) -> Result<Vec<Decided>, StoreError> {
        self.update_team(key, |session, rules| session.renew_waiting(waiting, rules))
    }

    /// Ends the sub-agents whose time has run out.
    pub fn time_out_agents(self) {
        for key in self.store().sessions_due(self.store().now()).unwrap_or_default() {
            log_failure("change a session", self.update_team(&key, |_, _| ()));
        }
    }

    /// The model that a request must be given in place of its own. `for_child` is the policy's choice
    /// for a sub-agent. The main agent's side calls keep their model, which is often a cheaper one.
    /// `would_change` says whether the request could reach any other model as it is.
    pub fn model_override(
        self,
        call: &ModelCall,
        for_child: Option<String>,
        would_change: impl FnOnce(&str) -> bool,
    ) -> Option<String> {
        let rules = self.rules();
        let delegation = rules.delegation.filter(|_| !call.agent.is_side_call())?;
        let for_main = || {
            let model = delegation.limits(call.agent.kind.as_deref()).main_model?;
            let session = call.session_key().and_then(|key| self.cached(&key).ok()?);
            let is_side_call = session.is_some_and(|session| session.is_side_call(&call.agent));
            (!is_side_call).then(|| model.to_owned())
        };
        let model = if call.agent.agent.is_some() { for_child } else { for_main() };
        let model = model.filter(|model| would_change(model))?;
        let action = Action::ModelSet { model: model.clone() };
        let event = SessionEvent { agent: call.agent.id().to_owned(), action };
        self.record_all([self.agent_event(call.caller.clone(), call.session.clone(), event)]);
        rules.enforce.then_some(model)
    }
}
