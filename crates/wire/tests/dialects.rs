//! The rules of each provider dialect. A test picks its dialect by a path, as the server does.

use weir_json::Document;
use weir_json::splice::edited;
use weir_wire::provider::{
    Dialect, Endpoint, Meter, OutputLimit, Request, Signal, ToolResult, TurnReport, Usage,
};

const CHAT: &str = "/chat/completions";
const GEMINI: &str = "/m:generateContent";
const MESSAGES: &str = "/messages";
const RESPONSES: &str = "/responses";

fn dialect(path: &str) -> &'static dyn Dialect {
    Endpoint::of("POST", "localhost", path).expect("a dialect claims the path").dialect
}

fn with_request<T>(path: &str, body: &str, look: impl Fn(Request<'_>) -> T) -> T {
    let document = Document::parse(body.as_bytes()).expect("the body is JSON");
    look(Request::new(dialect(path), document.root()).expect("the body is an object"))
}

fn inspect<T>(path: &str, body: &str, look: impl Fn(&ToolResult<'_>) -> T) -> Vec<T> {
    with_request(path, body, |request| request.results().iter().map(&look).collect())
}

fn read(path: &str, body: &str) -> TurnReport {
    let mut meter = Meter::new(dialect(path));
    meter.body(body.as_bytes());
    meter.finish()
}

#[test]
fn the_end_of_a_path_picks_the_dialect_and_the_purpose() {
    for (method, path, expected) in [
        ("POST", "/openai/v1/Chat/Completions/", Some("Chat Turn")),
        ("POST", "/v1/responses/compact", Some("Responses Compaction")),
        ("GET", "/v1/responses/compact", Some("Responses Retrieval")),
        ("POST", "/v1/models/claude:streamRawPredict", Some("Messages Turn")),
        ("POST", "/v1/models/count-tokens:rawPredict", Some("Messages Count")),
        ("POST", "/v1beta/models/gemini:countTokens", Some("Gemini Count")),
        ("POST", "/v1/publishers/mistralai/models/m:rawPredict", Some("Mistral Turn")),
        ("POST", "/v1/endpoints/7:streamRawPredict", Some("Chat Turn")),
        ("POST", "/v1beta/interactions", Some("Interactions Turn")),
        ("GET", "/v1beta/interactions/i", Some("Interactions Retrieval")),
        ("POST", "/v1beta/interactions/i/cancel", Some("Interactions Retrieval")),
        ("DELETE", "/v1beta/interactions/i", None),
        ("POST", "/v1/threads/t/messages", None),
    ] {
        let found = Endpoint::of(method, "localhost", path);
        let found = found.map(|found| format!("{:?} {:?}", found.dialect, found.purpose));
        assert_eq!(found.as_deref(), expected, "{method} {path}");
    }
}

#[test]
fn only_mistrals_own_host_has_its_dialect() {
    for (host, expected) in [
        ("api.mistral.ai", "Mistral"),
        ("Codestral.Mistral.AI", "Mistral"),
        ("notmistral.ai", "Chat"),
    ] {
        let found = Endpoint::of("POST", host, CHAT).unwrap();
        assert_eq!(format!("{:?}", found.dialect), expected, "{host}");
    }
    assert!(Endpoint::of("POST", "api.mistral.ai", "/v1/embeddings").is_none());
}

#[test]
fn a_result_without_an_id_is_known_by_what_its_history_means() {
    let fingerprint = |first: &str, response: &str| {
        let reply = format!(r#"{{"functionResponse":{{"name":"f","response":{response}}}}}"#);
        inspect(GEMINI, &format!(r#"{{"contents":[{{"parts":[{first},{reply}]}}]}}"#), |result| {
            hex::encode(result.fingerprint())
        })
    };
    let usual = fingerprint(r#"{"text":"é","thought":true}"#, r#"{"a":[1],"b":2}"#);
    assert_eq!(
        usual,
        fingerprint(r#"{ "thought": true, "text": "\u00e9" }"#, r#"{"b": 2, "a": [ 1 ]}"#)
    );
    assert_ne!(usual, fingerprint(r#"{"text":"e","thought":true}"#, r#"{"a":[1],"b":2}"#));
    assert_ne!(usual, fingerprint(r#"{"text":"é","thought":true}"#, r#"{"a":[],"b":2}"#));
}

#[test]
fn a_documents_title_counts_as_text_and_its_image_as_media() {
    let body = r#"{"messages":[{"content":[{"type":"tool_result","tool_use_id":"a","content":[
            {"type":"document","title":"four","context":"fives","source":{"type":"content","content":[
                {"type":"text","text":"hi"},{"type":"image","source":{"data":"AAAAAAAA"}}]}}]}]}]}"#;
    assert_eq!(
        inspect(MESSAGES, body, |result| (result.readable_bytes(), result.media_bytes())),
        [(11, 6)]
    );
}

#[test]
fn stored_items_are_results_and_what_the_provider_ran_is_not() {
    let body = r#"{"items":[{"type":"mcp_call","id":"a","output":"seen"},
            {"type":"function_call_output","call_id":"b","output":"new"}]}"#;
    assert_eq!(inspect(RESPONSES, body, |result| result.document(true)), ["new"]);
}

#[test]
fn media_without_its_usual_data_is_known_by_what_it_means() {
    let fingerprint = |image: &str| {
        let block = format!(r#"{{"type":"image_url","image_url":{image}}}"#);
        let body = format!(r#"{{"messages":[{{"role":"tool","content":[{block}]}}]}}"#);
        inspect(CHAT, &body, |result| hex::encode(result.fingerprint()))
    };
    assert_eq!(fingerprint(r#"{"id":"a"}"#), fingerprint(r#"{ "id": "a" }"#));
    assert_ne!(fingerprint(r#"{"id":"a"}"#), fingerprint(r#"{"id":"b"}"#));
}

#[test]
fn a_page_with_a_byte_order_mark_goes_in_as_a_string() {
    let body = r#"{"contents":[{"parts":[{"functionResponse":{"response":{}}}]}]}"#;
    let payload = |result: &ToolResult<'_>| result.edits("\"\u{feff}{}\"", true).next().unwrap().1;
    assert_eq!(inspect(GEMINI, body, payload), ["{\"output\":\"\u{feff}{}\"}"]);
}

#[test]
fn overrides_land_in_place_after_earlier_edits() {
    let cases = [
        (
            CHAT,
            r#"{"messages":[{"role":"tool","content":"long"}],"model":"big","stream":true}"#,
            r#"{"messages":[{"role":"tool","content":"p"}],"model":"m","stream":true,"stream_options":{"include_usage":true},"max_completion_tokens":5}"#,
        ),
        (
            RESPONSES,
            r#"{"model":"","input":{"type":"shell_call_output","output":""},"max_output_tokens":9}"#,
            r#"{"model":"m","input":{"type":"shell_call_output","output":"p"},"max_output_tokens":5}"#,
        ),
        (MESSAGES, r#"{"max_tokens":4}"#, r#"{"max_tokens":4}"#),
        (GEMINI, r#"{"request":1}"#, r#"{"request":1,"generationConfig":{"maxOutputTokens":5}}"#),
    ];
    for (path, body, expected) in cases {
        let document = Document::parse(body.as_bytes()).unwrap();
        let request = Request::new(dialect(path), document.root()).unwrap();
        let pages = request.results().into_iter().flat_map(|result| result.edits("\"p\"", true));
        let edits: Vec<_> = pages.chain(request.ask_for_usage()).collect();
        let overrides = request.overrides(&edits).edits(Some(5), Some("m"));
        assert_eq!(edited(&edited(body.as_bytes(), edits), overrides), expected.as_bytes());
    }
}

#[test]
fn each_dialect_has_its_own_fields_for_output() {
    for (path, body, asked, least, answers) in [
        (CHAT, r#"{"max_tokens":7,"max_completion_tokens":9.0,"n":2}"#, Some(9), 1, 2),
        (RESPONSES, r#"{"max_tokens":7}"#, None, 16, 1),
        (MESSAGES, r#"{"max_tokens":7,"thinking":{"budget_tokens":4}}"#, Some(7), 5, 1),
        (
            GEMINI,
            r#"{"generation_config":{"maxOutputTokens":"7","candidate_count":3}}"#,
            Some(7),
            1,
            3,
        ),
    ] {
        #[expect(
            clippy::redundant_closure_for_method_calls,
            reason = "the method is not general over lifetimes"
        )]
        let limit = with_request(path, body, |request| request.output_limit());
        assert_eq!(limit, OutputLimit { asked, least, answers }, "{path}");
    }
}

#[test]
fn a_compaction_inside_a_turn_is_paid_for_and_the_last_pass_is_the_context() {
    let body = r#"{"usage":{"input_tokens":50,"output_tokens":5,"iterations":[
            {"type":"compaction","input_tokens":900,"output_tokens":70},
            {"type":"message","input_tokens":20,"output_tokens":2},
            {"type":"message","input_tokens":30,"output_tokens":3}]}}"#;
    let TurnReport { usage, context, .. } = read(MESSAGES, body);
    assert_eq!(
        (usage, context),
        (Some(Usage { input: 950, output: 75, ..Usage::default() }), Some(33))
    );
}

#[test]
fn a_failed_turn_says_nothing_of_the_context() {
    let report = read(RESPONSES, r#"{"status":"failed","usage":{"input_tokens":0}}"#);
    assert_eq!((report.usage, report.context), (Some(Usage::default()), None));
}

#[test]
fn an_error_is_never_taken_for_the_chunk_of_usage() {
    let signal = |event: &str| Meter::new(dialect(CHAT)).event(event.as_bytes());
    assert_eq!(signal(r#"{"choices":[],"usage":{}}"#), Signal::UsageOnly);
    assert_eq!(signal(r#"{"error":{},"usage":{}}"#), Signal::Content);
}
