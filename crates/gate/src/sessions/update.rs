//! Changes a session in the store, and records what the change caused.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use jiff::Timestamp;
use weir_events::{AgentEvent, Event};
use weir_policy::Mode;
use weir_session::{Action, Session, SessionEvent, SessionRules};
use weir_store::{SessionKey, SessionWrite, StoreError};

use super::{Sessions, breadcrumb};
use crate::to_json;

impl Sessions<'_> {
    /// Changes a session atomically, and records the events that the change caused. `change` runs
    /// again if another replica came in between, so it must have no other effect.
    pub(super) fn update<T>(
        self,
        key: &SessionKey,
        change: impl Fn(&mut Session) -> T,
    ) -> Result<T, StoreError> {
        let (outcome, events) = self.commit(key, change)?;
        self.record_all(events);
        Ok(outcome)
    }

    /// As [`Self::update`], after timing out the sub-agents whose time is up.
    pub(super) fn update_team<T>(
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

    /// As [`Self::update`], but leaves the events for the caller to record.
    pub(super) fn commit<T>(
        self,
        key: &SessionKey,
        change: impl Fn(&mut Session) -> T,
    ) -> Result<(T, Vec<AgentEvent>), StoreError> {
        let mut outcome = None;
        let events = self.commit_erased(key, &mut |session| outcome = Some(change(session)))?;
        Ok((outcome.expect("a committed change has run"), events))
    }

    /// The body of [`Self::commit`], which is compiled once for all changes.
    fn commit_erased(
        self,
        key: &SessionKey,
        change: &mut dyn FnMut(&mut Session),
    ) -> Result<Vec<AgentEvent>, StoreError> {
        let (cache, now, mut last) = (self.gate.session_cache(), self.store().now(), None);
        self.store().change_session(key, now, &mut |document| {
            let found = document.map(|document| cache.take(key, document)).transpose();
            let changed = found.map(|session| {
                let mut session = session.unwrap_or_default();
                change(&mut session);
                (session.take_events(), Arc::new(session))
            });
            let (_, session) = last.insert(changed).as_ref().ok()?;
            // A change that was refused must not create a session.
            let write =
                (session.updated != Timestamp::default()).then(|| to_store(session, now))?;
            cache.put(key, &write.document, session);
            Some(write)
        })?;
        let (events, session) = last.expect("a store runs the change at least once")?;
        breadcrumb::leave_if_critical(self.store(), key, &session);
        let with_context = |event: SessionEvent| {
            let is_milestone = matches!(event.action, Action::Started | Action::Completed { .. });
            let child = is_milestone.then(|| session.child(&event.agent)).flatten().map(Box::new);
            AgentEvent {
                child,
                ..self.agent_event(key.caller.clone(), Some(key.id.clone()), event)
            }
        };
        Ok(events.into_iter().map(with_context).collect())
    }

    pub(super) fn agent_event(
        self,
        caller: Option<String>,
        session: Option<String>,
        event: SessionEvent,
    ) -> AgentEvent {
        let applied = self.gate.mode() == Mode::Enforce;
        AgentEvent { caller, session, event, applied, child: None }
    }

    pub(super) fn record_all(self, events: impl IntoIterator<Item = AgentEvent>) {
        for event in events {
            self.gate.events().record(Event::Agent(event));
        }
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
