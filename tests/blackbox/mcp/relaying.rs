//! A message that is not cut passes unchanged, and each reply reaches its own call.

use serde_json::{Value, json};

use crate::support::pages::content;
use crate::support::rpc::{call, notification, page, request, response, said, tool, with};
use crate::support::samples::prose;
use crate::support::{CAP, Home, Relay, assert_contains, assert_includes};

fn call_as(id: &str, tool: &str) -> String {
    format!(r#"{{"jsonrpc":"2.0","id":{id},"method":"tools/call","params":{{"name":"{tool}"}}}}"#)
}

fn head_and_tail() -> Home {
    Home::with_policy(json!({"rules": [{"tool": "tail", "view": "tail"}]}))
}

#[tokio::test]
async fn what_fits_keeps_every_byte() {
    let mut relay = Relay::start(&Home::new()).await;
    let asked = r#"{ "z":1.10, "method":"tools\/call", "id":"\u0061", "jsonrpc":"2.0", "params":{"name":"t","arguments":{"why":1e400,"answer":-0.0}} }"#;
    let answered = r#"{"result": {"x":18446744073709551617,"content":[{"text":"caf\u00e9 \ud83e","type":"text"},{"type":"new"}]}, "id":"a","jsonrpc":"2.0"}"#;
    assert_eq!(relay.up(asked).await, asked);
    assert_eq!(relay.down(answered).await, answered);

    // The cap counts decoded bytes, although JSON sends each quote as two.
    let full = said(&"\"".repeat(CAP));
    assert_eq!(relay.call("t", full.clone()).await, full);
    assert_contains(page(&relay.call("t", said(&"\"".repeat(CAP + 1))).await), "[weir:");
    let decisions: Vec<_> = relay.stop().await.iter().map(|it| it["decision"].clone()).collect();
    assert_eq!(decisions, ["pass", "pass", "cut"]);
}

#[tokio::test]
async fn a_cut_keeps_the_id_and_the_fields_around_it() {
    let mut relay = Relay::start(&Home::new()).await;
    for id in ["0", "-7", r#""1""#, r#""""#, "18446744073709551617"] {
        relay.up(call_as(id, "t")).await;
        let blocks = &said(&prose(200))["content"];
        let result = format!(r#"{{"_meta":{{"n":1.10}},"content":{blocks},"later":[1e2]}}"#);
        let reply = format!(r#"{{"jsonrpc":"2.0","id":{id},"result":{result},"extra":-0.0}}"#);
        let cut = relay.down(reply).await;
        for kept in [&format!(r#""id":{id},"#), r#""n":1.10"#, r#""later":[1e2]"#, ":-0.0}"] {
            assert_contains(&cut, kept);
        }
        assert_contains(page(&serde_json::from_str::<Value>(&cut).unwrap()["result"]), "[weir:");
    }
}

#[tokio::test]
async fn calls_answered_out_of_order_keep_their_own_rules() {
    let mut relay = Relay::start(&head_and_tail()).await;
    let calls = [
        ("1", "head"),
        (r#""1""#, "tail"),
        ("18446744073709551616", "head"),
        ("18446744073709551617", "tail"),
    ];
    for (id, tool) in calls {
        relay.up(call_as(id, tool)).await;
    }
    for (id, tool) in [calls[1], calls[2], calls[0], calls[3]] {
        let reply = format!(r#"{{"jsonrpc":"2.0","id":{id},"result":{}}}"#, said(&prose(200)));
        let cut: Value = serde_json::from_str(&relay.down(reply).await).unwrap();
        let shown = content(page(&cut["result"]));
        assert_eq!(shown.contains("day 200,"), tool == "tail", "{id}");
        assert_eq!(shown.contains("day 1,"), tool == "head", "{id}");
    }
}

#[tokio::test]
async fn the_servers_own_request_may_share_an_id_with_a_call() {
    let mut relay = Relay::start(&head_and_tail()).await;
    relay.up(call(1, "tail", json!({}))).await;

    let progress = notification("notifications/progress", json!({"progress": 1})).to_string();
    let sampling = request(1, "sampling/createMessage", said(&prose(200))).to_string();
    let sampled = response(1, said(&prose(200))).to_string();
    assert_eq!(relay.down(&progress).await, progress);
    assert_eq!(relay.down(&sampling).await, sampling);
    assert_eq!(relay.up(&sampled).await, sampled);

    relay.server.send(&sampled).await;
    assert_contains(page(&relay.client.message().await["result"]), "day 200,");
    assert_eq!(relay.stop().await.len(), 1);
}

#[tokio::test]
async fn a_result_that_comes_after_its_cancellation_is_still_held() {
    let mut relay = Relay::start(&Home::new()).await;
    relay.up(call(1, "t", json!({}))).await;
    let cancel = notification("notifications/cancelled", json!({"requestId": 1})).to_string();
    assert_eq!(relay.up(&cancel).await, cancel);

    relay.server.send(response(1, said(&prose(200)))).await;
    assert_contains(page(&relay.client.message().await["result"]), "[weir:");
}

#[tokio::test]
async fn other_methods_have_no_budget() {
    let mut relay = Relay::start(&Home::new()).await;
    let resources = json!({"resources": vec![json!({"uri": "file:///a", "name": "a"}); 1000]});
    for (method, result) in [("resources/list", resources), ("vendor/read", said(&prose(200)))] {
        assert_eq!(relay.ask(request(1, method, json!({})), result.clone()).await, result);
    }
}

#[tokio::test]
async fn off_and_observe_change_and_store_nothing() {
    for (mode, decision) in [("off", "pass"), ("observe", "cut")] {
        let home = Home::new();
        let mut relay = Relay::with_flags(&home, &format!("--name files --mode {mode}")).await;
        let tools = json!({"tools": [with(tool("t"), "outputSchema", json!({"type": "object"}))]});
        for (asked, result) in [
            (request(1, "initialize", json!({})), json!({"capabilities": {}})),
            (request(1, "tools/list", json!({})), tools),
            (call(1, "t", json!({})), said(&prose(1000))),
        ] {
            assert_eq!(relay.up(&asked).await, asked.to_string());
            let reply = format!("{:#}", response(1, result)).replace('\n', "");
            assert_eq!(relay.down(&reply).await, reply, "{mode}");
        }

        let [receipt] = relay.stop().await.try_into().unwrap();
        let bytes = json!({"bytes": prose(1000).len()});
        let expected = json!({
            "seam": "mcp", "route": "files", "tool": "t", "mode": mode,
            "decision": decision, "applied": false, "requested": bytes, "delivered": bytes,
        });
        assert_includes(&receipt, &expected);
        assert!(!home.stores("on day 999,"));
    }
}
