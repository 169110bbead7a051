//! Sub-agents' slots at the provider, and the models that the policy gives to agents.

use weir_session::{Action, SessionEvent, SlotDecision, SlotRequest, TokenUse};
use weir_store::SessionKey;

use super::{SessionError, Sessions};
use crate::call::ModelCall;
use crate::log_failure;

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

    /// Frees a slot or a place in the queue. If its use is unknown, all that it reserved is charged.
    pub fn release_slot(self, key: &SessionKey, id: u64, used: Option<TokenUse>) {
        let released = self.update_team(key, |session, rules| {
            let reserved = TokenUse { output: session.reserved(id), ..TokenUse::default() };
            session.release(id, used.unwrap_or(reserved), rules);
        });
        log_failure("change a session", released);
    }

    /// Ends the sub-agents whose time has run out.
    pub fn time_out_agents(self) {
        for key in self.store().sessions_due(self.store().now()).unwrap_or_default() {
            log_failure("change a session", self.update_team(&key, |_, _| ()));
        }
    }

    /// The model that a request must be given in place of its own. `for_child` is the policy's choice
    /// for a sub-agent. The main agent's side calls keep their model, which is often a cheaper one.
    pub fn model_override(self, call: &ModelCall, for_child: Option<String>) -> Option<String> {
        let rules = self.rules();
        let delegation = rules.delegation.filter(|_| !call.agent.is_side_call())?;
        let for_main = || {
            let model = delegation.limits(call.agent.kind.as_deref()).main_model?;
            let session = call.session_key().and_then(|key| self.get(&key).ok()?);
            let is_side_call = session.is_some_and(|session| session.is_side_call(&call.agent));
            (!is_side_call).then(|| model.to_owned())
        };
        let model = if call.agent.agent.is_some() { for_child } else { for_main() };
        let model = model.filter(|model| Some(model) != call.model.as_ref())?;
        let action = Action::ModelSet { model: model.clone() };
        let event = SessionEvent { agent: call.agent.id().to_owned(), action };
        self.record(call.caller.clone(), call.session.clone(), event, None);
        rules.enforce.then_some(model)
    }
}
