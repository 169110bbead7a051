//! Google's Interactions API, whose conversation is a list of steps.

use serde_json::json;
use weir_json::Span;

use super::gemini::to_usage;
use super::{
    Conversation, Dialect, Endpoint, OutputFields, Purpose, RequestLine, Signal, Tally, Transcript,
    texts,
};
use crate::fields::{each, elements, has_type, is_true, text};
use crate::provider::usage::read_counts;
use crate::provider::{content, tool_search};

const COUNTS: [&str; 5] = [
    "/total_input_tokens",
    "/total_cached_tokens",
    "/total_tool_use_tokens",
    "/total_output_tokens",
    "/total_thought_tokens",
];

#[derive(Debug)]
pub(super) struct Interactions;

impl Dialect for Interactions {
    fn endpoint(&self, line: &RequestLine<'_>) -> Option<Endpoint> {
        let purpose = match (line.method, line.segments) {
            ("POST", [.., "interactions"]) => Purpose::Turn,
            ("GET", [.., "interactions", _]) | ("POST", [.., "interactions", _, "cancel"]) => {
                Purpose::Retrieval
            }
            _ => return None,
        };
        Some(line.claim(&Self, purpose))
    }

    fn read_conversation<'a>(&self, body: Span<'a>, conversation: &mut Conversation<'a>) {
        conversation.walk(each(body.get("input")), read_step);
    }

    fn read_transcript<'a>(&self, body: Span<'a>, transcript: &mut Transcript<'a>) {
        let input = body.get("input");
        transcript.add_request(input.filter(|input| input.is_string()).into_iter());
        for step in each(input) {
            let said = texts(step.get("summary")).chain(texts(step.get("content")));
            match text(step, "type").or_else(|| text(step, "role")).as_deref() {
                Some("text") => transcript.add_request(texts(Some(step))),
                Some("user_input" | "user") => transcript.add_request(said),
                Some("thought" | "model_output" | "model") => transcript.add_thought(step, said),
                _ => {}
            }
            for call in parts(step).filter(|&part| has_type(part, "function_call")) {
                transcript.add_call(text(call, "id"), call, &["arguments"]);
            }
        }
    }

    fn output_fields(&self, body: Span<'_>) -> OutputFields {
        match body.get("generation_config").filter(|config| config.is_object()) {
            Some(config) => OutputFields::at(config, &["max_output_tokens"]),
            // An agent that the provider runs takes no `generation_config`.
            None if body.get("agent").is_some() => OutputFields::default(),
            None => OutputFields::in_new_object(body, "generation_config", "max_output_tokens"),
        }
    }

    fn read_response(&self, event: Span<'_>, tally: &mut Tally) -> Signal {
        let kind = text(event, "event_type");
        let interaction = event.get("interaction").unwrap_or(event);
        tally.record_model(interaction.get("model").or_else(|| interaction.get("agent")));
        tally.record_output(event.get("delta"));
        if let Some(id) = text(interaction, "id").or_else(|| text(event, "interaction_id")) {
            tally.report.id = Some(id.into_owned());
        }
        let steps = event.get("step").into_iter().chain(elements(interaction.get("steps")));
        for call in steps.filter(|&step| has_type(step, "function_call")) {
            tally.record_call(call, "id");
        }

        let status = text(interaction, "status");
        let status = status.as_deref();
        tally.failed |= status == Some("failed");
        tally.report.calls_tools |=
            matches!(status, Some("requires_action" | "requires_continuation"));
        let is_running = matches!(status, Some("queued" | "in_progress"));
        // The counts of a whole response pass for final, so those of a running one are left out.
        let usage = interaction.get("usage").or_else(|| event.pointer("/metadata/total_usage"));
        let has_usage = read_usage(usage.filter(|_| kind.is_some() || !is_running), tally);
        let has_stopped = status.is_some() && !is_running;
        tally.report.is_final |= has_stopped && has_usage;
        match kind.as_deref() {
            Some("interaction.completed") => Signal::End,
            _ if has_stopped => Signal::Finished,
            _ => Signal::Content,
        }
    }

    fn error_body(&self, _status: u16, code: &str, message: &str) -> String {
        json!({"error": {"code": code, "message": message}}).to_string()
    }

    fn tools<'a>(&self, body: Span<'a>) -> Vec<Span<'a>> {
        let added = each(body.get("input"))
            .flat_map(|step| elements(step.get("added_tools").or_else(|| found_tools(step))));
        elements(body.get("tools")).chain(added).collect()
    }

    fn keeps_state(&self, root: Span<'_>) -> bool {
        root.get("store").is_none_or(|store| store.raw() != "false")
    }
}

/// A step and its content. Earlier versions of the API put calls and results in a turn's content.
fn parts(step: Span<'_>) -> impl Iterator<Item = Span<'_>> {
    let content = step.get("content").filter(|_| !has_type(step, "function_result"));
    [step].into_iter().chain(each(content))
}

/// The other kinds of result come from tools that the provider ran, so the model has read them whole.
fn read_step<'a>(step: Span<'a>, conversation: &mut Conversation<'a>) {
    for part in parts(step) {
        if has_type(part, "function_call") {
            conversation.add_call(text(part, "id"), Some(part));
        } else if has_type(part, "function_result") {
            let mut result = match found_tools(part) {
                Some(tools) => tool_search::read(tools, ""),
                None => content::read_member(part, "result"),
            };
            result.failed = is_true(part.get("is_error"));
            conversation.add_result(text(part, "call_id"), part, result);
        }
    }
}

/// A tool search that the client ran answers with the definitions of the tools to load.
fn found_tools(step: Span<'_>) -> Option<Span<'_>> {
    let result = step.get("result")?;
    let mut entries = result.elements().peekable();
    (entries.peek().is_some() && entries.all(|entry| has_type(entry, "function"))).then_some(result)
}

/// Returns whether there was a `usage`.
fn read_usage(usage: Option<Span<'_>>, tally: &mut Tally) -> bool {
    let Some(usage) = usage else { return false };
    // The total counts the prompt again for each of the turns that the provider takes on its own.
    if let [Some(prompt), ..] = read_counts(usage, &["/initial_input_tokens"]) {
        let [_, _, tools, output, thoughts] =
            read_counts(usage, &COUNTS).map(Option::unwrap_or_default);
        tally.report.context = Some(to_usage([prompt, 0, tools, output, thoughts]).context());
    }
    tally.record_usage(Some(usage), &COUNTS, to_usage)
}
