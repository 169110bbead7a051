//! Vertex AI's `:rawPredict`, which takes whatever body the model's own server does.

use weir_json::Span;

use super::anthropic::Messages;
use super::openai_chat::Chat;
use super::{
    Conversation, Dialect, Endpoint, OutputFields, Purpose, RequestLine, Signal, Tally, Transcript,
};
use crate::fields::{each, has_type};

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

fn is_raw(line: &RequestLine<'_>) -> bool {
    matches!((line.method, line.verb), ("POST", Some("rawpredict" | "streamrawpredict")))
}

/// The dialect of a body on a path that takes any, or none if `root` is no conversation.
pub(super) fn dialect_of(root: Span<'_>) -> Option<&'static dyn Dialect> {
    let mut blocks = each(Some(root.get("messages")?)).flat_map(|it| each(it.get("content")));
    let is_anthropic = root.get("anthropic_version").is_some()
        || blocks.any(|block| has_type(block, "tool_result"));
    Some(if is_anthropic { &Messages } else { &Chat })
}

/// Mistral's Chat Completions, which refuses the members that OpenAI added later. Its streams
/// report their usage unasked.
#[derive(Debug)]
pub(super) struct Mistral;

impl Dialect for Mistral {
    fn endpoint(&self, line: &RequestLine<'_>) -> Option<Endpoint> {
        (is_raw(line) && matches!(line.segments, [.., "mistralai", "models", _]))
            .then(|| line.claim(&Self, Purpose::Turn))
    }

    fn read_conversation<'a>(&self, body: Span<'a>, conversation: &mut Conversation<'a>) {
        Chat.read_conversation(body, conversation);
    }

    fn read_transcript<'a>(&self, body: Span<'a>, transcript: &mut Transcript<'a>) {
        Chat.read_transcript(body, transcript);
    }

    fn output_fields(&self, body: Span<'_>) -> OutputFields {
        OutputFields::at(body, &["max_tokens"]).answers(body.get("n"))
    }

    fn read_response(&self, chunk: Span<'_>, tally: &mut Tally) -> Signal {
        Chat.read_response(chunk, tally)
    }

    fn error_body(&self, status: u16, code: &str, message: &str) -> String {
        Chat.error_body(status, code, message)
    }
}
