//! A server that holds the keys of an earlier release still opens whole.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;
use std::time::{Duration, SystemTime};

use serde_json::{Value, json};
use weir_policy::{Allowance, Cap};
use weir_store::{Charge, ChargeOutcome, CursorEntry, ResultId, Retention, SessionKey, Store};

use crate::fixture::{Fixture, HOUR, noise, put_form, stats};

const SIGNER: &str = "54de6939fa80df5ba8b111750779313f521a3dec616bc6d6fb00cc34160c0b12";
const DIGEST: &str = "sha256:17e6e3bcf3467af0bb6b71d924fc2a0f29b60021c3329e0483ec40bd2d9a4c29";
const TEXT: &str = "14f6f50d832c87022a699a4a";
const CURSOR_KEY: &str = "17e6e3bc0d11c6925db6cb66619b3cff76c6fc0763c284aa";
const REQUEST: &str = "7711f071504af6ae3f5330036a4a1abb98d8bb6ca3b24f8ae31525c8aa1bc88b";
const FORM: &str = "02e5052a91af4168cfe30f5cbc58c3cf84ddc92570ac2328a75e73c8842c231d";
const EXEMPTION: &str = r#"["exemption","saved","enforce",["default",null],{"reason":"an audit","owner":"platform","expires":"2999-01-01","session":"audit","calls":2}]"#;

const OLD_PUT_FORM: &str = "redis.call('HSET', KEYS[1], 'form', '{}', 'result', '')
                            redis.call('PEXPIRE', KEYS[1], ARGV[1])";

/// The store, and a time just after it was saved.
fn restored(fixture: &Fixture) -> (Store, SystemTime) {
    let connection = TcpStream::connect(("127.0.0.1", fixture.servers[0].port)).unwrap();
    let mut replies = BufReader::new(&connection).lines();
    for command in include_str!("format-1.redis").lines().filter(|line| !line.starts_with('#')) {
        (&connection).write_all([command, "\r\n"].concat().as_bytes()).unwrap();
        assert_eq!(replies.next().unwrap().unwrap(), ":1", "{command}");
    }
    let now = SystemTime::UNIX_EPOCH + Duration::from_secs(1_798_220_330);
    let store = fixture.signed_by(SIGNER, Retention::default());
    store.maintain(now).unwrap();
    (store, now)
}

fn bytes<const N: usize>(text: &str) -> [u8; N] {
    hex::decode(text).unwrap().try_into().unwrap()
}

#[test]
#[ignore = "needs redis-server"]
fn saved_results_keep_their_bytes_allowances_and_lifetimes() {
    let fixture = Fixture::server();
    let (store, now) = restored(&fixture);
    let (result, key, request) =
        (ResultId(bytes(TEXT)), bytes::<24>(CURSOR_KEY), bytes::<32>(REQUEST));
    let (spent, cap) =
        (Allowance { bytes: 817, items: 0, pages: 1 }, Cap { bytes: 1024, items: 10 });

    let found = store.find(result, &key, &request, now).unwrap().unwrap();
    assert!(found.payload.ends_with("café on day 60, and then it fell.\n".as_bytes()));
    assert_eq!((found.payload.len(), found.spent, found.cap), (3531, spent, Some(cap)));
    assert!(found.record.contains(DIGEST) && found.cursor.contains(r#""offset":581"#));
    let next_cursor = CursorEntry { key: &key, cursor: &found.cursor, page: None };
    let repeat = Charge { result, request: &request, cap, cost: spent, limit: spent, next_cursor };
    assert_eq!(
        store.charge(&repeat, now + HOUR).unwrap(),
        ChargeOutcome::Accepted { free: true, spent }
    );

    assert_eq!(stats(&store).results.bytes, 8123);
    store.maintain(now + 24 * HOUR).unwrap();
    assert_eq!(stats(&store).results.bytes, 3531);
}

#[test]
#[ignore = "needs redis-server"]
fn the_saved_form_session_and_metadata_are_all_there() {
    let fixture = Fixture::server();
    let (store, now) = restored(&fixture);

    let form = store.forms(&[bytes(FORM)], now).unwrap().remove(0).unwrap();
    assert!(form.form.contains("[weir: Showing lines 1-10 of 60") && !form.is_orphan);

    let [key] = store.sessions(now).unwrap().try_into().unwrap();
    let document = store.session(&key, now).unwrap().unwrap();
    assert_eq!(key, SessionKey { caller: None, id: "s".to_owned() });
    assert_eq!(document.parse::<Value>().unwrap()["ledger"]["state"], "Half way");
    let report: Value = store.report(&key, "scout").unwrap().unwrap().parse().unwrap();
    assert_eq!(report, json!({"result": "Found", "evidence": ["src/lib.rs:3"]}));
    assert_eq!(store.count_agents(now).unwrap(), [("reported".to_owned(), 1)]);

    assert_eq!(
        [(); 2].map(|()| store.try_increment(EXEMPTION, 2, HOUR, now).unwrap()),
        [true, false]
    );
    assert_eq!(store.issuer("serve http://127.0.0.1:43013").unwrap().unwrap(), DIGEST);
}

#[test]
#[ignore = "needs redis-server"]
fn the_format_stays_until_it_is_migrated_and_every_form_is_counted() {
    let fixture = Fixture::server();
    let ((store, now), server) = (restored(&fixture), &fixture.servers[0]);
    let stored =
        |key: &str| server.command::<Vec<u8>>(&["HGET", &format!("weir:form:{key}"), "form"]);
    let before = stats(&store);
    assert_eq!((before.format, before.needs_migration), (1, true));
    assert_eq!(before.forms.bytes, stored(FORM).len() as u64 + 512);

    // A replica of the older release can read this form, and goes on adding its own.
    let page = noise(1000);
    put_form(&store, &page, None, now);
    assert_eq!(stored(&"01".repeat(32)), page.as_bytes());
    for n in 0..2000 {
        let key = format!("weir:form:{n:064x}");
        server.command::<()>(&[
            "EVAL",
            OLD_PUT_FORM,
            "1",
            &key,
            if n < 1500 { "86400000" } else { "7776000000" },
        ]);
    }

    store.migrate(now).unwrap();
    let after = stats(&store);
    assert_eq!((after.format, after.needs_migration, after.forms.count), (2, false, 2002));
    assert!(store.forms(&[bytes(FORM), [1; 32]], now).unwrap().iter().all(Option::is_some));
    // Each form keeps the time that it had left.
    store.prune(now + 25 * HOUR).unwrap();
    assert_eq!(stats(&store).forms.count, 502);
}
