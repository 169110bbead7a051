//! OpenAI's Chat Completions API.

use serde_json::json;
use weir_json::Span;
use weir_json::splice::{Edit, set_member};

use super::{
    Conversation, Dialect, Endpoint, OutputFields, Purpose, RequestLine, Signal, Tally, Transcript,
    texts,
};
use crate::fields::{each, elements, is_true, text};
use crate::provider::content;
use crate::provider::usage::{Counts, Usage};

const COUNTS: [&str; 4] = [
    "/prompt_tokens",
    "/prompt_tokens_details/cached_tokens",
    "/prompt_tokens_details/cache_write_tokens",
    "/completion_tokens",
];

#[derive(Debug)]
pub(super) struct Chat;

impl Dialect for Chat {
    fn endpoint(&self, line: &RequestLine<'_>) -> Option<Endpoint> {
        matches!((line.method, line.segments), ("POST", [.., "chat", "completions"]))
            .then(|| line.claim(&Self, Purpose::Turn))
    }

    fn read_conversation<'a>(&self, body: Span<'a>, conversation: &mut Conversation<'a>) {
        conversation.walk(each(body.get("messages")), read_message);
    }

    fn read_transcript<'a>(&self, body: Span<'a>, transcript: &mut Transcript<'a>) {
        for message in each(body.get("messages")) {
            let said = texts(message.get("content"));
            match text(message, "role").as_deref() {
                Some("user") => transcript.add_request(said),
                Some("assistant") => {
                    let reasoning = ["reasoning_content", "reasoning", "thinking"]
                        .into_iter()
                        .find_map(|name| message.get(name));
                    transcript.add_thought(message, texts(reasoning).chain(said));
                }
                _ => {}
            }
            for call in each(message.get("tool_calls").or_else(|| message.get("function_call"))) {
                let function = call.get("function").or_else(|| call.get("custom")).unwrap_or(call);
                transcript.add_call(text(call, "id"), function, &["arguments", "input"]);
            }
        }
    }

    fn output_fields(&self, body: Span<'_>) -> OutputFields {
        OutputFields::at(body, &["max_completion_tokens", "max_tokens"]).answers(body.get("n"))
    }

    fn read_response(&self, chunk: Span<'_>, tally: &mut Tally) -> Signal {
        tally.record_model(chunk.get("model"));
        let has_usage = tally.record_usage(chunk.get("usage"), &COUNTS, to_usage);
        let usage_only = has_usage && chunk.get("error").is_none();
        let mut signal = if usage_only { Signal::UsageOnly } else { Signal::Content };
        for choice in elements(chunk.get("choices")) {
            let message = choice.get("delta").or_else(|| choice.get("message"));
            tally.record_output(message);
            tally.report.calls_tools |=
                message.and_then(|message| message.pointer("/tool_calls/0")).is_some();
            signal = choice.get("finish_reason").map_or(Signal::Content, |_| Signal::Finished);
        }
        tally.report.is_final |= has_usage && signal != Signal::Content;
        signal
    }

    fn error_body(&self, status: u16, code: &str, message: &str) -> String {
        let kind = if status < 500 { "invalid_request_error" } else { "server_error" };
        json!({"error": {"message": message, "type": kind, "param": null, "code": code}})
            .to_string()
    }

    fn ask_for_usage(&self, root: Span<'_>) -> Option<Edit> {
        match root.get("stream_options").filter(|options| options.is_object()) {
            Some(options) if is_true(options.get("include_usage")) => None,
            Some(options) => Some(set_member(options, "include_usage", "true")),
            None => Some(set_member(root, "stream_options", r#"{"include_usage":true}"#)),
        }
    }
}

fn read_message<'a>(message: Span<'a>, conversation: &mut Conversation<'a>) {
    for call in each(message.get("tool_calls")) {
        let function = call.get("function").or_else(|| call.get("custom"));
        conversation.add_call(text(call, "id"), function);
    }
    if message.get("role").is_some_and(|role| role.is("tool") || role.is("function")) {
        let result = content::read_member(message, "content");
        conversation.add_result(text(message, "tool_call_id"), message, result);
    }
}

pub(super) fn to_usage([all_input, cache_read, cache_write, output, _]: Counts) -> Usage {
    let input = all_input.saturating_sub(cache_read).saturating_sub(cache_write);
    Usage { input, cache_read, cache_write, output, ..Usage::default() }
}
