//! A pool of connections to the server. A command is never sent twice, since the first may have run.

use std::fmt;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use redis::{Connection, ConnectionLike, FromRedisValue, ScriptInvocation};

use super::{StoreUrl, script};
use crate::error::{Result, StoreError};

/// The version of the keys that `keys.lua` describes.
const FORMAT: u32 = 1;

/// The wait for a connection, and for each read and write.
const TIMEOUT: Duration = Duration::from_secs(2);

/// After a wait has timed out, calls fail at once for this long, rather than each wait in turn.
const BACKOFF: Duration = Duration::from_secs(1);

/// A connection that has been idle for longer may have been closed, so it is pinged before use.
const PING_AFTER: Duration = Duration::from_millis(250);

const MAX_IDLE: usize = 16;

pub(super) struct Pool {
    url: StoreUrl,
    signer: String,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    idle: Vec<(Connection, Instant)>,
    timed_out: Option<Instant>,
}

impl Pool {
    pub(super) fn new(url: &StoreUrl, signer: String) -> Self {
        Self { url: url.clone(), signer, state: Mutex::default() }
    }

    pub(super) fn run<T: FromRedisValue>(&self, script: &ScriptInvocation<'_>) -> Result<T> {
        self.with(|connection| script.invoke(connection))
    }

    pub(super) fn with<T>(
        &self,
        work: impl FnOnce(&mut Connection) -> redis::RedisResult<T>,
    ) -> Result<T> {
        let mut connection = self.checkout()?;
        let value = work(&mut connection).map_err(|error| self.record_failure(error))?;
        let mut state = self.state.lock();
        if state.idle.len() < MAX_IDLE {
            state.idle.push((connection, Instant::now()));
        }
        Ok(value)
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
            if since.elapsed() < PING_AFTER || connection.check_connection() {
                return Ok(connection);
            }
            self.state.lock().idle.clear();
        }
        self.open()
    }

    /// Each new connection registers again, because the server may have restarted empty.
    fn open(&self) -> Result<Connection> {
        let connect = || {
            let mut connection = self.url.client.get_connection_with_timeout(TIMEOUT)?;
            connection.set_read_timeout(Some(TIMEOUT))?;
            connection.set_write_timeout(Some(TIMEOUT))?;
            let meta: (u32, String) =
                script!("register").arg(FORMAT).arg(&self.signer).invoke(&mut connection)?;
            Ok((connection, meta))
        };
        match connect().map_err(|error| self.record_failure(error))? {
            (_, (found, _)) if found > FORMAT => {
                Err(StoreError::NewerFormat { found, supported: FORMAT })
            }
            (_, (_, signer)) if signer != self.signer => Err(StoreError::ForeignSecret),
            (connection, _) => Ok(connection),
        }
    }

    fn record_failure(&self, error: redis::RedisError) -> StoreError {
        let mut state = self.state.lock();
        // Whatever broke one connection has probably broken the others, or moved the primary.
        state.idle.clear();
        state.timed_out = error.is_timeout().then(Instant::now);
        error.into()
    }
}

impl fmt::Debug for Pool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Connections").finish_non_exhaustive()
    }
}
