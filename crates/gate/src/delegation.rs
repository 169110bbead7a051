//! Holds sub-agents and tool calls to the policy's session rules. Everything here waits for the disk.

use std::time::SystemTime;

use jiff::Timestamp;
use sha2::{Digest, Sha256};
use weir_policy::Mode;
use weir_session::{
    Action, MAIN_AGENT, Refusal, Rules, Session, SessionEvent, SlotDecision, SlotRequest, TeamView,
    TokenUse, ToolCall,
};
use weir_store::{SessionKey, StoreError};

use crate::decision::{Decision, Reason};
use crate::gate::Gate;
use crate::receipt::{Event, ReceiptId};
use crate::record::to_json;
use crate::result_events::Outcome;
use crate::session_events::{AgentEvent, Milestone};
use crate::sessions::ModelCall;
use crate::ticket::Ticket;

/// Why something that was asked of a session was not done.
#[derive(Debug, thiserror::Error)]
pub enum SessionError {
    /// A rule forbids it.
    #[error(transparent)]
    Refusal(#[from] Refusal),
    /// The session cannot be reached.
    #[error(transparent)]
    Store(#[from] StoreError),
}

impl Gate {
    /// Has `listener`, in place of any before, told of each sub-agent that starts or completes. It must
    /// not wait.
    pub fn on_milestone(&self, listener: impl Fn(Milestone) + Send + Sync + 'static) {
        *self.listener.write() = Some(Listener(Box::new(listener)));
    }

    /// Admits a sub-agent's request, queues it or refuses it.
    pub fn request_slot(
        &self,
        key: &SessionKey,
        ask: &SlotRequest,
    ) -> Result<SlotDecision, SessionError> {
        Ok(self.change_team(key, |session, rules| session.request(ask, rules))??)
    }

    /// Keeps a slot whose request is still in flight.
    pub fn renew_slot(&self, key: &SessionKey, id: u64) {
        log(self.change_team(key, |session, rules| session.renew(id, rules.now)));
    }

    /// Frees a slot or a place in the queue. Use that cannot be known is taken to be all that was reserved.
    pub fn release_slot(&self, key: &SessionKey, id: u64, used: Option<TokenUse>) {
        log(self.change_team(key, |session, rules| {
            let used =
                used.unwrap_or(TokenUse { output: session.reserved(id), ..TokenUse::default() });
            session.release(id, used, rules);
        }));
    }

    /// Ends the sub-agents whose time has run out.
    pub fn time_out_children(&self) {
        for key in self.store.sessions_due(SystemTime::now()).unwrap_or_default() {
            log(self.change_team(&key, |_, _| ()));
        }
    }

    /// A session's sub-agents as they are now.
    pub fn team(&self, key: &SessionKey) -> Result<Option<TeamView>, StoreError> {
        Ok(self.session(key)?.map(|mut session| {
            session.tick(Timestamp::now());
            session.team()
        }))
    }

    /// The model that a request must be given in place of its own. `for_child` is the policy's choice
    /// for a sub-agent. The main agent's side calls keep theirs, which is often a cheaper one.
    pub fn model_for(&self, call: &ModelCall, for_child: Option<String>) -> Option<String> {
        let delegation = self
            .policy()
            .delegation()
            .filter(|_| self.mode != Mode::Off && !call.speaker.auxiliary)?;
        let for_main = || {
            let model = delegation.limits(call.speaker.kind.as_deref()).main_model?;
            let session = call.session_key().and_then(|key| self.session(&key).ok()?);
            session
                .is_none_or(|session| !session.is_side_call(&call.speaker))
                .then(|| model.to_owned())
        };
        let model = if call.speaker.agent.is_some() { for_child } else { for_main() }
            .filter(|model| Some(model) != call.model.as_ref())?;
        let happening = SessionEvent {
            agent: call.speaker.id().to_owned(),
            action: Action::ModelSet { model: model.clone() },
        };
        self.record_happening(call.caller.as_deref(), call.session.as_deref(), &happening);
        (self.mode == Mode::Enforce).then_some(model)
    }

    pub(crate) fn rules(&self) -> Rules<'_> {
        let on = self.mode != Mode::Off;
        Rules {
            delegation: self.policy().delegation().filter(|_| on),
            calls: self.policy().calls().filter(|_| on),
            breaker: self.policy().breaker().filter(|_| on),
            enforce: self.mode == Mode::Enforce,
            now: Timestamp::now(),
        }
    }

    /// Changes a session whose clocks have been brought up to date.
    pub(crate) fn change_team<T>(
        &self,
        key: &SessionKey,
        change: impl Fn(&mut Session, &Rules<'_>) -> T,
    ) -> Result<T, StoreError> {
        self.change_session(key, |session| {
            let rules = self.rules();
            session.tick(rules.now);
            change(session, &rules)
        })
    }

    /// Writes the receipts of what a change has led to, once that change is stored.
    pub(crate) fn report_happenings(&self, key: &SessionKey, session: &mut Session) {
        for happening in session.take_happenings() {
            let receipt = self.record_happening(key.caller.as_deref(), Some(&key.id), &happening);
            if let Some(Listener(listener)) = &*self.listener.read()
                && let Some(milestone) = Milestone::of(receipt, key, &happening, session)
            {
                listener(milestone);
            }
        }
    }

    fn record_happening(
        &self,
        caller: Option<&str>,
        session: Option<&str>,
        happening: &SessionEvent,
    ) -> ReceiptId {
        let receipt = ReceiptId::random();
        self.record(
            receipt,
            &Event::Agent(AgentEvent {
                caller,
                session,
                happening,
                applied: self.mode == Mode::Enforce,
            }),
        );
        receipt
    }
}

pub(crate) struct Listener(Box<dyn Fn(Milestone) + Send + Sync>);

impl std::fmt::Debug for Listener {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Listener")
    }
}

impl Ticket {
    /// Whether the call counts towards a budget or a breaker, so that the seam must [`check`](Self::check) it.
    pub fn is_counted(&self) -> bool {
        self.call().session.is_some() && {
            let rules = self.gate.rules();
            rules.calls.is_some() || rules.breaker.is_some()
        }
    }

    /// Counts the call, which `arguments` tell from others of its tool, or refuses it. A call is not
    /// refused for a store that fails, since its result is capped in any case.
    pub fn check(mut self, arguments: &[&[u8]]) -> Result<Self, Refusal> {
        let Some(key) = self.call().session_key().filter(|_| self.is_counted()) else {
            return Ok(self);
        };
        let named = Sha256::new().chain_update(to_json(&(&self.call().route, &self.call().tool)));
        let hash =
            arguments.iter().fold(named, |hash, part| hash.chain_update(Sha256::digest(part)));
        let fingerprint = hex::encode(&hash.finalize()[..16]);
        let counted = self.gate.change_session(&key, |session| {
            session.call(self.tool_call(&fingerprint), &self.gate.rules())
        });
        if let Some(Err(stop)) = log(counted) {
            self.close(Reason::Refused);
            return Err(stop);
        }
        self.fingerprint = self.gate.policy().breaker().map(|_| fingerprint);
        Ok(self)
    }

    /// Tells the breaker what the call came to.
    pub(crate) fn note_result(&self, outcome: &Outcome) {
        let Some((fingerprint, key)) = self.fingerprint.as_deref().zip(self.call().session_key())
        else {
            return;
        };
        if !matches!(outcome.reason, Reason::Abandoned | Reason::Interim | Reason::Internal) {
            let result = outcome.result_sha256.clone().unwrap_or_else(|| to_json(&outcome.reason));
            let failed = outcome.failed || outcome.decision == Decision::Error;
            log(self.gate.change_session(&key, |session| {
                session.call_result(self.tool_call(fingerprint), &result, failed, Timestamp::now());
            }));
        }
    }

    fn tool_call<'a>(&'a self, fingerprint: &'a str) -> ToolCall<'a> {
        ToolCall {
            agent: self.call().agent.as_deref().unwrap_or(MAIN_AGENT),
            tool: &self.call().tool,
            fingerprint,
        }
    }
}

fn log<T>(changed: Result<T, StoreError>) -> Option<T> {
    changed.inspect_err(|error| tracing::error!(%error, "cannot change a session")).ok()
}
