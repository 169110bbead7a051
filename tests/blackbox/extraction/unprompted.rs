//! `on_unshapable_response: micro_context`.

use serde_json::{Value, json};

use super::model::{Model, extracting, prompt, response};
use crate::support::rpc::{self, call, page, said};
use crate::support::samples::{array, log, prose};
use crate::support::{
    CAP, Home, MESSAGES, Provider, Relay, Weir, assert_contains, assert_includes,
};

fn unprompted(limits: Value) -> Home {
    extracting(limits, json!({"on_unshapable_response": "micro_context"}))
}

#[tokio::test]
async fn a_text_of_no_known_shape_is_answered_and_that_takes_one_of_its_calls() {
    let (home, model) = (unprompted(json!({"calls": 1})), Model::start("messages").await);
    let weir = model.beside(&home, prose(200)).await;
    let (request, first) =
        model.says(weir.call("/").header("weir-about", "the flood"), "It fell [9].").await;
    assert_contains(prompt(&request), "the flood");
    assert_contains(first.text(), "> It fell [9].\n");
    assert_eq!(weir.get(&first.query("ask=Why")).await.problem(403), "budget_spent");
    assert!(weir.get(first.header("weir-next")).await.text().starts_with(&prose(3)));

    let [result] = weir.stop().await.try_into().unwrap();
    assert_includes(
        &home.receipts("extraction")[0],
        &json!({"unprompted": true, "result_receipt": result["id"]}),
    );
}

#[tokio::test]
async fn if_the_model_fails_the_ordinary_page_goes_out_and_says_so() {
    let (home, model) = (unprompted(json!({})), Model::start("chat").await);
    let weir = model.beside(&home, prose(200)).await;
    let (_, first) = model.script.exchange_as(weir.call("/?topic=flood"), "401 X", "{}").await;
    assert!(first.text().starts_with(&prose(3)) && first.body.len() <= CAP);
    assert_contains(first.text(), "Extraction failed: the model's server answered 401.");
}

#[tokio::test]
async fn no_model_is_called_without_hints_leave_and_enforce_or_for_a_known_shape() {
    let model = Model::start("chat").await;
    for (result, path, mode) in [
        (prose(200), "/reviews", "enforce"),
        (prose(200), "/private?topic=flood", "enforce"),
        (prose(200), "/?topic=flood", "observe"),
        (prose(3), "/?topic=flood", "enforce"),
        (log(500), "/?topic=flood", "enforce"),
        (array(500), "/?topic=flood", "enforce"),
    ] {
        let home =
            extracting(json!({}), json!({"on_unshapable_response": "micro_context", "mode": mode}));
        let weir = model.beside(&home, result).await;
        assert_eq!(weir.get(path).await.status, 200);
        weir.stop().await;
        assert!(home.receipts("extraction").is_empty(), "{path} {mode}");
    }
}

#[tokio::test]
async fn a_turns_results_are_answered_together_and_only_once() {
    let (home, model, provider) =
        (unprompted(json!({})), Model::start("chat").await, Provider::start().await);
    let weir = in_front_of(&provider, &home, &model).await;
    let calls =
        ["a", "b"].map(|id| json!({"type": "tool_use", "id": id, "name": "t", "input": {}}));
    let results = ["a", "b"]
        .map(|id| json!({"type": "tool_result", "tool_use_id": id, "content": prose(200)}));
    let history = json!({"model": "m", "messages": [
        {"role": "user", "content": "When was the flood?"},
        {"role": "assistant", "content": calls},
        {"role": "user", "content": results},
    ]});

    let (sent, ()) = tokio::join!(provider.receives(weir.call(MESSAGES).post(&history)), async {
        for (request, mut peer) in [model.script.receive().await, model.script.receive().await] {
            assert_contains(prompt(&request.json()), "When was the flood?");
            peer.send(response("200 OK", &model.reply("In May [5].").to_string())).await;
        }
    });
    assert_eq!(sent.matches("> In May [5].").count(), 2, "{sent}");
    assert_eq!(provider.receives(weir.call(MESSAGES).post(&history)).await, sent);
}

#[tokio::test]
async fn a_stdio_servers_other_replies_do_not_wait_for_the_model() {
    let (home, model) = (unprompted(json!({})), Model::start("chat").await);
    let mut relay = Relay::with_env(&home, &[("WEIR_EXTRACTOR_URL", &model.script.url)]).await;
    for id in [1, 2] {
        relay.up(call(id, "t", json!({"topic": "flood"}))).await;
    }
    relay.server.send(rpc::response(1, said(&prose(200)))).await;
    assert_contains(&relay.down(rpc::response(2, said("quick"))).await, "quick");

    model.answer("In May [5].").await;
    assert_contains(page(&relay.client.message().await["result"]), "> In May [5].");
}

/// A turn whose one result, of the tool `name`, is `text`.
fn turn(name: &str, text: &str) -> Value {
    json!({"model": "m", "messages": [
        {"role": "user", "content": "When was the flood?"},
        {"role": "assistant", "content": [{"type": "tool_use", "id": name, "name": name, "input": {}}]},
        {"role": "user", "content": [{"type": "tool_result", "tool_use_id": name, "content": text}]},
    ]})
}

async fn in_front_of(provider: &Provider, home: &Home, model: &Model) -> Weir {
    let routes = json!([{"name": "model", "kind": "provider", "upstream": provider.upstream.url}]);
    home.serve_config(model.config(&routes)).await
}

#[tokio::test]
async fn a_rule_keeps_a_tool_from_the_model_under_any_runtimes_prefix() {
    let (home, model, provider) =
        (unprompted(json!({"timeout": 0.1})), Model::start("chat").await, Provider::start().await);
    let weir = in_front_of(&provider, &home, &model).await;
    for name in ["mcp__hr__private", "mcp_hr_private", "hr.private", "hr_private", "hr_public"] {
        provider.receives(weir.call(MESSAGES).post(turn(name, &prose(200)))).await;
    }
    weir.stop().await;
    let [receipt] = home.receipts("extraction").try_into().unwrap();
    assert_eq!(receipt["tool"], "hr_public");
}

#[tokio::test]
async fn an_answer_keeps_a_runtimes_file_within_a_small_cap() {
    let policy =
        json!({"on_unshapable_response": "micro_context", "default": {"initial": {"bytes": 1536}}});
    let (home, model, provider) =
        (extracting(json!({}), policy), Model::start("chat").await, Provider::start().await);
    let weir = in_front_of(&provider, &home, &model).await;
    let saved = |file: &str| format!("...output truncated...\n\nFull output saved to: {file}\n\n");
    let file = format!("/{}out.txt", "folder/".repeat(40));
    let call = weir.call(MESSAGES).post(turn("t", &(saved(&file) + &prose(200))));
    let words = "In May [5], and so on. ".repeat(100);
    let (sent, _) = tokio::join!(provider.receives(call), model.answer(&words));

    let sent: Value = sent.parse().unwrap();
    let page = sent["messages"][2]["content"][0]["content"].as_str().unwrap();
    assert!(page.len() <= 1536, "{page}");
    assert_contains(page, "> In May [5]");
    assert_contains(page, &format!("Full output: `{file}`."));
}
