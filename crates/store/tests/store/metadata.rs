//! Counters, expiring values, issuers and modes.

use std::time::SystemTime;

use crate::fixture::{Fixture, HOUR, race};

crate::contract!(
    a_count_stops_at_its_limit_until_it_lapses,
    a_count_can_be_taken_back_as_far_as_zero,
    a_value_lasts_as_long_as_a_session,
    settings_are_kept_by_name,
);

fn a_count_stops_at_its_limit_until_it_lapses(fixture: &Fixture) {
    let (store, now) = (fixture.open(), SystemTime::now());
    let counted = race(fixture, |store, _| store.try_increment("calls", 3, HOUR, now).unwrap());
    assert_eq!(counted.iter().filter(|&&counted| counted).count(), 3);
    assert!(!store.try_increment("none", 0, HOUR, now).unwrap());
    assert_eq!(
        [now, now + HOUR].map(|time| store.has_count("calls", time).unwrap()),
        [true, false]
    );
    assert!(store.try_increment("calls", 3, HOUR, now + HOUR).unwrap());
    store.reset_count("calls").unwrap();
    assert!(!store.has_count("calls", now).unwrap());
}

fn a_count_can_be_taken_back_as_far_as_zero(fixture: &Fixture) {
    let (store, now) = (fixture.open(), SystemTime::now());
    let room = || (0..5).filter(|_| store.try_increment("calls", 2, HOUR, now).unwrap()).count();
    assert_eq!(room(), 2);
    for (decrements, expected) in [(1, 1), (3, 2)] {
        (0..decrements).for_each(|_| store.decrement("calls").unwrap());
        assert_eq!(room(), expected);
    }
}

fn a_value_lasts_as_long_as_a_session(fixture: &Fixture) {
    let (store, now) = (fixture.open(), SystemTime::now());
    let keys = ["call", "unknown", "other"].map(str::to_owned);
    store.set_values(&[(keys[0].clone(), "Bash"), (keys[2].clone(), "Read")], now).unwrap();
    let [before, after] = [now, now + HOUR].map(|time| store.values(&keys, time).unwrap());
    assert_eq!(before, [Some("Bash".to_owned()), None, Some("Read".to_owned())]);
    assert_eq!(after, [None, None, None]);
}

fn settings_are_kept_by_name(fixture: &Fixture) {
    for value in ["first", "second"] {
        fixture.open().set_issuer("serve", value).unwrap();
        fixture.open().set_mode("../agents", value.as_bytes()).unwrap();
    }
    let store = fixture.open();
    assert_eq!(
        ["serve", "cut"].map(|name| store.issuer(name).unwrap()),
        [Some("second".to_owned()), None]
    );
    assert_eq!(
        ["../agents", "agents"].map(|name| store.mode(name).unwrap()),
        [Some(b"second".to_vec()), None]
    );
}
