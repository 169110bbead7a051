//! Several messages in one array.

use serde_json::{Value, json};

use crate::support::pages::{content, token};
use crate::support::rpc::{call, notification, page, response, said};
use crate::support::samples::{prose, prose_lines};
use crate::support::{EVENT_STREAM, Events, Home, Relay, Script, assert_contains, event};

fn read_line_200(first: &Value) -> Value {
    call(9, "read_more", json!({"token": token(page(first)), "lines": "200"}))
}

/// Asserts that these messages, batched or not, answer call 1 and [`read_line_200`].
#[track_caller]
fn assert_both_answered(messages: Vec<Value>) {
    let unbatch = |message: Value| message.as_array().cloned().unwrap_or_else(|| vec![message]);
    let mut replies: Vec<_> = messages.into_iter().flat_map(unbatch).collect();
    replies.sort_by_key(|reply| reply["id"].as_u64());
    let [theirs, ours] = replies.try_into().unwrap();
    assert_eq!(theirs, response(1, said("ok")));
    assert_eq!(ours["id"], 9);
    assert_eq!(content(page(&ours["result"])), prose_lines(200..=200));
}

#[tokio::test]
async fn each_result_in_a_batch_has_its_own_budget() {
    let mut relay = Relay::start(&Home::new()).await;
    let progress = notification("notifications/progress", json!({}));
    let calls = format!("[ {}, {progress} ,{} ]", call(1, "a", json!({})), call(2, "b", json!({})));
    assert_eq!(relay.up(&calls).await, calls);

    let small = r#"{"id":1, "jsonrpc":"2.0", "result":{"content":[], "n":1.10}}"#;
    let replies = relay.down(format!("[{},{small}]", response(2, said(&prose(200))))).await;
    assert_contains(&replies, small);
    let replies: Value = serde_json::from_str(&replies).unwrap();
    assert_eq!(relay.read_on(page(&replies[0]["result"])).await, prose(200));
}

#[tokio::test]
async fn a_read_more_in_a_batch_never_reaches_the_server() {
    let mut relay = Relay::start(&Home::new()).await;
    let first = relay.call("t", said(&prose(200))).await;
    let theirs = call(1, "t", json!({}));
    let seen = relay.up(json!([read_line_200(&first), theirs])).await;
    assert_eq!(seen, json!([theirs]).to_string());

    relay.server.send(json!([response(1, said("ok"))])).await;
    let mut messages = vec![relay.client.message().await];
    if messages[0].get(1).is_none() {
        messages.push(relay.client.message().await);
    }
    assert_both_answered(messages);
}

#[tokio::test]
async fn one_http_response_answers_the_whole_batch() {
    let server = Script::listen().await;
    let weir = Home::new().proxy_mcp(&server.url).await;
    let post = |message: Value| weir.call("/").post(message);
    let theirs = call(1, "t", json!({}));
    let (_, cut) = server.exchange(post(theirs.clone()), response(1, said(&prose(200)))).await;
    let ours = read_line_200(&cut.json()["result"]);
    let answer = response(1, said("ok"));

    // A server may answer a batch of one as it would a single request.
    for body in [json!([answer]), answer.clone()] {
        let (seen, reply) = server.exchange(post(json!([ours, theirs])), body).await;
        assert_eq!(seen.json(), json!([theirs]));
        assert_both_answered(vec![reply.json()]);
    }
    let (_, reply) =
        server.exchange_as(post(json!([theirs, ours])), EVENT_STREAM, event(answer)).await;
    assert_both_answered(Events::messages(reply.text()));

    let note = notification("notifications/initialized", json!({}));
    let (_, beside) = server.exchange_as(post(json!([note, ours])), "202 Accepted", "").await;
    for reply in [beside, post(json!([ours])).send().await] {
        assert_eq!(reply.status, 200);
        assert_eq!(content(page(&reply.json()[0]["result"])), prose_lines(200..=200));
    }
}
