//! Files and keys that something else has truncated, deleted, overwritten or locked.

use std::fs::{self, File};
use std::io::Write;
use std::os::unix::fs::FileExt;
use std::path::PathBuf;
use std::time::SystemTime;

use weir_policy::{Allowance, Cap};
use weir_store::{Charge, Store, StoreError};

use crate::fixture::{FIRST_CURSOR, Fixture, entry, find, id, noise, put, put_form, stats};

crate::contract!(
    a_file_that_is_truncated_while_it_is_read_gives_no_answer,
    a_truncated_spool_is_not_stored,
    a_lost_payload_is_restored_with_what_it_has_spent,
);

const PAGE: u64 = 4096;

fn only_file(fixture: &Fixture, folder: &str) -> PathBuf {
    assert_eq!(fixture.files(folder), 1);
    fixture.dir.path().join(folder).read_dir().unwrap().next().unwrap().unwrap().path()
}

fn writable(path: PathBuf) -> File {
    File::options().write(true).open(path).unwrap()
}

fn sum(bytes: &[u8]) -> usize {
    bytes.iter().step_by(1024).map(|&byte| usize::from(byte)).sum()
}

fn a_file_that_is_truncated_while_it_is_read_gives_no_answer(fixture: &Fixture) {
    let (store, now) = (fixture.open(), SystemTime::now());
    for left in [0, 1 << 20, (2 << 20) - 1] {
        put(&store, 1, &vec![1; 2 << 20], now).unwrap();
        // With a server, the first read fills the cache and the second maps it.
        let [_, found] = [(); 2].map(|()| find(&store, 1, now).unwrap().payload);
        assert_eq!(found.unless_damaged(|| sum(&found)), Some(2048));

        let folder = if fixture.url.is_some() { "cache" } else { "results" };
        let file = writable(only_file(fixture, folder));
        let read = || file.set_len(left).map(|()| sum(&found)).unwrap();
        assert_eq!(found.unless_damaged(read), None, "{left}");
        assert_eq!(found.unless_damaged(|| assert_eq!(found.last(), Some(&1))), None);
    }
}

fn a_truncated_spool_is_not_stored(fixture: &Fixture) {
    let (store, bytes) = (fixture.open(), vec![1; 5 << 20]);
    let mut arriving = store.spool();
    arriving.write_all(&bytes).unwrap();
    writable(only_file(fixture, "spool")).set_len(0).unwrap();
    arriving.write_all(&bytes).unwrap();
    let (payload, is_complete) = arriving.finish();
    assert_eq!((payload.len(), is_complete), (0, false));

    let mut arrived = store.spool();
    arrived.write_all(&bytes).unwrap();
    let (payload, _) = arrived.finish();
    writable(only_file(fixture, "spool")).set_len(0).unwrap();
    assert_eq!(sum(&payload), 0);
    let stored = store.put(&[entry(1, &payload)], &[], SystemTime::now());
    assert!(matches!(stored, Err(StoreError::PayloadLost)), "{stored:?}");
}

fn a_lost_payload_is_restored_with_what_it_has_spent(fixture: &Fixture) {
    let (store, now, bytes) = (fixture.open(), SystemTime::now(), vec![1; 600_000]);
    put(&store, 1, &bytes, now).unwrap();
    put_form(&store, "{}", Some(id(1)), now);
    let (cap, cost) = (Cap { bytes: 9, items: 1 }, Allowance { bytes: 9, items: 1, pages: 1 });
    let next_cursor = FIRST_CURSOR;
    let charge = Charge { result: id(1), request: b"a", cap, cost, limit: cost, next_cursor };
    store.charge(&charge, now).unwrap();
    let is_orphan = || store.forms(&[[1; 32]], now).unwrap().remove(0).unwrap().is_orphan;

    for loss in 0..3 {
        match (fixture.only_key("weir:*payload:*"), loss) {
            (None, 0) => fs::remove_file(only_file(fixture, "results")).unwrap(),
            (None, 1) => writable(only_file(fixture, "results")).set_len(9).unwrap(),
            (None, _) => fs::remove_dir_all(fixture.dir.path().join("results")).unwrap(),
            (Some((server, key)), 0) => server.command(&["DEL", &key]),
            (Some((server, key)), 1) => server.command(&["HDEL", &key, "1"]),
            (Some((server, key)), _) => server.command(&["HSET", &key, "0", "short"]),
        }
        assert!(find(&store, 1, now).is_none() && is_orphan(), "{loss}");

        put(&store, 1, &bytes, now).unwrap();
        let found = find(&store, 1, now).unwrap();
        assert!(*found.payload == *bytes && !is_orphan(), "{loss}");
        assert_eq!((found.spent, stats(&store).results.bytes), (cost, 600_000));
    }
}

/// Stores a form of `size` bytes, and closes the database so that all of it is in `store.db`.
fn with_form(size: usize) -> (Fixture, PathBuf) {
    let fixture = Fixture::embedded();
    put_form(&fixture.open(), &noise(size), None, SystemTime::now());
    let path = fixture.dir.path().join("store.db");
    (fixture, path)
}

fn zero_page(path: PathBuf, page: u64) {
    writable(path).write_all_at(&[0; 4096], page * PAGE).unwrap();
}

fn assert_corrupt(store: &Store, case: u64) {
    let checked = store.maintain(SystemTime::now());
    assert!(matches!(checked, Err(StoreError::Corrupt { .. })), "{case}: {checked:?}");
}

#[test]
fn any_zeroed_page_fails_the_check_until_the_database_is_repaired() {
    let (fixture, path) = with_form(10_000);
    let sound = fs::read(&path).unwrap();
    for page in 0..sound.len() as u64 / PAGE {
        zero_page(path.clone(), page);
        let store = fixture.open();
        assert_corrupt(&store, page);
        fs::write(&path, &sound).unwrap();
        store.maintain(SystemTime::UNIX_EPOCH + crate::fixture::HOUR).unwrap();
        drop(store);
        fs::write(&path, &sound).unwrap();
    }
}

#[test]
fn a_large_database_fails_the_check_once_a_call_has_met_its_damage() {
    let (fixture, path) = with_form(12 << 20);
    zero_page(path.clone(), 1000);
    let (store, now) = (fixture.open(), SystemTime::now());
    assert!(store.forms(&[[1; 32]], now).is_err());
    (0..2).for_each(|case| assert_corrupt(&store, case));

    fs::remove_file(path).unwrap();
    store.maintain(now).unwrap();
}

#[test]
fn processes_meet_again_in_a_database_that_was_deleted() {
    let (fixture, now) = (Fixture::embedded(), SystemTime::now());
    let stores = [fixture.open(), fixture.open()];
    for store in &stores {
        put(store, 1, b"lost", now).unwrap();
    }
    fs::remove_file(fixture.dir.path().join("store.db")).unwrap();

    put(&stores[0], 2, b"kept", now).unwrap();
    for store in [&stores[1], &fixture.open()] {
        assert_eq!([1, 2].map(|n| find(store, n, now).is_some()), [false, true]);
        store.maintain(now).unwrap();
    }
    assert_eq!(stores.map(|store| store.recoveries().resets), [1, 1]);
}

#[test]
fn a_stuck_writer_fails_writes_until_it_lets_go() {
    let ((fixture, path), now) = (with_form(1), SystemTime::now());
    let lock = File::open(fixture.dir.path().join("store.lock")).unwrap();
    lock.lock().unwrap();
    let (stuck, store) = (rusqlite::Connection::open(path).unwrap(), fixture.open());
    stuck.execute_batch("BEGIN IMMEDIATE").unwrap();

    for _ in 0..100 {
        assert!(matches!(put(&store, 1, b"x", now), Err(StoreError::Locked)));
        assert!(store.forms(&[[1; 32]], now).unwrap()[0].is_some());
    }
    drop(stuck);
    put(&store, 1, b"x", now).unwrap();
}
