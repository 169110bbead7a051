//! The hints that each provider dialect finds for a tool result.

use serde_json::{Value, json};
use weir_cut::Hints;
use weir_json::Document;
use weir_wire::provider::{Endpoint, Request};

/// The task, the thought and the arguments for each result in `body`.
fn hints(path: &str, body: &Value) -> Vec<[String; 3]> {
    let dialect =
        Endpoint::of("POST", "localhost", path).expect("a dialect claims the path").dialect;
    let body = body.to_string();
    let document = Document::parse(body.as_bytes()).expect("the body is JSON");
    let request = Request::new(dialect, document.root()).expect("the body is an object");
    let results = request.results();
    let transcript = request.transcript(&results);
    let hints = results.iter().map(|result| transcript.hints(result));
    hints.map(|hints| [hints.task, hints.thought, hints.arguments]).collect()
}

#[test]
fn messages_give_the_latest_real_request_and_the_nearest_thought() {
    let call = |id| json!({"type": "tool_use", "id": id, "name": "t", "input": {"n": id}});
    let result = |id| json!({"type": "tool_result", "tool_use_id": id, "content": "out"});
    let text = |text| json!({"type": "text", "text": text});
    let reminder = text("<system-reminder>todo</system-reminder>\n");
    let body = json!({"messages": [
        {"role": "user", "content": "old"},
        {"role": "assistant", "content": "done"},
        {"role": "user", "content": [reminder, text("fix <system-reminder>x</system-reminder>it")]},
        {"role": "assistant", "content": [{"type": "thinking", "thinking": "hm"}, text("look"), call("a"), call("b")]},
        {"role": "user", "content": [result("b"), result("a"), reminder]},
        {"role": "assistant", "content": [call("c")]},
        {"role": "user", "content": [result("c"), text("what is <system-reminder>?")]},
        {"role": "assistant", "content": [text("again"), call("a")]},
        {"role": "user", "content": [result("a"), result("lost")]},
    ]});
    let expected = [
        ["fix it", "hm\nlook", r#"{"n":"b"}"#],
        ["fix it", "hm\nlook", r#"{"n":"a"}"#],
        ["fix it", "hm\nlook", r#"{"n":"c"}"#],
        ["what is <system-reminder>?", "again", r#"{"n":"a"}"#],
        ["what is <system-reminder>?", "again", ""],
    ];
    assert_eq!(hints("/messages", &body), expected);
}

#[test]
fn chat_gives_reasoning_and_decoded_arguments() {
    let body = json!({"messages": [
        {"role": "system", "content": "rules"},
        {"role": "user", "content": [{"type": "text", "text": "fix it"}]},
        {"role": "assistant", "reasoning_content": "hm", "content": "look", "tool_calls": [
            {"id": "a", "function": {"name": "t", "arguments": "{\"n\":1}"}},
            {"id": "b", "custom": {"name": "t", "input": "ls"}}]},
        {"role": "tool", "tool_call_id": "a", "content": "out"},
        {"role": "tool", "tool_call_id": "b", "content": "out"},
        {"role": "assistant", "content": null, "function_call": {"name": "t", "arguments": "old"}},
        {"role": "function", "name": "t", "content": "out"},
    ]});
    let expected = [r#"{"n":1}"#, "ls", "old"].map(|arguments| ["fix it", "hm\nlook", arguments]);
    assert_eq!(hints("/chat/completions", &body), expected);
}

#[test]
fn responses_join_the_items_of_one_turn() {
    let body = json!({"input": [
        {"role": "user", "content": "fix it"},
        {"role": "user", "content": [{"type": "input_text", "text": "<environment_context>sh</environment_context>"}]},
        {"type": "reasoning", "summary": [{"type": "summary_text", "text": "hm"}]},
        {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "look"}]},
        {"type": "function_call", "call_id": "a", "name": "t", "arguments": "{}"},
        {"type": "function_call_output", "call_id": "a", "output": "out"},
        {"type": "reasoning", "summary": [{"type": "summary_text", "text": "next"}]},
        {"type": "shell_call", "call_id": "b", "action": {"commands": ["ls"]}},
        {"type": "shell_call_output", "call_id": "b", "output": [{"stdout": "out"}]},
    ]});
    let expected = [["fix it", "hm\nlook", "{}"], ["fix it", "next", r#"{"commands":["ls"]}"#]];
    assert_eq!(hints("/responses", &body), expected);
}

#[test]
fn gemini_pairs_calls_without_ids_by_their_order() {
    let call = |n| json!({"functionCall": {"name": "t", "args": {"n": n}}});
    let result = json!({"functionResponse": {"name": "t", "response": {"output": "out"}}});
    let body = json!({"contents": [
        {"parts": [{"text": "fix it"}]},
        {"role": "model", "parts": [{"text": "hm", "thought": true}, call(1), call(2), call(3)]},
        {"role": "user", "parts": [result, result]},
        {"role": "model", "parts": [call(4)]},
        {"role": "user", "parts": [result]},
    ]});
    let expected = [r#"{"n":1}"#, r#"{"n":2}"#, r#"{"n":4}"#].map(|it| ["fix it", "hm", it]);
    assert_eq!(hints("/m:generateContent", &body), expected);
}

#[test]
fn long_texts_keep_the_parts_that_say_most() {
    let long = format!("first {} last", "é".repeat(Hints::MAX_BYTES));
    let body = json!({"messages": [
        {"role": "user", "content": long},
        {"role": "assistant", "content": long, "tool_calls": [{"id": "a", "function": {"arguments": long}}]},
        {"role": "tool", "tool_call_id": "a", "content": "out"},
    ]});
    let kept = hints("/chat/completions", &body).remove(0).map(|text| {
        assert!(text.len() <= Hints::MAX_BYTES);
        (text.starts_with("first"), text.ends_with("last"))
    });
    assert_eq!(kept, [(true, true), (false, true), (true, false)]);
}
