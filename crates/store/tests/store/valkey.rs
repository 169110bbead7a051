//! Cases that only the shared store has.

use std::time::SystemTime;

use weir_store::{Retention, StoreError, StoreUrl};

use crate::fixture::{Fixture, HOUR, Server, find, id, put};

#[test]
fn a_url_is_checked_and_never_shown() {
    for text in
        ["", "127.0.0.1:6379", "http://host", "redis://host:port", "rediss://host/#insecure"]
    {
        assert!(text.parse::<StoreUrl>().is_err(), "{text}");
    }
    let url: StoreUrl = "rediss://:hunter2@host:6380/1".parse().unwrap();
    assert!(!format!("{url:?}").contains("hunter2"));
}

#[test]
#[ignore = "needs redis-server"]
fn another_secret_and_a_newer_format_are_refused() {
    let fixture = Fixture::valkey();
    fixture.open().bytes().unwrap();
    let stranger = fixture.signed_by("another", Retention::default());
    assert!(matches!(stranger.bytes(), Err(StoreError::ForeignSecret)));

    fixture.server.as_ref().unwrap().command::<()>(&["HSET", "weir:meta", "format", "2"]);
    assert!(matches!(fixture.open().bytes(), Err(StoreError::NewerFormat { found: 2, .. })));
}

#[test]
#[ignore = "needs redis-server"]
fn a_large_result_goes_in_chunks_and_is_cached_for_a_while() {
    let (fixture, now) = (Fixture::valkey(), SystemTime::now());
    let (store, server) = (fixture.open(), fixture.server.as_ref().unwrap());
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
    let (mut fixture, now) = (Fixture::valkey(), SystemTime::now());
    let (store, server) = (fixture.open(), fixture.server.take().unwrap());
    store.maintain(now).unwrap();
    server.command::<()>(&["CONFIG", "SET", "maxmemory", "1"]);
    assert!(store.maintain(now).is_err());

    let port = server.port;
    drop(server);
    assert!(put(&store, 1, b"x", now).is_err());
    let _server = Server::start(port).unwrap();
    put(&store, 1, b"x", now).unwrap();
    assert_eq!(*find(&store, 1, now).unwrap().payload, *b"x");
}
