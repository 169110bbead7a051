//! Mistral's Chat Completions, which refuses the members that OpenAI added later. Its streams report
//! their usage unasked.
//!
//! A model's name does not show this dialect, since other servers run Mistral's models by OpenAI's rules.

use weir_json::Span;

use super::openai_chat::Chat;
use super::raw_predict::is_raw;
use super::{
    Conversation, Dialect, Endpoint, OutputFields, Purpose, RequestLine, Signal, Tally, Transcript,
};

#[derive(Debug)]
pub(super) struct Mistral;

impl Dialect for Mistral {
    fn endpoint(&self, line: &RequestLine<'_>) -> Option<Endpoint> {
        let is_own = line.host.ends_with(".mistral.ai") && Chat.endpoint(line).is_some();
        let is_on_vertex = is_raw(line) && matches!(line.segments, [.., "mistralai", "models", _]);
        (is_own || is_on_vertex).then(|| line.claim(&Self, Purpose::Turn))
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
