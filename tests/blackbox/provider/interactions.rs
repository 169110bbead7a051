//! Gemini's Interactions API.

use serde_json::{Value, json};

use crate::support::samples::prose;
use crate::support::{CAP, Home, Provider, Weir, assert_includes};

const PATH: &str = "/v1beta/interactions";

fn interaction(id: &str, status: &str, input: u64) -> Value {
    let usage = json!({"total_input_tokens": input, "total_output_tokens": 0});
    json!({"id": id, "model": "small", "status": status, "usage": usage})
}

async fn tokens(weir: &Weir) -> u64 {
    weir.metric("weir_provider_tokens_total", &[("model", "small")]).await
}

#[tokio::test]
async fn a_stateful_result_has_its_tool_and_a_form_in_its_own_conversation() {
    let (home, provider) = (Home::new(), Provider::start().await);
    let weir = provider.behind(&home).await;
    let call = json!({"type": "function_call", "id": "call_0", "name": "grep", "arguments": {}});
    let events = json!([{"event_type": "step.start", "index": 0, "step": call}]).to_string();
    let first = json!({"model": "small", "input": "Find it.", "stream": true});
    weir.call(PATH).header("x-events", &events).post(first).send().await;

    let mut pages = Vec::new();
    for previous in ["a", "a", "b"] {
        let result = json!({"type": "function_result", "call_id": "call_0", "result": prose(200)});
        let request = json!({"previous_interaction_id": previous, "input": [result]});
        let sent: Value = provider.receives(weir.call(PATH).post(request)).await.parse().unwrap();
        pages.push(sent["input"][0]["result"].as_str().unwrap().to_owned());
    }
    assert!(pages.iter().all(|page| page.len() <= CAP));
    assert_eq!(pages[0], pages[1]);
    let tools: Vec<_> = weir.stop().await.iter().map(|it| it["tool"].clone()).collect();
    assert_eq!(tools, ["grep", "grep"]);
}

#[tokio::test]
async fn a_clients_tool_search_keeps_the_whole_definitions_that_fit() {
    let provider = Provider::start().await;
    let weir = provider.behind(&Home::new()).await;
    let tool = |n| json!({"type": "function", "name": format!("t{n}"), "description": "a".repeat(CAP / 3)});
    let found: Vec<_> = (0..20).map(tool).collect();
    let request = json!({"input": [{"type": "function_result", "call_id": "a", "result": found}]});

    let sent: Value = provider.receives(weir.call(PATH).post(request)).await.parse().unwrap();
    let (notice, loaded) = sent["input"][0]["result"].as_array().unwrap().split_last().unwrap();
    assert_eq!(loaded, &found[..2]);
    assert!(notice["description"].as_str().unwrap().contains("found 20 tools"));
    assert_eq!(notice.get("strict"), None);
}

#[tokio::test]
async fn a_background_interaction_counts_once_and_any_other_only_when_it_is_made() {
    let provider = Provider::start().await;
    let weir = provider.behind(&Home::new()).await;
    let fetch = async |answer: Value| {
        let path = format!("{PATH}/{}", answer["id"].as_str().unwrap());
        assert_eq!(weir.call(&path).answered(&answer).send().await.json(), answer);
        tokens(&weir).await
    };

    weir.call(PATH).answered(interaction("now", "completed", 5)).post("{}").send().await;
    assert_eq!(fetch(interaction("now", "completed", 5)).await, 5);

    let background = json!({"background": true});
    weir.call(PATH).answered(interaction("later", "queued", 0)).post(&background).send().await;
    assert_eq!(fetch(interaction("later", "in_progress", 20)).await, 5);
    assert_eq!(fetch(interaction("later", "completed", 70)).await, 75);
    assert_eq!(fetch(interaction("later", "completed", 70)).await, 75);

    // A stream that breaks off has only running counts, so the one that ends it is what counts.
    let running = interaction("broken", "in_progress", 1);
    let events = json!([{"event_type": "interaction.created", "interaction": running}]);
    weir.call(PATH).header("x-events", &events.to_string()).post(&background).send().await;
    let cancel = weir.call(&format!("{PATH}/broken/cancel")).method("POST");
    cancel.answered(interaction("broken", "cancelled", 100)).send().await;
    assert_eq!(tokens(&weir).await, 175);
}

#[tokio::test]
async fn a_sub_agent_is_held_to_its_model_and_its_tokens() {
    let limits = json!({"subagent_model": "cheap", "subagent_max_tokens": 20});
    let provider = Provider::start().await;
    let weir = provider.behind(&Home::with_policy(json!({"delegation": limits}))).await;
    let child = |name| weir.call(PATH).header("weir-agent", name);

    let answer = json!({"status": "requires_action", "usage": {"total_output_tokens": 15, "total_thought_tokens": 5}});
    let sent = provider.receives(child("a").answered(answer).post(r#"{"model":"small"}"#)).await;
    assert_eq!(sent, r#"{"model":"cheap","generation_config":{"max_output_tokens":20}}"#);
    let refusal = child("a").post(r#"{"model":"small"}"#).send().await;
    assert_eq!(refusal.status, 400);
    assert_includes(&refusal.json(), &json!({"error": {"code": "agent_budget_spent"}}));

    let managed = r#"{"agent":"researcher"}"#;
    assert_eq!(provider.receives(child("b").post(managed)).await, managed);
}
