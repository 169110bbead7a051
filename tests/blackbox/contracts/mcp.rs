//! Contracts on a tool call's arguments.

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::{NOT_LOWERED, assert_says_lowered, changes, contract, limiting};
use crate::support::pages::{content, items, notice};
use crate::support::rpc::{call, json_page, modern, page, request, said, with};
use crate::support::samples::{array, prose, rows};
use crate::support::{Home, Relay, assert_contains, assert_includes};

fn search(arguments: &str) -> String {
    let params = format!(r#"{{"name":"search", "arguments":{arguments}}}"#);
    format!(r#"{{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{params}}}"#)
}

fn greedy(id: u64) -> Value {
    call(id, "search", json!({"limit": 500, "q": "a secret"}))
}

#[tokio::test]
async fn only_the_argument_changes() {
    let contracts = [contract("search", "/limit"), contract("search", "/page/a~1b")];
    let mut relay = Relay::start(&Home::with_policy(json!({"contracts": contracts}))).await;
    for (asked, sent) in [
        (
            r#"{"z":1.10, "limit": 11 ,"a":{"limit":50}}"#,
            r#"{"z":1.10, "limit": 10 ,"a":{"limit":50}}"#,
        ),
        (r#"{"limit":18446744073709551617}"#, r#"{"limit":10}"#),
        (r#"{"l\u0069mit":500}"#, r#"{"l\u0069mit":10}"#),
        (r#"{"page":{"a/b":99},"limit":500}"#, r#"{"page":{"a/b":10},"limit":10}"#),
    ] {
        assert_eq!(relay.up(search(asked)).await, search(sent));
        relay.down(json!({"jsonrpc": "2.0", "id": 1, "result": said("ok")})).await;
    }
}

#[tokio::test]
async fn nothing_is_raised_added_or_repaired() {
    let unsafe_one = with(contract("export", "/limit"), "safe_to_reduce", false);
    let elsewhere = with(contract("remote", "/limit"), "route", "another");
    let contracts = [contract("search", "/limit"), unsafe_one, elsewhere];
    let mut relay = Relay::start(&Home::with_policy(json!({"contracts": contracts}))).await;

    let values = NOT_LOWERED.map(|value| search(&format!(r#"{{"limit":{value}}}"#)));
    let others = ["export", "remote", "search_all"].map(|it| call(1, it, json!({"limit": 500})));
    let prompt = request(1, "prompts/get", greedy(1)["params"].clone());
    let others = others.iter().chain([&prompt]).map(Value::to_string);
    for asked in values.into_iter().chain([search("{}"), search("null")]).chain(others) {
        assert_eq!(relay.up(&asked).await, asked);
        let reply = json!({"jsonrpc": "2.0", "id": 1, "result": said("ok")}).to_string();
        assert_eq!(relay.down(&reply).await, reply);
    }
}

#[tokio::test]
async fn a_clamped_result_is_a_page_even_if_it_fits() {
    let mut relay = Relay::start(&limiting("search")).await;
    let typed = with(said(&array(10)), "structuredContent", json!({"result": rows(10)}));
    let list = json_page(&relay.ask(greedy(1), typed).await);
    assert_eq!(items(&list), rows(10));
    assert_says_lowered(list[10]["_weir"]["note"].as_str().unwrap());

    for text in ["Two rows.", ""] {
        let result = relay.ask(greedy(1), said(text)).await;
        assert_eq!(content(page(&result)), text);
        assert_says_lowered(notice(page(&result)));
    }
    assert_says_lowered(notice(page(&relay.ask(greedy(1), said(&prose(200))).await)));

    let receipts = relay.stop().await;
    let decisions: Vec<_> = receipts.iter().map(|it| it["decision"].clone()).collect();
    assert_eq!(decisions, ["clamp", "clamp", "clamp", "cut"]);
    let hash =
        |limit| hex::encode(Sha256::digest(format!(r#"{{"limit":{limit},"q":"a secret"}}"#)));
    for receipt in &receipts {
        let expected = json!({
            "applied": true, "changes": changes(), "proposed_changes": null,
            "original_args_sha256": hash(500), "effective_args_sha256": hash(10),
        });
        assert_includes(receipt, &expected);
        assert!(!receipt.to_string().contains("secret"));
    }
}

#[tokio::test]
async fn observe_proposes_and_off_does_not() {
    for (mode, decision, proposed) in
        [("observe", "clamp", changes()), ("off", "pass", Value::Null)]
    {
        let mut relay = Relay::with_flags(&limiting("search"), &format!("--mode {mode}")).await;
        assert_eq!(relay.exchange(&greedy(1), said("ok")).await, (greedy(1), said("ok")));
        let expected = json!({
            "decision": decision, "applied": false, "changes": null, "proposed_changes": proposed,
        });
        assert_includes(&relay.stop().await[0], &expected);
    }
}

#[tokio::test]
async fn exhaustive_intent_lifts_the_clamp_but_not_the_cap() {
    let mut relay = Relay::start(&limiting("search")).await;
    for (intent, limit) in [("exhaustive", 500), ("thorough", 10)] {
        let mut asked = greedy(1);
        asked["params"]["_meta"] = json!({"weir/intent": intent});
        let (seen, result) = relay.exchange(&asked, said(&array(500))).await;
        assert_eq!(seen["params"]["arguments"]["limit"], limit);
        assert_eq!(items(&json_page(&result)), rows(10));
    }
}

#[tokio::test]
async fn every_round_of_a_call_gets_the_same_clamp() {
    let mut relay = Relay::start(&limiting("search")).await;
    let round = json!({"resultType": "input_required", "requestState": "bound to the arguments"});
    let (first, result) = relay.exchange(&modern(greedy(1)), round.clone()).await;
    assert_eq!(result, round);

    let mut retry = modern(greedy(2));
    retry["params"]["requestState"] = round["requestState"].clone();
    let (second, result) = relay.exchange(&retry, said("Done.")).await;
    assert_eq!(first["params"]["arguments"]["limit"], 10);
    assert_eq!(first["params"]["arguments"], second["params"]["arguments"]);
    assert_says_lowered(notice(page(&result)));
}

#[tokio::test]
async fn a_tasks_result_says_that_its_call_was_clamped() {
    let mut relay = Relay::start(&limiting("search")).await;
    let task = json!({"task": {"taskId": "t-1", "status": "working"}});
    assert_eq!(relay.ask(greedy(1), task.clone()).await, task);

    let fetch = request(2, "tasks/result", json!({"taskId": "t-1"}));
    let result = relay.ask(fetch, said("Done.")).await;
    assert_contains(page(&result), "Done.");
    assert_says_lowered(notice(page(&result)));
}
