//! Forms, counters, expiring values, issuers and modes.

use std::time::SystemTime;

use weir_store::StoredForm;

use crate::fixture::{Fixture, HOUR, id, put, race};

crate::contract!(
    the_first_form_wins,
    a_form_outlives_its_result_and_says_so,
    a_count_stops_at_its_limit_until_it_lapses,
    a_count_can_be_taken_back_as_far_as_zero,
    a_value_lasts_as_long_as_a_session,
    settings_are_kept_by_name,
);

fn the_first_form_wins(fixture: &Fixture) {
    let now = SystemTime::now();
    let kept = race(fixture, |store, n| {
        let own = n.to_string();
        store.put_form(&[1; 32], &own, None, now).unwrap().unwrap_or(own)
    });
    assert!(kept.iter().all(|form| *form == kept[0]), "{kept:?}");

    let mut keys = vec![[2; 32]; 300];
    keys[299] = [1; 32];
    let mut forms = fixture.open().forms(&keys, now).unwrap();
    assert_eq!(forms.pop(), Some(Some(StoredForm { form: kept[0].clone(), is_orphan: false })));
    assert_eq!(forms, vec![None; 299]);
}

fn a_form_outlives_its_result_and_says_so(fixture: &Fixture) {
    let (store, now) = (fixture.open(), SystemTime::now());
    put(&store, 1, b"x", now).unwrap();
    store.put_form(&[1; 32], "page", Some(id(1)), now).unwrap();
    let is_orphan = |time| store.forms(&[[1; 32]], time).unwrap()[0].as_ref().unwrap().is_orphan;
    assert_eq!([now, now + 48 * HOUR].map(is_orphan), [false, true]);
}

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
    store.set_value("call", "Bash", now).unwrap();
    assert_eq!(
        [now, now + HOUR].map(|time| store.value("call", time).unwrap()),
        [Some("Bash".to_owned()), None]
    );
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
