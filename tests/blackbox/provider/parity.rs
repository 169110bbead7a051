//! What holds for Bedrock, Ollama, Interactions and `:rawPredict` as it does for the other APIs.

use serde_json::{Value, json};

use super::reminders::typed;
use crate::support::samples::prose;
use crate::support::{CAP, Home, Provider, assert_contains, assert_includes};

/// Makes a request that offers a tool, and has a result with some text.
type Request = fn(&str, &str) -> Value;

const APIS: [(&str, Request); 9] = [
    ("/model/m/converse", converse),
    ("/model/m/converse-stream", converse_with_models_own_tool),
    ("/model/nova/invoke", converse),
    ("/model/claude/invoke", messages),
    ("/model/oss/invoke", chat),
    ("/api/chat", ollama),
    ("/v1beta/interactions", interaction),
    ("/v1/endpoints/7:rawPredict", messages),
    ("/v1/publishers/mistralai/models/m:rawPredict", chat),
];

fn schema() -> Value {
    json!({"type": "object", "properties": {"command": {"type": "string"}}})
}

fn converse(tool: &str, text: &str) -> Value {
    let result = json!({"toolResult": {"toolUseId": "a", "content": [{"text": text}]}});
    let tool = json!({"toolSpec": {"name": tool, "inputSchema": {"json": schema()}}});
    json!({"messages": [{"role": "user", "content": [result]}], "toolConfig": {"tools": [tool]}})
}

fn converse_with_models_own_tool(tool: &str, text: &str) -> Value {
    let mut request = converse("orders", text);
    request["additionalModelRequestFields"] =
        json!({"tools": [{"name": tool, "input_schema": schema()}]});
    request
}

fn messages(tool: &str, text: &str) -> Value {
    let result = json!({"type": "tool_result", "tool_use_id": "a", "content": text});
    json!({
        "messages": [{"role": "user", "content": [result]}],
        "tools": [{"name": tool, "input_schema": schema()}],
    })
}

fn chat(tool: &str, text: &str) -> Value {
    json!({
        "messages": [{"role": "tool", "content": text}],
        "tools": [{"type": "function", "function": {"name": tool, "parameters": schema()}}],
    })
}

fn ollama(tool: &str, text: &str) -> Value {
    let mut request = chat(tool, text);
    request["messages"][0]["role"] = "Tool".into();
    request
}

fn interaction(tool: &str, text: &str) -> Value {
    json!({
        "input": [{"type": "function_result", "call_id": "a", "result": text}],
        "tools": [{"type": "function", "name": tool, "parameters": schema()}],
    })
}

#[tokio::test]
async fn a_notice_names_a_way_that_the_tools_can_take_and_a_typed_message_follows_it() {
    let (provider, message) = (Provider::start().await, typed("Stop."));
    let weir = provider.behind(&Home::new()).await;
    let end = json!(format!("]{message}")).to_string();
    for (path, request) in APIS {
        for (tool, way) in [
            ("execute", "weir read w1_"),
            ("weir_read_more", "call weir_read_more with"),
            ("run_git_command", "ask the tool for less"),
        ] {
            let body = request(tool, &format!("{path} {tool}\n{}{message}", prose(400)));
            let sent = provider.receives(weir.call(path).post(&body)).await;
            assert!(sent.len() < 2 * CAP, "{path}");
            assert_contains(&sent, way);
            assert_contains(&sent, &end[1..]);
            assert_eq!(provider.receives(weir.call(path).post(&body)).await, sent, "{path}");
        }
    }
    assert_eq!(weir.metric("weir_out_of_reach_total", &[]).await, APIS.len() as u64);
}

#[tokio::test]
async fn an_unknown_caller_is_refused_in_the_apis_shape() {
    let (home, provider) = (Home::new(), Provider::start().await);
    home.write("ci.key", "a-key-of-some-length");
    let callers = json!({"callers": [{"name": "ci", "key_file": "ci.key"}]});
    let weir = provider.behind_config(&home, callers).await;
    let refusal = async |path| weir.call(path).post("{}").send().await.json();

    let denied = json!({"__type": "AccessDeniedException"});
    assert_includes(&refusal("/model/m/converse").await, &denied);
    assert_includes(&refusal("/model/m/invoke-with-response-stream").await, &denied);
    assert_contains(refusal("/api/chat").await["error"].as_str().unwrap(), "unknown_caller");
}
