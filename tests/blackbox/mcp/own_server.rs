//! `/_weir/mcp` serves `read_more` for results that were cut elsewhere.

use serde_json::{Value, json};

use crate::support::pages::{content, token};
use crate::support::rpc::{MODERN, call, modern, notification, page, request};
use crate::support::samples::{prose, prose_lines};
use crate::support::{Home, Reply, Upstream, Weir, assert_contains};

async fn post(weir: &Weir, message: Value) -> Reply {
    weir.call("/_weir/mcp").post(message).send().await
}

#[tokio::test]
async fn a_client_shakes_hands_lists_and_reads() {
    let (home, tool) = (Home::new(), Upstream::answering(prose(200)).await);
    let weir = home.proxy(&tool.url).await;

    for version in ["2025-03-26", "2025-06-18", "2025-11-25"] {
        let hello = request(1, "initialize", json!({"protocolVersion": version}));
        let offer = &post(&weir, hello).await.json()["result"];
        assert_eq!(offer["protocolVersion"], version);
        assert!(offer["capabilities"]["tools"].is_object() && offer["serverInfo"].is_object());
    }
    assert_eq!(post(&weir, notification("notifications/initialized", json!({}))).await.status, 202);
    assert_eq!(weir.get("/_weir/mcp").await.status, 405);
    assert_eq!(post(&weir, request(2, "ping", json!({}))).await.json()["result"], json!({}));
    let unknown = post(&weir, request(3, "resources/list", json!({}))).await.json();
    assert_eq!(unknown["error"]["code"], -32601);
    assert_eq!(post(&weir, call(4, "other", json!({}))).await.json()["error"]["code"], -32602);
    let listed = post(&weir, request(5, "tools/list", json!({}))).await.json();
    assert_eq!(listed["result"]["tools"][0]["name"], "read_more");

    let filtered = home.pipe(&prose(200), "cut --policy policy.json").await.success();
    for token in [weir.get("/").await.header("weir-token"), token(&filtered)] {
        let read = call(6, "read_more", json!({"token": token, "lines": "199-200"}));
        let reply = post(&weir, read).await.json();
        assert_eq!(content(page(&reply["result"])), prose_lines(199..=200));
        assert_contains(page(&reply["result"]), "call read_more");
    }
    assert_eq!(tool.seen().len(), 1);
}

#[tokio::test]
async fn a_stateless_client_needs_no_handshake() {
    let tool = Upstream::answering(prose(200)).await;
    let weir = Home::new().proxy(&tool.url).await;
    let ask = async |request: Value| {
        let post = weir.call("/_weir/mcp").header("mcp-protocol-version", MODERN);
        let mut post = post.header("mcp-method", request["method"].as_str().unwrap());
        if let Some(name) = request["params"]["name"].as_str() {
            post = post.header("mcp-name", name);
        }
        let result = post.post(modern(request)).send().await.json()["result"].clone();
        assert_eq!(result["resultType"], "complete");
        result
    };

    let offer = ask(request(1, "server/discover", json!({}))).await;
    assert!(offer["supportedVersions"].as_array().unwrap().contains(&MODERN.into()));
    for cacheable in [offer, ask(request(2, "tools/list", json!({}))).await] {
        assert!(cacheable["ttlMs"].is_u64() && cacheable["cacheScope"].is_string(), "{cacheable}");
    }
    let query = json!({"token": weir.get("/").await.header("weir-token"), "lines": "1-2"});
    assert_eq!(content(page(&ask(call(3, "read_more", query)).await)), prose(2));
}
