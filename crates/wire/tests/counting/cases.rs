//! Text in base64, text in many small pieces, and what stays beside a page.

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, URL_SAFE_NO_PAD};
use serde_json::{Map, Value, json};

use crate::formats::{CAP, Format, hold_reply, png, reply, tool_result};

fn log() -> String {
    "état: the river rose?>\n".repeat(1000)
}

#[test]
fn base64_that_is_declared_as_text_is_read_decoded() {
    let data = STANDARD.encode(log());
    let utf16: Vec<_> = log().encode_utf16().flat_map(u16::to_le_bytes).collect();
    let blob =
        |kind, data| reply(json!({"contents": [{"uri": "u", "mimeType": kind, "blob": data}]}));
    let file = |url: String| json!({"type": "function_call_output", "output": [{"type": "input_file", "file_data": url}]});
    let source = json!({"type": "base64", "media_type": "text/plain", "data": data});
    let inline =
        json!({"inline_data": {"mime_type": "text/csv", "data": URL_SAFE_NO_PAD.encode(log())}});
    for (format, holder) in [
        (Format::Mcp, blob("text/plain", data.clone())),
        (Format::Mcp, blob("application/x-ndjson", data.replace("Cs", "C\r\ns"))),
        (Format::Mcp, blob("Text/Plain; charset=utf-16le", STANDARD.encode(utf16))),
        (Format::Messages, tool_result(json!([{"type": "document", "source": source}]))),
        (Format::Gemini, json!({"name": "f", "parts": [inline]})),
        (Format::Responses, file(format!("data:text/plain;base64,{data}"))),
        (Format::Responses, file(format!("data:text/plain,{}", log().replace(' ', "%20")))),
    ] {
        let held = format.hold(&holder).unwrap();
        assert!(held.stored == log() && held.media == 0, "{format:?}: {:.80}", held.stored);
        assert!(held.forwarded.len() < 200, "{:.300}", held.forwarded);
    }
}

#[test]
fn an_image_is_media_beside_an_empty_text_or_under_a_default_type() {
    let blob = png() + &"AAAA".repeat(10_000);
    for resource in [
        json!({"uri": "u", "mimeType": "image/png", "text": "", "blob": blob}),
        json!({"uri": "u", "mimeType": "text/plain", "blob": blob}),
    ] {
        let held = Format::Mcp.hold(&reply(json!({"contents": [resource]}))).unwrap();
        assert_eq!((held.readable, held.media), (0, 30_309));
    }
}

#[test]
fn many_small_pieces_count_together() {
    let many = |entry: Value| vec![entry; 3000];
    let (uri, words) = (format!("file:///{}", "long/".repeat(30)), "some words ".repeat(10));
    let members: Map<_, _> = (0..3000).map(|at| (format!("word {at}"), Value::Null)).collect();
    let marked = json!({"type": "text", "text": "", "cache_control": {"type": words}});
    for (format, holder) in [
        (Format::Mcp, reply(json!({"contents": many(json!({"uri": uri, "blob": ""}))}))),
        (Format::Mcp, reply(json!({"contents": many(json!({"uri": uri, "blob": "AAAA"}))}))),
        (Format::Mcp, reply(json!({"contents": many(json!({"text": "", "mimeType": words}))}))),
        (
            Format::Mcp,
            reply(json!({"content": many(json!({"type": "text", "text": "", "n": words}))})),
        ),
        (Format::Mcp, json!({"error": members})),
        (Format::Messages, tool_result(many(marked).into())),
        (Format::Messages, tool_result(many(json!({"type": "image", "title": words})).into())),
        (Format::Messages, tool_result(many(json!({"type": "tool_reference", "n": words})).into())),
        (
            Format::Responses,
            json!({"type": "shell_call_output", "output": many(json!({"outcome": {"type": words}}))}),
        ),
    ] {
        let forwarded = format.hold(&holder).unwrap().forwarded;
        assert!(forwarded.len() < 2 * CAP, "{} bytes: {forwarded:.200}", forwarded.len());
    }
}

#[test]
fn the_framing_of_many_ordinary_blocks_is_free() {
    let block = json!({
        "type": "text", "text": "twenty bytes of text", "_meta": null, "data": "",
        "annotations": {"audience": ["assistant"]},
    });
    let held = Format::Mcp.hold(&reply(json!({"content": vec![block; 2000]}))).unwrap();
    assert_eq!(held.readable, 40_000);
}

#[test]
fn a_member_that_a_later_one_shadows_counts() {
    let members = format!(r#""isError":"{}","#, "word ".repeat(20)).repeat(1000);
    let held =
        hold_reply(&format!(r#"{{"result":{{{members}"isError":true,"content":[]}}}}"#)).unwrap();
    assert!(held.forwarded.len() < CAP && held.forwarded.contains(r#""isError":true"#));
}

#[test]
fn meta_is_free_up_to_its_bound_and_its_small_entries_stay() {
    let hold = |bytes| {
        let meta = json!({"task": "t-1", "widget": "x".repeat(bytes)});
        Format::Mcp.hold(&reply(json!({"content": [], "_meta": meta}))).unwrap()
    };
    assert_eq!(hold(16_000).readable, 0);
    let forwarded: Value = hold(17_000).forwarded.parse().unwrap();
    assert_eq!(forwarded["result"]["_meta"], json!({"task": "t-1"}));
}

#[test]
fn media_stays_beside_a_page_without_its_text() {
    let source = json!({"type": "base64", "media_type": "application/pdf", "data": png()});
    let document = json!({"type": "document", "title": "t", "context": log(), "source": source});
    let held = Format::Messages.hold(&tool_result(json!([document]))).unwrap();
    let kept = json!({"type": "document", "title": "t", "source": source});
    let expected = tool_result(json!([{"type": "text", "text": "the page"}, kept]));
    assert_eq!(held.forwarded.parse::<Value>().unwrap()["messages"][0]["content"][0], expected);
    assert_eq!((held.stored, held.media), (log(), 309));

    let held =
        Format::Mcp.hold(&reply(json!({"contents": [{"uri": log(), "blob": png()}]}))).unwrap();
    let kept = &held.forwarded.parse::<Value>().unwrap()["result"]["contents"][1];
    assert_eq!(kept, &json!({"uri": "weir:media", "blob": png()}));
}

#[test]
fn text_in_the_place_of_an_image_does_not_count_as_media_too() {
    let block = json!({"type": "image_url", "image_url": {"note": log()}});
    let held = Format::Chat.hold(&json!({"role": "tool", "content": [block]})).unwrap();
    assert!(held.readable >= log().len());
    assert!(held.media <= "{}".len(), "{}", held.media);
}

#[test]
fn a_holder_without_a_payload_is_a_result_only_if_it_has_text_elsewhere() {
    let holder = |note: &str| json!({"role": "tool", "content": null, "note": note});
    assert!(Format::Chat.hold(&holder("short")).is_none());
    let forwarded: Value = Format::Chat.hold(&holder(&log())).unwrap().forwarded.parse().unwrap();
    assert_eq!(forwarded["messages"][0], json!({"role": "tool", "content": "the page"}));
}
