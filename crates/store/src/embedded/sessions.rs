//! The tables of sessions and their reports.

use std::time::SystemTime;

use rusqlite::{Row, params};

use super::Embedded;
use super::database::{count, execute, query_value, to_sql};
use super::eviction::delete_expired;
use crate::error::Result;
use crate::{SessionKey, SessionWrite, Sessions, millis};

const DOCUMENT: &str =
    "SELECT document FROM sessions WHERE caller = ? AND id = ? AND expires_at > ?";

impl Sessions for Embedded {
    fn session(&self, key: &SessionKey, now: SystemTime) -> Result<Option<String>> {
        self.database.value(DOCUMENT, params![key.caller_name(), key.id, millis(now)])
    }

    fn change_session(
        &self,
        key: &SessionKey,
        now: SystemTime,
        change: &mut dyn FnMut(Option<&str>) -> Option<SessionWrite>,
    ) -> Result<()> {
        let (caller, id) = (key.caller_name(), &key.id);
        self.database.write(|db| {
            let before: Option<String> = query_value(db, DOCUMENT, (caller, id, millis(now)))?;
            let after = change(before.as_deref());
            let Some(SessionWrite { document, level, agents, due }) = after else { return Ok(()) };
            if before.is_none() {
                // An expired session of this name must not pass its reports to the new one.
                execute(db, "DELETE FROM sessions WHERE caller = ? AND id = ?", [caller, id])?;
                delete_expired(db, "sessions", now)?;
                let evict = "DELETE FROM sessions WHERE rowid IN (
                    SELECT rowid FROM sessions WHERE caller = ?1 ORDER BY expires_at
                    LIMIT max(0, (SELECT count(*) FROM sessions WHERE caller = ?1) + 1 - ?2))";
                execute(db, evict, params![caller, to_sql(self.retention.sessions)])?;
            }
            let expires = millis(now + self.retention.session_ttl);
            let sql = "INSERT INTO sessions VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7)
                       ON CONFLICT DO UPDATE
                       SET level = ?3, agents = ?4, due_at = ?5, expires_at = ?6, document = ?7";
            let row = params![caller, id, level, agents, due.map(millis), expires, document];
            execute(db, sql, row).map(drop)
        })
    }

    fn sessions(&self, now: SystemTime) -> Result<Vec<SessionKey>> {
        let sql = "SELECT nullif(caller, ''), id FROM sessions WHERE expires_at > ?
                   ORDER BY expires_at DESC";
        self.database.rows(sql, [millis(now)], session_key)
    }

    fn session_keys(&self, id: &str, now: SystemTime) -> Result<Vec<SessionKey>> {
        let sql = "SELECT nullif(caller, ''), id FROM sessions WHERE id = ? AND expires_at > ?";
        self.database.rows(sql, params![id, millis(now)], session_key)
    }

    fn count_sessions(&self, now: SystemTime) -> Result<Vec<(String, u64)>> {
        let sql = "SELECT level, count(*) FROM sessions WHERE expires_at > ? GROUP BY level";
        self.database.rows(sql, [millis(now)], named_count)
    }

    fn count_agents(&self, now: SystemTime) -> Result<Vec<(String, u64)>> {
        let sql = "SELECT key, sum(value) FROM sessions, json_each(agents) WHERE expires_at > ?
                   GROUP BY key";
        self.database.rows(sql, [millis(now)], named_count)
    }

    fn sessions_due(&self, now: SystemTime) -> Result<Vec<SessionKey>> {
        let sql = "SELECT nullif(caller, ''), id FROM sessions
                   WHERE due_at <= ?1 AND expires_at > ?1";
        self.database.rows(sql, [millis(now)], session_key)
    }

    fn put_report(&self, key: &SessionKey, task: &str, report: &str) -> Result<()> {
        let sql = "INSERT OR REPLACE INTO reports VALUES (?, ?, ?, ?)";
        self.database.execute(sql, [key.caller_name(), &key.id, task, report]).map(drop)
    }

    fn report(&self, key: &SessionKey, task: &str) -> Result<Option<String>> {
        let sql = "SELECT report FROM reports WHERE caller = ? AND session = ? AND task = ?";
        self.database.value(sql, [key.caller_name(), &key.id, task])
    }
}

fn session_key(row: &Row<'_>) -> rusqlite::Result<SessionKey> {
    Ok(SessionKey { caller: row.get(0)?, id: row.get(1)? })
}

fn named_count(row: &Row<'_>) -> rusqlite::Result<(String, u64)> {
    Ok((row.get(0)?, count(row, 1)?))
}
