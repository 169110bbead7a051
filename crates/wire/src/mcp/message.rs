//! JSON-RPC messages.

use std::borrow::Cow;

use weir_json::Span;
use weir_json::splice::{quoted, with_members};

use crate::fields::each;

/// The revisions that Weir's own server speaks, newest first. The first is stateless.
pub const REVISIONS: [&str; 5] =
    ["2026-07-28", "2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"];

/// Tells a client to list its tools again.
pub const TOOLS_CHANGED: &str = r#"{"jsonrpc":"2.0","method":"notifications/tools/list_changed"}"#;

/// A request's id. `1` and `"1"` differ, and two spellings of one string do not.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Id(String);

impl Id {
    pub fn of(value: Span<'_>) -> Self {
        Self(value.as_str().map_or_else(|| value.raw().to_owned(), |text| quoted(&text)))
    }

    /// The id of a reply to a request that could not be read.
    pub fn null() -> Self {
        Self("null".to_owned())
    }

    /// A string id as a number, or the reverse. Clients match `"1"` to their request `1`, so Weir must too.
    #[must_use]
    pub fn retyped(&self) -> Self {
        match self.0.strip_prefix('"').and_then(|text| text.strip_suffix('"')) {
            Some(digits) => Self(digits.to_owned()),
            None => Self(quoted(&self.0)),
        }
    }

    /// `reply` under this id, if the reply is an error without an id.
    pub fn claim(&self, reply: Span<'_>) -> Option<String> {
        (reply.get("id").is_none() && reply.get("error").is_some())
            .then(|| with_members(reply, &[("id", Some(&self.0))]))
    }

    /// A reply with this `result`, which is JSON.
    pub fn result(&self, result: &str) -> String {
        format!(r#"{{"jsonrpc":"2.0","id":{},"result":{result}}}"#, self.0)
    }

    pub fn error(&self, error: RpcError, message: &str) -> String {
        self.error_reply(error as i32, message, "")
    }

    /// The error for a stateless request in a revision that Weir does not speak.
    pub fn unsupported_revision(&self, asked: &str) -> String {
        let data = serde_json::json!({"supported": REVISIONS, "requested": asked});
        self.error_reply(-32022, "Unsupported protocol version", &format!(r#","data":{data}"#))
    }

    fn error_reply(&self, code: i32, message: &str, data: &str) -> String {
        let error = format!(r#"{{"code":{code},"message":{}{data}}}"#, quoted(message));
        format!(r#"{{"jsonrpc":"2.0","id":{},"error":{error}}}"#, self.0)
    }
}

/// The errors that Weir itself answers with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RpcError {
    Parse = -32700,
    MethodNotFound = -32601,
    /// Also the error for an unknown tool.
    InvalidParams = -32602,
    /// A mirrored header differs from the body.
    HeaderMismatch = -32020,
    /// No usable reply came from the server. Neither JSON-RPC nor MCP reserves this code.
    Relay = -31000,
}

/// A request, a notification or a reply.
#[derive(Clone, Copy, Debug)]
pub struct Message<'a>(pub Span<'a>);

/// The one message in `root`, or each of a batch.
pub fn messages(root: Span<'_>) -> impl Iterator<Item = Message<'_>> + Clone {
    each(Some(root)).map(Message)
}

impl<'a> Message<'a> {
    pub fn id(self) -> Option<Id> {
        self.0.get("id").map(Id::of)
    }

    pub fn method(self) -> Option<Cow<'a, str>> {
        self.0.get("method")?.as_str()
    }

    /// Lenient clients know a reply by its `result` or `error`, and not by the lack of a method.
    pub fn is_reply(self) -> bool {
        self.0.get("result").is_some() || self.0.get("error").is_some()
    }

    pub fn param(self, name: &str) -> Option<Span<'a>> {
        self.0.get("params")?.get(name)
    }

    pub fn text_param(self, name: &str) -> Option<Cow<'a, str>> {
        self.param(name)?.as_str()
    }

    /// The revision that a stateless request names.
    pub fn revision(self) -> Option<Cow<'a, str>> {
        self.param("_meta")?.get("io.modelcontextprotocol/protocolVersion")?.as_str()
    }

    /// Whether the request asks for everything, so that no argument may be lowered.
    pub fn is_exhaustive(self) -> bool {
        self.param("_meta")
            .and_then(|meta| meta.get("weir/intent"))
            .is_some_and(|intent| intent.is("exhaustive"))
    }
}
