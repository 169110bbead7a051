//! Builds MCP messages and takes them apart.

use serde_json::{Value, json};

use super::CAP;

/// The stateless revision.
pub(crate) const MODERN: &str = "2026-07-28";

pub(crate) fn request(id: u64, method: &str, params: Value) -> Value {
    with(json!({"jsonrpc": "2.0", "id": id, "method": method}), "params", params)
}

pub(crate) fn notification(method: &str, params: Value) -> Value {
    with(json!({"jsonrpc": "2.0", "method": method}), "params", params)
}

pub(crate) fn response(id: u64, result: Value) -> Value {
    with(json!({"jsonrpc": "2.0", "id": id}), "result", result)
}

pub(crate) fn call(id: u64, tool: &str, arguments: Value) -> Value {
    request(id, "tools/call", with(json!({"name": tool}), "arguments", arguments))
}

/// `request` as a client of the stateless revision sends it.
pub(crate) fn modern(mut request: Value) -> Value {
    let meta = &mut request["params"]["_meta"];
    meta["io.modelcontextprotocol/protocolVersion"] = MODERN.into();
    meta["io.modelcontextprotocol/clientCapabilities"] = json!({});
    request
}

pub(crate) fn with(mut object: Value, key: &str, value: impl Into<Value>) -> Value {
    object[key] = value.into();
    object
}

pub(crate) fn block(text: &str) -> Value {
    json!({"type": "text", "text": text})
}

/// A tool's result of one text block.
pub(crate) fn said(text: &str) -> Value {
    json!({"content": [block(text)]})
}

/// A tool as a server lists it.
pub(crate) fn tool(name: &str) -> Value {
    json!({"name": name, "inputSchema": {"type": "object"}})
}

/// The text of a result that must be one text block within the cap, and nothing else to read.
#[track_caller]
pub(crate) fn page(result: &Value) -> &str {
    assert_eq!(result["content"].as_array().map(Vec::len), Some(1), "{result:#}");
    assert_eq!(result.get("structuredContent"), None);
    let text = result["content"][0]["text"].as_str().unwrap();
    assert!(text.len() <= CAP, "a page of {} bytes", text.len());
    text
}

#[track_caller]
pub(crate) fn json_page(result: &Value) -> Value {
    serde_json::from_str(page(result)).unwrap_or_else(|_| panic!("no JSON in {result:#}"))
}

/// Asserts that `message` is a JSON-RPC error for the request `id`.
#[track_caller]
pub(crate) fn assert_error(message: &Value, id: u64) {
    assert_eq!((&message["jsonrpc"], &message["id"]), (&json!("2.0"), &json!(id)), "{message}");
    assert!(message["error"]["code"].is_i64() && message["error"]["message"].is_string());
    assert_eq!(message.get("result"), None);
}
