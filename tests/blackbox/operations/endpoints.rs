//! Metrics, probes and shutdown.

use axum::Router;
use axum::routing::get;
use serde_json::json;

use crate::support::samples::{array, prose};
use crate::support::{CAP, Client, Home, ITEMS, Script, Upstream, within};

#[tokio::test]
async fn metrics_count_what_happened() {
    let app = Router::new().route("/small", get(array(2))).route("/large", get(array(500)));
    let (home, tool) = (Home::new(), Upstream::start(app).await);
    let weir = home.proxy(&tool.url).await;
    let (small, large) = (weir.get("/small").await, weir.get("/large").await);
    let page = weir.get(large.header("weir-next")).await;
    weir.get("/_weir/continue/w1_madeup").await;

    let digest = home.digest().await;
    let call = [("digest", &*digest), ("mode", "enforce"), ("tool", "default")];
    let delivered = small.body.len() + large.body.len();
    for (name, labels, value) in [
        ("weir_results_total", call.as_slice(), 2),
        ("weir_results_total", &[("decision", "cut")], 1),
        ("weir_results_total", &[("decision", "pass")], 1),
        ("weir_requested_bytes_total", &call, array(2).len() + array(500).len()),
        ("weir_requested_items_total", &call, 502),
        ("weir_effective_bytes_total", &call, delivered),
        ("weir_effective_items_total", &call, 2 + ITEMS),
        ("weir_delivered_bytes_total", &call, delivered),
        ("weir_delivered_items_total", &call, 2 + ITEMS),
        ("weir_cap_bytes", &call, CAP),
        ("weir_cap_items", &call, ITEMS),
        ("weir_continuations_total", &[("outcome", "ok")], 1),
        ("weir_continuations_total", &[("outcome", "invalid_token")], 1),
        ("weir_continuation_bytes_total", &[], page.body.len()),
        ("weir_policy_info", &call[..2], 1),
        ("weir_upstream_seconds_count", &[], 2),
        ("weir_overhead_seconds_count", &[], 2),
    ] {
        assert_eq!(weir.metric(name, labels).await, value as u64, "{name} {labels:?}");
    }
}

#[tokio::test]
async fn probes_and_metrics_are_on_the_ops_listener_only() {
    let tool = Upstream::answering("from the tool").await;
    let weir = Home::new().proxy(&tool.url).await;

    for path in ["/healthz", "/readyz", "/metrics"] {
        assert_eq!(weir.ops.call(path).send().await.status, 200, "{path}");
        assert_eq!(weir.get(path).await.text(), "from the tool");
    }
    assert_eq!(weir.ops.call("/other").send().await.status, 404);
    assert_eq!(tool.seen().len(), 3);
}

#[tokio::test]
async fn probes_and_metrics_answer_get_and_head_alone() {
    let tool = Upstream::answering("from the tool").await;
    let weir = Home::new().proxy(&tool.url).await;

    for path in ["/healthz", "/readyz", "/metrics"] {
        for client in [weir.ops.clone(), Client::http2(weir.ops.address)] {
            let head = client.call(path).method("HEAD").send().await;
            assert_eq!((head.status, head.text()), (200, ""), "{path}");
            assert_ne!(head.header("content-length"), "0", "{path}");
        }
        let post = weir.ops.call(path).method("POST").send().await;
        assert_eq!((post.status, post.header("allow")), (405, "GET,HEAD"), "{path}");
    }
}

#[tokio::test]
async fn sigterm_lets_a_call_in_flight_finish() {
    let tool = Script::listen().await;
    let weir = Home::new().proxy(&tool.url).await;
    let reply = tokio::spawn(weir.call("/").send());
    let mut peer = tool.accept().await;

    weir.terminate();
    let unready = async { while weir.ops.call("/readyz").send().await.status != 503 {} };
    within("the drain to begin", unready).await;
    assert_eq!(weir.ops.call("/healthz").send().await.status, 200);

    peer.begin().await;
    peer.chunk(prose(200)).await;
    peer.finish().await;
    let reply = reply.await.unwrap();
    reply.assert_page();
    assert_eq!(weir.exited().await[0]["id"], reply.header("weir-receipt"));
}

#[tokio::test]
async fn the_drain_gives_up_on_a_call_that_never_ends() {
    let tool = Script::listen().await;
    let weir = Home::new().proxy_with_limits(&tool.url, json!({"drain_timeout": "100ms"})).await;
    let response = tokio::spawn(weir.call("/").open());
    let _peer = tool.accept().await;

    assert_eq!(weir.stop().await[0]["decision"], "error");
    assert!(response.await.unwrap().is_err());
}
