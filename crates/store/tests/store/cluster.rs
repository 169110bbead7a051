//! Cases that only a cluster has.

use std::time::SystemTime;

use weir_store::{FormEntry, Retention, SessionKey, SessionWrite, Store, StoreError};

use crate::fixture::{Fixture, find, put, stats};
use crate::servers::Server;

const ENTRIES: u8 = 48;

fn fill(store: &Store, now: SystemTime) {
    let session =
        SessionWrite { document: "{}".into(), level: "ok", agents: "{}".into(), due: None };
    for n in 0..ENTRIES {
        put(store, n, &[n], now).unwrap();
        store.put_forms(&[FormEntry { key: [n; 32], form: "{}", result: None }], now).unwrap();
        let key = SessionKey { caller: None, id: format!("{{tag}}{n}") };
        store.change_session(&key, now, &mut |_| Some(session.clone())).unwrap();
    }
}

#[test]
#[ignore = "needs redis-server"]
fn results_forms_and_sessions_spread_over_the_shards() {
    let fixture = Fixture::cluster();
    let store = fixture.signed_by("signer", Retention::default());
    fill(&store, SystemTime::now());
    for kind in ["payload", "form", "session"] {
        let counts: Vec<_> =
            fixture.servers.iter().map(|it| it.keys(&format!("*}}:{kind}:*")).len()).collect();
        assert!(counts.iter().all(|&count| count >= 10), "{kind}: {counts:?}");
    }
    let stats = stats(&store);
    assert_eq!((stats.results.count, stats.forms.count, stats.sessions), (48, 48, 48));
    assert_eq!(stats.volumes.len(), 3);
}

/// Moves the keys of `key`'s slot, and calls `meanwhile` before the slot has its new owner.
fn move_slot(key: &str, [from, to]: [&Server; 2], all: &[Server], meanwhile: impl Fn()) {
    let slot = from.command::<u16>(&["CLUSTER", "KEYSLOT", key]).to_string();
    let [source, target] = [from, to].map(|node| node.command::<String>(&["CLUSTER", "MYID"]));
    to.command::<()>(&["CLUSTER", "SETSLOT", &slot, "IMPORTING", &source]);
    from.command::<()>(&["CLUSTER", "SETSLOT", &slot, "MIGRATING", &target]);
    for key in from.command::<Vec<String>>(&["CLUSTER", "GETKEYSINSLOT", &slot, "1000"]) {
        from.command::<()>(&["MIGRATE", "127.0.0.1", &to.port.to_string(), &key, "0", "5000"]);
    }
    meanwhile();
    for node in [to].into_iter().chain(all) {
        node.command::<()>(&["CLUSTER", "SETSLOT", &slot, "NODE", &target]);
    }
}

#[test]
#[ignore = "needs redis-server"]
fn a_slot_that_moves_is_followed() {
    let (fixture, now) = (Fixture::cluster(), SystemTime::now());
    let (store, servers) = (fixture.open(), &fixture.servers);
    fill(&store, now);
    let keys: Vec<_> = (0..ENTRIES).map(|n| [n; 32]).collect();
    let read_all = || {
        assert!(store.forms(&keys, now).unwrap().iter().all(Option::is_some));
        (0..ENTRIES).for_each(|n| assert_eq!(*find(&store, n, now).unwrap().payload, [n]));
    };
    move_slot(&servers[0].keys("*:form:*")[0], [&servers[0], &servers[1]], servers, read_all);
    read_all();
    assert_eq!(store.recoveries().resets, 0);
}

#[test]
#[ignore = "needs redis-server"]
fn an_emptied_shard_is_counted_once() {
    let (fixture, now) = (Fixture::cluster(), SystemTime::now());
    let store = fixture.open();
    fill(&store, now);
    fixture.servers[1].command::<()>(&["FLUSHALL"]);
    (0..2).for_each(|_| store.maintain(now).unwrap());
    assert_eq!((store.recoveries().resets, stats(&store).results.count), (1, 30));
}

#[test]
#[ignore = "needs redis-server"]
fn a_node_that_is_taken_for_a_single_server_names_the_scheme() {
    let mut fixture = Fixture::cluster();
    let ports: Vec<_> = fixture.servers.iter().map(|server| server.port).collect();
    for port in ports {
        fixture.url = Some(format!("redis://127.0.0.1:{port}"));
        let checked = fixture.open().maintain(SystemTime::now());
        assert!(matches!(checked, Err(StoreError::Cluster)), "{checked:?}");
    }
}
