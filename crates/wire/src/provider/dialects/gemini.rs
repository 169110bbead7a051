//! Google's `generateContent` API.

use serde_json::json;
use weir_json::Span;

use super::{
    Conversation, Dialect, Endpoint, OutputFields, Purpose, RequestLine, Signal, Tally, Transcript,
    texts,
};
use crate::blocks::is_json_object;
use crate::fields::{each, either, elements, only_member, text};
use crate::parts::MAX_NAME_BYTES;
use crate::provider::content;
use crate::provider::tool_result::ToolResult;
use crate::provider::usage::{Counts, Usage};

const COUNTS: [&str; 5] = [
    "/promptTokenCount",
    "/cachedContentTokenCount",
    "/toolUsePromptTokenCount",
    "/candidatesTokenCount",
    "/thoughtsTokenCount",
];

const MEDIA_PARTS: [&str; 4] = ["inlineData", "inline_data", "fileData", "file_data"];

#[derive(Debug)]
pub(super) struct Gemini;

impl Dialect for Gemini {
    fn endpoint(&self, line: &RequestLine<'_>) -> Option<Endpoint> {
        let purpose = match (line.method, line.verb?) {
            ("POST", "generatecontent" | "streamgeneratecontent") => Purpose::Turn,
            ("POST", "counttokens") => Purpose::Count,
            _ => return None,
        };
        Some(line.claim(&Self, purpose))
    }

    fn read_conversation<'a>(&self, body: Span<'a>, conversation: &mut Conversation<'a>) {
        let parts = each(body.get("contents")).flat_map(|content| each(content.get("parts")));
        conversation.walk(parts, read_part);
    }

    fn read_transcript<'a>(&self, body: Span<'a>, transcript: &mut Transcript<'a>) {
        for content in each(body.get("contents")) {
            let parts = content.get("parts");
            match text(content, "role").as_deref() {
                Some("user") | None => transcript.add_request(texts(parts)),
                Some("model") => transcript.add_thought(content, texts(parts)),
                _ => {}
            }
            for call in each(parts).filter_map(|part| either(part, "functionCall", "function_call"))
            {
                transcript.add_call(text(call, "id"), call, &["args"]);
            }
        }
    }

    fn output_fields(&self, body: Span<'_>) -> OutputFields {
        let config = either(body, "generationConfig", "generation_config");
        let Some(config) = config.filter(|config| config.is_object()) else {
            return OutputFields::in_new_object(body, "generationConfig", "maxOutputTokens");
        };
        let budget = either(config, "thinkingConfig", "thinking_config")
            .and_then(|thinking| either(thinking, "thinkingBudget", "thinking_budget"));
        OutputFields::at(config, &["maxOutputTokens", "max_output_tokens"])
            .thinking(budget)
            .answers(either(config, "candidateCount", "candidate_count"))
    }

    fn read_response(&self, event: Span<'_>, tally: &mut Tally) -> Signal {
        let chunk = event.get("response").unwrap_or(event);
        tally.record_model(chunk.get("modelVersion"));
        tally.record_usage(chunk.get("usageMetadata"), &COUNTS, to_usage);
        for candidate in elements(chunk.get("candidates")) {
            for part in elements(candidate.pointer("/content/parts")) {
                tally.record_output(part.get("text"));
                tally.report.calls_tools |= either(part, "functionCall", "function_call").is_some();
            }
            tally.report.is_final |= candidate.get("finishReason").is_some();
        }
        if tally.report.is_final { Signal::Finished } else { Signal::Content }
    }

    fn error_body(&self, status: u16, _code: &str, message: &str) -> String {
        let kind = match status {
            401 => "UNAUTHENTICATED",
            403 => "PERMISSION_DENIED",
            500.. => "UNAVAILABLE",
            _ => "INVALID_ARGUMENT",
        };
        json!({"error": {"code": status, "message": message, "status": kind}}).to_string()
    }

    /// The token count and the API for signed-in users wrap the conversation in a member.
    fn body<'a>(&self, root: Span<'a>) -> Span<'a> {
        either(root, "generateContentRequest", "generate_content_request")
            .or_else(|| root.get("request"))
            .filter(|body| body.is_object() && root.get("contents").is_none())
            .unwrap_or(root)
    }
}

fn read_part<'a>(part: Span<'a>, conversation: &mut Conversation<'a>) {
    let Some(reply) = either(part, "functionResponse", "function_response") else { return };
    let response = reply.get("response");
    let mut result = response
        .map_or_else(|| ToolResult::without_payload(reply, "response", write_page), read_payload);
    result.failed = response.is_some_and(|response| response.get("error").is_some());
    result.attachments = reply.get("parts").filter(|parts| parts.is_array());
    result.attachments.into_iter().for_each(|parts| result.parts.enter(parts));
    for part in elements(result.attachments) {
        if MEDIA_PARTS.iter().any(|name| part.get(name).is_some_and(Span::is_object)) {
            result.read_media(part);
        }
    }
    conversation.add_result(text(reply, "id"), reply, result);
}

/// By convention a response has one member, `output` or `error`, which holds the text.
fn read_payload(response: Span<'_>) -> ToolResult<'_> {
    let has_short_names = response.members().all(|member| member.name.len() <= MAX_NAME_BYTES);
    if let Some(text) = only_member(response).filter(|value| value.is_string() && has_short_names) {
        return content::read(text);
    }
    let mut result = ToolResult::new(response, write_page);
    result.parts.read(response);
    result
}

/// A response has to stay an object, so any other page is wrapped in one.
fn write_page(_result: &ToolResult<'_>, page: &str, _keep_media: bool) -> String {
    let object = serde_json::from_str::<String>(page).ok().filter(|text| is_json_object(text));
    object.unwrap_or_else(|| format!(r#"{{"output":{page}}}"#))
}

pub(super) fn to_usage([prompt, cache_read, tool_prompts, candidates, thoughts]: Counts) -> Usage {
    let input = prompt.saturating_sub(cache_read).saturating_add(tool_prompts);
    Usage { input, cache_read, output: candidates.saturating_add(thoughts), ..Usage::default() }
}
