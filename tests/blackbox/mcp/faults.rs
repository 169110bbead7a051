//! Bad messages: no call hangs, and nothing oversized passes.

use serde_json::json;

use crate::support::rpc::{assert_error, call, notification, page, response, said};
use crate::support::samples::prose;
use crate::support::{EVENT_STREAM, Events, Home, Relay, Script, assert_contains, event};

const LIMIT: usize = 20_000;

/// A reply over the limit, with its id at either end and a decoy inside.
fn oversized() -> [String; 2] {
    let result = format!(r#""result":{{"id":2,"content":{}}}"#, said(&prose(2000))["content"]);
    [
        format!(r#"{{"jsonrpc":"2.0","id":1,{result}}}"#),
        format!(r#"{{{result},"jsonrpc":"2.0","id":1}}"#),
    ]
}

fn unparsable() -> [String; 2] {
    [r#"{"content":[{"type":"text","text":"cut sho"#, r#"{"structuredContent":{"mean":NaN}}}"#]
        .map(|result| format!(r#"{{"jsonrpc":"2.0","id":1,"result":{result}"#))
}

#[tokio::test]
async fn junk_between_replies_is_logged_and_skipped() {
    let mut relay = Relay::start(&Home::new()).await;
    relay.up(call(1, "t", json!({}))).await;
    relay.server.write(b"ready\n{oops\n\xff\xfe\n\n42\n").await;
    let reply = response(1, said("ok")).to_string();
    assert_eq!(relay.down(&reply).await, reply);

    relay.client.close();
    relay.server.close();
    assert!(relay.client.is_closed().await);
    assert_contains(&relay.exited().await.1, "skipped");
}

#[tokio::test]
async fn a_bad_reply_fails_its_own_call_and_no_other() {
    let mut relay = Relay::with_flags(&Home::new(), &format!("--message-bytes {LIMIT}")).await;
    relay.up(call(2, "patient", json!({}))).await;
    for reply in [oversized(), unparsable()].concat() {
        relay.up(call(1, "t", json!({}))).await;
        let error = relay.down(reply).await;
        assert!(error.len() < 1000);
        assert_error(&serde_json::from_str(&error).unwrap(), 1);
    }

    let reply = response(2, said("ok")).to_string();
    assert_eq!(relay.down(&reply).await, reply);
    let decisions: Vec<_> = relay.stop().await.iter().map(|it| it["decision"].clone()).collect();
    assert_eq!(decisions, ["error", "error", "error", "error", "pass"]);
}

#[tokio::test]
async fn a_call_fails_once_and_before_its_oversized_reply_has_ended() {
    let mut relay = Relay::with_flags(&Home::new(), &format!("--message-bytes {LIMIT}")).await;
    for oversized in oversized() {
        let (start, end) = oversized.as_bytes().split_at(LIMIT * 2);
        relay.up(call(1, "t", json!({}))).await;
        relay.server.write(start).await;
        assert_error(&relay.client.message().await, 1);

        relay.up(call(1, "t", json!({}))).await;
        relay.server.write(&[end, b"\n"].concat()).await;
        let reply = response(1, said("ok")).to_string();
        assert_eq!(relay.down(&reply).await, reply);
    }
}

#[tokio::test]
async fn an_oversized_request_is_answered_and_never_sent_on() {
    let mut relay = Relay::with_flags(&Home::new(), &format!("--message-bytes {LIMIT}")).await;
    relay.client.send(call(1, "write", json!({"text": prose(2000)}))).await;
    assert_error(&relay.client.message().await, 1);

    let next = notification("notifications/initialized", json!({})).to_string();
    assert_eq!(relay.up(&next).await, next);
}

#[tokio::test]
async fn a_result_of_the_wrong_shape_cannot_lift_the_cap() {
    let mut relay = Relay::start(&Home::new()).await;
    let (text, blocks) = (json!(prose(500)), said(&prose(500))["content"].clone());
    for members in [
        format!(r#""result":{{"content":{text}}}"#),
        format!(r#""result":{{"content":[{text}]}}"#),
        format!(r#""result":{{"content":[{{"type":"text","text":[{text}]}}]}}"#),
        format!(r#""result":{{"content":[{{"type":"novel","words":{text}}}]}}"#),
        format!(r#""result":{{"content":[{{"type":"text","text":"a","text":{text}}}]}}"#),
        format!(r#""result":{{"content":[],"content":{blocks}}}"#),
        format!(r#""result":{{"cont\u0065nt":{blocks}}}"#),
        format!(r#""result":{{"resultType":"input_required","content":{blocks}}}"#),
        format!(r#""result":{{"task":{{"taskId":"a"}},"content":{blocks}}}"#),
        format!(r#""result":{{"content":[]}},"result":{{"content":{blocks}}}"#),
        format!(r#""error":null,"result":{{"content":{blocks}}}"#),
    ] {
        relay.up(call(1, "t", json!({}))).await;
        let reply = relay.down(format!(r#"{{"jsonrpc":"2.0","id":1,{members}}}"#)).await;
        assert!(reply.len() < 6000, "{}", members.replace(&text.to_string(), "TEXT"));
    }
}

#[tokio::test]
async fn a_reply_under_a_respelled_id_is_still_held() {
    let mut relay = Relay::start(&Home::new()).await;
    // Some clients compare ids as numbers, and would take any of these for the answer.
    for id in ["1.0", r#""1""#] {
        relay.up(call(1, "t", json!({}))).await;
        let reply = format!(r#"{{"jsonrpc":"2.0","id":{id},"result":{}}}"#, said(&prose(200)));
        relay.server.send(reply).await;
        assert_contains(page(&relay.client.message().await["result"]), "[weir:");
    }
}

#[tokio::test]
async fn a_bad_reply_over_http_fails_its_call() {
    let server = Script::listen().await;
    let routes = json!([{"name": "files", "kind": "mcp", "upstream": server.url}]);
    let config = json!({"routes": routes, "limits": {"message_bytes": LIMIT}});
    let weir = Home::new().serve_config(config).await;
    let post = || weir.call("/").post(call(1, "t", json!({})));

    for bad in [oversized(), unparsable()].concat() {
        assert_error(&server.exchange(post(), &bad).await.1.json(), 1);

        let (mut events, mut peer) = Events::open(&server, post()).await;
        peer.chunk(event(&bad)).await;
        assert_error(&events.message().await, 1);
    }
}

#[tokio::test]
async fn a_stream_that_ends_with_no_reply_and_no_way_to_resume_fails_its_call() {
    let server = Script::listen().await;
    let weir = Home::new().proxy_mcp(&server.url).await;
    let post = || weir.call("/").post(call(1, "t", json!({})));

    let (_, ended) = server.exchange_as(post(), EVENT_STREAM, ": working\n\n").await;
    assert_error(&Events::messages(ended.text())[0], 1);

    let (mut events, mut peer) = Events::open(&server, post()).await;
    peer.chunk("data: {\"jsonrpc\":").await;
    drop(peer);
    assert_error(&events.message().await, 1);
}

#[tokio::test]
async fn a_server_that_hangs_up_before_its_head_fails_the_call() {
    let server = Script::listen().await;
    let weir = Home::new().proxy_mcp(&server.url).await;
    let reply = tokio::spawn(weir.call("/").post(call(1, "t", json!({}))).send());
    drop(server.receive().await);

    assert_error(&reply.await.unwrap().json(), 1);
    assert_eq!(weir.stop().await[0]["decision"], "error");
}
