//! Which API a path belongs to, and how that API reports an error.

use serde_json::json;

/// A provider's API.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    /// OpenAI Chat Completions.
    Chat,
    /// OpenAI Responses.
    Responses,
    /// Anthropic Messages.
    Messages,
    /// Gemini.
    Gemini,
}

/// What a request is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// A turn of a model.
    Turn,
    /// A summary of the conversation, which costs tokens but is no turn.
    Compaction,
    /// A count of tokens, or items to be stored, which must see the same cuts and cost nothing.
    Count,
    /// The outcome of a turn that ran in the background.
    Retrieval,
}

/// A path that Weir understands.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Endpoint {
    /// Its API.
    pub dialect: Dialect,
    /// What it is for.
    pub purpose: Purpose,
    /// The model, where the path names it.
    pub model: Option<String>,
    /// Whether the path asks for a stream.
    pub streams: bool,
}

impl Endpoint {
    /// Goes by the end of a decoded `path`, since gateways and clouds each put their own start on it.
    pub fn of(method: &str, path: &str) -> Option<Self> {
        let path = path.to_ascii_lowercase();
        let segments: Vec<_> = path.split('/').filter(|segment| !segment.is_empty()).collect();
        let (model, verb) = segments.last()?.rsplit_once(':').unzip();
        let (dialect, purpose) = match (method, &segments[..], verb) {
            ("GET", [.., "responses", _], _) => (Dialect::Responses, Purpose::Retrieval),
            ("POST", [.., "chat", "completions"], _) => (Dialect::Chat, Purpose::Turn),
            ("POST", [.., "responses"], _) => (Dialect::Responses, Purpose::Turn),
            ("POST", [.., "responses", "compact"], _) => (Dialect::Responses, Purpose::Compaction),
            ("POST", [.., "responses", "input_tokens"], _) => (Dialect::Responses, Purpose::Count),
            ("POST", [.., "conversations"] | [.., "conversations", _, "items"], _) => {
                (Dialect::Responses, Purpose::Count)
            }
            ("POST", [.., "threads", _, "messages"], _) => return None,
            ("POST", [.., "messages", "count_tokens"] | [.., "count-tokens:rawpredict"], _) => {
                (Dialect::Messages, Purpose::Count)
            }
            ("POST", [.., "messages"], _)
            | ("POST", _, Some("rawpredict" | "streamrawpredict")) => {
                (Dialect::Messages, Purpose::Turn)
            }
            ("POST", _, Some("generatecontent" | "streamgeneratecontent")) => {
                (Dialect::Gemini, Purpose::Turn)
            }
            ("POST", _, Some("counttokens")) => (Dialect::Gemini, Purpose::Count),
            _ => return None,
        };
        let model = model.filter(|_| segments.contains(&"models")).map(str::to_owned);
        Some(Self {
            dialect,
            purpose,
            model,
            streams: verb.is_some_and(|verb| verb.starts_with("stream")),
        })
    }
}

impl Dialect {
    /// The body of an error with this HTTP `status`, as the provider's own clients expect it.
    pub fn error(self, status: u16, code: &str, message: &str) -> String {
        let refused = status < 500;
        let body = match self {
            Self::Chat | Self::Responses => {
                let kind = if refused { "invalid_request_error" } else { "server_error" };
                json!({"error": {"message": message, "type": kind, "param": null, "code": code}})
            }
            Self::Messages => {
                let kind = if refused { "invalid_request_error" } else { "api_error" };
                json!({"type": "error", "error": {"type": kind, "message": message}})
            }
            Self::Gemini => {
                let kind = if refused { "INVALID_ARGUMENT" } else { "UNAVAILABLE" };
                json!({"error": {"code": status, "message": message, "status": kind}})
            }
        };
        body.to_string()
    }
}
