//! Results and their allowances.

use std::time::SystemTime;

use weir_policy::{Allowance, Cap};
use weir_store::{Charge, ChargeOutcome, CursorEntry, Store, StoreError};

use crate::fixture::{FIRST_CURSOR, Fixture, HOUR, find, id, put, race, stats};

crate::contract!(
    a_result_of_any_size_reads_back_in_another_store,
    a_lifetime_counts_from_the_last_read,
    a_full_store_drops_the_longest_unread,
    a_request_is_free_for_two_repeats_and_then_costs_again,
    a_page_stores_its_cursor_and_its_cap,
    a_cursor_keeps_its_latest_pages_while_its_result_lasts,
    parallel_readers_share_one_allowance,
    storing_a_result_again_does_not_refill_it,
    one_of_many_swaps_an_annex_that_goes_with_its_result,
);

const CAP: Cap = Cap { bytes: 10, items: 1 };

fn page(n: u8, request: &[u8]) -> Charge<'_> {
    Charge {
        result: id(n),
        request,
        cap: CAP,
        cost: pages(1),
        limit: Allowance { bytes: 25, items: 9, pages: 9 },
        next_cursor: FIRST_CURSOR,
    }
}

fn charge(store: &Store, n: u8, request: &[u8], now: SystemTime) -> ChargeOutcome {
    store.charge(&page(n, request), now).unwrap()
}

fn pages(pages: u64) -> Allowance {
    Allowance { bytes: 10 * pages, items: pages, pages }
}

fn a_result_of_any_size_reads_back_in_another_store(fixture: &Fixture) {
    let now = SystemTime::now();
    for (n, words) in [(0, 0), (1, 1), (2, 131_072), (3, 1_200_001_u32)] {
        let bytes: Vec<u8> = (0..words).flat_map(u32::to_le_bytes).collect();
        put(&fixture.open(), n, &bytes, now).unwrap();
        for found in [(); 2].map(|()| find(&fixture.open(), n, now).unwrap()) {
            assert!(*found.payload == *bytes, "{words}");
            assert_eq!((&*found.record, &*found.cursor, found.cap), ("record", "cursor", None));
        }
    }
    let store = fixture.open();
    assert!(store.find(id(1), b"another", b"", now).unwrap().is_none());
}

fn a_lifetime_counts_from_the_last_read(fixture: &Fixture) {
    let (store, now) = (fixture.open(), SystemTime::now());
    put(&store, 1, b"read", now).unwrap();
    put(&store, 2, b"unread", now).unwrap();
    charge(&store, 1, b"a", now + HOUR / 2);

    assert!(find(&store, 1, now + HOUR).is_some());
    assert!(find(&store, 2, now + HOUR).is_none());
    store.maintain(now + HOUR).unwrap();
    assert_eq!(stats(&store).results.bytes, 4);
    assert_eq!(charge(&store, 2, b"a", now + HOUR), ChargeOutcome::Stale);
    assert!(find(&store, 1, now + HOUR * 3 / 2).is_none());
}

fn a_full_store_drops_the_longest_unread(fixture: &Fixture) {
    let (store, now) = (fixture.with_capacity(100), SystemTime::now());
    put(&store, 1, &[0; 40], now).unwrap();
    put(&store, 2, &[0; 40], now + HOUR / 10).unwrap();
    charge(&store, 1, b"a", now + HOUR / 5);
    put(&store, 3, &[0; 40], now + HOUR / 4).unwrap();

    assert_eq!([1, 2, 3].map(|n| find(&store, n, now).is_some()), [true, false, true]);
    assert_eq!(stats(&store).results.bytes, 80);
    assert!(matches!(put(&store, 4, &[0; 101], now), Err(StoreError::TooLarge(101))));
}

fn a_request_is_free_for_two_repeats_and_then_costs_again(fixture: &Fixture) {
    let (store, now) = (fixture.open(), SystemTime::now());
    put(&store, 1, b"x", now).unwrap();
    let paid = |free, count| ChargeOutcome::Accepted { free, spent: pages(count) };
    assert_eq!(
        [(); 5].map(|()| charge(&store, 1, b"a", now)),
        [
            paid(false, 1),
            paid(true, 1),
            paid(true, 1),
            paid(false, 2),
            ChargeOutcome::Declined(pages(2))
        ]
    );
}

fn a_page_stores_its_cursor_and_its_cap(fixture: &Fixture) {
    let (store, now) = (fixture.open(), SystemTime::now());
    put(&store, 1, b"x", now).unwrap();
    let next_cursor = CursorEntry { key: b"next", cursor: "further", page: None };
    store.charge(&Charge { next_cursor, ..page(1, b"\0a") }, now).unwrap();

    let found = store.find(id(1), b"next", b"\0a", now).unwrap().unwrap();
    assert_eq!((&*found.cursor, found.spent, found.cap), ("further", pages(1), Some(CAP)));
    let with_other_cap = Charge { cap: Cap { bytes: 9, items: 1 }, ..page(1, b"\0a") };
    assert_eq!(store.charge(&with_other_cap, now).unwrap(), ChargeOutcome::Stale);
}

fn a_cursor_keeps_its_latest_pages_while_its_result_lasts(fixture: &Fixture) {
    let (store, now) = (fixture.open(), SystemTime::now());
    let add = |fingerprint: &str| {
        let next_cursor = CursorEntry { page: Some(fingerprint), ..FIRST_CURSOR };
        store.charge(&Charge { next_cursor, cost: pages(0), ..page(1, b"a") }, now).unwrap();
    };
    let kept = |key, time| store.pages(id(1), key, time).unwrap();
    put(&store, 1, b"x", now).unwrap();
    add("second");
    add("second");
    assert_eq!(kept(FIRST_CURSOR.key, now), ["second", "first"]);
    assert_eq!((kept(b"another", now).len(), kept(FIRST_CURSOR.key, now + HOUR).len()), (0, 0));

    (0..70).for_each(|number| add(&number.to_string()));
    let latest: Vec<_> = (6..70).rev().map(|number| number.to_string()).collect();
    assert_eq!(kept(FIRST_CURSOR.key, now), latest);
}

fn parallel_readers_share_one_allowance(fixture: &Fixture) {
    let now = SystemTime::now();
    put(&fixture.open(), 1, b"x", now).unwrap();
    let charged = race(fixture, |store, n| charge(store, 1, &[n], now));
    assert_eq!(
        charged.iter().filter(|charged| matches!(charged, ChargeOutcome::Accepted { .. })).count(),
        2
    );
    assert_eq!(find(&fixture.open(), 1, now).unwrap().spent, pages(2));
}

fn storing_a_result_again_does_not_refill_it(fixture: &Fixture) {
    let (store, now) = (fixture.with_capacity(4), SystemTime::now());
    put(&store, 1, b"four", now).unwrap();
    charge(&store, 1, b"a", now);
    put(&store, 1, b"four", now).unwrap();
    assert_eq!((find(&store, 1, now).unwrap().spent, stats(&store).results.bytes), (pages(1), 4));

    put(&store, 1, b"four", now + HOUR).unwrap();
    assert_eq!(
        (find(&store, 1, now + HOUR).unwrap().spent, stats(&store).results.bytes),
        (pages(0), 4)
    );
}

fn one_of_many_swaps_an_annex_that_goes_with_its_result(fixture: &Fixture) {
    let (store, now) = (fixture.open(), SystemTime::now());
    put(&store, 1, b"x", now).unwrap();
    let swapped = race(fixture, |store, n| {
        store.swap_annex(id(1), "", &n.to_string(), now).unwrap().then_some(n)
    });
    let [winner] = swapped.into_iter().flatten().collect::<Vec<_>>()[..] else {
        panic!("not one winner")
    };
    let annex = |time| store.annex(id(1), time).unwrap();
    assert_eq!([now, now + HOUR].map(annex), [Some(winner.to_string()), None]);

    assert!(!store.swap_annex(id(2), "", "orphan", now).unwrap());
    put(&store, 1, b"x", now + HOUR).unwrap();
    assert_eq!(annex(now + HOUR).as_deref(), Some(""));
}
