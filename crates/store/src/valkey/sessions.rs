//! Sessions, each changed by compare-and-swap, so that a replica that dies leaves no lock behind.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::time::SystemTime;

use super::{Valkey, milliseconds, script};
use crate::error::Result;
use crate::{SessionKey, SessionWrite, Sessions, StoreError, millis};

/// Each failed attempt is another replica's success, so this many mean a fault, not contention.
const MAX_ATTEMPTS: usize = 256;

/// The most sessions that one script reads.
const BATCH: usize = 256;

impl Sessions for Valkey {
    fn session(&self, key: &SessionKey, now: SystemTime) -> Result<Option<String>> {
        Ok(self.versioned_document(&name(key), now)?.map(|(document, _)| document))
    }

    fn change_session(
        &self,
        key: &SessionKey,
        now: SystemTime,
        change: &mut dyn FnMut(Option<&str>) -> Option<SessionWrite>,
    ) -> Result<()> {
        let (name, lifetime) = (name(key), milliseconds(self.retention.session_ttl));
        let stripe = BuildHasherDefault::<DefaultHasher>::new().hash_one(key).to_le_bytes()[0];
        let _guard = self.locks[usize::from(stripe) % self.locks.len()].lock();
        for _ in 0..MAX_ATTEMPTS {
            let (before, version) = self.versioned_document(&name, now)?.unzip();
            let Some(SessionWrite { document, level, agents, due }) = change(before.as_deref())
            else {
                return Ok(());
            };
            let swapped = self.pool.run(
                script!("put_session")
                    .arg((&name, version.unwrap_or_default(), rand::random::<u64>()))
                    .arg((document, level, agents, due.map_or(0, millis)))
                    .arg((millis(now), lifetime, self.retention.sessions)),
            )?;
            if swapped {
                return Ok(());
            }
        }
        Err(StoreError::Server("a session keeps changing".to_owned()))
    }

    fn sessions(&self, now: SystemTime) -> Result<Vec<SessionKey>> {
        self.names(now)?.iter().map(|name| key(name)).collect()
    }

    fn session_keys(&self, id: &str, now: SystemTime) -> Result<Vec<SessionKey>> {
        let mut keys = self.sessions(now)?;
        keys.retain(|key| key.id == id);
        Ok(keys)
    }

    fn count_sessions(&self, now: SystemTime) -> Result<Vec<(String, u64)>> {
        Ok(sum_by_name(self.field_of_all("level", now)?.into_iter().map(|level| (level, 1))))
    }

    fn count_agents(&self, now: SystemTime) -> Result<Vec<(String, u64)>> {
        let states =
            |json: String| serde_json::from_str::<BTreeMap<String, u64>>(&json).unwrap_or_default();
        Ok(sum_by_name(self.field_of_all("agents", now)?.into_iter().flat_map(states)))
    }

    fn sessions_due(&self, now: SystemTime) -> Result<Vec<SessionKey>> {
        let names: Vec<String> = self.pool.run(script!("sessions_due").arg(millis(now)))?;
        names.iter().map(|name| key(name)).collect()
    }

    fn put_report(&self, key: &SessionKey, task: &str, report: &str) -> Result<()> {
        self.pool.run(script!("put_report").arg((name(key), report_field(task), report)))
    }

    fn report(&self, key: &SessionKey, task: &str) -> Result<Option<String>> {
        Ok(self.field(&report_field(task), &[name(key)])?.pop().flatten())
    }
}

impl Valkey {
    /// A live session's document, and the version that a change of it must name.
    fn versioned_document(&self, name: &str, now: SystemTime) -> Result<Option<(String, String)>> {
        self.pool.run(script!("session").arg((name, millis(now))))
    }

    /// The live sessions, the most recently active first.
    fn names(&self, now: SystemTime) -> Result<Vec<String>> {
        self.pool.run(script!("sessions").arg(millis(now)))
    }

    fn field(&self, field: &str, names: &[String]) -> Result<Vec<Option<String>>> {
        self.pool.run(script!("session_field").arg(field).arg(names))
    }

    /// One field of every live session.
    fn field_of_all(&self, field: &str, now: SystemTime) -> Result<Vec<String>> {
        let mut all = Vec::new();
        for names in self.names(now)?.chunks(BATCH) {
            all.extend(self.field(field, names)?.into_iter().flatten());
        }
        Ok(all)
    }
}

fn name(key: &SessionKey) -> String {
    serde_json::json!([key.caller, key.id]).to_string()
}

fn key(name: &str) -> Result<SessionKey> {
    let (caller, id) =
        serde_json::from_str(name).map_err(|error| StoreError::Damaged(error.to_string()))?;
    Ok(SessionKey { caller, id })
}

fn report_field(task: &str) -> String {
    format!("report:{task}")
}

fn sum_by_name(counts: impl Iterator<Item = (String, u64)>) -> Vec<(String, u64)> {
    let mut sums = BTreeMap::new();
    for (name, count) in counts {
        *sums.entry(name).or_default() += count;
    }
    sums.into_iter().collect()
}
