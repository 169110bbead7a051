//! OpenAI's Responses API, with its stored conversations.

use weir_json::Span;

use super::openai_chat::{Chat, to_usage};
use super::{
    Conversation, Dialect, Endpoint, OutputFields, Purpose, RequestLine, Signal, Tally, Transcript,
    texts,
};
use crate::fields::{each, elements, has_type, is_true, text};
use crate::provider::tool_result::ToolResult;
use crate::provider::{content, shell, tool_search};

const COUNTS: [&str; 4] = [
    "/input_tokens",
    "/input_tokens_details/cached_tokens",
    "/input_tokens_details/cache_write_tokens",
    "/output_tokens",
];

#[derive(Debug)]
pub(super) struct Responses;

impl Dialect for Responses {
    fn endpoint(&self, line: &RequestLine<'_>) -> Option<Endpoint> {
        let purpose = match (line.method, line.segments) {
            ("GET", [.., "responses", _]) => Purpose::Retrieval,
            ("POST", [.., "responses"]) => Purpose::Turn,
            ("POST", [.., "responses", "compact"]) => Purpose::Compaction,
            (
                "POST",
                [.., "responses", "input_tokens"]
                | [.., "conversations"]
                | [.., "conversations", _, "items"],
            ) => Purpose::Count,
            _ => return None,
        };
        Some(line.claim(&Self, purpose))
    }

    fn read_conversation<'a>(&self, body: Span<'a>, conversation: &mut Conversation<'a>) {
        conversation.walk(each(body.get("input").or_else(|| body.get("items"))), read_item);
    }

    fn read_transcript<'a>(&self, body: Span<'a>, transcript: &mut Transcript<'a>) {
        for item in each(body.get("input").or_else(|| body.get("items"))) {
            let said = texts(item.get("summary")).chain(texts(item.get("content")));
            match (text(item, "role").as_deref(), text(item, "type").as_deref()) {
                (Some("user"), _) => transcript.add_request(said),
                (Some("assistant"), _) | (_, Some("reasoning")) => {
                    transcript.add_thought(item, said);
                }
                (_, Some(kind)) if kind.ends_with("_call") => {
                    let names = ["arguments", "input", "action", "operation"];
                    transcript.add_call(text(item, "call_id"), item, &names);
                }
                _ => {}
            }
        }
    }

    fn output_fields(&self, body: Span<'_>) -> OutputFields {
        OutputFields::at(body, &["max_output_tokens"]).at_least(16)
    }

    fn read_response(&self, event: Span<'_>, tally: &mut Tally) -> Signal {
        let kind = text(event, "type").unwrap_or_default();
        let response = event.get("response").unwrap_or(event);
        tally.record_model(response.get("model"));
        tally.record_output(event.get("delta"));
        let done = event.get("item").filter(|_| kind.ends_with(".done"));
        let output = elements(response.get("output"));
        done.into_iter().chain(output).for_each(|item| tally.record_call(item, "call_id"));
        if is_true(response.get("background")) {
            tally.report.background = response.get("id").and_then(Span::as_str).map(Into::into);
        }
        let status = text(response, "status").unwrap_or_default();
        tally.failed |= status == "failed";
        if !matches!(&*status, "queued" | "in_progress") {
            tally.report.is_final |= tally.record_usage(response.get("usage"), &COUNTS, to_usage);
        }
        match &*kind {
            "response.completed" | "response.incomplete" | "response.failed" => Signal::End,
            _ => Signal::Content,
        }
    }

    fn error_body(&self, status: u16, code: &str, message: &str) -> String {
        Chat.error_body(status, code, message)
    }

    fn tools<'a>(&self, body: Span<'a>) -> Vec<Span<'a>> {
        let adds_tools = |&item: &Span<'_>| {
            has_type(item, "additional_tools") || has_type(item, "tool_search_output")
        };
        let items = elements(body.get("input")).filter(adds_tools);
        let added = items.flat_map(|item| elements(item.get("tools")));
        Chat.tools(body).into_iter().chain(added).collect()
    }

    fn keeps_state(&self, root: Span<'_>) -> bool {
        root.get("store").is_none_or(|store| store.raw() != "false")
            || root.get("previous_response_id").is_some()
    }
}

fn read_item<'a>(item: Span<'a>, conversation: &mut Conversation<'a>) {
    let id = text(item, "call_id");
    let built_in = match text(item, "type").as_deref() {
        Some("function_call" | "custom_tool_call" | "shell_call" | "apply_patch_call") => {
            return conversation.add_call(id, Some(item));
        }
        Some("tool_search_output") => return read_tool_search(item, conversation),
        Some("function_call_output" | "custom_tool_call_output") => None,
        Some("shell_call_output") => Some("shell"),
        Some("local_shell_call_output") => Some("local_shell"),
        Some("apply_patch_call_output") => Some("apply_patch"),
        // `mcp_call` and `program_output` ran at the provider, so the model has read them whole.
        _ => return,
    };
    let commands =
        item.get("output").filter(|output| built_in == Some("shell") && output.is_array());
    let mut result = commands.map_or_else(|| read_output(item), shell::read);
    result.tool = built_in.map(str::to_owned);
    result.failed |= item.get("status").is_some_and(|status| status.is("failed"));
    conversation.add_result(id.or_else(|| text(item, "id")), item, result);
}

/// The model has read the provider's own search whole. Only a client's search has a call id.
fn read_tool_search<'a>(item: Span<'a>, conversation: &mut Conversation<'a>) {
    let id = text(item, "call_id");
    let by_client = item.get("execution").map_or(id.is_some(), |side| side.is("client"));
    if let Some(tools) = item.get("tools").filter(|_| by_client) {
        conversation.add_result(id, item, tool_search::read(tools, r#","strict":false"#));
    }
}

fn read_output(item: Span<'_>) -> ToolResult<'_> {
    let mut result = content::read_member(item, "output");
    result.write_page = write_page;
    result
}

fn write_page(result: &ToolResult<'_>, page: &str, keep_media: bool) -> String {
    content::write_page("input_text", result, page, keep_media)
}
