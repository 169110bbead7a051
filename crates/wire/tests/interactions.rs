//! The rules of Gemini's Interactions API.

use serde_json::{Value, json};
use weir_json::Document;
use weir_wire::provider::{Dialect, Endpoint, Meter, Request, Signal, ToolResult, Usage};

fn dialect() -> &'static dyn Dialect {
    Endpoint::of("POST", "localhost", "/interactions").expect("a dialect claims the path").dialect
}

/// Looks at the only result in `input`.
fn inspect<T>(input: &Value, look: impl Fn(Request<'_>, &ToolResult<'_>) -> T) -> T {
    let body = json!({"input": input}).to_string();
    let document = Document::parse(body.as_bytes()).expect("the body is JSON");
    let request = Request::new(dialect(), document.root()).expect("the body is an object");
    let [result] = request.results().try_into().expect("it has one result");
    look(request, &result)
}

#[test]
fn steps_and_turns_give_the_same_result_and_hints() {
    let said = |text| json!([{"type": "text", "text": text}]);
    let call = json!({"type": "function_call", "id": "a", "name": "grep", "arguments": {"q": 1}});
    let result =
        json!({"type": "function_result", "call_id": "a", "result": "x", "is_error": true});
    let steps = json!([
        {"type": "user_input", "content": said("task")},
        {"type": "thought", "summary": said("why")},
        {"type": "code_execution_result", "call_id": "b", "result": "seen"},
        call,
        result,
    ]);
    let turns = json!([
        {"role": "user", "content": "task"},
        {"role": "model", "content": [said("why")[0], call]},
        {"role": "user", "content": [result]},
    ]);
    for input in [steps, turns] {
        inspect(&input, |request, result| {
            assert_eq!((result.tool.as_deref(), result.failed), (Some("grep"), true));
            let hints = request.transcript(&request.results()).hints(result);
            assert_eq!([hints.task, hints.thought, hints.arguments], ["task", "why", r#"{"q":1}"#]);
        });
    }
}

#[test]
fn media_is_weighed_and_hashed_by_its_data_and_stays_beside_a_page() {
    for kind in ["image", "audio", "video", "document"] {
        let block =
            |data: &str| json!({"type": kind, "mime_type": "a/b", "data": data.repeat(3000)});
        let step = |data| {
            let result = json!([{"type": "text", "text": "hi"}, block(data)]);
            json!({"type": "function_result", "call_id": "a", "result": result})
        };
        inspect(&step("AAAA"), |_, result| {
            assert_eq!((result.readable_bytes(), result.media_bytes()), (2, 9000), "{kind}");
            let page: Value = result.edits(r#""p""#, true).next().unwrap().1.parse().unwrap();
            assert_eq!(page, json!([{"type": "text", "text": "p"}, block("AAAA")]));
            assert_ne!(result.fingerprint(), inspect(&step("BBBB"), |_, it| it.fingerprint()));
        });
    }
}

#[test]
fn a_streams_counts_are_final_once_it_has_stopped() {
    let running = json!({"event_type": "step.stop", "usage": {"total_input_tokens": 300}});
    let usage = json!({
        "total_input_tokens": 300, "total_cached_tokens": 200, "total_tool_use_tokens": 7,
        "total_output_tokens": 30, "total_thought_tokens": 20, "initial_input_tokens": 120,
    });
    let interaction = json!({"status": "requires_continuation", "usage": usage});
    let completed = json!({"event_type": "interaction.completed", "interaction": interaction});
    let read = |events: &[&Value]| {
        let mut meter = Meter::new(dialect());
        let signals: Vec<_> =
            events.iter().map(|it| meter.event(it.to_string().as_bytes())).collect();
        (signals, meter.finish())
    };

    let (_, broken) = read(&[&running]);
    assert_eq!((broken.context, broken.is_final), (Some(300), false));
    let (signals, whole) = read(&[&running, &completed]);
    assert_eq!(signals, [Signal::Content, Signal::End]);
    let expected = Usage { input: 107, cache_read: 200, output: 50, ..Usage::default() };
    assert_eq!((whole.usage, whole.context), (Some(expected), Some(177)));
    assert!(whole.is_final && whole.calls_tools);
}
