//! The service that meters sessions, and holds their sub-agents and calls to the policy's rules.

mod breadcrumb;
mod calls;
mod slots;
mod tasks;
mod usage;

use std::time::{Duration, SystemTime};

use jiff::Timestamp;
use weir_events::{AgentEvent, Event};
use weir_policy::Mode;
use weir_session::{
    Action, ContextUsage, Ledger, Level, Refusal, Session, SessionEvent, SessionRules, TeamStatus,
};
use weir_store::{SessionKey, SessionWrite, Store, StoreError};

pub use self::tasks::{Orchestrator, TaskCommand, Tasks};
pub use self::usage::TurnOutcome;
use crate::blocking::Blocking;
use crate::gate::Gate;
use crate::to_json;

#[derive(Clone, Copy, Debug)]
pub struct Sessions<'a> {
    gate: &'a Gate,
    io: Blocking,
}

/// Why a session did not do what was asked of it.
#[derive(Debug, thiserror::Error)]
pub enum SessionError {
    #[error(transparent)]
    Refusal(#[from] Refusal),
    #[error(transparent)]
    Store(#[from] StoreError),
}

impl Gate {
    pub fn sessions(&self, io: Blocking) -> Sessions<'_> {
        Sessions { gate: self, io }
    }
}

impl<'a> Sessions<'a> {
    /// A session, unless it is unknown or has expired.
    pub fn get(self, key: &SessionKey) -> Result<Option<Session>, StoreError> {
        self.store().session(key, self.store().now())?.as_deref().map(parse).transpose()
    }

    /// Every live session, the most recently active first.
    pub fn list(self) -> Result<Vec<(SessionKey, Session)>, StoreError> {
        let all = self.store().sessions(self.store().now())?.into_iter();
        all.map(|(key, document)| Ok((key, parse(&document)?))).collect()
    }

    /// The keys of every caller's live session with this `id`.
    pub fn keys(self, id: &str) -> Result<Vec<SessionKey>, StoreError> {
        self.store().session_keys(id, self.store().now())
    }

    /// An agent's level, which is unknown if the store fails.
    pub fn level(self, key: &SessionKey, agent: Option<&str>) -> Level {
        self.get(key)
            .ok()
            .flatten()
            .map(|session| session.level(agent, Timestamp::now()))
            .unwrap_or_default()
    }

    /// Records what a runtime says of its main agent's context. `None` is an empty context.
    pub fn record_report(
        self,
        key: &SessionKey,
        usage: Option<ContextUsage>,
    ) -> Result<(), StoreError> {
        self.update(key, |session| session.record_report(usage, Timestamp::now()))
    }

    /// A session's sub-agents as they are now.
    pub fn team(self, key: &SessionKey) -> Result<Option<TeamStatus>, StoreError> {
        Ok(self.get(key)?.map(|mut session| {
            session.tick(Timestamp::now());
            session.team()
        }))
    }

    /// Replaces a session's ledger, and starts the session if need be.
    pub fn set_ledger(self, key: &SessionKey, ledger: &Ledger) -> Result<(), StoreError> {
        self.update(key, |session| {
            session.ledger.clone_from(ledger);
            session.updated = Timestamp::now();
        })
    }

    /// Changes a session atomically, and records the events that the change caused. `change` runs
    /// again if another replica came in between, so it must have no other effect.
    fn update<T>(
        self,
        key: &SessionKey,
        change: impl Fn(&mut Session) -> T,
    ) -> Result<T, StoreError> {
        let mut last = None;
        let now = self.store().now();
        self.store().change_session(key, now, &mut |document| {
            let changed = document.map(parse).transpose().map(|session| {
                let mut session = session.unwrap_or_default();
                let outcome = change(&mut session);
                (session, outcome)
            });
            let (session, _) = last.insert(changed).as_ref().ok()?;
            // A change that was refused must not create a session.
            (session.updated != Timestamp::default()).then(|| to_store(session, now))
        })?;
        let (mut session, outcome) = last.expect("a store runs the change at least once")?;
        for event in session.take_events() {
            self.record(key.caller.clone(), Some(key.id.clone()), event, Some(&session));
        }
        breadcrumb::leave_if_critical(self.store(), key, &session);
        Ok(outcome)
    }

    /// As [`Self::update`], after timing out the sub-agents whose time is up.
    fn update_team<T>(
        self,
        key: &SessionKey,
        change: impl Fn(&mut Session, &SessionRules<'_>) -> T,
    ) -> Result<T, StoreError> {
        self.update(key, |session| {
            let rules = self.rules();
            session.tick(rules.now);
            change(session, &rules)
        })
    }

    fn record(
        self,
        caller: Option<String>,
        session: Option<String>,
        event: SessionEvent,
        state: Option<&Session>,
    ) {
        let is_milestone = matches!(event.action, Action::Started | Action::Completed { .. });
        let child = state.filter(|_| is_milestone).and_then(|state| {
            state.team().agents.into_iter().find(|child| child.id == event.agent).map(Box::new)
        });
        let applied = self.gate.mode() == Mode::Enforce;
        self.gate.events().record(Event::Agent(AgentEvent {
            caller,
            session,
            event,
            applied,
            child,
        }));
    }

    fn rules(self) -> SessionRules<'a> {
        let (policy, is_on) = (self.gate.policy(), self.gate.mode() != Mode::Off);
        SessionRules {
            delegation: policy.delegation().filter(|_| is_on),
            calls: policy.calls().filter(|_| is_on),
            breaker: policy.breaker().filter(|_| is_on),
            enforce: self.gate.mode() == Mode::Enforce,
            now: Timestamp::now(),
        }
    }

    fn store(self) -> &'a Store {
        self.gate.store(self.io)
    }
}

/// `now` is the store's time, which need not be the wall clock's that a session keeps.
fn to_store(session: &Session, now: SystemTime) -> SessionWrite {
    let left = |due: Timestamp| Timestamp::now().duration_until(due).try_into();
    SessionWrite {
        document: to_json(session),
        level: session.context_usage(None).level.as_str(),
        agents: to_json(&session.states()),
        due: session.next_timeout().map(|due| now + left(due).unwrap_or(Duration::ZERO)),
    }
}

fn parse(document: &str) -> Result<Session, StoreError> {
    serde_json::from_str(document).map_err(|error| StoreError::Damaged(error.to_string()))
}
