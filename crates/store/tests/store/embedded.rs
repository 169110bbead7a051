//! The files of a state directory.

use std::io::Write;
use std::time::SystemTime;

use weir_store::StoreError;

use crate::fixture::{Fixture, HOUR, put};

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
    assert!(matches!(fixture.open().bytes(), Err(StoreError::NewerFormat { found: 99, .. })));
}
