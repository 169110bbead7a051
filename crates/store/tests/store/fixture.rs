//! A directory, and perhaps a server, on which several stores can open as processes or replicas do.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, SystemTime};

use tempfile::TempDir;
use weir_store::{CursorEntry, ResultId, Retention, StateDir, Store, StoreError, StoredResult};

pub(crate) const HOUR: Duration = Duration::from_hours(1);
pub(crate) const FIRST_CURSOR: CursorEntry<'static> =
    CursorEntry { key: b"\xffkey", cursor: "cursor", page: Some("first") };

pub(crate) struct Fixture {
    pub(crate) dir: TempDir,
    pub(crate) server: Option<Server>,
}

impl Fixture {
    pub(crate) fn embedded() -> Self {
        Self { dir: TempDir::new().unwrap(), server: None }
    }

    pub(crate) fn valkey() -> Self {
        // Another test may take the port between finding it and starting the server.
        let free_port = || TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let server = (0..5).find_map(|_| Server::start(free_port())).expect("redis-server starts");
        Self { dir: TempDir::new().unwrap(), server: Some(server) }
    }

    pub(crate) fn open(&self) -> Store {
        self.with_capacity(1 << 30)
    }

    pub(crate) fn with_capacity(&self, bytes: u64) -> Store {
        self.signed_by(
            "signer",
            Retention { bytes, ttl: HOUR, sessions: 2, session_ttl: HOUR, ..Retention::default() },
        )
    }

    pub(crate) fn signed_by(&self, signer: &str, retention: Retention) -> Store {
        let dir = StateDir::new(self.dir.path());
        match &self.server {
            None => Store::embedded(dir, retention),
            Some(server) => {
                Store::shared(&server.url().parse().unwrap(), signer.to_owned(), dir, retention)
            }
        }
    }

    pub(crate) fn files(&self, folder: &str) -> usize {
        self.dir.path().join(folder).read_dir().map_or(0, Iterator::count)
    }
}

pub(crate) struct Server {
    process: Child,
    pub(crate) port: u16,
}

impl Server {
    pub(crate) fn start(port: u16) -> Option<Self> {
        let mut command = Command::new("redis-server");
        command.args(["--bind", "127.0.0.1", "--save", "", "--port", &port.to_string()]);
        let process = command.stdout(Stdio::piped()).spawn().expect("redis-server is on PATH");
        let mut server = Self { process, port };
        let log = BufReader::new(server.process.stdout.as_mut()?);
        let is_ready =
            log.lines().map_while(Result::ok).any(|line| line.contains("Ready to accept"));
        is_ready.then_some(server)
    }

    pub(crate) fn url(&self) -> String {
        format!("redis://127.0.0.1:{}", self.port)
    }

    pub(crate) fn command<T: redis::FromRedisValue>(&self, words: &[&str]) -> T {
        let mut connection = redis::Client::open(self.url()).unwrap().get_connection().unwrap();
        redis::cmd(words[0]).arg(&words[1..]).query(&mut connection).unwrap()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

pub(crate) fn id(n: u8) -> ResultId {
    ResultId([n; 12])
}

pub(crate) fn put(store: &Store, n: u8, bytes: &[u8], now: SystemTime) -> Result<(), StoreError> {
    let mut spool = store.spool();
    spool.write_all(bytes).unwrap();
    store.put(id(n), &spool.finish().0, "record", FIRST_CURSOR, now)
}

pub(crate) fn find(store: &Store, n: u8, now: SystemTime) -> Option<StoredResult> {
    store.find(id(n), FIRST_CURSOR.key, b"request", now).unwrap()
}

/// Runs `work` on eight threads, two for each of four stores, and returns the results.
pub(crate) fn race<T: Send>(fixture: &Fixture, work: impl Fn(&Store, u8) -> T + Sync) -> Vec<T> {
    let (stores, work) = ([(); 4].map(|()| fixture.open()), &work);
    std::thread::scope(|scope| {
        let runners: Vec<_> = (0..8)
            .zip(stores.iter().cycle())
            .map(|(n, store)| scope.spawn(move || work(store, n)))
            .collect();
        runners.into_iter().map(|runner| runner.join().unwrap()).collect()
    })
}
