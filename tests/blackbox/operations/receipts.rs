//! What receipts say, what they never say, and where they go.

use std::fs;

use serde_json::json;
use sha2::{Digest, Sha256};

use crate::support::samples::{array, prose};
use crate::support::{CAP, Home, ITEMS, Upstream, assert_includes};

#[tokio::test]
async fn a_cut_is_accounted_for_in_full() {
    let (home, result) = (Home::new(), array(50));
    let tool = Upstream::answering(result.clone()).await;
    let weir = home.proxy(&tool.url).await;
    let started = jiff::Timestamp::now();
    let reply = weir.get("/").await;
    let [receipt] = weir.stop().await.try_into().unwrap();

    let size = reply.body.len();
    let policy = json!({"name": "tests", "version": "1.2.3", "digest": home.digest().await});
    let expected = json!({
        "v": 1,
        "id": reply.header("weir-receipt"),
        "weir": env!("CARGO_PKG_VERSION"),
        "policy": policy,
        "mode": "enforce",
        "seam": "http",
        "route": "default",
        "tool": "default",
        "decision": "cut",
        "reason": "over_items",
        "applied": true,
        "requested": {"bytes": result.len(), "items": 50},
        "cap": {"bytes": CAP, "items": ITEMS},
        "effective": {"bytes": size, "items": ITEMS},
        "delivered": {"bytes": size, "items": ITEMS, "tokens_estimated": size.div_ceil(4)},
        "result_sha256": hex::encode(Sha256::digest(&result)),
        "continuation": {"available": true},
    });
    assert_includes(&receipt, &expected);
    assert!(receipt["upstream_ms"].as_f64().unwrap() >= 0.0);
    let time: jiff::Timestamp = receipt["time"].as_str().unwrap().parse().unwrap();
    assert!(time.as_millisecond() >= started.as_millisecond() && time <= jiff::Timestamp::now());
    assert_includes(&home.receipts("start")[0], &json!({"policy": policy, "mode": "enforce"}));
}

#[tokio::test]
async fn a_continuation_names_its_result_and_its_outcome() {
    let (home, tool) = (Home::new(), Upstream::answering(prose(200)).await);
    let weir = home.proxy(&tool.url).await;
    let page = weir.get(weir.get("/").await.header("weir-next")).await;
    let refusal = weir.get("/_weir/continue/w1_madeup").await;
    let result = weir.stop().await[0]["continuation"]["result"].clone();

    let [served, refused] = home.receipts("continuation").try_into().unwrap();
    assert!(result.is_string());
    let expected = json!({
        "id": page.header("weir-receipt"),
        "outcome": "ok",
        "continuation": {"result": result},
        "delivered": {"bytes": page.body.len()},
    });
    assert_includes(&served, &expected);
    let expected = json!({"id": refusal.header("weir-receipt"), "outcome": "invalid_token"});
    assert_includes(&refused, &expected);
}

#[tokio::test]
async fn receipts_and_metrics_hold_no_payload_query_credential_or_token() {
    let (home, tool) = (Home::new(), Upstream::answering(prose(200)).await);
    let weir = home.proxy(&tool.url).await;
    let call = weir.call("/hush-path?key=hush-query").header("authorization", "Bearer hush-key");
    let first = call.method("POST").body("hush-argument").send().await;
    weir.get(&first.query("lines=77-88")).await;
    weir.get(&first.query("lines=hush-range")).await;
    let metrics = weir.ops.call("/metrics").send().await;
    weir.stop().await;

    assert_eq!(home.receipts("continuation").len(), 2);
    for record in [&home.read("state/receipts.jsonl"), metrics.text()] {
        for secret in ["hush", "river", "w1_", "77-88"] {
            assert!(!record.contains(secret), "{secret} is in {record}");
        }
    }
}

#[tokio::test]
async fn receipts_reach_standard_output_while_weir_runs() {
    let (home, tool) = (Home::new(), Upstream::answering("small").await);
    let mut weir = home.serve(&format!("--upstream {} --receipts -", tool.url)).await;
    let reply = weir.get("/").await;

    let expected = json!({"id": reply.header("weir-receipt"), "decision": "pass"});
    assert_includes(&weir.next_receipt("result").await, &expected);
    assert!(!home.path("state/receipts.jsonl").exists());
}

#[tokio::test]
async fn the_file_is_rotated_by_size_between_receipts() {
    let (home, tool) = (Home::new(), Upstream::answering("small").await);
    let weir = home.proxy_with_limits(&tool.url, json!({"receipts_bytes": 4096})).await;
    for _ in 0..30 {
        weir.get("/").await;
    }
    let last = weir.get("/").await;

    assert_eq!(weir.stop().await.pop().unwrap()["id"], last.header("weir-receipt"));
    assert!(fs::metadata(home.path("state/receipts.jsonl")).unwrap().len() <= 4096);
    assert!(home.read("state/receipts.jsonl.1").ends_with("}\n"));
}
