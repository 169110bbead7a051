//! Bedrock's Converse API, whose format is also that of Amazon's Nova models.

use weir_json::Span;

use super::tool_result;
use crate::fields::{each, elements, text};
use crate::framing::Framing;
use crate::provider::dialects::{
    Conversation, Dialect, Endpoint, OutputFields, Purpose, RequestLine, Signal, Tally, Transcript,
    texts,
};
use crate::provider::usage::{Counts, Usage, read_counts};

const COUNTS: [&str; 4] =
    ["/inputTokens", "/cacheReadInputTokens", "/cacheWriteInputTokens", "/outputTokens"];

const NOVA_COUNTS: [&str; 4] =
    ["/inputTokens", "/cacheReadInputTokenCount", "/cacheWriteInputTokenCount", "/outputTokens"];

/// Nova wraps each event in a member with its name, where Converse puts that name in a header.
const EVENTS: [&str; 4] = ["contentBlockStart", "contentBlockDelta", "messageStop", "metadata"];

#[derive(Debug)]
pub(in crate::provider::dialects) struct Converse;

impl Dialect for Converse {
    fn endpoint(&self, line: &RequestLine<'_>) -> Option<Endpoint> {
        super::claim(line, &Self, |action| {
            matches!(action, "converse" | "converse-stream").then_some(Purpose::Turn)
        })
    }

    fn read_conversation<'a>(&self, body: Span<'a>, conversation: &mut Conversation<'a>) {
        for message in each(body.get("messages")) {
            // A result in the model's own message is that of a tool that Bedrock ran.
            let is_model = message.get("role").is_some_and(|role| role.is("assistant"));
            let read = if is_model { read_call } else { read_result };
            conversation.walk(each(message.get("content")), read);
        }
    }

    fn read_transcript<'a>(&self, body: Span<'a>, transcript: &mut Transcript<'a>) {
        for message in each(body.get("messages")) {
            let content = message.get("content");
            let nested = |path| each(content).filter_map(move |block| block.pointer(path));
            match text(message, "role").as_deref() {
                Some("user") => {
                    transcript.add_request(texts(content).chain(nested("/guardContent/text/text")));
                }
                Some("assistant") => {
                    let reasoning = nested("/reasoningContent/reasoningText/text");
                    transcript.add_thought(message, reasoning.chain(texts(content)));
                }
                _ => {}
            }
            for call in nested("/toolUse") {
                transcript.add_call(text(call, "toolUseId"), call, &["input"]);
            }
        }
    }

    fn output_fields(&self, body: Span<'_>) -> OutputFields {
        let fields = match body.get("inferenceConfig").filter(|config| config.is_object()) {
            Some(config) => OutputFields::at(config, &["maxTokens", "max_new_tokens"]),
            None => OutputFields::in_new_object(body, "inferenceConfig", "maxTokens"),
        };
        let thinking = body
            .get("additionalModelRequestFields")
            .and_then(|own| own.get("thinking").or_else(|| own.get("reasoning_config")));
        fields.thinking(thinking.and_then(|thinking| thinking.get("budget_tokens")))
    }

    fn read_response(&self, event: Span<'_>, tally: &mut Tally) -> Signal {
        let event = EVENTS.into_iter().find_map(|name| event.get(name)).unwrap_or(event);
        tally.record_model(event.pointer("/trace/promptRouter/invokedModelId"));
        tally.record_output(event.get("delta"));
        let blocks = elements(event.pointer("/output/message/content")).chain(event.get("start"));
        for call in blocks.filter_map(|block| block.get("toolUse")) {
            // A tool that Bedrock runs leaves the agent nothing to do.
            tally.report.calls_tools |=
                !call.get("type").is_some_and(|it| it.is("server_tool_use"));
        }
        let usage = event.get("usage");
        let is_nova =
            NOVA_COUNTS[1..3].iter().any(|path| usage.and_then(|it| it.pointer(path)).is_some());
        if tally.record_usage(usage, if is_nova { &NOVA_COUNTS } else { &COUNTS }, to_usage) {
            let mut writes = elements(event.pointer("/usage/cacheDetails"));
            let for_an_hour = writes.find(|it| it.get("ttl").is_some_and(|ttl| ttl.is("1h")));
            if let Some((usage, writes)) = tally.report.usage.as_mut().zip(for_an_hour) {
                let [tokens, ..] = read_counts(writes, &["/inputTokens"]);
                usage.cache_write_1h = tokens.unwrap_or(0).min(usage.cache_write);
            }
            tally.report.is_final = true;
            return Signal::End;
        }
        event.get("stopReason").map_or(Signal::Content, |_| Signal::Finished)
    }

    fn error_body(&self, status: u16, _code: &str, message: &str) -> String {
        super::error_body(status, message)
    }

    fn tools<'a>(&self, body: Span<'a>) -> Vec<Span<'a>> {
        let functions = elements(body.pointer("/toolConfig/tools"));
        // A model's own kinds of tool, such as Anthropic's `bash`, have no place in `toolConfig`.
        let own = elements(body.pointer("/additionalModelRequestFields/tools"));
        functions.filter_map(|tool| tool.get("toolSpec")).chain(own).collect()
    }

    fn path_with_model(&self, path: &str, model: &str) -> Option<String> {
        super::path_with_model(path, model)
    }

    fn framing(&self) -> Framing {
        Framing::AwsEventStream
    }

    fn window(&self, body: Span<'_>) -> Option<u64> {
        super::window(body.get("additionalModelRequestFields")?)
    }

    fn refuses_signed_requests(&self) -> bool {
        true
    }
}

fn read_call<'a>(block: Span<'a>, conversation: &mut Conversation<'a>) {
    let Some(call) = block.get("toolUse") else { return };
    conversation.add_call(text(call, "toolUseId"), Some(call));
}

fn read_result<'a>(block: Span<'a>, conversation: &mut Conversation<'a>) {
    let Some(holder) = block.get("toolResult").filter(|it| it.is_object()) else { return };
    conversation.add_result(text(holder, "toolUseId"), holder, tool_result::read(holder));
}

/// Bedrock's count of input leaves out what a cache held or took.
pub(super) fn to_usage([input, cache_read, cache_write, output, ..]: Counts) -> Usage {
    Usage { input, cache_read, cache_write, output, ..Usage::default() }
}
