//! A store that another process holds locked.

use serde_json::json;

use crate::support::{Home, Script};

#[tokio::test]
async fn a_call_that_waits_for_the_store_holds_up_no_health_check() {
    let (home, tool) =
        (Home::with_policy(json!({"breaker": {"repeats": 2}})), Script::listen().await);
    let weir = home.proxy(&format!("{} --workers 1", tool.url)).await;
    let call = || weir.call("/_weir/s/s/");
    tool.exchange_as(call(), "204 No Content", "").await;

    let reply = tokio::spawn(call().send());
    let mut peer = tool.accept().await;
    let database = rusqlite::Connection::open(home.path("state/store.db")).unwrap();
    database.execute_batch("BEGIN IMMEDIATE").unwrap();
    peer.send("HTTP/1.1 204 No Content\r\nconnection: close\r\n\r\n").await;
    assert!(peer.is_dropped().await);
    // Each check takes the only async thread round its queue, so the call has reached the store by the last.
    for _ in 0..10 {
        assert_eq!(weir.ops.call("/healthz").send().await.text(), "ok\n");
    }
    assert!(!reply.is_finished());

    database.execute_batch("COMMIT").unwrap();
    assert_eq!(reply.await.unwrap().status, 204);
    // Had the checks waited until the store gave up, the breaker would not know of the second call.
    assert_eq!(call().send().await.problem(409), "breaker_open");
}
