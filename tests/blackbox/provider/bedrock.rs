//! Requests to Bedrock and Ollama.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};

use crate::support::samples::prose;
use crate::support::{CAP, Home, Provider, Upstream, history, result_in};

/// Makes a request around the text of a result.
type Request = fn(&str) -> Value;

pub(super) const CONVERSE: &str = "/model/big/converse";
const CONVERSE_RESULT: &str = "/messages/1/content/0/toolResult/content/0/text";

pub(super) fn converse(result: &str) -> Value {
    let call = json!({"toolUse": {"toolUseId": "tooluse_a1B2c3D4", "name": "t", "input": {}}});
    let result = json!({"toolUseId": "tooluse_a1B2c3D4", "content": [{"text": result}]});
    json!({
        "messages": [
            {"role": "assistant", "content": [call]},
            {"role": "user", "content": [{"toolResult": result}]},
        ],
        "toolConfig": {"tools": [{"toolSpec": {"name": "docs_read_more"}}, {"cachePoint": {}}]},
    })
}

fn ollama(result: &str) -> Value {
    json!({
        "model": "big",
        "messages": [{"role": "tool", "tool_name": "t", "content": result}],
        "tools": [{"type": "function", "function": {"name": "docs_read_more"}}],
    })
}

fn text_at(body: &str, pointer: &str) -> String {
    let body: Value = body.parse().unwrap();
    body.pointer(pointer).and_then(Value::as_str).expect(pointer).to_owned()
}

#[tokio::test]
async fn a_page_names_the_requests_own_read_more_and_nothing_else_changes() {
    let provider = Provider::start().await;
    let weir = provider.behind(&Home::new()).await;
    let shapes: [(_, Request, _); 4] = [
        (CONVERSE, converse, CONVERSE_RESULT),
        ("/model/nova/invoke", converse, CONVERSE_RESULT),
        ("/model/chat/invoke-with-response-stream", ollama, "/messages/0/content"),
        ("/api/chat", ollama, "/messages/0/content"),
    ];
    for (path, request, place) in shapes {
        let sent = provider.receives(weir.call(path).post(request(&prose(2000)))).await;
        let page = text_at(&sent, place);
        assert!(page.len() <= CAP && page.contains("docs_read_more"), "{path}: {page}");
        assert_eq!(sent, request(&page).to_string());
    }
}

#[tokio::test]
async fn a_count_of_tokens_sees_the_page_that_the_turn_gets() {
    let provider = Provider::start().await;
    let weir = provider.behind(&Home::new()).await;
    let count = |input: Value| weir.call("/model/m/count-tokens").post(json!({"input": input}));

    let request = converse(&prose(2000));
    let counted = provider.receives(count(json!({"converse": request}))).await;
    let sent = provider.receives(weir.call(CONVERSE).post(&request)).await;
    assert_eq!(counted, format!(r#"{{"input":{{"converse":{sent}}}}}"#));
    assert!(text_at(&sent, CONVERSE_RESULT).len() <= CAP);

    let mut request: Value = history("t", &[&prose(2000)]).parse().unwrap();
    request["anthropic_version"] = json!("bedrock-2023-05-31");
    let body = STANDARD.encode(request.to_string());
    let counted = provider.receives(count(json!({"invokeModel": {"body": body}}))).await;
    let sent = provider.receives(weir.call("/model/m/invoke").post(&request)).await;
    assert_eq!(text_at(&counted, "/input/invokeModel/body"), STANDARD.encode(&sent));
    assert!(result_in(&sent, 0).len() <= CAP);

    for body in ["not base64!".to_owned(), STANDARD.encode("not JSON")] {
        let reply = count(json!({"invokeModel": {"body": body}})).send().await;
        assert_eq!((reply.status, reply.header("weir-refusal")), (400, "unreadable_request"));
    }
}

#[tokio::test]
async fn a_sub_agent_gets_its_model_and_its_limit_but_other_work_does_not() {
    let delegation = json!({"subagent_model": "arn:a/small", "subagent_max_tokens": 5000});
    let provider = Provider::start().await;
    let weir = provider.behind(&Home::with_policy(json!({"delegation": delegation}))).await;
    let child = |path: &str, name: &str| weir.call(path).header("weir-agent", name);
    let target = || provider.upstream.seen().pop().unwrap().target;

    let sent = provider.receives(child(CONVERSE, "a").post(converse("r"))).await;
    assert_eq!(target(), "/model/arn%3Aa%2Fsmall/converse");
    let limit = sent.parse::<Value>().unwrap()["inferenceConfig"]["maxTokens"].as_u64();
    assert!(limit.is_some_and(|limit| limit <= 5000), "{sent}");

    let sent = provider.receives(child("/api/chat", "b").post(ollama("r"))).await;
    assert_eq!(text_at(&sent, "/model"), "arn:a/small");
    let limit = sent.parse::<Value>().unwrap()["options"]["num_predict"].as_u64();
    assert!(limit.is_some_and(|limit| limit <= 5000), "{sent}");

    for (path, body) in
        [("/model/titan/invoke", r#"{"inputText":"hi"}"#), ("/api/chat", r#"{"model":"big"}"#)]
    {
        assert_eq!(provider.receives(child(path, "c").post(body)).await, body);
        assert_eq!(target(), path);
    }
    assert_eq!(weir.metric("weir_uninspected_total", &[]).await, 2);
}

#[tokio::test]
async fn an_unreadable_request_is_refused_in_each_apis_shape() {
    let provider = Provider::start().await;
    let weir = provider.behind(&Home::new()).await;
    for (path, message, kind) in [
        (CONVERSE, "/message", json!("ValidationException")),
        ("/model/m/invoke", "/message", json!("ValidationException")),
        ("/api/chat", "/error", Value::Null),
    ] {
        let reply = weir.call(path).post(r#"{"messages": ["#).send().await;
        assert_eq!((reply.status, &reply.json()["__type"]), (400, &kind));
        assert!(text_at(reply.text(), message).starts_with("unreadable_request: "));
    }
    assert_eq!(provider.bodies().len(), 0);
}

#[tokio::test]
async fn the_counts_in_bedrocks_headers_stand_in_for_a_bodys_own() {
    let counts = [
        ("x-amzn-bedrock-input-token-count", "300"),
        ("x-amzn-bedrock-cache-read-input-token-count", "20"),
        ("x-amzn-bedrock-output-token-count", "50"),
    ];
    let with_usage = r#"{"choices":[],"usage":{"prompt_tokens":7,"completion_tokens":2}}"#;
    for (answer, tokens) in [(r#"{"choices":[]}"#, 370), (with_usage, 9)] {
        let provider = Upstream::answering((counts, answer)).await;
        let route = json!({"name": "m", "kind": "provider", "upstream": provider.url});
        let weir = Home::new().serve_config(json!({"routes": [route]})).await;
        weir.call("/model/m/invoke").header("weir-session", "s").post(ollama("r")).send().await;
        assert_eq!(weir.session("s").await["tokens"], tokens);
    }
}
