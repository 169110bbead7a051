//! Whatever in a reply is neither media nor protocol is held to the cap, and its token reads it.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};

use crate::support::rpc::{call, page, request, said, with};
use crate::support::samples::prose;
use crate::support::{CAP, Home, Relay, assert_contains, assert_includes};

fn resource(resource: &Value) -> Value {
    json!({"type": "resource", "resource": resource})
}

#[tokio::test]
async fn text_at_any_place_in_a_result_is_cut_and_can_be_read() {
    let (mut relay, text) = (Relay::start(&Home::new()).await, prose(2000));
    let empty =
        |day| resource(&json!({"uri": format!("weir:on day {day}, it rained"), "blob": ""}));
    for result in [
        json!({"content": [], "toolResult": text}),
        with(said("hi"), "note", text.clone()),
        with(said("hi"), "_meta", json!({"note": text})),
        json!({"content": [{"type": "text", "text": "hi", "note": text}]}),
        json!({"content": [{"type": "image", "data": "AAAA", "note": text}]}),
        json!({"content": (0..2000).map(empty).collect::<Vec<_>>()}),
        json!({"resultType": "novel", "note": text}),
        json!({"resultType": "task", "taskId": "t-1", "note": text}),
    ] {
        let cut = relay.call("t", result.clone()).await;
        assert!(cut.to_string().len() < 2 * CAP, "{:.200}", result.to_string());
        assert_eq!(cut["taskId"], result["taskId"]);
        let first = cut["content"][0]["text"].as_str().unwrap();
        let found = relay.read_more(first, json!({"search": "day 1234,"})).await;
        assert_contains(page(&found), "day 1234,");
    }
}

#[tokio::test]
async fn a_tasks_result_of_no_known_shape_is_held() {
    let mut relay = Relay::start(&Home::new()).await;
    let (about, result) =
        (|method| request(1, method, json!({"taskId": "t-1"})), json!({"toolResult": prose(500)}));
    assert_contains(page(&relay.ask(about("tasks/result"), result.clone()).await), "[weir:");
    let task = json!({"taskId": "t-1", "status": "completed", "result": result});
    assert_contains(page(&relay.ask(about("tasks/get"), task).await["result"]), "[weir:");
}

#[tokio::test]
async fn an_errors_other_members_are_held() {
    let mut relay = Relay::start(&Home::new()).await;
    relay.up(call(1, "t", json!({}))).await;
    let error = json!({"code": 7, "message": "Broke", "stack": prose(2000)});
    let reply = relay.down(json!({"jsonrpc": "2.0", "id": 1, "error": error})).await;
    assert!(reply.len() < 2 * CAP);
    assert_includes(&reply.parse().unwrap(), &json!({"id": 1, "error": {"code": 7}}));
    assert_contains(&reply, "[/error/stack]");
}

#[tokio::test]
async fn a_blob_is_text_if_it_is_declared_so_and_otherwise_media() {
    let mut relay = Relay::start(&Home::with_policy(json!({"media": {"bytes": 2048}}))).await;
    let blob = STANDARD.encode(prose(200));
    let result = |kind| json!({"content": [resource(&json!({"uri": "u", "mimeType": kind, "text": "", "blob": blob}))]});
    let cut = relay.call("t", result("text/plain")).await;
    assert_eq!(relay.read_on(page(&cut)).await, prose(200));
    assert_contains(page(&relay.call("t", result("image/png")).await), "withheld");
}

#[tokio::test]
async fn framing_without_text_is_cut() {
    let mut relay = Relay::start(&Home::new()).await;
    let mut entry = json!({"type": "text", "text": ""});
    entry["mimeType"] = "some words ".repeat(10).into();
    let cut = relay.call("t", json!({"content": vec![entry; 1000]})).await;
    assert!(cut.to_string().len() < 2 * CAP);
}
