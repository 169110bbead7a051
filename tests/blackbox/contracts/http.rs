//! Contracts on a JSON body or a query parameter.

use axum::Router;
use axum::body::Body;
use bytes::Bytes;
use serde_json::json;

use super::{NOT_LOWERED, assert_says_lowered, changes, contract, limiting};
use crate::support::codings::encode;
use crate::support::pages::{content, items, notice};
use crate::support::samples::{array, rows};
use crate::support::{Home, Script, Upstream, assert_includes};

#[tokio::test]
async fn a_json_body_is_lowered_in_place() {
    let tool = Script::listen().await;
    let weir = limiting("default").proxy(&tool.url).await;
    let post = weir.call("/").post(r#"{"z": 1.10, "limit": 500, "a": {"limit": 500}}"#);
    let (seen, reply) = tool.exchange(post, array(10)).await;
    assert_eq!(seen.body, r#"{"z": 1.10, "limit": 10, "a": {"limit": 500}}"#);

    reply.assert_page();
    assert_eq!((reply.decision(), reply.find_header("weir-next")), ("clamp", None));
    assert_eq!(items(&reply.json()), rows(10));
    assert_says_lowered(reply.json()[10]["_weir"]["note"].as_str().unwrap());
    let receipt = &weir.stop().await[0];
    assert_includes(receipt, &json!({"decision": "clamp", "applied": true, "changes": changes()}));
    assert_ne!(receipt["original_args_sha256"], receipt["effective_args_sha256"]);
}

#[tokio::test]
async fn a_query_parameter_is_lowered_in_place() {
    let tool = Script::listen().await;
    let weir = limiting("default").proxy(&tool.url).await;
    for (asked, sent) in [
        ("/a?q=b+c%2f&limit=500&sublimit=500&flag", "/a?q=b+c%2f&limit=10&sublimit=500&flag"),
        ("/?%6cimit=500", "/?%6cimit=10"),
    ] {
        let (seen, reply) = tool.exchange_as(weir.call(asked), "200 OK", "Two rows.").await;
        assert_eq!((seen.target(), content(reply.text())), (sent, "Two rows."));
        assert_says_lowered(notice(reply.text()));
    }

    let (seen, reply) = tool.exchange(weir.call("/?limit=500").post("{}"), array(11)).await;
    assert_eq!((seen.target(), &*seen.body, reply.decision()), ("/?limit=10", "{}", "cut"));
    assert_says_lowered(reply.json()[10]["_weir"]["note"].as_str().unwrap());
}

#[tokio::test]
async fn nothing_is_raised_added_or_repaired() {
    let tool = Script::listen().await;
    let weir = limiting("default").proxy(&tool.url).await;

    let bodies = NOT_LOWERED.map(|value| format!(r#"{{"limit":{value}}}"#));
    for body in bodies.iter().map(String::as_str).chain(["{}", "", r#"{"limit":500"#]) {
        let (seen, reply) = tool.exchange(weir.call("/").post(body), "[]").await;
        assert_eq!((&*seen.body, reply.text()), (body, "[]"));
    }
    for target in ["/", "/?limit=10", "/?limit=0", "/?limit=", "/?limit=all", "/?limit=500.5"] {
        let (seen, reply) = tool.exchange(weir.call(target), "[]").await;
        assert_eq!((seen.target(), reply.text()), (target, "[]"));
    }
}

#[tokio::test]
async fn observe_only_proposes() {
    let tool = Script::listen().await;
    let weir = limiting("default").proxy(&format!("{} --mode observe", tool.url)).await;
    let (seen, reply) = tool.exchange(weir.call("/").post(r#"{"limit":500}"#), "[]").await;
    assert_eq!((&*seen.body, reply.text()), (r#"{"limit":500}"#, "[]"));

    let expected = json!({"decision": "clamp", "changes": null, "proposed_changes": changes()});
    assert_includes(&weir.stop().await[0], &expected);
}

#[tokio::test]
async fn exhaustive_intent_lifts_the_clamp_but_not_the_cap() {
    let tool = Script::listen().await;
    let weir = limiting("default").proxy(&tool.url).await;
    let get = weir.call("/?limit=500").header("weir-intent", "exhaustive");
    let (seen, reply) = tool.exchange(get, array(500)).await;
    assert_eq!((seen.target(), seen.header("weir-intent")), ("/?limit=500", None));
    assert_eq!(items(&reply.json()), rows(10));
}

#[tokio::test]
async fn an_exemption_lifts_both() {
    let tool = Script::listen().await;
    let exemption =
        json!({"tool": "default", "reason": "an audit", "owner": "ann", "expires": "2999-01-01"});
    let policy = json!({"contracts": [contract("default", "/limit")], "exemptions": [exemption]});
    let weir = Home::with_policy(policy).proxy(&tool.url).await;
    let (seen, reply) = tool.exchange(weir.call("/?limit=500"), array(500)).await;
    assert_eq!((seen.target(), reply.text()), ("/?limit=500", &*array(500)));
}

#[tokio::test]
async fn only_enforce_refuses_a_body_that_is_too_large_for_a_contract_to_read() {
    let large = json!({"limit": 500, "padding": "x".repeat(70_000)}).to_string();
    for mode in ["enforce", "observe"] {
        let tool = Upstream::start(Router::new().fallback(async |_: Bytes| "[]")).await;
        let config = json!({
            "mode": mode,
            "routes": [{"name": "default", "upstream": tool.url}],
            "limits": {"message_bytes": "64KiB"},
            "tool_costs": [{"tool": "default", "usd": 0.5}],
        });
        let weir = limiting("default").serve_config(config).await;
        let post = || weir.call("/default").post(&large);
        let chunked = Body::from_stream(Body::from(large.clone()).into_data_stream());
        let compressed = encode("gzip", large.as_bytes()).await;
        for call in [
            post(),
            post().body(chunked),
            post().header("content-encoding", "gzip").body(compressed),
        ] {
            let reply = call.send().await;
            if mode == "enforce" {
                assert_eq!(reply.problem(413), "message_too_large");
            } else {
                assert_eq!(reply.text(), "[]");
            }
        }
        let (calls, expected) = match mode {
            "enforce" => (0, json!({"reason": "over_message_limit", "cost_usd": null})),
            _ => (3, json!({"uninspected": true, "cost_usd": 0.5})),
        };
        assert_eq!(tool.seen().len(), calls);
        let receipts: [_; 3] = weir.stop().await.try_into().unwrap();
        for receipt in &receipts {
            assert_includes(receipt, &expected);
        }
    }
}
