use std::io::Write;
use std::time::{Duration, SystemTime};

use tempfile::TempDir;

use super::*;

const HOUR: Duration = Duration::from_hours(1);
const MARK: Bookmark<'static> = Bookmark { key: b"key", cursor: "cursor" };

fn store(dir: &TempDir, bytes: u64) -> Store {
    Store::new(
        StateDir::new(dir.path()),
        Retention { bytes, ttl: HOUR, sessions: 2, session_ttl: HOUR },
    )
}

fn put(store: &Store, n: u8, bytes: &[u8], now: SystemTime) -> Result<(), StoreError> {
    let mut spool = store.spool();
    spool.write_all(bytes).unwrap();
    store.put(ResultId([n; 12]), &spool.finish().0, "record", MARK, now)
}

fn find(store: &Store, n: u8, now: SystemTime) -> Option<Found> {
    store.find(ResultId([n; 12]), MARK.key, b"request", now).unwrap()
}

fn charge(store: &Store, n: u8, request: &[u8], now: SystemTime) -> Charged {
    let charge = Charge {
        result: ResultId([n; 12]),
        request,
        grant: Grant { bytes: 10, items: 1 },
        cost: Spend { bytes: 10, items: 1, pages: 1 },
        limit: Spend { bytes: 25, items: 9, pages: 9 },
        bookmark: MARK,
    };
    store.charge(&charge, now).unwrap()
}

#[test]
fn a_spooled_result_reads_back_in_another_store() {
    let (dir, now) = (TempDir::new().unwrap(), SystemTime::now());
    let bytes: Vec<u8> = (0..200_000_u32).flat_map(u32::to_le_bytes).collect();
    put(&store(&dir, 1 << 20), 1, &bytes, now).unwrap();
    let found = find(&store(&dir, 1 << 20), 1, now).unwrap();
    assert!(*found.payload == *bytes);
    assert_eq!((found.record.as_str(), found.cursor.as_str()), ("record", "cursor"));
}

#[test]
fn a_lifetime_counts_from_the_last_read() {
    let (dir, now) = (TempDir::new().unwrap(), SystemTime::now());
    let store = store(&dir, 100);
    put(&store, 1, b"read", now).unwrap();
    put(&store, 2, b"unread", now).unwrap();
    charge(&store, 1, b"a", now + HOUR / 2);
    assert!(find(&store, 1, now + HOUR).is_some());
    assert!(find(&store, 2, now + HOUR).is_none());
    store.tend(now + HOUR).unwrap();
    assert_eq!(store.bytes().unwrap(), 4);
    assert!(find(&store, 1, now + HOUR * 3 / 2).is_none());
}

#[test]
fn a_full_store_drops_the_longest_unread() {
    let (dir, now) = (TempDir::new().unwrap(), SystemTime::now());
    let store = store(&dir, 100);
    put(&store, 1, &[0; 40], now).unwrap();
    put(&store, 2, &[0; 40], now + HOUR / 10).unwrap();
    charge(&store, 1, b"a", now + HOUR / 5);
    put(&store, 3, &[0; 40], now + HOUR / 4).unwrap();
    assert_eq!([1, 2, 3].map(|n| find(&store, n, now).is_some()), [true, false, true]);
    assert_eq!(dir.path().join("results").read_dir().unwrap().count(), 2);
    assert!(matches!(put(&store, 4, &[0; 101], now), Err(StoreError::TooLarge(101))));
}

#[test]
fn a_request_is_free_for_two_repeats_and_then_costs_again() {
    let (dir, now) = (TempDir::new().unwrap(), SystemTime::now());
    let store = store(&dir, 100);
    put(&store, 1, b"x", now).unwrap();
    let pages = |pages| Spend { bytes: 10 * pages, items: pages, pages };
    let paid = |free, count| Charged::Accepted { free, spent: pages(count) };
    assert_eq!(
        [(); 5].map(|()| charge(&store, 1, b"a", now)),
        [paid(false, 1), paid(true, 1), paid(true, 1), paid(false, 2), Charged::Declined(pages(2))]
    );
}

#[test]
fn a_sweep_removes_only_abandoned_files() {
    let (dir, now) = (TempDir::new().unwrap(), SystemTime::now());
    let store = store(&dir, 1 << 20);
    put(&store, 1, b"kept", now).unwrap();
    let mut arriving = store.spool();
    arriving.write_all(&vec![0; 300_000]).unwrap();
    std::fs::write(dir.path().join("spool/killed"), "x").unwrap();
    std::fs::write(dir.path().join("results").join("ff".repeat(12)), "x").unwrap();

    store.tend(now + HOUR / 2).unwrap();
    let files = |folder| dir.path().join(folder).read_dir().unwrap().count();
    assert_eq!((files("spool"), files("results")), (1, 1));
    assert_eq!(arriving.finish().0.len(), 300_000);
}

#[test]
fn without_a_disk_a_spool_keeps_a_bounded_prefix() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let store = Store::new(
        StateDir::new(file.path()),
        Retention { bytes: 1, ttl: HOUR, sessions: 2, session_ttl: HOUR },
    );
    for (size, complete) in [(1 << 20, true), (9 << 20, false)] {
        let mut spool = store.spool();
        assert_eq!(spool.write_all(&vec![7; size]).is_ok(), complete);
        let (payload, whole) = spool.finish();
        assert_eq!((payload.len(), whole), (size.min(8 << 20), complete));
    }
}

#[test]
fn a_newer_format_is_refused() {
    let dir = TempDir::new().unwrap();
    let database = rusqlite::Connection::open(dir.path().join("store.db")).unwrap();
    database.pragma_update(None, "user_version", 99).unwrap();
    assert!(matches!(store(&dir, 1).bytes(), Err(StoreError::NewerFormat { found: 99, .. })));
}
