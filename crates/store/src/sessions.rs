//! Sessions, each as one document that is changed atomically.

use std::time::SystemTime;

use crate::error::StoreError;

/// Names a session. Two callers may use the same id.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct SessionKey {
    /// Whose it is, where callers are told apart.
    pub caller: Option<String>,
    /// Its id.
    pub id: String,
}

/// A session's next state.
#[derive(Clone, Debug)]
pub struct SessionWrite {
    /// The document, which the store does not interpret.
    pub document: String,
    /// What [`Sessions::count_sessions`] groups it by.
    pub level: &'static str,
    /// A JSON object of how many of its sub-agents are in each state.
    pub agents: String,
    /// When it next needs attention, if nothing else happens.
    pub due: Option<SystemTime>,
}

impl SessionKey {
    /// The key of the session that a caller's request names, if it names one.
    pub fn of(caller: Option<&str>, id: Option<&str>) -> Option<Self> {
        Some(Self { caller: caller.map(str::to_owned), id: id?.to_owned() })
    }

    /// No caller has the empty name, and a key's column cannot be null.
    pub(crate) fn owner(&self) -> &str {
        self.caller.as_deref().unwrap_or_default()
    }
}

/// The part of a store that keeps sessions.
pub trait Sessions {
    /// A session's document, unless it has expired.
    fn session(&self, key: &SessionKey, now: SystemTime) -> Result<Option<String>, StoreError>;

    /// Gives a session's document to `change`, and stores what that makes of it, if anything. If
    /// another process came in between, `change` is run again on its document. A new session may push
    /// out the one of its caller's that has been idle longest.
    fn change_session(
        &self,
        key: &SessionKey,
        now: SystemTime,
        change: &mut dyn FnMut(Option<&str>) -> Option<SessionWrite>,
    ) -> Result<(), StoreError>;

    /// Every live session with its document, the most recently active first.
    fn sessions(&self, now: SystemTime) -> Result<Vec<(SessionKey, String)>, StoreError>;

    /// The live sessions that have this `id`, whoever's they are.
    fn session_keys(&self, id: &str, now: SystemTime) -> Result<Vec<SessionKey>, StoreError>;

    /// How many live sessions are at each level.
    fn count_sessions(&self, now: SystemTime) -> Result<Vec<(String, u64)>, StoreError>;

    /// How many sub-agents of live sessions are in each state.
    fn count_agents(&self, now: SystemTime) -> Result<Vec<(String, u64)>, StoreError>;

    /// The live sessions that need attention by `now`.
    fn sessions_due(&self, now: SystemTime) -> Result<Vec<SessionKey>, StoreError>;

    /// Keeps a task's report for as long as its session. It is apart because the session changes often.
    fn put_report(&self, key: &SessionKey, task: &str, report: &str) -> Result<(), StoreError>;

    /// A task's latest report.
    fn report(&self, key: &SessionKey, task: &str) -> Result<Option<String>, StoreError>;
}
