//! The service that meters sessions, and holds their sub-agents and calls to the policy's rules.

mod breadcrumb;
mod calls;
mod slots;
mod tasks;
mod update;
mod usage;

use std::sync::Arc;

use jiff::Timestamp;
use weir_policy::Mode;
use weir_session::{
    ContextUsage, Ledger, Level, Refusal, Session, SessionRules, SessionSummary, TeamStatus,
};
use weir_store::{SessionKey, Store, StoreError};

pub use self::slots::Slot;
pub use self::tasks::{Orchestrator, TaskCommand, Tasks};
pub use self::usage::TurnOutcome;
use crate::blocking::Blocking;
use crate::gate::Gate;
use crate::session_cache;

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
        self.store()
            .session(key, self.store().now())?
            .as_deref()
            .map(session_cache::parse)
            .transpose()
    }

    /// The live sessions that are `wanted`, the most recently active first. Each is loaded only
    /// when the iterator reaches it.
    pub fn list(
        self,
        wanted: impl Fn(&SessionKey) -> bool,
    ) -> Result<impl Iterator<Item = Result<SessionSummary, StoreError>>, StoreError> {
        let keys = self.store().sessions(self.store().now())?.into_iter().filter(wanted);
        Ok(keys.filter_map(move |key| {
            Some(self.get(&key).transpose()?.map(|session| session.summary(&key.id)))
        }))
    }

    /// The keys of every caller's live session with this `id`.
    pub fn keys(self, id: &str) -> Result<Vec<SessionKey>, StoreError> {
        self.store().session_keys(id, self.store().now())
    }

    /// An agent's level, which is unknown if the store fails.
    pub fn level(self, key: &SessionKey, agent: Option<&str>) -> Level {
        self.cached(key)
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

    /// As [`Self::get`], for a session that is likely to be read again soon.
    fn cached(self, key: &SessionKey) -> Result<Option<Arc<Session>>, StoreError> {
        let document = self.store().session(key, self.store().now())?;
        document.map(|document| self.gate.session_cache().get(key, &document)).transpose()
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
