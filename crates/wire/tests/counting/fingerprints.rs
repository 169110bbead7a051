//! Stored forms are keyed by fingerprints: small extras leave them alone, and large ones do not.

use std::collections::HashSet;

use serde_json::{Value, json};
use weir_hash::sha256;
use weir_json::Document;
use weir_wire::provider::{Endpoint, Request};

use crate::formats::{Format, png, tool_result};

/// The hash that the first release made of a call's id, its texts and its media's quoted data.
fn released(parts: &[&str]) -> String {
    let framed = parts.iter().map(|it| [&(it.len() as u64).to_le_bytes(), it.as_bytes()].concat());
    hex::encode(sha256(framed.collect::<Vec<_>>().concat()))
}

fn fingerprint(blocks: &Value) -> String {
    Format::Messages.fingerprint(&tool_result(blocks.clone()))
}

#[test]
fn small_extras_leave_the_released_fingerprint_and_text() {
    let cited =
        json!({"type": "text", "text": "hi", "citations": [{"cited_text": "c".repeat(900)}]});
    let found = json!({"type": "search_result", "source": "s", "content": [{"text": "hi"}]});
    for block in [cited, found] {
        assert_eq!(fingerprint(&json!([block])), released(&["a", "hi"]));
        assert_eq!(Format::Messages.hold(&tool_result(json!([block]))).unwrap().stored, "hi");
    }
    for (media_type, data) in [("application/pdf", png()), ("text/plain", "aGk=".to_owned())] {
        let source = json!({"type": "base64", "media_type": media_type, "data": data});
        let blocks = json!([{"type": "document", "title": "t", "source": source}]);
        assert_eq!(fingerprint(&blocks), released(&["a", &format!("\"{data}\"")]));
    }
    let reply = json!({"id": "a", "response": {"output": "hi"}, "parts": [{"text": "more"}]});
    assert_eq!(Format::Gemini.fingerprint(&reply), released(&["a", "hi"]));
}

#[test]
fn no_large_result_shares_a_fingerprint_with_a_small_one_or_another() {
    let shapes: [fn(&str) -> Value; 6] = [
        |it| json!([{"type": "text", "text": "hi", "citations": [it]}]),
        |it| json!([{"type": "text", "text": "hi", it: 1}]),
        |it| json!([{"type": "search_result", "source": it, "content": [{"text": "hi"}]}]),
        |it| json!([{"type": "image", "source": {"type": "url", "url": it}}]),
        |it| json!([{"type": "document", "context": it, "source": {"data": png()}}]),
        |it| {
            let source = &it[..it.len().min(2000)];
            json!(vec![json!({"type": "search_result", "source": source, "content": [""]}); 50])
        },
    ];
    for shape in shapes {
        let texts = ["a".to_owned(), "a".repeat(50_000), "b".repeat(50_000)];
        let distinct: HashSet<_> = texts.iter().map(|text| fingerprint(&shape(text))).collect();
        assert_eq!(distinct.len(), 3, "{}", shape("a"));
    }
    let blocks = |mark: &str| json!(vec![json!({"text": "", "cache_control": mark}); 1000]);
    assert_ne!(fingerprint(&blocks("")), fingerprint(&blocks(&"word ".repeat(20))));
}

#[test]
fn a_moved_cache_mark_leaves_a_result_with_large_extras_as_it_was() {
    let plain = json!({"type": "text", "text": "hi", "citations": ["c".repeat(50_000)]});
    let mut marked = plain.clone();
    marked["cache_control"] = json!({"type": "ephemeral"});
    assert_eq!(fingerprint(&json!([plain])), fingerprint(&json!([marked])));
}

#[test]
fn escapes_in_the_name_of_an_extra_leave_the_fingerprint_alone() {
    let dialect = Endpoint::of("POST", "localhost", "/messages").unwrap().dialect;
    // The shorter name is within the allowance, but its escaped spelling is not.
    for letters in [500, 5000] {
        let name = "é".repeat(letters);
        let result = tool_result(json!([{"type": "text", "text": "hi", name: "é"}]));
        let plain = json!({"messages": [{"content": [result]}]}).to_string();
        let [escaped, plain] = [plain.replace('é', r"\u00e9"), plain].map(|body| {
            let document = Document::parse(body.as_bytes()).unwrap();
            Request::new(dialect, document.root()).unwrap().results()[0].fingerprint()
        });
        assert_eq!(escaped, plain, "{letters}");
    }
}
