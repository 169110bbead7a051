//! Vertex AI's `:rawPredict`, which takes whatever body the model's own server does.

use weir_json::Span;

use super::anthropic::Messages;
use super::openai_chat::Chat;
use super::{
    Conversation, Dialect, Endpoint, OutputFields, Purpose, RequestLine, Signal, Tally, Transcript,
};
use crate::fields::{each, has_type};

/// Whose model a path names.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Publisher {
    Anthropic,
    Mistral,
    Other,
}

impl RequestLine<'_> {
    /// None unless this is a request to `:rawPredict` or its streamed twin.
    pub(super) fn raw_predict(&self) -> Option<Publisher> {
        let is_raw =
            matches!((self.method, self.verb?), ("POST", "rawpredict" | "streamrawpredict"));
        is_raw.then(|| match self.segments {
            [.., "anthropic", "models", _] => Publisher::Anthropic,
            [.., model] if model.starts_with("claude") || *model == "count-tokens:rawpredict" => {
                Publisher::Anthropic
            }
            [.., "mistralai", "models", _] => Publisher::Mistral,
            _ => Publisher::Other,
        })
    }

    /// Claims a path that does not say what its server takes. Most take Chat Completions.
    pub(super) fn claim_any_body(&self) -> Option<Endpoint> {
        let endpoint = || Endpoint { takes_any_body: true, ..self.claim(&Chat, Purpose::Turn) };
        (self.raw_predict()? == Publisher::Other).then(endpoint)
    }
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
        (line.raw_predict()? == Publisher::Mistral).then(|| line.claim(&Self, Purpose::Turn))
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
