//! What keeps its type, or its place, when a result is cut.

use serde_json::{Value, json};
use weir_wire::provider::Apart;

use crate::formats::{CAP, Format, tool_result};

fn long() -> String {
    "The river rose. ".repeat(1000)
}

fn text(text: &str) -> Value {
    json!({"type": "text", "text": text})
}

fn output(output: Value) -> Value {
    let mut item = json!({"type": "function_call_output", "call_id": "a"});
    item["output"] = output;
    item
}

fn found(source: &str) -> Value {
    json!({"type": "search_result", "source": source, "title": "T", "citations": {"enabled": true}, "content": [text(&long())]})
}

fn browser(others: usize) -> Value {
    let tab =
        |id: usize| json!({"tab_id": id.to_string(), "title": "T", "url": "https://example.com/"});
    let mut tabs: Vec<_> = (0..=others).map(tab).collect();
    tabs[0]["active"] = true.into();
    json!({"type": "browser_state", "tabs": tabs})
}

fn shell(commands: &[(&str, Value)]) -> Value {
    let command = |(stdout, outcome): &(&str, Value)| json!({"stdout": stdout, "stderr": "", "outcome": outcome});
    json!({"type": "shell_call_output", "call_id": "a", "output": commands.iter().map(command).collect::<Value>()})
}

fn exit(code: u8) -> Value {
    json!({"type": "exit", "exit_code": code})
}

/// The payload that goes on when `holder` is cut.
fn cut(holder: &Value, apart: Apart) -> Value {
    let (format, payload) = match holder["type"].as_str() {
        Some("tool_result") => (Format::Messages, "/messages/0/content/0/content"),
        _ => (Format::Responses, "/input/0/output"),
    };
    let held = format.hold_apart(holder, apart).expect("it is a result");
    let forwarded: Value = held.forwarded.parse().expect("JSON goes on");
    forwarded.pointer(payload).expect("the payload stays").clone()
}

#[test]
fn ciphertext_is_media_and_prose_in_its_place_is_text() {
    let sealed = |data| json!({"type": "encrypted_content", "encrypted_content": data});
    let block = sealed("gAAA".repeat(CAP));
    let held = Format::Responses.hold(&output(json!([block]))).unwrap();
    assert_eq!((held.readable, held.media / CAP), (0, 3));

    let page = json!({"type": "input_text", "text": "the page"});
    let both = output(json!([{"type": "input_text", "text": long()}, block]));
    assert_eq!(cut(&both, Apart::Blocks), json!([page, block]));
    assert_eq!(Format::Responses.hold(&both).unwrap().stored, long());
    assert_eq!(cut(&output(json!([sealed(long())])), Apart::Blocks), json!([page]));
}

#[test]
fn a_browser_state_stays_whole_or_is_text_and_keeps_its_active_tab() {
    let result = tool_result(json!([text(&long()), browser(3)]));
    for (apart, kept) in [(Apart::Blocks, 3), (Apart::ActiveTab, 0)] {
        assert_eq!(cut(&result, apart), json!([text("the page"), browser(kept)]));
        let stored = Format::Messages.hold_apart(&result, apart).unwrap().stored;
        assert_eq!(stored.contains("browser_state"), apart == Apart::ActiveTab);
    }
}

#[test]
fn a_page_of_search_results_can_be_cited_but_not_as_the_first_of_several() {
    let mut page = found("https://a.example");
    page["content"] = json!([text("the page")]);
    let one = tool_result(json!([found("https://a.example")]));
    assert_eq!(cut(&one, Apart::Blocks), json!([page]));

    let two = tool_result(json!([found("https://a.example"), found("https://b.example")]));
    (page["source"], page["title"]) = ("weir:page".into(), "Search results".into());
    assert_eq!(cut(&two, Apart::Blocks), json!([page]));
    assert!(Format::Messages.hold(&two).unwrap().stored.contains("https://b.example"));
}

#[test]
fn every_command_keeps_its_outcome_and_too_many_keep_the_first_failure() {
    let (long, timeout) = (long(), json!({"type": "timeout"}));
    let three = shell(&[(&long, exit(2)), ("ok", exit(0)), ("", timeout.clone())]);
    let moved = "[weir: Joined to the first output.]";
    let expected = shell(&[("the page", exit(2)), (moved, exit(0)), ("", timeout)]);
    assert_eq!(cut(&three, Apart::Blocks), expected["output"]);

    let mut many = vec![("a line", exit(0)); 2000];
    many[700].1 = exit(3);
    assert_eq!(cut(&shell(&many), Apart::Blocks), shell(&[("the page", exit(3))])["output"]);
}

#[test]
fn a_form_from_before_blocks_were_kept_is_sent_as_it_was() {
    let blocks = tool_result(json!([found("s"), browser(3)]));
    assert_eq!(cut(&blocks, Apart::default()), json!([text("the page")]));
    let stored = Format::Messages.hold_apart(&blocks, Apart::default()).unwrap().stored;
    assert!(stored.contains("browser_state"));
    let two = shell(&[(&long(), exit(2)), ("ok", exit(0))]);
    assert_eq!(cut(&two, Apart::default()), shell(&[("the page", exit(0))])["output"]);
}

#[test]
fn a_search_result_of_converse_keeps_its_kind() {
    let holder = |text: &str| {
        let found = json!({"source": "s", "title": "T", "content": [{"text": text}]});
        json!({"toolUseId": "a", "content": [{"searchResult": found}]})
    };
    let forwarded: Value =
        Format::Converse.hold(&holder(&long())).unwrap().forwarded.parse().unwrap();
    assert_eq!(forwarded["messages"][0]["content"][0]["toolResult"], holder("the page"));
}
