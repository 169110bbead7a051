//! The files of a state directory.

use std::io::Write;
use std::time::SystemTime;

use weir_store::StoreError;

use crate::fixture::{Fixture, HOUR, noise, put, put_form, stats};

#[test]
fn a_dropped_result_leaves_no_file() {
    let (fixture, now) = (Fixture::embedded(), SystemTime::now());
    let store = fixture.with_capacity(100);
    (1..=3).for_each(|n| put(&store, n, &[0; 40], now).unwrap());
    assert_eq!((fixture.files("results"), fixture.files("spool")), (2, 0));
}

#[test]
fn a_sweep_removes_only_abandoned_files() {
    let (fixture, now) = (Fixture::embedded(), SystemTime::now());
    let store = fixture.open();
    put(&store, 1, b"kept", now).unwrap();
    let mut arriving = store.spool();
    arriving.write_all(&vec![0; 5 << 20]).unwrap();
    std::fs::write(fixture.dir.path().join("spool/killed"), "x").unwrap();
    std::fs::write(fixture.dir.path().join("results").join("ff".repeat(12)), "x").unwrap();

    store.maintain(now + HOUR / 2).unwrap();
    assert_eq!((fixture.files("spool"), fixture.files("results")), (1, 1));
    assert_eq!(arriving.finish().0.len(), 5 << 20);
}

#[test]
fn a_newer_format_is_refused() {
    let fixture = Fixture::embedded();
    let database = rusqlite::Connection::open(fixture.dir.path().join("store.db")).unwrap();
    database.pragma_update(None, "user_version", 99).unwrap();
    assert!(matches!(
        fixture.open().stats(SystemTime::now()),
        Err(StoreError::NewerFormat { found: 99, .. })
    ));
}

#[test]
fn a_database_in_format_1_keeps_its_forms_and_counts_them() {
    let (fixture, now) = (Fixture::embedded(), SystemTime::now());
    let database = rusqlite::Connection::open(fixture.dir.path().join("store.db")).unwrap();
    database.execute_batch(include_str!("../../src/embedded/migrations/1.sql")).unwrap();
    database.pragma_update(None, "user_version", 1).unwrap();
    let insert = "INSERT INTO forms VALUES (?, 'café', NULL, unixepoch() * 1000)";
    database.execute(insert, [[1_u8; 32]]).unwrap();

    let store = fixture.open();
    assert_eq!(store.forms(&[[1; 32]], now).unwrap()[0].as_ref().unwrap().form, "café");
    assert_eq!((stats(&store).format, stats(&store).forms.bytes), (1, 512 + 5));
    store.migrate(now).unwrap();
    assert_eq!((stats(&store).format, stats(&store).forms.bytes), (2, 512 + 5));
    fixture.with_capacity(1).prune(now).unwrap();
    assert_eq!((stats(&store).forms.count, stats(&store).forms.bytes), (0, 0));
}

#[test]
fn pruning_gives_the_disk_back() {
    let (fixture, now) = (Fixture::embedded(), SystemTime::now());
    put_form(&fixture.open(), &noise(2 << 20), None, now);
    let size = || fixture.dir.path().join("store.db").metadata().unwrap().len();
    let before = size();
    fixture.with_capacity(1).prune(now).unwrap();
    assert!(size() < before / 8, "{before} {}", size());
}
