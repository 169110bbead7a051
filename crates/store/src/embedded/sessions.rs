//! The tables of sessions and their reports.

use std::time::SystemTime;

use rusqlite::{OptionalExtension, Transaction, params};

use super::Embedded;
use super::database::{count, signed};
use crate::{SessionKey, SessionWrite, Sessions, StoreError, millis};

impl Sessions for Embedded {
    fn session(&self, key: &SessionKey, now: SystemTime) -> Result<Option<String>, StoreError> {
        self.database.read(|db| Ok(document(db, key, now)?))
    }

    fn change_session(
        &self,
        key: &SessionKey,
        now: SystemTime,
        change: &mut dyn FnMut(Option<&str>) -> Option<SessionWrite>,
    ) -> Result<(), StoreError> {
        self.database.write(|db| {
            let before = document(db, key, now)?;
            let after = change(before.as_deref());
            let Some(SessionWrite { document, level, agents, due }) = after else { return Ok(()) };
            if before.is_none() {
                // An expired session of this name must not hand its reports on.
                db.prepare_cached("DELETE FROM sessions WHERE caller = ? AND id = ?")?.execute([key.owner(), &key.id])?;
                db.prepare_cached(
                    "DELETE FROM sessions WHERE rowid IN (SELECT rowid FROM sessions WHERE caller = ?1 ORDER BY expires_at
                     LIMIT max(0, (SELECT count(*) FROM sessions WHERE caller = ?1) + 1 - ?2))",
                )?
                .execute(params![key.owner(), signed(self.retention.sessions)])?;
            }
            let expires = millis(now + self.retention.session_ttl);
            db.prepare_cached("INSERT INTO sessions VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7)
                 ON CONFLICT DO UPDATE SET level = ?3, agents = ?4, due_at = ?5, expires_at = ?6, document = ?7")?
                .execute(params![key.owner(), key.id, level, agents, due.map(millis), expires, document])?;
            Ok(())
        })
    }

    fn sessions(&self, now: SystemTime) -> Result<Vec<(SessionKey, String)>, StoreError> {
        self.database.read(|db| {
            let mut all = db.prepare_cached("SELECT nullif(caller, ''), id, document FROM sessions WHERE expires_at > ? ORDER BY expires_at DESC")?;
            let rows = all.query_map([millis(now)], |row| Ok((SessionKey { caller: row.get(0)?, id: row.get(1)? }, row.get(2)?)))?;
            Ok(rows.collect::<Result<_, _>>()?)
        })
    }

    fn session_keys(&self, id: &str, now: SystemTime) -> Result<Vec<SessionKey>, StoreError> {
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

    fn count_sessions(&self, now: SystemTime) -> Result<Vec<(String, u64)>, StoreError> {
        self.groups("SELECT level, count(*) FROM sessions WHERE expires_at > ? GROUP BY level", now)
    }

    fn count_agents(&self, now: SystemTime) -> Result<Vec<(String, u64)>, StoreError> {
        self.groups("SELECT key, sum(value) FROM sessions, json_each(agents) WHERE expires_at > ? GROUP BY key", now)
    }

    fn sessions_due(&self, now: SystemTime) -> Result<Vec<SessionKey>, StoreError> {
        self.database.read(|db| {
            let mut due = db.prepare_cached("SELECT nullif(caller, ''), id FROM sessions WHERE due_at <= ?1 AND expires_at > ?1")?;
            let keys = due.query_map([millis(now)], |row| Ok(SessionKey { caller: row.get(0)?, id: row.get(1)? }))?;
            Ok(keys.collect::<Result<_, _>>()?)
        })
    }

    fn put_report(&self, key: &SessionKey, task: &str, report: &str) -> Result<(), StoreError> {
        self.database.write(|db| {
            Ok(db
                .execute(
                    "INSERT OR REPLACE INTO reports VALUES (?, ?, ?, ?)",
                    [key.owner(), &key.id, task, report],
                )
                .map(drop)?)
        })
    }

    fn report(&self, key: &SessionKey, task: &str) -> Result<Option<String>, StoreError> {
        self.database.read(|db| {
            let mut find = db.prepare_cached(
                "SELECT report FROM reports WHERE caller = ? AND session = ? AND task = ?",
            )?;
            Ok(find.query_row([key.owner(), &key.id, task], |row| row.get(0)).optional()?)
        })
    }
}

impl Embedded {
    fn groups(&self, query: &str, now: SystemTime) -> Result<Vec<(String, u64)>, StoreError> {
        self.database.read(|db| {
            let mut groups = db.prepare_cached(query)?;
            Ok(groups
                .query_map([millis(now)], |row| Ok((row.get(0)?, count(row, 1)?)))?
                .collect::<Result<_, _>>()?)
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
