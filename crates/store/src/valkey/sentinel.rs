//! Connects to the primary that a set of sentinels names.

use std::sync::{Arc, mpsc};
use std::{io, thread};

use parking_lot::Mutex;
use redis::sentinel::{SentinelClient, SentinelNodeConnectionInfo, SentinelServerType};
use redis::{Client, ConnectionInfo, RedisError, RedisResult};

use super::connection::{Connection, TIMEOUT};

/// The most lookups that may be stuck at once, each on a server that accepts and never answers.
const MAX_LOOKUPS: usize = 128;

pub(super) struct Sentinels {
    /// The one that answered last comes first.
    sentinels: Mutex<Vec<ConnectionInfo>>,
    /// Each lookup holds a reference until it ends.
    primary: Arc<(String, SentinelNodeConnectionInfo)>,
}

impl Sentinels {
    pub(super) fn new(
        sentinels: Vec<ConnectionInfo>,
        name: String,
        primary: SentinelNodeConnectionInfo,
    ) -> Self {
        Self { sentinels: Mutex::new(sentinels), primary: Arc::new((name, primary)) }
    }

    pub(super) fn connect(&self) -> RedisResult<Connection> {
        let mut sentinels = self.sentinels.lock().clone();
        let mut found = self.ask(sentinels[0].clone());
        for _ in 1..sentinels.len() {
            if found.is_err() {
                sentinels.rotate_left(1);
                found = self.ask(sentinels[0].clone());
            }
        }
        *self.sentinels.lock() = sentinels;
        Connection::to_server(&found?)
    }

    /// The client's lookup has no timeout, so it runs on a thread that can be left behind.
    fn ask(&self, sentinel: ConnectionInfo) -> RedisResult<Client> {
        let timed_out = || {
            RedisError::from(io::Error::new(
                io::ErrorKind::TimedOut,
                "no sentinel named a primary in time",
            ))
        };
        if Arc::strong_count(&self.primary) > MAX_LOOKUPS {
            return Err(timed_out());
        }
        let (primary, (sender, answer)) = (Arc::clone(&self.primary), mpsc::channel());
        thread::Builder::new().name("sentinel".to_owned()).spawn(move || {
            let (name, settings) = &*primary;
            let kind = SentinelServerType::Master;
            let client = SentinelClient::build(vec![sentinel], name, Some(settings.clone()), kind);
            sender.send(client.and_then(|mut client| client.get_client())).ok();
        })?;
        answer.recv_timeout(TIMEOUT).map_err(|_| timed_out())?
    }
}
