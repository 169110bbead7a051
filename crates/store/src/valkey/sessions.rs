//! Sessions, each changed by compare-and-swap, so that a replica that dies leaves no lock behind.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::time::SystemTime;

use redis::{ToRedisArgs, Value};

use super::keys::Partition;
use super::script::{Command, script};
use super::{Valkey, milliseconds};
use crate::error::Result;
use crate::eviction::SWEEP_BATCH;
use crate::{SessionKey, SessionWrite, Sessions, StoreError, millis};

/// Each failed attempt is another replica's success, so this many mean a fault, not contention.
const MAX_ATTEMPTS: usize = 256;

/// The most sessions that are read in one round trip.
const BATCH: usize = 256;

/// A session's name, and when it expires.
type Listed = (String, f64);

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
            let args = (
                (&name, version.unwrap_or_default(), rand::random::<u64>()),
                (document, level, agents, due.map_or(0, millis), millis(now), lifetime),
            );
            if self.pool.run(script!("sessions/put").call(&self.session_and_indexes(key), args))? {
                return if before.is_none() { self.make_room_for(key) } else { Ok(()) };
            }
        }
        Err(StoreError::Server("a session keeps changing".to_owned()))
    }

    fn sessions(&self, now: SystemTime) -> Result<Vec<SessionKey>> {
        self.live(now)?.iter().rev().map(|(name, _)| key(name)).collect()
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
        let names: Vec<Vec<String>> = self.pool.run_on_each(|partition| {
            let keys = (partition.sessions_by_due(), partition.sessions_by_expiry());
            script!("sessions/due").call(keys, millis(now))
        })?;
        names.iter().flatten().map(|name| key(name)).collect()
    }

    fn put_report(&self, key: &SessionKey, task: &str, report: &str) -> Result<()> {
        let args = (report_field(task), report);
        self.pool.run(script!("sessions/put_report").call(self.session_key(&name(key)), args))
    }

    fn report(&self, key: &SessionKey, task: &str) -> Result<Option<String>> {
        self.pool.run(Command::new("HGET", (self.session_key(&name(key)), report_field(task))))
    }
}

impl Valkey {
    /// Drops one batch, and returns how many sessions that was.
    pub(super) fn drop_expired_sessions(&self, now: SystemTime) -> Result<usize> {
        let range = ("-inf", millis(now), "LIMIT", 0, SWEEP_BATCH);
        let expired = self.list(Partition::sessions_by_expiry, range)?;
        self.drop_sessions(expired.iter())
    }

    /// Drops the caller's sessions that have been idle longest, while it has too many.
    fn make_room_for(&self, new: &SessionKey) -> Result<()> {
        let index = |partition: Partition| partition.callers_sessions(new.caller.as_deref());
        let counts: Vec<u64> = self.pool.run_on_each(|it| Command::new("ZCARD", index(it)))?;
        let excess = counts.iter().sum::<u64>().saturating_sub(self.retention.sessions);
        let excess = usize::try_from(excess.min(SWEEP_BATCH.into())).unwrap_or_default();
        if excess > 0 {
            let (oldest, new) =
                (self.list(index, ("-inf", "+inf", "LIMIT", 0, excess + 1))?, name(new));
            self.drop_sessions(oldest.iter().filter(|(name, _)| *name != new).take(excess))?;
        }
        Ok(())
    }

    fn drop_sessions<'a>(&self, sessions: impl Iterator<Item = &'a Listed>) -> Result<usize> {
        let command = |(name, expiry): &Listed| {
            Ok(script!("sessions/drop")
                .call(&self.session_and_indexes(&key(name)?), (name, expiry)))
        };
        Ok(self.pool.run_all::<Value>(sessions.map(command).collect::<Result<Vec<_>>>()?)?.len())
    }

    fn session_key(&self, name: &str) -> String {
        self.pool.partitions.of_session(name).session(name)
    }

    /// The session's own key, and those of the indexes that list it.
    fn session_and_indexes(&self, key: &SessionKey) -> [String; 4] {
        let name = name(key);
        let partition = self.pool.partitions.of_session(&name);
        [
            partition.session(&name),
            partition.sessions_by_expiry(),
            partition.callers_sessions(key.caller.as_deref()),
            partition.sessions_by_due(),
        ]
    }

    /// A live session's document, and the version that a change of it must name.
    fn versioned_document(&self, name: &str, now: SystemTime) -> Result<Option<(String, String)>> {
        self.pool.run(script!("sessions/get").call(self.session_key(name), millis(now)))
    }

    /// A `range` of one index in every partition, the session that expires first at its start.
    fn list(
        &self,
        index: impl Fn(Partition) -> String,
        range: impl ToRedisArgs,
    ) -> Result<Vec<Listed>> {
        let lists: Vec<Vec<Listed>> = self
            .pool
            .run_on_each(|it| Command::new("ZRANGEBYSCORE", (index(it), &range, "WITHSCORES")))?;
        let mut all = lists.concat();
        all.sort_by(|a, b| a.1.total_cmp(&b.1));
        Ok(all)
    }

    fn live(&self, now: SystemTime) -> Result<Vec<Listed>> {
        self.list(Partition::sessions_by_expiry, (format!("({}", millis(now)), "+inf"))
    }

    /// One field of every live session.
    fn field_of_all(&self, field: &str, now: SystemTime) -> Result<Vec<String>> {
        let mut all = Vec::new();
        for batch in self.live(now)?.chunks(BATCH) {
            let get = |(name, _): &Listed| Command::new("HGET", (self.session_key(name), field));
            all.extend(
                self.pool.run_all::<Option<String>>(batch.iter().map(get))?.into_iter().flatten(),
            );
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
