//! Results that expire, are evicted or cannot be stored.

use std::fs;

use serde_json::json;

use crate::support::pages::{content, notice};
use crate::support::samples::prose;
use crate::support::{CAP, Home, Reply, Upstream, Weir, assert_contains, assert_includes};

async fn assert_cut_with_no_way_on(weir: Weir, reply: &Reply) {
    assert_eq!((reply.status, reply.decision()), (200, "cut"));
    assert!(reply.body.len() <= CAP);
    assert!(content(reply.text()).starts_with(&prose(10)));
    assert_contains(notice(reply.text()), "unavailable");
    assert_eq!((reply.find_header("weir-token"), reply.find_header("weir-next")), (None, None));
    let expected = json!({"decision": "cut", "continuation": {"available": false}});
    assert_includes(&weir.stop().await[0], &expected);
}

#[tokio::test]
async fn an_unread_result_expires() {
    let (home, tool) = (Home::new(), Upstream::answering(prose(200)).await);
    let weir = home.proxy_with_limits(&tool.url, json!({"result_ttl": "1ms"})).await;
    let first = weir.get("/").await;
    // A restart takes longer than the result's TTL.
    weir.stop().await;

    let weir = home.proxy_with_limits(&tool.url, json!({"result_ttl": "1ms"})).await;
    assert_eq!(weir.get(first.header("weir-next")).await.problem(410), "expired");
}

#[tokio::test]
async fn a_full_store_drops_the_longest_unread_result() {
    let (home, tool) = (Home::new(), Upstream::answering(prose(2000)).await);
    let size = prose(2000).len();
    let weir = home.proxy_with_limits(&tool.url, json!({"store_bytes": size * 5 / 2})).await;
    let (read, unread) = (weir.get("/").await, weir.get("/").await);
    assert_eq!(weir.get(read.header("weir-next")).await.status, 200);
    let newest = weir.get("/").await;

    assert_eq!(weir.get(unread.header("weir-next")).await.problem(410), "expired");
    for kept in [read, newest] {
        assert_eq!(weir.get(kept.header("weir-next")).await.status, 200);
    }
    assert_eq!(weir.metric("weir_store_bytes", &[]).await, 2 * size as u64);
}

#[tokio::test]
async fn a_result_larger_than_the_store_is_still_cut() {
    let tool = Upstream::answering(prose(2000)).await;
    let weir = Home::new().proxy_with_limits(&tool.url, json!({"store_bytes": "16KiB"})).await;

    let reply = weir.get("/").await;
    assert_cut_with_no_way_on(weir, &reply).await;
}

#[tokio::test]
async fn a_result_is_still_cut_when_the_store_cannot_write() {
    let (home, tool) = (Home::new(), Upstream::answering(prose(50_000)).await);
    let weir = home.proxy(&tool.url).await;
    // Permissions would not stop root, but a file where a directory should be does.
    for entry in fs::read_dir(home.path("state")).unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() {
            fs::remove_dir_all(&path).unwrap();
            fs::write(path, "").unwrap();
        }
    }

    let reply = weir.get("/").await;
    assert_cut_with_no_way_on(weir, &reply).await;
}
