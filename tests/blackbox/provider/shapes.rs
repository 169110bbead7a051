//! Every shape of tool result is cut, and nothing around it changes.

use serde_json::{Value, json};

use crate::support::pages::{content, items};
use crate::support::samples::{prose, rows};
use crate::support::{CAP, Dialect, Home, ITEMS, MESSAGES, Provider, assert_includes};

/// Spacing, order and spellings that would not survive being parsed and printed.
const ODD: &str = r#" "tools" : [ {"properties":{"why":{},"answer":{}}} ],"seed":18446744073709551617, "p":0.10,"s":"\u00e9\/" "#;

/// Each shape is a request's path, the key of its list of messages, and the list's one entry, in
/// which `@` stands for the result's text.
const SHAPES: [(&str, &str, &str); 17] = [
    ("/v1/chat/completions", "messages", r#"{"role":"tool","tool_call_id":"a","content":@}"#),
    (
        "/v1/chat/completions",
        "messages",
        r#"{"role":"tool","tool_call_id":"b","content":[{"type":"text","text":@}]}"#,
    ),
    ("/v1/chat/completions", "messages", r#"{"role":"function","name":"f","content":@}"#),
    ("/v1/responses", "input", r#"{"type":"function_call_output","call_id":"c","output":@}"#),
    (
        "/v1/responses",
        "input",
        r#"{"type":"function_call_output","output":[{"type":"input_text","text":@}]}"#,
    ),
    ("/v1/responses", "input", r#"{"type":"custom_tool_call_output","call_id":"d","output":@}"#),
    (
        "/v1/responses",
        "input",
        r#"{"type":"shell_call_output","call_id":"e","output":[{"stdout":@,"stderr":"","outcome":{"type":"exit","exit_code":0}}]}"#,
    ),
    ("/v1/responses", "input", r#"{"type":"local_shell_call_output","id":"f","output":@}"#),
    ("/v1/responses", "input", r#"{"type":"apply_patch_call_output","call_id":"g","output":@}"#),
    (
        "/v1/messages?beta=true",
        "messages",
        r#"{"content":[{"type":"tool_result","tool_use_id":"j","content":@,"cache_control":{"type":"ephemeral"}}]}"#,
    ),
    (
        "/v1/messages",
        "messages",
        r#"{"content":[{"type":"tool_result","tool_use_id":"k","content":[{"type":"text","text":@,"cache_control":{"type":"ephemeral"}}]}]}"#,
    ),
    (
        "/v1/messages",
        "messages",
        r#"{"content":[{"type":"tool_result","tool_use_id":"l","content":[{"type":"text","text":@},{"type":"image","source":{"type":"base64","data":"AAAA"}},{"type":"tool_reference","tool_name":"f"}]}]}"#,
    ),
    (
        "/v1/messages/count_tokens",
        "messages",
        r#"{"content":[{"type":"tool_result","tool_use_id":"m","content":@}]}"#,
    ),
    (
        "/v1beta/models/m:generateContent",
        "contents",
        r#"{"parts":[{"functionResponse":{"name":"f","response":{"output":@}},"thoughtSignature":"c2ln"}]}"#,
    ),
    (
        "/v1beta/models/m:streamGenerateContent?alt=sse",
        "contents",
        r#"{"parts":[{"function_response":{"id":"n","name":"f","response":{"content":@}}}]}"#,
    ),
    (
        "/v1beta/models/m:generateContent",
        "contents",
        r#"{"parts":[{"functionResponse":{"id":"o","name":"f","response":{"output":@},"parts":[{"inlineData":{"data":"AAAA"}}]}}]}"#,
    ),
    (
        "/v1beta/models/m:countTokens",
        "contents",
        r#"{"parts":[{"functionResponse":{"id":"p","name":"f","response":{"output":@}}}]}"#,
    ),
];

#[tokio::test]
async fn only_the_text_of_a_large_result_changes() {
    let (provider, text) = (Provider::start().await, prose(200));
    let weir = provider.behind(&Home::new()).await;

    for (path, list, entry) in SHAPES {
        let template = format!("{{{ODD},\n\"{list}\": [ {entry} ] }}\n");
        let small = template.replace('@', r#""caf\u00e9""#);
        assert_eq!(provider.receives(weir.call(path).post(&small)).await, small);

        let large = template.replace('@', &json!(text).to_string());
        let sent = provider.receives(weir.call(path).post(large)).await;
        let (before, after) = template.split_once('@').unwrap();
        let page = sent.strip_prefix(before).and_then(|rest| rest.strip_suffix(after));
        let page: String = serde_json::from_str(page.expect(&sent)).unwrap();
        assert!(page.len() <= CAP && page.len() > CAP / 2, "{entry}: {}", page.len());
        assert!(text.starts_with(content(&page)), "{entry}");
    }
}

#[tokio::test]
async fn documents_search_results_and_many_blocks_share_one_cap() {
    let provider = Provider::start().await;
    let weir = provider.behind(&Home::new()).await;
    let block = |lines| json!({"type": "text", "text": prose(lines)});

    for blocks in [
        json!([{"type": "document", "source": {"type": "text", "data": prose(200)}}]),
        json!([{"type": "document", "source": {"type": "content", "content": [block(200)]}}]),
        json!([{"type": "search_result", "source": "s", "title": "t", "content": [block(200)]}]),
        json!(vec![block(20); 9]),
    ] {
        let result =
            json!({"type": "tool_result", "tool_use_id": "a", "content": blocks, "is_error": true});
        let call = weir.call(MESSAGES).post(json!({"messages": [{"content": [result]}]}));
        let sent: Value = provider.receives(call).await.parse().unwrap();
        let result = &sent["messages"][0]["content"][0];
        let [block] = &result["content"].as_array().unwrap()[..] else { panic!("{result}") };
        let page = block["text"].as_str().unwrap();
        assert!(
            page.len() <= CAP && page.contains("The river rose") && page.contains("w1_"),
            "{page}"
        );
        assert_eq!(result["is_error"], true);
    }
}

#[tokio::test]
async fn a_structured_gemini_result_stays_an_object() {
    let provider = Provider::start().await;
    let weir = provider.behind(&Home::new()).await;
    let reply = json!({"name": "f", "response": {"rows": rows(500), "next": "p2"}});
    let request = json!({"contents": [{"parts": [{"functionResponse": reply}]}]});

    let sent: Value =
        provider.receives(weir.call(Dialect::Gemini.path()).post(request)).await.parse().unwrap();
    let expected =
        json!({"rows": rows(ITEMS), "next": "p2", "_weir": {"shown": ITEMS, "total": 500}});
    assert_includes(&sent["contents"][0]["parts"][0]["functionResponse"]["response"], &expected);
}

#[tokio::test]
async fn json_in_a_string_is_cut_by_its_items() {
    let provider = Provider::start().await;
    let weir = provider.behind(&Home::new()).await;

    let page = provider.reads(weir.call(MESSAGES), "t", &json!(rows(500)).to_string()).await;
    assert_eq!(items(&page.parse().unwrap()), rows(ITEMS));
}

#[tokio::test]
async fn what_is_no_tool_result_is_never_cut() {
    let provider = Provider::start().await;
    let weir = provider.behind(&Home::new()).await;
    let text = prose(200);
    let blocks = json!([
        {"type": "text", "text": text},
        {"type": "web_search_tool_result", "tool_use_id": "a", "content": text},
        {"type": "tool_use", "id": "b", "name": "t", "input": {"content": text}},
        {"type": "tool_result", "tool_use_id": "b"},
    ]);
    let screen =
        json!({"type": "computer_call_output", "call_id": "a", "output": {"image_url": text}});

    for (dialect, request) in [
        (Dialect::Messages, json!({"system": text, "messages": [{"content": blocks}]})),
        (Dialect::Chat, json!({"messages": [{"role": "user", "content": text}]})),
        (Dialect::Responses, json!({"input": text})),
        (Dialect::Responses, json!({"input": [screen]})),
        (Dialect::Gemini, json!({"contents": [{"parts": [{"text": text}]}]})),
    ] {
        assert_eq!(
            provider.receives(weir.call(dialect.path()).post(&request)).await,
            request.to_string()
        );
    }
}

#[tokio::test]
async fn a_failed_status_gets_a_page_that_shows_the_end() {
    let provider = Provider::start().await;
    let weir = provider.behind(&Home::new()).await;
    let text = prose(400);
    for (status, has_failed) in [("failed", true), ("completed", false)] {
        let result = json!({"type": "tool_result", "tool_use_id": status, "content": text, "status": status});
        let call = weir.call(MESSAGES).post(json!({"messages": [{"content": [result]}]}));
        assert_eq!(provider.receives(call).await.contains("on day 400,"), has_failed, "{status}");
    }
}

#[tokio::test]
async fn a_typed_block_stays_beside_the_page_in_every_request() {
    let provider = Provider::start().await;
    let weir = provider.behind(&Home::new()).await;
    let state = json!({"type": "browser_state", "tabs": []});
    let blocks = json!([{"type": "text", "text": prose(200)}, state]);
    let result = json!({"type": "tool_result", "tool_use_id": "a", "content": blocks});
    for _ in 0..2 {
        let call = weir.call(MESSAGES).post(json!({"messages": [{"content": [result]}]}));
        let sent: Value = provider.receives(call).await.parse().unwrap();
        let blocks = &sent["messages"][0]["content"][0]["content"];
        assert!(blocks[0]["text"].as_str().unwrap().contains("w1_"));
        assert_eq!(blocks[1], state);
    }
}

#[tokio::test]
async fn a_requests_browser_states_share_one_bound_and_keep_their_forms() {
    let provider = Provider::start().await;
    let weir = provider.behind(&Home::new()).await;
    // The state is as large as one may be, so that a cache mark would take it over.
    let state = |title: &str| {
        let tabs = json!([{"tab_id": "1", "active": true}, {"tab_id": "2", "title": title}]);
        json!({"type": "browser_state", "tabs": tabs})
    };
    let mut state = state(&"t".repeat(8 * 1024 - state("").to_string().len()));
    let tabs_sent = async |state: &Value| -> Vec<usize> {
        let blocks = json!([{"type": "text", "text": prose(200)}, state]);
        let results = ["a", "b", "c"]
            .map(|id| json!({"type": "tool_result", "tool_use_id": id, "content": blocks}));
        let call = weir.call(MESSAGES).post(json!({"messages": [{"content": results}]}));
        let sent: Value = provider.receives(call).await.parse().unwrap();
        let results = sent["messages"][0]["content"].as_array().unwrap().iter();
        results.map(|result| result["content"][1]["tabs"].as_array().unwrap().len()).collect()
    };

    assert_eq!(tabs_sent(&state).await, [1, 1, 2]);
    state["cache_control"] = json!({"type": "ephemeral"});
    assert_eq!(tabs_sent(&state).await, [1, 1, 2]);
}
