//! Connects to the primary that a set of sentinels names.

use std::sync::mpsc;
use std::time::Instant;
use std::{io, thread};

use parking_lot::Mutex;
use redis::sentinel::{SentinelClient, SentinelNodeConnectionInfo, SentinelServerType};
use redis::{Client, ConnectionInfo, RedisResult};

use super::connection::{Connection, TIMEOUT};

pub(super) struct Sentinels {
    name: String,
    primary: SentinelNodeConnectionInfo,
    lookups: Mutex<Lookups>,
}

struct Lookups {
    /// The one that answered last comes first.
    sentinels: Vec<ConnectionInfo>,
    /// When the last lookup ended, and what it found.
    last: Option<(Instant, RedisResult<Client>)>,
}

impl Sentinels {
    pub(super) fn new(
        sentinels: Vec<ConnectionInfo>,
        name: String,
        primary: SentinelNodeConnectionInfo,
    ) -> Self {
        Self { name, primary, lookups: Mutex::new(Lookups { sentinels, last: None }) }
    }

    pub(super) fn connect(&self) -> RedisResult<Connection> {
        Connection::to_server(&self.find_primary()?)
    }

    /// Calls that overlap share one lookup. So however many there are, a frozen server holds at most one
    /// more thread for each [`TIMEOUT`] that it is still asked for.
    fn find_primary(&self) -> RedisResult<Client> {
        let called = Instant::now();
        let Lookups { sentinels, last } = &mut *self.lookups.lock();
        if let Some((_, found)) = last.as_ref().filter(|(ended, _)| *ended > called) {
            return found.clone();
        }
        let mut found = self.ask(sentinels[0].clone());
        for _ in 1..sentinels.len() {
            if found.is_err() {
                sentinels.rotate_left(1);
                found = self.ask(sentinels[0].clone());
            }
        }
        *last = Some((Instant::now(), found.clone()));
        found
    }

    /// The client's lookup has no timeout, so it runs on a thread that can be left behind.
    fn ask(&self, sentinel: ConnectionInfo) -> RedisResult<Client> {
        let (primary, kind) = (Some(self.primary.clone()), SentinelServerType::Master);
        let mut client = SentinelClient::build(vec![sentinel], &self.name, primary, kind)?;
        let (sender, answer) = mpsc::channel();
        thread::Builder::new().name("sentinel".to_owned()).spawn(move || {
            sender.send(client.get_client()).ok();
        })?;
        answer.recv_timeout(TIMEOUT).map_err(|_| {
            io::Error::new(io::ErrorKind::TimedOut, "no sentinel named a primary in time")
        })?
    }
}

#[cfg(test)]
mod tests {
    use std::net::TcpListener;
    use std::sync::Barrier;

    use redis::IntoConnectionInfo;

    use super::*;

    #[test]
    fn calls_that_overlap_leave_one_lookup_on_a_frozen_server() {
        const CALLS: usize = 16;
        let frozen = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = ("127.0.0.1", frozen.local_addr().unwrap().port());
        let sentinels = vec![address.into_connection_info().unwrap()];
        let sentinels =
            Sentinels::new(sentinels, "main".to_owned(), SentinelNodeConnectionInfo::default());
        let start = Barrier::new(CALLS);
        thread::scope(|scope| {
            for _ in 0..CALLS {
                scope.spawn(|| {
                    start.wait();
                    assert!(sentinels.connect().is_err_and(|error| error.is_timeout()));
                });
            }
        });
        frozen.set_nonblocking(true).unwrap();
        assert_eq!(frozen.incoming().map_while(Result::ok).count(), 1);
    }
}
