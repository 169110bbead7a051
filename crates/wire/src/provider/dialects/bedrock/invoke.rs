//! Bedrock's `InvokeModel`, which carries each model's own format, and its count of tokens.

use weir_json::{Document, Span};

use super::converse::{Converse, to_usage};
use crate::fields::each;
use crate::framing::Framing;
use crate::provider::dialects::anthropic::{Messages, is_messages};
use crate::provider::dialects::openai_chat::Chat;
use crate::provider::dialects::{
    Conversation, Dialect, Endpoint, OutputFields, Purpose, RequestLine, Signal, Tally, Transcript,
};
use crate::provider::envelope;
use crate::provider::usage::Usage;

/// Bedrock adds these counts to the last chunk of any model's stream.
const METRICS: [&str; 4] = [
    "/inputTokenCount",
    "/cacheReadInputTokenCount",
    "/cacheWriteInputTokenCount",
    "/outputTokenCount",
];

#[derive(Debug)]
pub(in crate::provider::dialects) struct InvokeModel;

impl Dialect for InvokeModel {
    fn endpoint(&self, line: &RequestLine<'_>) -> Option<Endpoint> {
        super::claim(line, &Self, |action| match action {
            "invoke" | "invoke-with-response-stream" => Some(Purpose::Turn),
            "count-tokens" => Some(Purpose::Count),
            _ => None,
        })
    }

    fn read_conversation<'a>(&self, body: Span<'a>, conversation: &mut Conversation<'a>) {
        request_format(body).read_conversation(body, conversation);
    }

    fn read_transcript<'a>(&self, body: Span<'a>, transcript: &mut Transcript<'a>) {
        request_format(body).read_transcript(body, transcript);
    }

    fn output_fields(&self, body: Span<'_>) -> OutputFields {
        request_format(body).output_fields(body)
    }

    /// A stream's event has the model's own chunk in base64.
    fn read_response(&self, event: Span<'_>, tally: &mut Tally) -> Signal {
        let Some(chunk) = event.get("bytes").and_then(envelope::decode) else {
            return read_chunk(event, tally);
        };
        Document::parse(&chunk).map_or(Signal::Content, |chunk| read_chunk(chunk.root(), tally))
    }

    fn usage_in_headers(&self, count: &dyn Fn(&str) -> Option<u64>) -> Option<Usage> {
        let tokens = |kind| count(&format!("x-amzn-bedrock-{kind}-token-count"));
        Some(Usage {
            input: tokens("input")?,
            cache_read: tokens("cache-read-input").unwrap_or(0),
            cache_write: tokens("cache-write-input").unwrap_or(0),
            output: tokens("output")?,
            ..Usage::default()
        })
    }

    fn error_body(&self, status: u16, _code: &str, message: &str) -> String {
        super::error_body(status, message)
    }

    /// A count of tokens wraps a Converse request in a member.
    fn body<'a>(&self, root: Span<'a>) -> Span<'a> {
        let wrapped = root.pointer("/input/converse");
        wrapped.filter(|body| body.is_object() && root.get("messages").is_none()).unwrap_or(root)
    }

    fn encoded_request<'a>(&self, root: Span<'a>) -> Option<Span<'a>> {
        root.pointer("/input/invokeModel/body").filter(|_| root.get("messages").is_none())
    }

    /// The same path serves embeddings, images and bare prompts.
    fn is_conversation(&self, body: Span<'_>) -> bool {
        body.get("messages").is_some()
    }

    fn tools<'a>(&self, body: Span<'a>) -> Vec<Span<'a>> {
        request_format(body).tools(body)
    }

    fn path_with_model(&self, path: &str, model: &str) -> Option<String> {
        super::path_with_model(path, model)
    }

    fn framing(&self) -> Framing {
        Framing::AwsEventStream
    }

    fn window(&self, body: Span<'_>) -> Option<u64> {
        super::window(body)
    }

    fn refuses_signed_requests(&self) -> bool {
        true
    }
}

/// The body shows its format, since a model's id may be an ARN that says nothing of the model.
fn request_format(body: Span<'_>) -> &'static dyn Dialect {
    let has_untyped_blocks = || {
        let first = each(body.pointer("/messages/0/content")).next();
        first.is_some_and(|block| block.get("type").is_none())
    };
    if is_messages(body) {
        &Messages
    } else if body.get("toolConfig").is_some() || has_untyped_blocks() {
        &Converse
    } else {
        &Chat
    }
}

fn read_chunk(chunk: Span<'_>, tally: &mut Tally) -> Signal {
    let format: &dyn Dialect = match (chunk.get("choices"), chunk.get("type")) {
        (Some(_), _) => &Chat,
        (None, Some(_)) => &Messages,
        (None, None) => &Converse,
    };
    let signal = format.read_response(chunk, tally);
    let Some(metrics) = chunk.get("amazon-bedrock-invocationMetrics") else {
        // Weir asks for no chunk of usage here, so it has none to hide.
        return if signal == Signal::UsageOnly { Signal::Finished } else { signal };
    };
    // The model's own counts say more, where it gives any.
    if tally.report.usage.is_none() {
        tally.record_usage(Some(metrics), &METRICS, to_usage);
    }
    tally.report.is_final = true;
    Signal::End
}
