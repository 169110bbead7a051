//! The bounds on bytes that are arriving.

use std::io::Write;

use weir_store::{Retention, Spool, StateDir, Store};

use crate::fixture::Fixture;

const MIB: usize = 1 << 20;

fn filled(store: &Store, size: usize) -> Spool {
    let mut spool = store.spool();
    let _ = spool.write_all(&vec![7; size]);
    spool
}

#[test]
fn without_a_disk_a_spool_keeps_a_bounded_prefix() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let store = Store::embedded(StateDir::new(file.path()), Retention::default());
    for (size, complete) in [(MIB, true), (7 * MIB, true), (9 * MIB, false)] {
        let (payload, whole) = filled(&store, size).finish();
        assert_eq!((payload.len(), whole), (size.min(8 * MIB), complete));
    }
}

#[test]
fn spools_share_their_memory_and_overflow_to_the_disk() {
    let fixture = Fixture::embedded();
    let store =
        fixture.signed_by("", Retention { in_flight_bytes: 3 << 20, ..Retention::default() });
    let (first, _) = filled(&store, 3 * MIB).finish();
    assert!(filled(&store, MIB).is_on_disk());
    assert!(!filled(&store, 60_000).is_on_disk());
    drop(first);
    assert!(!filled(&store, MIB).is_on_disk());
}

#[test]
fn spools_share_their_disk_and_keep_what_fitted() {
    let fixture = Fixture::embedded();
    let store = fixture.signed_by("", Retention { spool_bytes: 12 << 20, ..Retention::default() });
    let first = filled(&store, 6 * MIB).finish();
    let (second, whole) = filled(&store, 9 * MIB).finish();
    assert_eq!((first.1, second.len(), whole), (true, 6 * MIB, false));
    drop((first, second));
    assert!(filled(&store, 12 * MIB).finish().1);
}
