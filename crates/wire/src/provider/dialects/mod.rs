//! One module for each provider API. A new API needs a module here and a line in [`DIALECTS`].

mod anthropic;
mod anthropic_usage;
mod bedrock;
mod gemini;
mod interactions;
mod mistral;
mod ollama;
mod openai_chat;
mod openai_responses;
mod raw_predict;

use std::fmt::Debug;

use weir_json::Span;
use weir_json::splice::Edit;

use super::conversation::Conversation;
use super::model_path;
use super::overrides::OutputFields;
use super::transcript::{Transcript, texts};
use super::usage::{Signal, Tally, Usage};
use crate::fields::{elements, is_true};
use crate::framing::Framing;

/// Every dialect. The first that claims a request has it.
pub const DIALECTS: &[&dyn Dialect] = &[
    &anthropic::Messages,
    &bedrock::Converse,
    &bedrock::InvokeModel,
    &gemini::Gemini,
    &interactions::Interactions,
    &mistral::Mistral,
    &ollama::Ollama,
    &openai_chat::Chat,
    &openai_responses::Responses,
];

/// The dialect for an error on a path that none claims. Most providers' clients can read its errors.
pub const DEFAULT_DIALECT: &dyn Dialect = &openai_chat::Chat;

/// All that differs between providers' APIs. `root` is a whole request, and `body` is what
/// [`Dialect::body`] finds in it.
pub trait Dialect: Debug + Sync {
    /// Claims a request by the end of its path, since gateways and clouds each add their own start.
    fn endpoint(&self, line: &RequestLine<'_>) -> Option<Endpoint>;

    /// Tells `conversation` of each tool call and tool result, in order.
    fn read_conversation<'a>(&self, body: Span<'a>, conversation: &mut Conversation<'a>);

    /// Tells `transcript` of each message of the user's or the assistant's, and of each call, in order.
    fn read_transcript<'a>(&self, body: Span<'a>, transcript: &mut Transcript<'a>);

    fn output_fields(&self, body: Span<'_>) -> OutputFields;

    /// Reads one event of a stream, or a whole response.
    fn read_response(&self, event: Span<'_>, tally: &mut Tally) -> Signal;

    /// The body of an error with this HTTP `status`, as the provider's own clients expect it.
    fn error_body(&self, status: u16, code: &str, message: &str) -> String;

    /// The object that holds the conversation.
    fn body<'a>(&self, root: Span<'a>) -> Span<'a> {
        root
    }

    /// The string that holds the real request in base64, if `root` only wraps one.
    fn encoded_request<'a>(&self, _root: Span<'a>) -> Option<Span<'a>> {
        None
    }

    /// False for other work that shares the path, which Weir passes on uninspected.
    fn is_conversation(&self, _body: Span<'_>) -> bool {
        true
    }

    /// Whether the request asks for a stream.
    fn streams(&self, root: Span<'_>) -> bool {
        is_true(root.get("stream"))
    }

    /// The usage that a response's headers give. `count` reads the number in a header.
    fn usage_in_headers(&self, _count: &dyn Fn(&str) -> Option<u64>) -> Option<Usage> {
        None
    }

    /// How the API frames a stream whose media type does not say.
    fn framing(&self) -> Framing {
        Framing::Sse
    }

    /// The context window that the request asks for.
    fn window(&self, _body: Span<'_>) -> Option<u64> {
        None
    }

    /// Whether the API's clients sign each request unless they are given a key. A signed request is
    /// then refused at once, and not at the first result that has to be cut.
    fn refuses_signed_requests(&self) -> bool {
        false
    }

    /// The tools, or groups of tools, that the request offers.
    fn tools<'a>(&self, body: Span<'a>) -> Vec<Span<'a>> {
        elements(body.get("tools")).chain(elements(body.get("functions"))).collect()
    }

    /// Whether the provider keeps this turn, so that the next may send results without their calls.
    fn keeps_state(&self, _root: Span<'_>) -> bool {
        false
    }

    /// The edit that makes a stream report its usage, if it would not otherwise.
    fn ask_for_usage(&self, _root: Span<'_>) -> Option<Edit> {
        None
    }

    /// `path` with another model, if it names one.
    fn path_with_model(&self, path: &str, model: &str) -> Option<String> {
        model_path::with_model(path, model)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    Turn,
    /// A summary of the conversation, which costs tokens but is no turn.
    Compaction,
    /// A count of tokens, or items to be stored, which must see the same cuts and cost nothing.
    Count,
    /// A fetch of a stored response, such as that of a turn that ran in the background.
    Retrieval,
}

/// A path that a dialect has claimed.
#[derive(Clone, Debug)]
pub struct Endpoint {
    pub dialect: &'static dyn Dialect,
    pub purpose: Purpose,
    /// The model, where the path names it.
    pub model: Option<String>,
    /// Whether the path asks for a stream.
    pub streams: bool,
    /// Only the body tells the dialect, and `dialect` is the most likely one.
    takes_any_body: bool,
}

impl Endpoint {
    /// `host` is the upstream's, and `path` must be percent-decoded.
    pub fn of(method: &str, host: &str, path: &str) -> Option<Self> {
        let (host, path) = (&host.to_ascii_lowercase(), path.to_ascii_lowercase());
        let segments: Vec<_> = path.split('/').filter(|segment| !segment.is_empty()).collect();
        let (resource, verb) = segments.last()?.rsplit_once(':').unzip();
        let line = RequestLine { method, host, segments: &segments, resource, verb };
        let claimed = DIALECTS.iter().find_map(|dialect| dialect.endpoint(&line));
        claimed.or_else(|| raw_predict::endpoint(&line))
    }

    /// The dialect of a request, or none if `root` is other work on this path, such as an embedding.
    pub fn dialect_of(&self, root: Span<'_>) -> Option<&'static dyn Dialect> {
        if self.takes_any_body {
            return raw_predict::dialect_of(root);
        }
        Some(self.dialect).filter(|dialect| dialect.is_conversation(dialect.body(root)))
    }
}

/// A request's method, and its host and path in lower case. Google's paths end in `RESOURCE:VERB`.
#[derive(Debug)]
pub struct RequestLine<'a> {
    method: &'a str,
    host: &'a str,
    segments: &'a [&'a str],
    resource: Option<&'a str>,
    verb: Option<&'a str>,
}

impl RequestLine<'_> {
    fn claim(&self, dialect: &'static dyn Dialect, purpose: Purpose) -> Endpoint {
        let model = self.resource.filter(|_| self.segments.contains(&"models")).map(str::to_owned);
        let streams = self.verb.is_some_and(|verb| verb.starts_with("stream"));
        Endpoint { dialect, purpose, model, streams, takes_any_body: false }
    }
}
