//! Sessions and their reports.

use std::time::SystemTime;

use weir_store::{SessionKey, SessionWrite, Store};

use crate::fixture::{Fixture, HOUR, race};

crate::contract!(
    no_change_is_lost_to_another,
    callers_have_sessions_of_their_own,
    the_longest_idle_session_makes_room,
    a_caller_makes_room_among_its_own,
    an_expired_session_takes_its_reports_along,
    a_session_is_due_until_it_says_otherwise,
);

fn key(caller: Option<&str>, id: &str) -> SessionKey {
    SessionKey::of(caller, Some(id)).unwrap()
}

fn with_document(document: &str) -> SessionWrite {
    SessionWrite {
        document: document.to_owned(),
        level: "ok",
        agents: r#"{"running":2}"#.to_owned(),
        due: None,
    }
}

fn write(store: &Store, key: &SessionKey, write: &SessionWrite, now: SystemTime) {
    store.change_session(key, now, &mut |_| Some(write.clone())).unwrap();
}

fn no_change_is_lost_to_another(fixture: &Fixture) {
    let (key, now) = (key(None, "s"), SystemTime::now());
    let add_one = |before: Option<&str>| {
        Some(with_document(&(before.map_or(0, |count| count.parse().unwrap()) + 1).to_string()))
    };
    race(fixture, |store, _| {
        (0..10).for_each(|_| store.change_session(&key, now, &mut { add_one }).unwrap());
    });
    assert_eq!(fixture.open().session(&key, now).unwrap().as_deref(), Some("80"));
}

fn callers_have_sessions_of_their_own(fixture: &Fixture) {
    let (store, now) = (fixture.open(), SystemTime::now());
    let (ours, theirs) = (key(Some("a"), "s\"é"), key(None, "s\"é"));
    write(&store, &ours, &with_document("ours"), now);
    write(
        &store,
        &theirs,
        &SessionWrite { level: "high", ..with_document("theirs") },
        now + HOUR / 2,
    );
    store.change_session(&key(None, "refused"), now, &mut |_| None).unwrap();

    assert_eq!(store.session(&ours, now).unwrap().unwrap(), "ours");
    assert_eq!(store.session(&theirs, now).unwrap().unwrap(), "theirs");
    assert_eq!(store.sessions(now).unwrap(), [theirs, ours]);
    assert_eq!(store.session_keys("s\"é", now).unwrap().len(), 2);
    assert_eq!(store.count_sessions(now).unwrap(), [("high".to_owned(), 1), ("ok".to_owned(), 1)]);
    assert_eq!(store.count_agents(now).unwrap(), [("running".to_owned(), 4)]);
    assert_eq!(store.count_sessions(now + HOUR).unwrap(), [("high".to_owned(), 1)]);
}

fn the_longest_idle_session_makes_room(fixture: &Fixture) {
    let (store, now) = (fixture.open(), SystemTime::now());
    for (step, id) in (0..).zip(["a", "b", "a", "c"]) {
        write(&store, &key(None, id), &with_document(id), now + HOUR / 10 * step);
    }
    assert_eq!(
        ["a", "b", "c"].map(|id| store.session(&key(None, id), now).unwrap().is_some()),
        [true, false, true]
    );
}

fn a_caller_makes_room_among_its_own(fixture: &Fixture) {
    let (store, now) = (fixture.open(), SystemTime::now());
    let keys = [(None, "s"), (Some("é/\""), "a"), (Some("é/\""), "b"), (Some("é/\""), "c")]
        .map(|(caller, id)| key(caller, id));
    for (step, key) in (0..).zip(&keys) {
        write(&store, key, &with_document(""), now + HOUR / 10 * step);
    }
    assert_eq!(
        keys.map(|key| store.session(&key, now).unwrap().is_some()),
        [true, false, true, true]
    );
}

fn an_expired_session_takes_its_reports_along(fixture: &Fixture) {
    let (store, key, now) = (fixture.open(), key(None, "s"), SystemTime::now());
    write(&store, &key, &with_document("old"), now);
    store.put_report(&key, "scout", "found it").unwrap();
    write(&store, &key, &with_document("changed"), now);
    assert_eq!(store.report(&key, "scout").unwrap().as_deref(), Some("found it"));

    assert_eq!(store.session(&key, now + HOUR).unwrap(), None);
    write(&store, &key, &with_document("new"), now + HOUR);
    assert_eq!(store.report(&key, "scout").unwrap(), None);
}

fn a_session_is_due_until_it_says_otherwise(fixture: &Fixture) {
    let (store, key, now) = (fixture.open(), key(None, "s"), SystemTime::now());
    write(&store, &key, &SessionWrite { due: Some(now + HOUR / 2), ..with_document("") }, now);
    assert_eq!(
        [0, 1, 2].map(|halves| store.sessions_due(now + HOUR / 2 * halves).unwrap().len()),
        [0, 1, 0]
    );
    write(&store, &key, &with_document(""), now);
    assert_eq!(store.sessions_due(now + HOUR / 2).unwrap(), []);
}
