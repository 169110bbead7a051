//! A directory, and perhaps servers, on which several stores can open as processes or replicas do.

use std::io::Write;
use std::time::{Duration, SystemTime};

use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use tempfile::TempDir;
use weir_store::{
    CursorEntry, FormEntry, Payload, ResultEntry, ResultId, Retention, StateDir, Store, StoreError,
    StoreStats, StoredResult,
};

use crate::servers::Server;

pub(crate) const HOUR: Duration = Duration::from_hours(1);
pub(crate) const FIRST_CURSOR: CursorEntry<'static> =
    CursorEntry { key: b"\xffkey", cursor: "cursor", page: Some("first") };

pub(crate) struct Fixture {
    pub(crate) dir: TempDir,
    /// The servers that hold keys. The embedded store has none.
    pub(crate) servers: Vec<Server>,
    pub(crate) url: Option<String>,
    sentinel: Option<Server>,
}

impl Fixture {
    pub(crate) fn embedded() -> Self {
        Self { dir: TempDir::new().unwrap(), servers: Vec::new(), url: None, sentinel: None }
    }

    pub(crate) fn server() -> Self {
        Self::on("redis", vec![Server::start()])
    }

    pub(crate) fn cluster() -> Self {
        Self::on("redis+cluster", Server::cluster())
    }

    pub(crate) fn sentinel() -> Self {
        let mut fixture = Self::server();
        let sentinel = fixture.sentinel.insert(fixture.servers[0].sentinel());
        fixture.url = Some(format!("redis+sentinel://127.0.0.1:{}/main", sentinel.port));
        fixture
    }

    fn on(scheme: &str, servers: Vec<Server>) -> Self {
        let url = Some(format!("{scheme}://127.0.0.1:{}", servers[0].port));
        Self { servers, url, ..Self::embedded() }
    }

    pub(crate) fn open(&self) -> Store {
        self.with_capacity(1 << 30)
    }

    /// `bytes` is the limit on results, and on forms.
    pub(crate) fn with_capacity(&self, bytes: u64) -> Store {
        let retention =
            Retention { ttl: HOUR, sessions: 2, session_ttl: HOUR, ..Retention::default() };
        self.signed_by("signer", Retention { bytes, forms_bytes: bytes, ..retention })
    }

    pub(crate) fn signed_by(&self, signer: &str, retention: Retention) -> Store {
        let dir = StateDir::new(self.dir.path());
        match &self.url {
            None => Store::embedded(dir, retention),
            Some(url) => Store::shared(&url.parse().unwrap(), signer.to_owned(), dir, retention),
        }
    }

    pub(crate) fn files(&self, folder: &str) -> usize {
        self.dir.path().join(folder).read_dir().map_or(0, Iterator::count)
    }

    /// The only key that matches `pattern`, and the server that has it.
    pub(crate) fn only_key(&self, pattern: &str) -> Option<(&Server, String)> {
        self.servers.iter().find_map(|server| Some((server, server.keys(pattern).pop()?)))
    }
}

pub(crate) fn id(n: u8) -> ResultId {
    ResultId([n; 12])
}

pub(crate) fn payload(store: &Store, bytes: &[u8]) -> Payload {
    let mut spool = store.spool();
    spool.write_all(bytes).unwrap();
    spool.finish().0
}

pub(crate) fn entry(n: u8, payload: &Payload) -> ResultEntry<'_> {
    ResultEntry { id: id(n), payload, record: "record", next_cursor: FIRST_CURSOR }
}

pub(crate) fn put(store: &Store, n: u8, bytes: &[u8], now: SystemTime) -> Result<(), StoreError> {
    store.put(&[entry(n, &payload(store, bytes))], &[], now)
}

/// Stores a form under the key `[1; 32]`, and returns the one that is then there.
pub(crate) fn put_form(
    store: &Store,
    form: &str,
    result: Option<ResultId>,
    now: SystemTime,
) -> String {
    store.put_forms(&[FormEntry { key: [1; 32], form, result }], now).unwrap().remove(0)
}

pub(crate) fn stats(store: &Store) -> StoreStats {
    store.stats(SystemTime::now()).unwrap()
}

/// Text that compresses to about three quarters of its length.
pub(crate) fn noise(length: usize) -> String {
    let letters = StdRng::seed_from_u64(1).sample_iter(rand::distr::Alphanumeric);
    letters.take(length).map(char::from).collect()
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
