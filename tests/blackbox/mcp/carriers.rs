//! Resources, prompts and errors have budgets too, and keep their shapes when they are cut.

use serde_json::{Value, json};

use crate::support::pages::content;
use crate::support::rpc::{block, call, page, request};
use crate::support::samples::{prose, prose_lines};
use crate::support::{CAP, Home, Relay, assert_contains, assert_includes};

#[tokio::test]
async fn a_resource_is_cut_under_the_rule_for_its_method() {
    let rule = json!({"tool": "resources/read", "initial": {"bytes": 2000}});
    let mut relay = Relay::start(&Home::with_policy(json!({"rules": [rule]}))).await;
    let read = request(1, "resources/read", json!({"uri": "file:///a"}));
    let resource = |text| json!({"contents": [{"uri": "file:///a", "text": text}], "ttlMs": 0});
    assert_eq!(relay.ask(read.clone(), resource(prose(5))).await, resource(prose(5)));

    let cut = relay.ask(read, resource(prose(60))).await;
    let [only] = cut["contents"].as_array().unwrap().clone().try_into().unwrap();
    assert_eq!((&only["uri"], &cut["ttlMs"]), (&json!("file:///a"), &json!(0)));
    assert!(only["text"].as_str().unwrap().len() <= 2000);
    assert_eq!(relay.read_on(only["text"].as_str().unwrap()).await, prose(60));
    assert_includes(&relay.stop().await[1], &json!({"tool": "resources/read", "decision": "cut"}));
}

#[tokio::test]
async fn a_binary_resource_is_media() {
    let mut relay = Relay::start(&Home::new()).await;
    let blob = "iVBORw0KGgoA".to_owned() + &"AAAA".repeat(10_000);
    let result = json!({"contents": [{"uri": "file:///a", "mimeType": "image/png", "blob": blob}]});
    let read = request(1, "resources/read", json!({"uri": "file:///a"}));
    assert_eq!(relay.ask(read, result.clone()).await, result);
}

#[tokio::test]
async fn a_prompts_messages_share_one_cap() {
    let mut relay = Relay::start(&Home::new()).await;
    let message = |role, range| json!({"role": role, "content": block(&prose_lines(range))});
    let messages = [message("user", 1..=50), message("assistant", 51..=100)];
    let get = request(1, "prompts/get", json!({"name": "review"}));
    let cut = relay.ask(get, json!({"messages": messages})).await;

    let [only] = cut["messages"].as_array().unwrap().clone().try_into().unwrap();
    assert_eq!(only["role"], "user");
    let all = relay.read_on(page(&json!({"content": [only["content"]]}))).await;
    assert_contains(&all, &prose(50));
    assert_contains(&all, &prose_lines(51..=100));
    assert_includes(&relay.stop().await[0], &json!({"tool": "prompts/get", "decision": "cut"}));
}

#[tokio::test]
async fn an_errors_message_and_data_are_held_to_the_cap() {
    let mut relay = Relay::start(&Home::new()).await;
    let mut fail = async |error: &Value| {
        relay.up(call(1, "t", json!({}))).await;
        let reply = relay.down(json!({"jsonrpc": "2.0", "id": 1, "error": error})).await;
        serde_json::from_str::<Value>(&reply).unwrap()["error"].clone()
    };
    let small = json!({"code": -32602, "message": "Unknown tool", "data": {"name": "t"}});
    assert_eq!(fail(&small).await, small);

    let long = fail(&json!({"code": -32603, "message": prose(2000)})).await;
    let laden = fail(&json!({"code": 7, "message": "Broke", "data": {"log": prose(2000)}})).await;
    assert_eq!((&long["code"], &laden["code"]), (&json!(-32603), &json!(7)));
    assert_contains(laden["message"].as_str().unwrap(), "Broke");
    for error in [&long, &laden] {
        let message = error["message"].as_str().unwrap();
        assert!(message.len() + error.get("data").map_or(0, |data| data.to_string().len()) <= CAP);
        let found = relay.read_more(message, json!({"search": "day 1234,"})).await;
        assert_contains(page(&found), "day 1234,");
    }
    let first = relay.read_more(long["message"].as_str().unwrap(), json!({"lines": "1-2"})).await;
    assert_eq!(content(page(&first)), prose(2));
}
