//! The rules of the dialects for Bedrock and Ollama.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};
use weir_json::Document;
use weir_json::splice::edited;
use weir_wire::provider::{Endpoint, Meter, Request, Signal, TurnReport};

const CONVERSE: &str = "/model/m/converse";
const INVOKE: &str = "/model/m/invoke";
const OLLAMA: &str = "/api/chat";

fn endpoint(path: &str) -> Endpoint {
    Endpoint::of("POST", "localhost", path).expect("a dialect claims the path")
}

fn with_request<T>(path: &str, body: &Value, look: impl Fn(Request<'_>, &[u8]) -> T) -> T {
    let body = body.to_string().into_bytes();
    let document = Document::parse(&body).expect("the body is JSON");
    look(Request::new(endpoint(path).dialect, document.root()).expect("it is an object"), &body)
}

/// `body` with the page `p` in the place of each result.
fn cut(path: &str, body: &Value, keep_media: bool) -> Value {
    with_request(path, body, |request, body| {
        let results = request.results();
        let edits = results.iter().flat_map(|result| result.edits(r#""p""#, keep_media));
        serde_json::from_slice(&edited(body, edits.collect())).expect("it is still JSON")
    })
}

fn stream(path: &str, events: &[Value]) -> (Vec<Signal>, TurnReport) {
    let mut meter = Meter::new(endpoint(path).dialect);
    let signals = events.iter().map(|event| meter.event(event.to_string().as_bytes())).collect();
    (signals, meter.finish())
}

fn counts(report: &TurnReport) -> Option<[u64; 4]> {
    let usage = report.usage.filter(|_| report.is_final)?;
    Some([usage.input, usage.cache_read, usage.cache_write, usage.output])
}

fn converse(content: &Value) -> Value {
    let result = json!({"toolResult": {"toolUseId": "a", "status": "error", "content": content}});
    json!({"messages": [{"role": "user", "content": [result]}]})
}

#[test]
fn a_path_names_the_model_the_purpose_and_whether_it_streams() {
    let arn = "arn:aws:bedrock:eu-west-1:1:inference-profile/eu.nova";
    for (path, expected) in [
        ("/gateway/model/a.b-v1:0/converse".to_owned(), "Converse Turn a.b-v1:0 false".to_owned()),
        ("/model/m/count-tokens".to_owned(), "InvokeModel Count m false".to_owned()),
        (format!("/model/{arn}/converse-stream"), format!("Converse Turn {arn} true")),
        (
            format!("/model/{}/invoke-with-response-stream", arn.replace('/', "%2F")),
            format!("InvokeModel Turn {arn} true"),
        ),
    ] {
        let Endpoint { dialect, purpose, model, streams, .. } = endpoint(&path);
        assert_eq!(format!("{dialect:?} {purpose:?} {} {streams}", model.unwrap()), expected);
        let renamed = dialect.path_with_model(&path, "x:1/y?").unwrap();
        let (_, action) = path.rsplit_once('/').unwrap();
        assert!(renamed.ends_with(&format!("/model/x%3A1%2Fy%3F/{action}")), "{renamed}");
    }
    for path in ["/model/invoke", "/agents/a/invoke", "/model/m/invoke-with-bidirectional-stream"] {
        assert!(Endpoint::of("POST", "localhost", path).is_none(), "{path}");
    }
}

#[test]
fn converse_counts_every_kind_of_text_and_keeps_its_media() {
    let notes = "a line of notes\n".repeat(100);
    let image = json!({"image": {"format": "png", "source": {"bytes": "AAAA".repeat(100)}}});
    let video = json!({"video": {"format": "mp4", "source": {"s3Location": {"uri": "s3://b/v"}}}});
    let body = converse(&json!([
        {"text": "one"},
        image,
        {"json": {"two": 2}},
        {"searchResult": {"source": "s", "title": "three", "content": [{"text": "four"}]}},
        {"document": {"name": "n", "source": {"text": "five"}}},
        {"document": {"name": "n", "format": "txt", "source": {"bytes": STANDARD.encode(&notes)}}},
        video,
    ]));
    with_request(CONVERSE, &body, |request, _| {
        let [result] = &request.results()[..] else { panic!("there is one result") };
        let text = format!("one\n{{\"two\":2}}\nthree\n[s]\nfour\nfive\n{notes}");
        assert_eq!((result.document(true), result.media_bytes(), result.failed), (text, 300, true));
    });
    assert_eq!(cut(CONVERSE, &body, true), converse(&json!([{"text": "p"}, image, video])));
    assert_eq!(cut(CONVERSE, &body, false), converse(&json!([{"text": "p"}])));
}

#[test]
fn the_result_of_a_tool_that_bedrock_ran_is_left_alone() {
    let mut body = converse(&json!([{"text": "seen"}]));
    body["messages"][0]["role"] = json!("assistant");
    assert_eq!(cut(CONVERSE, &body, true), body);
}

#[test]
fn ollama_names_each_result_and_keeps_its_images() {
    let calls = ["first", "second", "third"].map(|name| json!({"function": {"name": name}}));
    let history = |content: &str, images: Value| {
        json!({"messages": [
            {"role": "assistant", "tool_calls": calls},
            {"role": "tool", "content": content, "images": images},
            {"role": "tool", "content": content, "tool_name": "named"},
            {"role": "tool", "content": content},
        ]})
    };
    let images = json!(["AAAA".repeat(1000)]);
    let mut body = history("text", images.clone());
    body["messages"][1]["note"] = json!("n".repeat(3000));
    let found = with_request(OLLAMA, &body, |request, _| {
        let results = request.results();
        results
            .iter()
            .map(|it| format!("{} {}", it.tool.as_ref().unwrap(), it.media_bytes()))
            .collect::<Vec<_>>()
    });
    assert_eq!(found, ["first 3000", "named 0", "third 0"]);
    assert_eq!(cut(OLLAMA, &body, true), history("p", images.clone()));
    assert_eq!(cut(OLLAMA, &body, false), history("p", json!([])));

    let blocks = |text| json!({"messages": [{"role": "tool", "content": [{"type": "text", "text": text}], "images": images}]});
    assert_eq!(cut(OLLAMA, &blocks("text"), true), blocks("p"));
}

#[test]
fn hints_come_from_the_task_the_reasoning_and_the_call() {
    let reasoning =
        json!({"reasoningContent": {"reasoningText": {"text": "why", "signature": "s"}}});
    let converse = json!({"messages": [
        {"role": "user", "content": [{"guardContent": {"text": {"text": "task"}}}]},
        {"role": "assistant", "content": [reasoning, {"toolUse": {"toolUseId": "a", "name": "f", "input": {"q": 1}}}]},
        {"role": "user", "content": [{"toolResult": {"toolUseId": "a", "content": [{"text": "r"}]}}]},
    ]});
    let ollama = json!({"messages": [
        {"role": "user", "content": "task"},
        {"role": "assistant", "thinking": "why", "tool_calls": [{"function": {"name": "f", "arguments": {"q": 1}}}]},
        {"role": "tool", "content": "r"},
    ]});
    for (path, body) in [(CONVERSE, &converse), (INVOKE, &converse), (OLLAMA, &ollama)] {
        with_request(path, body, |request, _| {
            let results = request.results();
            let hints = request.transcript(&results).hints(&results[0]);
            assert_eq!([hints.task, hints.thought, hints.arguments], ["task", "why", r#"{"q":1}"#]);
            assert_eq!(results[0].tool.as_deref(), Some("f"));
        });
    }
}

#[test]
fn a_limit_goes_where_the_format_has_it() {
    let thinking = json!({"thinking": {"budget_tokens": 3}});
    for (path, body, place, least) in [
        (
            CONVERSE,
            json!({"additionalModelRequestFields": thinking}),
            "/inferenceConfig/maxTokens",
            4,
        ),
        (INVOKE, json!({"anthropic_version": "v", "max_tokens": 9}), "/max_tokens", 1),
        (INVOKE, json!({"messages": [{"content": "hi"}]}), "/max_completion_tokens", 1),
        (
            INVOKE,
            json!({"messages": [{"content": [{"text": "hi"}]}], "inferenceConfig": {"max_new_tokens": 9}}),
            "/inferenceConfig/max_new_tokens",
            1,
        ),
        (OLLAMA, json!({"options": {"num_predict": -1}}), "/options/num_predict", 1),
        (OLLAMA, json!({"options": null}), "/options/num_predict", 1),
    ] {
        with_request(path, &body, |request, bytes| {
            let limited = edited(bytes, request.overrides(&[]).edits(Some(5), None));
            let limited: Value = serde_json::from_slice(&limited).unwrap();
            assert_eq!(limited.pointer(place), Some(&json!(5)), "{limited}");
            assert_eq!(request.output_limit().least, least);
        });
    }
}

#[test]
fn a_request_may_ask_for_a_window() {
    let betas = json!({"anthropic_beta": ["other", "context-1m-2025-08-07"]});
    for (path, body, window) in [
        (CONVERSE, json!({"additionalModelRequestFields": betas}), Some(1_000_000)),
        (INVOKE, betas, Some(1_000_000)),
        (OLLAMA, json!({"options": {"num_ctx": 8192}}), Some(8192)),
        (OLLAMA, json!({"options": {"num_ctx": 0}}), None),
    ] {
        assert_eq!(with_request(path, &body, |request, _| request.window()), window, "{body}");
    }
}

#[test]
fn a_converse_turn_is_finished_before_its_usage_comes() {
    let usage = json!({"inputTokens": 1, "cacheReadInputTokens": 2, "cacheWriteInputTokens": 3, "outputTokens": 4});
    let events = [
        json!({"start": {"toolUse": {}}}),
        json!({"stopReason": "tool_use"}),
        json!({"usage": usage}),
    ];
    let (signals, report) = stream(CONVERSE, &events);
    assert_eq!(signals, [Signal::Content, Signal::Finished, Signal::End]);
    assert_eq!((counts(&report), report.calls_tools), (Some([1, 2, 3, 4]), true));
}

#[test]
fn converse_tells_a_write_for_an_hour_from_others() {
    let details = json!([{"ttl": "1h", "inputTokens": 2}, {"ttl": "5m", "inputTokens": 1}]);
    let usage = json!({"cacheWriteInputTokens": 3, "cacheDetails": details});
    let usage = stream(CONVERSE, &[json!({"usage": usage})]).1.usage.unwrap();
    assert_eq!((usage.cache_write, usage.cache_write_1h), (3, 2));
}

#[test]
fn bedrocks_own_counts_stand_in_only_for_a_model_that_gives_none() {
    let metrics =
        json!({"inputTokenCount": 10, "cacheReadInputTokenCount": 20, "outputTokenCount": 40});
    let nova = json!({"inputTokens": 1, "cacheWriteInputTokenCount": 3, "outputTokens": 4});
    for (mut chunk, expected) in [
        (json!({"choices": [{"finish_reason": "stop"}]}), [10, 20, 0, 40]),
        (
            json!({"choices": [], "usage": {"prompt_tokens": 1, "completion_tokens": 4}}),
            [1, 0, 0, 4],
        ),
        (json!({"metadata": {"usage": nova}}), [1, 0, 3, 4]),
    ] {
        chunk["amazon-bedrock-invocationMetrics"] = metrics.clone();
        let (signals, report) =
            stream(INVOKE, &[json!({"bytes": STANDARD.encode(chunk.to_string())})]);
        assert_eq!((signals, counts(&report)), (vec![Signal::End], Some(expected)), "{chunk}");
    }
}
