//! Arguments that are lowered before a tool runs.

mod http;
mod mcp;
mod mirrors;

use serde_json::{Value, json};

use crate::support::Home;

/// Values that a contract must leave alone, as JSON.
const NOT_LOWERED: [&str; 8] = ["10", "3", "0", "-500", "500.5", r#""500""#, "null", "[500]"];

fn contract(tool: &str, argument: &str) -> Value {
    json!({
        "tool": tool, "argument": argument, "dimension": "items",
        "minimum": 1, "maximum": 10, "safe_to_reduce": true,
    })
}

/// A home whose policy lowers `/limit` to 10 for `tool`.
fn limiting(tool: &str) -> Home {
    Home::with_policy(json!({"contracts": [contract(tool, "/limit")]}))
}

/// What a receipt says about a `/limit` of 500.
fn changes() -> Value {
    json!([{"path": "/limit", "from": 500, "to": 10, "dimension": "items"}])
}

/// Asserts that a notice names the argument and both of its values.
#[track_caller]
fn assert_says_lowered(notice: &str) {
    assert!(["limit", "500", "10"].iter().all(|part| notice.contains(part)), "{notice}");
}
