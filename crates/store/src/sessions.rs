//! Sessions, each as one document that is changed atomically.

use std::time::SystemTime;

use rusqlite::{OptionalExtension, Transaction, params};

use crate::database::{count, millis, signed};
use crate::directory::create_private;
use crate::error::StoreError;
use crate::{Payload, Store};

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
    /// What [`Store::count_sessions`] groups it by.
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
    fn owner(&self) -> &str {
        self.caller.as_deref().unwrap_or_default()
    }
}

impl Store {
    /// A session's document, unless it has expired.
    pub fn session(&self, key: &SessionKey, now: SystemTime) -> Result<Option<String>, StoreError> {
        self.database.read(|db| Ok(document(db, key, now)?))
    }

    /// Gives a session's document to `change`, and stores what that makes of it, if anything. No other
    /// process comes in between. A new session may push out the one that has been idle longest.
    pub fn change_session<T>(
        &self,
        key: &SessionKey,
        now: SystemTime,
        change: impl FnOnce(Option<&str>) -> (Option<SessionWrite>, T),
    ) -> Result<T, StoreError> {
        self.database.write(|db| {
            let before = document(db, key, now)?;
            let (after, outcome) = change(before.as_deref());
            let Some(SessionWrite { document, level, agents, due }) = after else { return Ok(outcome) };
            if before.is_none() {
                // An expired session of this name must not hand its reports on.
                db.prepare_cached("DELETE FROM sessions WHERE caller = ? AND id = ?")?.execute([key.owner(), &key.id])?;
                db.prepare_cached(
                    "DELETE FROM sessions WHERE rowid IN (SELECT rowid FROM sessions ORDER BY expires_at
                     LIMIT max(0, (SELECT count(*) FROM sessions) + 1 - ?))",
                )?
                .execute([signed(self.retention.sessions)])?;
            }
            let expires = millis(now + self.retention.session_ttl);
            db.prepare_cached("INSERT INTO sessions VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7)
                 ON CONFLICT DO UPDATE SET level = ?3, agents = ?4, due_at = ?5, expires_at = ?6, document = ?7")?
                .execute(params![key.owner(), key.id, level, agents, due.map(millis), expires, document])?;
            Ok(outcome)
        })
    }

    /// Every live session with its document, the most recently active first.
    pub fn sessions(&self, now: SystemTime) -> Result<Vec<(SessionKey, String)>, StoreError> {
        self.database.read(|db| {
            let mut all = db.prepare_cached("SELECT nullif(caller, ''), id, document FROM sessions WHERE expires_at > ? ORDER BY expires_at DESC")?;
            let rows = all.query_map([millis(now)], |row| Ok((SessionKey { caller: row.get(0)?, id: row.get(1)? }, row.get(2)?)))?;
            Ok(rows.collect::<Result<_, _>>()?)
        })
    }

    /// The live sessions that have this `id`, whoever's they are.
    pub fn session_keys(&self, id: &str, now: SystemTime) -> Result<Vec<SessionKey>, StoreError> {
        self.database.read(|db| {
            let mut find = db.prepare_cached(
                "SELECT nullif(caller, '') FROM sessions WHERE id = ? AND expires_at > ?",
            )?;
            let keys = find.query_map(params![id, millis(now)], |row| {
                Ok(SessionKey { caller: row.get(0)?, id: id.to_owned() })
            })?;
            Ok(keys.collect::<Result<_, _>>()?)
        })
    }

    /// How many live sessions are at each level.
    pub fn count_sessions(&self, now: SystemTime) -> Result<Vec<(String, u64)>, StoreError> {
        self.groups("SELECT level, count(*) FROM sessions WHERE expires_at > ? GROUP BY level", now)
    }

    /// How many sub-agents of live sessions are in each state.
    pub fn count_agents(&self, now: SystemTime) -> Result<Vec<(String, u64)>, StoreError> {
        self.groups("SELECT key, sum(value) FROM sessions, json_each(agents) WHERE expires_at > ? GROUP BY key", now)
    }

    fn groups(&self, query: &str, now: SystemTime) -> Result<Vec<(String, u64)>, StoreError> {
        self.database.read(|db| {
            let mut groups = db.prepare_cached(query)?;
            Ok(groups
                .query_map([millis(now)], |row| Ok((row.get(0)?, count(row, 1)?)))?
                .collect::<Result<_, _>>()?)
        })
    }

    /// The live sessions that need attention by `now`.
    pub fn sessions_due(&self, now: SystemTime) -> Result<Vec<SessionKey>, StoreError> {
        self.database.read(|db| {
            let mut due = db.prepare_cached("SELECT nullif(caller, ''), id FROM sessions WHERE due_at <= ?1 AND expires_at > ?1")?;
            let keys = due.query_map([millis(now)], |row| Ok(SessionKey { caller: row.get(0)?, id: row.get(1)? }))?;
            Ok(keys.collect::<Result<_, _>>()?)
        })
    }

    /// Keeps a task's report for as long as its session. It is apart because the session changes often.
    pub fn put_report(&self, key: &SessionKey, task: &str, report: &str) -> Result<(), StoreError> {
        self.database.write(|db| {
            Ok(db
                .execute(
                    "INSERT OR REPLACE INTO reports VALUES (?, ?, ?, ?)",
                    [key.owner(), &key.id, task, report],
                )
                .map(drop)?)
        })
    }

    /// A task's latest report.
    pub fn report(&self, key: &SessionKey, task: &str) -> Result<Option<String>, StoreError> {
        self.database.read(|db| {
            let mut find = db.prepare_cached(
                "SELECT report FROM reports WHERE caller = ? AND session = ? AND task = ?",
            )?;
            Ok(find.query_row([key.owner(), &key.id, task], |row| row.get(0)).optional()?)
        })
    }

    /// Writes the file `name` among the breadcrumbs, all at once.
    pub fn leave_breadcrumb(&self, name: &str, contents: &[u8]) -> Result<(), StoreError> {
        let folder = self.dir.breadcrumbs();
        create_private(&folder)?;
        Payload::in_memory(contents.to_vec()).save(&self.dir, &folder.join(name))
    }

    /// Keeps a short `value` under `key` for as long as an idle session lasts.
    pub fn put_note(&self, key: &str, value: &str, now: SystemTime) -> Result<(), StoreError> {
        self.database.write(|db| {
            let mut put = db.prepare_cached("INSERT OR REPLACE INTO notes VALUES (?, ?, ?)")?;
            Ok(put
                .execute(params![key, value, millis(now + self.retention.session_ttl)])
                .map(drop)?)
        })
    }

    /// The value kept under `key`.
    pub fn note(&self, key: &str, now: SystemTime) -> Result<Option<String>, StoreError> {
        self.database.read(|db| {
            let mut find =
                db.prepare_cached("SELECT value FROM notes WHERE key = ? AND expires_at > ?")?;
            Ok(find.query_row(params![key, millis(now)], |row| row.get(0)).optional()?)
        })
    }
}

fn document(
    db: &Transaction<'_>,
    key: &SessionKey,
    now: SystemTime,
) -> rusqlite::Result<Option<String>> {
    db.prepare_cached(
        "SELECT document FROM sessions WHERE caller = ? AND id = ? AND expires_at > ?",
    )?
    .query_row(params![key.owner(), key.id, millis(now)], |row| row.get(0))
    .optional()
}
