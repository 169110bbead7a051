//! Anthropic's Messages API, also as Vertex AI serves it.

use serde_json::json;
use weir_json::Span;

use super::{
    Conversation, Dialect, Endpoint, OutputFields, Purpose, RequestLine, Signal, Tally, Transcript,
    anthropic_usage, texts,
};
use crate::fields::{each, elements, has_type, is_true, text};
use crate::provider::content;

#[derive(Debug)]
pub(super) struct Messages;

impl Dialect for Messages {
    fn endpoint(&self, line: &RequestLine<'_>) -> Option<Endpoint> {
        let purpose = match (line.method, line.segments, line.verb) {
            // This path belongs to OpenAI's Assistants API.
            ("POST", [.., "threads", _, "messages"], _) => return None,
            ("POST", [.., "messages", "count_tokens"] | [.., "count-tokens:rawpredict"], _) => {
                Purpose::Count
            }
            ("POST", [.., "messages"], _) => Purpose::Turn,
            _ => return None,
        };
        Some(line.claim(&Self, purpose))
    }

    fn read_conversation<'a>(&self, body: Span<'a>, conversation: &mut Conversation<'a>) {
        conversation.walk(blocks(body), read_block);
    }

    fn read_transcript<'a>(&self, body: Span<'a>, transcript: &mut Transcript<'a>) {
        for message in each(body.get("messages")) {
            let content = message.get("content");
            match text(message, "role").as_deref() {
                Some("user") => transcript.add_request(texts(content)),
                Some("assistant") => transcript.add_thought(message, texts(content)),
                _ => {}
            }
            for call in each(content).filter(|&block| has_type(block, "tool_use")) {
                transcript.add_call(text(call, "id"), call, &["input"]);
            }
        }
    }

    fn output_fields(&self, body: Span<'_>) -> OutputFields {
        let fields = |attempt: Span<'_>| {
            let budget = attempt.pointer("/thinking/budget_tokens");
            OutputFields::at(attempt, &["max_tokens"]).thinking(budget)
        };
        fields(body).with_fallbacks(body.get("fallbacks"), fields)
    }

    fn read_response(&self, event: Span<'_>, tally: &mut Tally) -> Signal {
        let message = event.get("message").unwrap_or(event);
        tally.record_model(message.get("model"));
        tally.record_output(event.get("delta"));
        let blocks = event.get("content_block").into_iter().chain(elements(message.get("content")));
        for call in blocks.filter(|&block| has_type(block, "tool_use")) {
            tally.record_call(call, "id");
        }
        let has_usage = anthropic_usage::read(message.get("usage"), tally);
        match text(event, "type").as_deref() {
            Some("message_delta") => {
                tally.report.is_final |= has_usage;
                Signal::Finished
            }
            Some("message_stop" | "error") => Signal::End,
            _ => Signal::Content,
        }
    }

    fn error_body(&self, status: u16, _code: &str, message: &str) -> String {
        let kind = match status {
            401 => "authentication_error",
            403 => "permission_error",
            500.. => "api_error",
            _ => "invalid_request_error",
        };
        json!({"type": "error", "error": {"type": kind, "message": message}}).to_string()
    }

    fn keeps_state(&self, root: Span<'_>) -> bool {
        root.get("thread").is_some()
    }
}

/// Whether `body` is Anthropic's, on a path that takes other formats too.
pub(super) fn is_messages(body: Span<'_>) -> bool {
    body.get("anthropic_version").is_some()
        || blocks(body).any(|block| has_type(block, "tool_result"))
}

fn blocks(body: Span<'_>) -> impl Iterator<Item = Span<'_>> {
    each(body.get("messages")).flat_map(|message| each(message.get("content")))
}

fn read_block<'a>(block: Span<'a>, conversation: &mut Conversation<'a>) {
    match text(block, "type").as_deref() {
        Some("tool_use") => conversation.add_call(text(block, "id"), Some(block)),
        Some("tool_result") => {
            let mut result = content::read_member(block, "content");
            result.failed = is_true(block.get("is_error"))
                || block.get("status").is_some_and(|it| it.is("failed"));
            conversation.add_result(text(block, "tool_use_id"), block, result);
        }
        _ => {}
    }
}
