//! Sessions, each as one document that is changed atomically.

use std::time::SystemTime;

use crate::error::Result;

/// Names a session. Two callers may use the same id.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct SessionKey {
    /// The session's owner, if the config names callers.
    pub caller: Option<String>,
    pub id: String,
}

#[derive(Clone, Debug)]
pub struct SessionWrite {
    /// The document, which the store does not interpret.
    pub document: String,
    /// The level of context pressure, by which [`Sessions::count_sessions`] groups.
    pub level: &'static str,
    /// A JSON object of how many sub-agents are in each state.
    pub agents: String,
    /// When the session's next timeout is due, if nothing else happens.
    pub due: Option<SystemTime>,
}

impl SessionKey {
    /// The key of the session that a caller's request names, if it names one.
    pub fn of(caller: Option<&str>, id: Option<&str>) -> Option<Self> {
        Some(Self { caller: caller.map(str::to_owned), id: id?.to_owned() })
    }

    /// The caller, or `""` for none: a key's column cannot be null, and no caller has that name.
    pub(crate) fn caller_name(&self) -> &str {
        self.caller.as_deref().unwrap_or_default()
    }
}

/// The part of a store that keeps sessions.
pub trait Sessions {
    /// A session's document, unless it has expired.
    fn session(&self, key: &SessionKey, now: SystemTime) -> Result<Option<String>>;

    /// Passes a session's document to `change`, and stores what `change` returns, if anything. If
    /// another process wrote in between, `change` runs again on the newer document. A new session
    /// may evict the same caller's session that has been idle longest.
    fn change_session(
        &self,
        key: &SessionKey,
        now: SystemTime,
        change: &mut dyn FnMut(Option<&str>) -> Option<SessionWrite>,
    ) -> Result<()>;

    /// Every live session, the most recently active first.
    fn sessions(&self, now: SystemTime) -> Result<Vec<SessionKey>>;

    /// The live sessions that have this `id`, of any caller.
    fn session_keys(&self, id: &str, now: SystemTime) -> Result<Vec<SessionKey>>;

    /// How many live sessions are at each level.
    fn count_sessions(&self, now: SystemTime) -> Result<Vec<(String, u64)>>;

    /// How many sub-agents of live sessions are in each state.
    fn count_agents(&self, now: SystemTime) -> Result<Vec<(String, u64)>>;

    /// The live sessions that have a timeout due by `now`.
    fn sessions_due(&self, now: SystemTime) -> Result<Vec<SessionKey>>;

    /// Keeps a task's report for as long as its session. Reports are outside the session's
    /// document, which is rewritten often.
    fn put_report(&self, key: &SessionKey, task: &str, report: &str) -> Result<()>;

    /// A task's latest report.
    fn report(&self, key: &SessionKey, task: &str) -> Result<Option<String>>;
}
