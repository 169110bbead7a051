//! Weir's own errors on a provider route, in the shape that the provider's clients understand.

use http::header::CONTENT_TYPE;
use http::{HeaderValue, StatusCode};
use weir_gate::{Gate, Reason};
use weir_session::Refusal;
use weir_wire::provider::Dialect;

use crate::problem::Problem;
use crate::{Response, headers};

#[derive(Clone, Debug)]
pub(super) enum ProviderError {
    Unreadable,
    TooLarge,
    NoRoom,
    FormsUnavailable,
    Upstream(Reason),
    Stopped(Refusal),
}

impl ProviderError {
    pub(super) fn of_decoding(reason: Reason) -> Self {
        match reason {
            Reason::OverMessageLimit => Self::TooLarge,
            Reason::StoreUnavailable => Self::NoRoom,
            _ => Self::Unreadable,
        }
    }

    pub(super) fn code(&self) -> &'static str {
        match self {
            Self::Unreadable => "unreadable_request",
            Self::TooLarge => "message_too_large",
            Self::NoRoom => Problem::OVERLOADED.code(),
            Self::FormsUnavailable => "store_unavailable",
            Self::Upstream(reason) => Problem::upstream(*reason).code(),
            Self::Stopped(stop) => stop.code(),
        }
    }

    /// Only a 400 stops every client from retrying, and some retry on any digits in its message.
    pub(super) fn respond(self, gate: &Gate, dialect: &dyn Dialect) -> Response {
        let words;
        let (status, message) = match &self {
            Self::Stopped(stop) => {
                words = stop.to_string();
                (StatusCode::BAD_REQUEST, words.as_str())
            }
            Self::Unreadable => (
                StatusCode::BAD_REQUEST,
                "Weir cannot read this request, so it cannot budget the tool results in it. Send one \
                 JSON object, plain or in gzip, deflate, br or zstd.",
            ),
            Self::TooLarge => (
                StatusCode::BAD_REQUEST,
                "This request is over Weir's limit on messages. Compact the conversation, or have an \
                 operator raise limits.message_bytes.",
            ),
            Self::NoRoom => (
                StatusCode::SERVICE_UNAVAILABLE,
                "Weir has no room for a request of this size just now. Try again shortly.",
            ),
            Self::FormsUnavailable => (
                StatusCode::SERVICE_UNAVAILABLE,
                "Weir cannot reach its store, so it cannot send this conversation as it was sent before.",
            ),
            Self::Upstream(reason) => {
                (Problem::upstream(*reason).status(), "Weir got no whole answer from the provider.")
            }
        };
        // A session's refusal was counted with its receipt.
        if !matches!(self, Self::Stopped(_)) {
            gate.count_refusal(self.code());
        }
        let message = format!("{}: {message}", self.code());
        let mut response =
            Response::new(dialect.error_body(status.as_u16(), self.code(), &message).into());
        *response.status_mut() = status;
        let fields = response.headers_mut();
        fields.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
        fields.insert(headers::REFUSAL, HeaderValue::from_static(self.code()));
        if status.is_client_error() {
            fields.insert("x-should-retry", HeaderValue::from_static("false"));
        }
        response
    }
}
