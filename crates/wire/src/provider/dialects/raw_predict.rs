//! Vertex AI's `:rawPredict`, which takes whatever body the model's own server does.

use weir_json::Span;

use super::anthropic::{Messages, is_messages};
use super::openai_chat::Chat;
use super::{Dialect, Endpoint, Purpose, RequestLine};

/// Claims a request that no dialect has, if it is for `:rawPredict`.
pub(super) fn endpoint(line: &RequestLine<'_>) -> Option<Endpoint> {
    let is_anthropic = match line.segments {
        [.., "anthropic", "models", _] => true,
        segments => segments.last()?.starts_with("claude"),
    };
    is_raw(line).then(|| {
        let dialect: &dyn Dialect = if is_anthropic { &Messages } else { &Chat };
        Endpoint { takes_any_body: !is_anthropic, ..line.claim(dialect, Purpose::Turn) }
    })
}

pub(super) fn is_raw(line: &RequestLine<'_>) -> bool {
    matches!((line.method, line.verb), ("POST", Some("rawpredict" | "streamrawpredict")))
}

/// The dialect of a body on a path that takes any, or none if `root` is no conversation.
pub(super) fn dialect_of(root: Span<'_>) -> Option<&'static dyn Dialect> {
    root.get("messages")?;
    Some(if is_messages(root) { &Messages } else { &Chat })
}
