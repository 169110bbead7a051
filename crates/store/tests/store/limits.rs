//! Eviction of results, and how much one call sweeps.

use std::time::SystemTime;

use weir_store::{Store, StoreError};

use crate::fixture::{Fixture, HOUR, entry, find, id, payload, put, race, stats};

crate::contract!(
    a_batch_evicts_neither_itself_nor_what_it_keeps,
    one_result_evicts_as_many_as_it_must,
    a_backlog_is_swept_a_batch_at_a_time,
    parallel_writers_leave_the_store_within_its_limit,
);

fn put_all(
    store: &Store,
    ids: impl Iterator<Item = u8>,
    keep: &[u8],
    now: SystemTime,
) -> Result<(), StoreError> {
    let payload = payload(store, &[0; 10]);
    let entries: Vec<_> = ids.map(|n| entry(n, &payload)).collect();
    store.put(&entries, &keep.iter().copied().map(id).collect::<Vec<_>>(), now)
}

fn stored(store: &Store, now: SystemTime) -> Vec<u8> {
    (0..=255).filter(|&n| find(store, n, now).is_some()).collect()
}

fn a_batch_evicts_neither_itself_nor_what_it_keeps(fixture: &Fixture) {
    let (store, now) = (fixture.with_capacity(1000), SystemTime::now());
    let keep: Vec<_> = (0..40).collect();
    put_all(&store, 0..40, &[], now).unwrap();
    put_all(&store, 40..100, &[], now + HOUR / 2).unwrap();
    // This replica's clock is behind, so its own results look older than some.
    put_all(&store, 100..160, &keep, now + HOUR / 4).unwrap();

    assert_eq!(stored(&store, now), (0..40).chain(100..160).collect::<Vec<_>>());
    let results = stats(&store).results;
    assert_eq!((results.count, results.bytes, results.evicted), (100, 1000, 60));
    assert!(matches!(put_all(&store, 0..101, &[], now), Err(StoreError::TooLarge(1010))));
}

fn one_result_evicts_as_many_as_it_must(fixture: &Fixture) {
    let (store, now) = (fixture.with_capacity(2000), SystemTime::now());
    put_all(&store, 0..10, &[], now + HOUR / 4).unwrap();
    put_all(&store, 10..200, &[], now).unwrap();
    put(&store, 200, &[0; 1900], now + HOUR / 2).unwrap();
    assert_eq!(stored(&store, now), (0..10).chain([200]).collect::<Vec<_>>());
}

fn a_backlog_is_swept_a_batch_at_a_time(fixture: &Fixture) {
    let (store, now) = (fixture.open(), SystemTime::now());
    put_all(&store, 0..=255, &[], now).unwrap();
    // This one takes the place of an expired result that no batch has reached.
    put(&store, 255, b"new", now + HOUR).unwrap();
    assert_eq!(*find(&store, 255, now + HOUR).unwrap().payload, *b"new");
    assert_eq!(stats(&store).results.count, 256 - 64);
    assert_eq!(store.sweep(now + HOUR).unwrap(), 64);

    store.prune(now + HOUR).unwrap();
    let results = stats(&store).results;
    assert_eq!((results.count, results.bytes, results.evicted), (1, 3, 0));
    assert_eq!(fixture.files("results"), usize::from(fixture.url.is_none()));
}

fn parallel_writers_leave_the_store_within_its_limit(fixture: &Fixture) {
    let now = SystemTime::now();
    race(fixture, |_, writer| {
        let store = fixture.with_capacity(200);
        (0..32).for_each(|n| put(&store, writer * 32 + n, &[0; 10], now).unwrap());
    });
    let store = fixture.open();
    let (results, stored) = (stats(&store).results, stored(&store, now).len() as u64);
    assert!((10..=20).contains(&stored), "{stored}");
    assert_eq!(
        (results.count, results.bytes, results.evicted),
        (stored, stored * 10, 256 - stored)
    );
}
