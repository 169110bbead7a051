//! JSON-RPC messages.

use std::borrow::Cow;

use weir_cut::Span;

use crate::splice::{quoted, with_members};

/// The revisions that Weir's own server speaks, newest first. The first is stateless.
pub const REVISIONS: [&str; 5] =
    ["2026-07-28", "2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"];

/// Tells a client to list its tools again.
pub const TOOLS_CHANGED: &str = r#"{"jsonrpc":"2.0","method":"notifications/tools/list_changed"}"#;

/// A request's id. `1` and `"1"` differ, and two spellings of one string do not.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Id(String);

impl Id {
    /// The id that `value` stands for.
    pub fn of(value: Span<'_>) -> Self {
        Self(value.as_str().map_or_else(|| value.raw().to_owned(), |text| quoted(&text)))
    }

    /// The id of a reply to a request that could not be read.
    pub fn null() -> Self {
        Self("null".to_owned())
    }

    /// The same id as the other type. Clients match `"1"` to their request `1`, so Weir must too.
    #[must_use]
    pub fn retyped(&self) -> Self {
        match self.0.strip_prefix('"').and_then(|text| text.strip_suffix('"')) {
            Some(digits) => Self(digits.to_owned()),
            None => Self(quoted(&self.0)),
        }
    }

    /// `reply` under this id, if it is an error that has none.
    pub fn claim(&self, reply: Span<'_>) -> Option<String> {
        (reply.get("id").is_none() && reply.get("error").is_some())
            .then(|| with_members(reply, &[("id", Some(&self.0))]))
    }

    /// A reply with this `result`, which is JSON.
    pub fn result(&self, result: &str) -> String {
        format!(r#"{{"jsonrpc":"2.0","id":{},"result":{result}}}"#, self.0)
    }

    /// A reply with this error.
    pub fn error(&self, error: RpcError, message: &str) -> String {
        self.failure(error as i32, message, "")
    }

    /// The error for a stateless request in a revision that Weir does not speak.
    pub fn unsupported_revision(&self, asked: &str) -> String {
        let data = serde_json::json!({"supported": REVISIONS, "requested": asked});
        self.failure(-32022, "Unsupported protocol version", &format!(r#","data":{data}"#))
    }

    fn failure(&self, code: i32, message: &str, rest: &str) -> String {
        format!(
            r#"{{"jsonrpc":"2.0","id":{},"error":{{"code":{code},"message":{}{rest}}}}}"#,
            self.0,
            quoted(message)
        )
    }
}

/// The errors that Weir itself answers with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RpcError {
    /// The message is not JSON.
    Parse = -32700,
    /// There is no such method.
    MethodNotFound = -32601,
    /// There is no such tool, or the like.
    InvalidParams = -32602,
    /// A mirrored header differs from the body.
    HeaderMismatch = -32020,
    /// No usable reply came from the server. It lies outside the range that JSON-RPC and MCP reserve.
    Relay = -31000,
}

/// A request, a notification or a reply.
#[derive(Clone, Copy, Debug)]
pub struct Message<'a>(pub Span<'a>);

/// The one message in `root`, or each of a batch.
pub fn messages(root: Span<'_>) -> impl Iterator<Item = Message<'_>> + Clone {
    root.elements().chain(root.is_object().then_some(root)).map(Message)
}

impl<'a> Message<'a> {
    /// The id of a request or a reply.
    pub fn id(self) -> Option<Id> {
        self.0.get("id").map(Id::of)
    }

    /// The method of a request or a notification.
    pub fn method(self) -> Option<Cow<'a, str>> {
        self.0.get("method")?.as_str()
    }

    /// Whether it answers a request. Lenient clients go by this, and not by the lack of a method.
    pub fn is_reply(self) -> bool {
        self.0.get("result").is_some() || self.0.get("error").is_some()
    }

    /// One of its `params`.
    pub fn param(self, name: &str) -> Option<Span<'a>> {
        self.0.get("params")?.get(name)
    }

    /// One of its `params` that is a string.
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
