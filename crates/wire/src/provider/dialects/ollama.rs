//! Ollama's own chat API. Its messages are those of Chat Completions, but calls may have no ids.

use std::collections::VecDeque;

use serde_json::json;
use weir_json::Span;

use super::openai_chat::Chat;
use super::{
    Conversation, Dialect, Endpoint, OutputFields, Purpose, RequestLine, Signal, Tally, Transcript,
};
use crate::fields::{each, elements, is_true, text};
use crate::framing::Framing;
use crate::provider::content;
use crate::provider::tool_result::ToolResult;
use crate::provider::usage::{Counts, Usage};

const COUNTS: [&str; 3] = ["/prompt_eval_count", "/prompt_eval_cached_count", "/eval_count"];

#[derive(Debug)]
pub(super) struct Ollama;

impl Dialect for Ollama {
    fn endpoint(&self, line: &RequestLine<'_>) -> Option<Endpoint> {
        matches!((line.method, line.segments), ("POST", [.., "api", "chat"]))
            .then(|| line.claim(&Self, Purpose::Turn))
    }

    fn read_conversation<'a>(&self, body: Span<'a>, conversation: &mut Conversation<'a>) {
        // A result that names neither its call nor its tool answers the turn's next call.
        let mut unanswered = VecDeque::new();
        conversation.walk(each(body.get("messages")), |message, conversation| {
            // Ollama takes a role in any case.
            if text(message, "role").is_some_and(|role| role.eq_ignore_ascii_case("tool")) {
                let (mut result, next) = (read_result(message), unanswered.pop_front().flatten());
                result.tool = text(message, "tool_name").or(next).map(Into::into);
                return conversation.add_result(text(message, "tool_call_id"), message, result);
            }
            unanswered.clear();
            for call in each(message.get("tool_calls")) {
                let function = call.get("function");
                conversation.add_call(text(call, "id"), function);
                unanswered.push_back(function.and_then(|function| text(function, "name")));
            }
        });
    }

    fn read_transcript<'a>(&self, body: Span<'a>, transcript: &mut Transcript<'a>) {
        Chat.read_transcript(body, transcript);
    }

    fn output_fields(&self, body: Span<'_>) -> OutputFields {
        match body.get("options").filter(|options| options.is_object()) {
            Some(options) => OutputFields::at(options, &["num_predict"]),
            None => OutputFields::in_new_object(body, "options", "num_predict"),
        }
    }

    fn read_response(&self, chunk: Span<'_>, tally: &mut Tally) -> Signal {
        tally.record_model(chunk.get("model"));
        tally.record_output(chunk.get("message"));
        tally.report.calls_tools |= chunk.pointer("/message/tool_calls/0").is_some();
        if !is_true(chunk.get("done")) {
            return Signal::Content;
        }
        tally.report.is_final = tally.record_usage(Some(chunk), &COUNTS, to_usage);
        Signal::End
    }

    fn error_body(&self, _status: u16, _code: &str, message: &str) -> String {
        json!({"error": message}).to_string()
    }

    /// A request without messages only loads or unloads a model.
    fn is_conversation(&self, body: Span<'_>) -> bool {
        each(body.get("messages")).next().is_some()
    }

    fn streams(&self, root: Span<'_>) -> bool {
        root.get("stream").is_none_or(|stream| stream.raw() != "false")
    }

    fn framing(&self) -> Framing {
        Framing::Ndjson
    }

    fn window(&self, body: Span<'_>) -> Option<u64> {
        body.pointer("/options/num_ctx")?.raw().parse().ok().filter(|&tokens| tokens > 0)
    }
}

/// A message's `images` are bare strings of base64.
fn read_result(message: Span<'_>) -> ToolResult<'_> {
    let mut result = content::read_member(message, "content");
    result.attachments = message.get("images").filter(|images| images.is_array());
    result.attachments.into_iter().for_each(|images| result.parts.enter(images));
    for image in elements(result.attachments).filter(|image| image.is_string()) {
        result.read_media(image);
    }
    result
}

fn to_usage([all_input, cache_read, output, ..]: Counts) -> Usage {
    Usage { input: all_input.saturating_sub(cache_read), cache_read, output, ..Usage::default() }
}
