//! Cases that only the shared store has.

use std::time::SystemTime;

use weir_store::{Recoveries, Retention, StoreError};

use crate::fixture::{Fixture, HOUR, find, id, put, put_form, stats};
use crate::servers::Server;

#[test]
#[ignore = "needs redis-server"]
fn another_secret_and_a_newer_format_are_refused() {
    let fixture = Fixture::server();
    fixture.open().stats(SystemTime::now()).unwrap();
    let stranger = fixture.signed_by("another", Retention::default());
    assert!(matches!(stranger.stats(SystemTime::now()), Err(StoreError::ForeignSecret)));

    fixture.servers[0].command::<()>(&["HSET", "weir:meta", "format", "3"]);
    assert!(matches!(
        fixture.open().stats(SystemTime::now()),
        Err(StoreError::NewerFormat { found: 3, .. })
    ));
}

#[test]
#[ignore = "needs redis-server"]
fn a_large_result_goes_in_chunks_and_is_cached_for_a_while() {
    let (fixture, now) = (Fixture::server(), SystemTime::now());
    let (store, server) = (fixture.open(), &fixture.servers[0]);
    put(&store, 1, &vec![7; 3 << 20], now).unwrap();
    assert_eq!(server.command::<u64>(&["HLEN", &format!("weir:payload:{}", id(1))]), 6);

    find(&store, 1, now).unwrap();
    assert_eq!(fixture.files("cache"), 1);
    assert!(find(&store, 1, now + HOUR).is_none());
    store.maintain(now + HOUR).unwrap();
    assert_eq!(fixture.files("cache"), 0);
    assert_eq!(server.command::<Vec<String>>(&["KEYS", "weir:[pr]*"]), [""; 0]);
}

#[test]
#[ignore = "needs redis-server"]
fn a_full_server_fails_its_check_and_a_restarted_one_passes_it() {
    let (mut fixture, now) = (Fixture::server(), SystemTime::now());
    let (store, server) = (fixture.open(), fixture.servers.remove(0));
    store.maintain(now).unwrap();
    server.command::<()>(&["CONFIG", "SET", "maxmemory", "1"]);
    assert!(store.maintain(now).is_err());

    let port = server.port;
    drop(server);
    assert!(put(&store, 1, b"x", now).is_err());
    let _server = Server::on_port(port).unwrap();
    put(&store, 1, b"x", now).unwrap();
    assert_eq!(*find(&store, 1, now).unwrap().payload, *b"x");
    assert_eq!(store.recoveries(), Recoveries { reconnects: 1, resets: 1 });
}

#[test]
#[ignore = "needs redis-server"]
fn a_full_server_still_gives_its_forms_and_can_be_pruned() {
    let (fixture, now) = (Fixture::server(), SystemTime::now());
    let store = fixture.open();
    put(&store, 1, b"x", now).unwrap();
    put_form(&store, "{}", None, now);
    fixture.servers[0].command::<()>(&["CONFIG", "SET", "maxmemory", "1"]);

    assert!(store.forms(&[[1; 32]], now + 48 * HOUR).unwrap()[0].is_some());
    fixture.with_capacity(0).prune(now).unwrap();
    assert_eq!(fixture.servers[0].keys("weir:*"), ["weir:meta"]);
    assert_eq!(store.recoveries(), Recoveries::default());
}

#[test]
#[ignore = "needs redis-server"]
fn a_server_that_may_evict_or_is_too_small_gets_warnings() {
    let fixture = Fixture::server();
    let (store, server) = (fixture.with_capacity(32 << 20), &fixture.servers[0]);
    assert_eq!(stats(&store).warnings(), [""; 0]);
    for (setting, value, words) in [
        ("maxmemory-policy", "volatile-lru", "`maxmemory-policy volatile-lru`"),
        ("maxmemory", "64mb", "of 64 MiB, and Weir's limits need 96 MiB"),
        ("maxmemory", "1", "nearly out of room"),
    ] {
        server.command::<()>(&["CONFIG", "SET", setting, value]);
        let warnings = stats(&store).warnings();
        assert!(warnings.iter().any(|warning| warning.contains(words)), "{warnings:?}");
    }
}

#[test]
#[ignore = "needs redis-server"]
fn a_policy_that_evicts_expiring_keys_spares_the_forms() {
    let (fixture, now) = (Fixture::server(), SystemTime::now());
    let (store, server) = (fixture.open(), &fixture.servers[0]);
    put(&store, 1, b"x", now).unwrap();
    put_form(&store, "{}", Some(id(1)), now);
    server.command::<()>(&["CONFIG", "SET", "maxmemory-policy", "volatile-lru", "maxmemory", "1"]);
    assert!(store.forms(&[[1; 32]], now).unwrap()[0].as_ref().unwrap().is_orphan);
}

#[test]
#[ignore = "needs redis-server"]
fn a_server_that_has_lost_the_totals_still_takes_results() {
    let (fixture, now) = (Fixture::server(), SystemTime::now());
    let store = fixture.open();
    put(&store, 1, &[1; 1000], now).unwrap();
    fixture.servers[0].command::<()>(&["DEL", "weir:meta"]);
    store.maintain(now + HOUR).unwrap();
    put(&store, 2, &[2; 10], now + HOUR).unwrap();
    assert_eq!(stats(&store).results.bytes, 10);
}
