//! First forms, and their limit.

use std::time::{Duration, SystemTime};

use weir_store::{FormEntry, Store, StoredForm};

use crate::fixture::{Fixture, HOUR, id, noise, put, put_form, race, stats};

crate::contract!(
    the_first_form_wins,
    a_form_outlives_its_result_and_says_so,
    a_page_is_stored_compressed_and_comes_back_whole,
    the_conversation_that_is_idle_longest_makes_room,
    a_turn_that_is_over_the_limit_keeps_its_own_forms,
    a_form_lasts_ninety_days_from_its_last_use,
);

fn the_first_form_wins(fixture: &Fixture) {
    let now = SystemTime::now();
    let kept = race(fixture, |store, n| put_form(store, &n.to_string(), None, now));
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
    put_form(&store, "page", Some(id(1)), now);
    let is_orphan = |time| store.forms(&[[1; 32]], time).unwrap()[0].as_ref().unwrap().is_orphan;
    assert_eq!([now, now + 48 * HOUR].map(is_orphan), [false, true]);
}

/// What each form of [`converse`] counts towards the limit.
const FORM_BYTES: u64 = 512 + 2;

fn keys(conversation: u8, turns: u8) -> Vec<[u8; 32]> {
    let key = |turn: u8| std::array::from_fn(|at| if at == 0 { turn } else { conversation });
    (0..turns).map(key).collect()
}

fn converse(store: &Store, conversation: u8, turns: u8, now: SystemTime) {
    let entry = |key| FormEntry { key, form: "{}", result: None };
    let forms: Vec<_> = keys(conversation, turns).into_iter().map(entry).collect();
    assert_eq!(store.put_forms(&forms, now).unwrap(), vec!["{}"; turns.into()]);
}

fn count(store: &Store, conversation: u8, now: SystemTime) -> usize {
    store.forms(&keys(conversation, 200), now).unwrap().iter().flatten().count()
}

fn a_page_is_stored_compressed_and_comes_back_whole(fixture: &Fixture) {
    let (store, now, page) = (fixture.open(), SystemTime::now(), noise(100).repeat(160));
    assert_eq!(put_form(&store, &page, None, now), page);
    assert_eq!(put_form(&store, "later", None, now), page);
    assert_eq!(store.forms(&[[1; 32]], now).unwrap()[0].as_ref().unwrap().form, page);
    let forms = stats(&store).forms;
    assert!(forms.count == 1 && (512..1024).contains(&forms.bytes), "{forms:?}");
}

fn the_conversation_that_is_idle_longest_makes_room(fixture: &Fixture) {
    let (store, start) = (fixture.with_capacity(120 * FORM_BYTES), SystemTime::now());
    let at = |second| start + Duration::from_secs(second);
    (1..=3).for_each(|conversation| converse(&store, conversation, 40, at(conversation.into())));
    assert_eq!(count(&store, 1, at(4)), 40);
    converse(&store, 4, 40, at(5));

    assert_eq!([1, 2, 3, 4].map(|it| count(&store, it, at(6))), [40, 0, 40, 40]);
    let forms = stats(&store).forms;
    assert_eq!((forms.count, forms.bytes, forms.evicted), (120, forms.limit, 40));
}

fn a_turn_that_is_over_the_limit_keeps_its_own_forms(fixture: &Fixture) {
    let (store, now) = (fixture.with_capacity(10 * FORM_BYTES), SystemTime::now());
    converse(&store, 1, 5, now);
    converse(&store, 2, 200, now);
    // Only a process that stores forms is sure to know their limit.
    store.maintain(now).unwrap();
    assert_eq!([1, 2].map(|it| count(&store, it, now)), [0, 200]);

    store.prune(now).unwrap();
    assert_eq!(count(&store, 2, now), 10);
}

fn a_form_lasts_ninety_days_from_its_last_use(fixture: &Fixture) {
    let (store, now, day) = (fixture.open(), SystemTime::now(), 24 * HOUR);
    (1..=2).for_each(|conversation| converse(&store, conversation, 3, now));
    count(&store, 1, now + 2 * day);
    store.maintain(now + 91 * day).unwrap();
    assert_eq!([1, 2].map(|it| count(&store, it, now + 91 * day)), [3, 0]);
    let forms = stats(&store).forms;
    assert_eq!((forms.bytes, forms.evicted), (3 * FORM_BYTES, 0));
}
