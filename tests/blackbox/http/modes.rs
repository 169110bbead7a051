//! `off` and `observe` change nothing, hold nothing back and keep nothing.

use serde_json::json;

use crate::support::samples::{array, prose};
use crate::support::{CAP, Home, ITEMS, Reply, Script, Upstream, assert_includes};

#[tokio::test]
async fn only_enforce_changes_or_stores_a_result() {
    let result = prose(1000);
    let tool = Upstream::answering(result.clone()).await;

    for (mode, decision) in [("off", "pass"), ("observe", "cut"), ("enforce", "cut")] {
        let home = Home::with_policy(json!({"mode": mode}));
        let weir = home.proxy(&tool.url).await;
        let reply = weir.get("/").await;
        let receipts = weir.stop().await;

        let enforced = mode == "enforce";
        assert_eq!(reply.text() != result, enforced, "{mode}");
        assert_eq!(reply.headers.contains_key("weir-token"), enforced, "{mode}");
        assert_eq!(home.stores("on day 999,"), enforced, "{mode}");
        assert_eq!(reply.header("weir-mode"), mode);
        assert_eq!(reply.header("weir-policy"), home.digest().await);
        assert_eq!(receipts.len(), 1);
        let expected = json!({
            "id": reply.header("weir-receipt"),
            "mode": mode,
            "decision": decision,
            "requested": {"bytes": result.len()},
            "delivered": {"bytes": reply.body.len()},
        });
        assert_includes(&receipts[0], &expected);
    }
}

#[tokio::test]
async fn observe_records_what_enforce_would_deliver() {
    let tool = Upstream::answering(array(500)).await;
    let weir = Home::with_policy(json!({"mode": "observe"})).proxy(&tool.url).await;
    assert_eq!(weir.get("/").await.text(), array(500));

    let receipt = &weir.stop().await[0];
    let expected = json!({
        "decision": "cut",
        "applied": false,
        "requested": {"items": 500},
        "effective": {"items": ITEMS},
        "delivered": {"items": 500},
    });
    assert_includes(receipt, &expected);
    assert!(receipt["effective"]["bytes"].as_u64().unwrap() <= CAP as u64);
}

#[tokio::test]
async fn off_and_observe_pass_each_chunk_on_before_the_next_exists() {
    for mode in ["off", "observe"] {
        let tool = Script::listen().await;
        let weir = Home::with_policy(json!({"mode": mode})).proxy(&tool.url).await;
        let (response, mut peer) = tool.stream(weir.call("/"), "first").await;

        peer.chunk(prose(200)).await;
        peer.finish().await;
        assert_eq!(Reply::read(response).await.text(), prose(200), "{mode}");
    }
}

#[tokio::test]
async fn observe_passes_a_result_that_is_too_large_to_inspect() {
    let tool = Upstream::answering(prose(5000)).await;
    let routes = json!([{"name": "tool", "upstream": tool.url}]);
    let config = json!({"mode": "observe", "routes": routes, "limits": {"result_bytes": "16KiB"}});
    let weir = Home::new().serve_config(config).await;

    assert_eq!(weir.get("/").await.text(), prose(5000));
    let expected = json!({"decision": "cut", "delivered": {"bytes": prose(5000).len()}});
    assert_includes(&weir.stop().await[0], &expected);
}
