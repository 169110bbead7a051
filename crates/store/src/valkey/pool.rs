//! A pool of connections to the store.

use std::collections::BTreeMap;
use std::fmt;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use redis::{Client, FromRedisValue, RedisError, Value};

use super::cluster::Cluster;
use super::connection::{Connection, TIMEOUT};
use super::keys::{Partition, Partitions};
use super::registration::Registration;
use super::script::Command;
use super::sentinel::Sentinels;
use super::url::{StoreUrl, Topology};
use crate::Recoveries;
use crate::error::{Result, StoreError};

/// After a wait has timed out, calls fail at once for this long, rather than each wait in turn.
const BACKOFF: Duration = Duration::from_secs(1);

/// A connection that has been idle for longer may have been closed, so it is pinged before use.
const PING_AFTER: Duration = Duration::from_millis(250);

const MAX_IDLE: usize = 16;

/// The most entries that one script handles, so that a long history does not hold a server up.
const BATCH: usize = 256;

pub(super) struct Pool {
    servers: Servers,
    pub(super) partitions: Partitions,
    pub(super) registration: Registration,
    state: Mutex<State>,
}

enum Servers {
    One(Client),
    Cluster(Cluster),
    Sentinels(Box<Sentinels>),
}

impl Servers {
    fn connect(&self) -> Result<Connection, RedisError> {
        match self {
            Self::One(client) => Connection::to_server(client),
            Self::Cluster(cluster) => cluster.connect(),
            Self::Sentinels(sentinels) => sentinels.connect(),
        }
    }
}

#[derive(Default)]
struct State {
    idle: Vec<(Connection, Instant)>,
    timed_out: Option<Instant>,
    /// When a new connection last got its first answer.
    opened: Option<Instant>,
    /// A connection has been lost, and none has been opened since.
    is_disconnected: bool,
    reconnects: u64,
}

impl Pool {
    pub(super) fn new(url: &StoreUrl, signer: String) -> Self {
        let (servers, partitions) = match (*url.topology).clone() {
            Topology::Server(client) => (Servers::One(client), Partitions::SINGLE),
            Topology::Cluster(seeds) => {
                (Servers::Cluster(Cluster::new(seeds)), Partitions::CLUSTER)
            }
            Topology::Sentinel { sentinels, name, primary } => {
                let sentinels = Sentinels::new(sentinels, name, primary);
                (Servers::Sentinels(Box::new(sentinels)), Partitions::SINGLE)
            }
        };
        let registration = Registration::new(signer, partitions);
        Self { servers, partitions, registration, state: Mutex::default() }
    }

    pub(super) fn run<T: FromRedisValue>(&self, command: Command) -> Result<T> {
        Ok(redis::from_redis_value(self.send(&[command])?.remove(0))?)
    }

    /// Registering would claim an empty store for this process's secret.
    pub(super) fn run_unregistered<T: FromRedisValue>(&self, command: Command) -> Result<T> {
        let started = Instant::now();
        let replies = self.servers.connect().and_then(|mut connection| connection.send(&[command]));
        let mut replies = replies.map_err(|error| self.record_failure(error, started))?;
        Ok(redis::from_redis_value(replies.remove(0))?)
    }

    /// Runs `commands` in one round trip. Together they must be [safe to repeat](Connection::send).
    pub(super) fn run_all<T: FromRedisValue>(
        &self,
        commands: impl IntoIterator<Item = Command>,
    ) -> Result<Vec<T>> {
        let replies = self.send(&Vec::from_iter(commands))?;
        replies.into_iter().map(|reply| Ok(redis::from_redis_value(reply)?)).collect()
    }

    /// Runs one command for each partition.
    pub(super) fn run_on_each<T: FromRedisValue>(
        &self,
        command: impl FnMut(Partition) -> Command,
    ) -> Result<Vec<T>> {
        self.run_all(self.partitions.iter().map(command))
    }

    /// One reply for each of `items`. `command` takes some of one partition's items, and its reply is a
    /// list with an element for each.
    pub(super) fn run_for<I, T: FromRedisValue>(
        &self,
        items: &[I],
        partition: impl Fn(&I) -> Partition,
        command: impl Fn(Partition, &[&I]) -> Command,
    ) -> Result<Vec<T>> {
        let mut groups = BTreeMap::<_, (Vec<_>, Vec<_>)>::new();
        for (index, item) in items.iter().enumerate() {
            groups.entry(partition(item)).or_default().extend([(index, item)]);
        }
        let commands = groups.iter().flat_map(|(&partition, (_, items))| {
            items.chunks(BATCH).map(move |batch| (partition, batch))
        });
        let replies: Vec<Vec<T>> = self.run_all(commands.map(|(it, batch)| command(it, batch)))?;
        let indexes = groups.values().flat_map(|(indexes, _)| indexes);
        let by_index: BTreeMap<_, _> = indexes.zip(replies.into_iter().flatten()).collect();
        Ok(by_index.into_values().collect())
    }

    /// Registers again, since a store can be emptied or migrated with no connection lost.
    pub(super) fn register(&self) -> Result<()> {
        self.registration.check(self.send(&self.registration.commands())?)
    }

    pub(super) fn recoveries(&self) -> Recoveries {
        Recoveries { reconnects: self.state.lock().reconnects, resets: self.registration.resets() }
    }

    fn send(&self, commands: &[Command]) -> Result<Vec<Value>> {
        if commands.is_empty() {
            return Ok(Vec::new());
        }
        let mut connection = self.checkout()?;
        let started = Instant::now();
        let replies =
            connection.send(commands).map_err(|error| self.record_failure(error, started))?;
        let mut state = self.state.lock();
        if state.idle.len() < MAX_IDLE {
            state.idle.push((connection, Instant::now()));
        }
        Ok(replies)
    }

    fn checkout(&self) -> Result<Connection> {
        let idle = {
            let mut state = self.state.lock();
            if state.timed_out.is_some_and(|when| when.elapsed() < BACKOFF) {
                return Err(StoreError::Server("it is not answering".to_owned()));
            }
            state.idle.pop()
        };
        if let Some((mut connection, since)) = idle {
            if since.elapsed() < PING_AFTER || connection.is_alive() {
                return Ok(connection);
            }
            let mut state = self.state.lock();
            state.idle.clear();
            state.is_disconnected = true;
        }
        self.open()
    }

    /// Each new connection registers again, because a server may have restarted empty.
    fn open(&self) -> Result<Connection> {
        let started = Instant::now();
        let failed = |error| self.record_failure(error, started);
        let mut connection = self.servers.connect().map_err(failed)?;
        self.registration.check(connection.send(&self.registration.commands()).map_err(failed)?)?;
        let mut state = self.state.lock();
        state.opened = Some(Instant::now());
        state.reconnects += u64::from(std::mem::take(&mut state.is_disconnected));
        Ok(connection)
    }

    fn record_failure(&self, error: RedisError, started: Instant) -> StoreError {
        // A cluster's client reports a timeout as a failure to connect.
        let is_timeout = error.is_timeout() || started.elapsed() >= TIMEOUT;
        let mut state = self.state.lock();
        // A call that hung on a frozen primary may end after others have reached the new one.
        if !(is_timeout && state.opened > Some(started)) {
            // Whatever broke one connection has probably broken the others, or moved the primary.
            state.idle.clear();
            // A full server refuses one write after another, and is still the same server.
            state.is_disconnected |= !error.to_string().contains("OOM");
            state.timed_out = is_timeout.then(Instant::now);
        }
        match (&self.servers, error.code()) {
            (Servers::One(_), Some("MOVED" | "CROSSSLOT")) => StoreError::Cluster,
            _ if is_timeout => StoreError::Server(format!("it is not answering: {error}")),
            _ => error.into(),
        }
    }
}

impl fmt::Debug for Pool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Pool").finish_non_exhaustive()
    }
}

#[cfg(test)]
mod tests {
    use std::io;

    use super::*;

    #[test]
    fn a_timeout_pauses_calls_unless_a_newer_connection_has_worked() {
        let (earlier, later) = (Instant::now(), Instant::now() + Duration::from_millis(1));
        for (started, opened, is_paused) in [(earlier, later, false), (later, earlier, true)] {
            let pool = Pool::new(&"redis://127.0.0.1".parse().unwrap(), String::new());
            pool.state.lock().opened = Some(opened);
            let error =
                pool.record_failure(io::Error::from(io::ErrorKind::WouldBlock).into(), started);
            assert!(error.to_string().contains("it is not answering"), "{error}");
            assert_eq!(pool.state.lock().timed_out.is_some(), is_paused);
        }
    }
}
