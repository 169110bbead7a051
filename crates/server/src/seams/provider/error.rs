//! Weir's own errors on a provider route, in the shape that the provider's clients understand.

use http::header::CONTENT_TYPE;
use http::{HeaderValue, StatusCode};
use weir_pipeline::SessionError;
use weir_session::Refusal;
use weir_transport::TransportError;
use weir_wire::provider::Dialect;

use crate::app::App;
use crate::problem::{Problem, reason, with_proxy_hint};
use crate::{Response, headers, response};

#[derive(Clone, Debug)]
pub(super) enum ProviderError {
    /// The client's request could not be held or read.
    Request(TransportError),
    /// The request has an AWS signature, which cannot survive Weir.
    Signed,
    StoreUnavailable,
    Upstream(TransportError),
    Refusal(Refusal),
}

impl From<SessionError> for ProviderError {
    fn from(error: SessionError) -> Self {
        match error {
            SessionError::Refusal(refusal) => Self::Refusal(refusal),
            SessionError::Store(_) => Self::StoreUnavailable,
        }
    }
}

impl ProviderError {
    pub(super) fn code(&self) -> &'static str {
        self.describe().1
    }

    pub(super) fn respond(self, app: &App, dialect: &dyn Dialect) -> Response {
        let (status, code, message) = self.describe();
        // A session's refusal was counted with its receipt.
        if !matches!(self, Self::Refusal(_)) {
            app.count_refusal(code);
        }
        in_dialect(dialect, status, code, &format!("{code}: {message}"))
    }

    /// Only a 400 stops every client from retrying, and some retry on any digits in its message.
    fn describe(&self) -> (StatusCode, &'static str, String) {
        let (status, code, message) = match self {
            Self::Refusal(refusal) => {
                return (StatusCode::BAD_REQUEST, refusal.code(), refusal.to_string());
            }
            Self::Request(TransportError::TooLarge) => (
                StatusCode::BAD_REQUEST,
                "message_too_large",
                "This request is over Weir's limit on messages. Compact the conversation, or have an \
                 operator raise limits.message_bytes.",
            ),
            Self::Request(TransportError::NoRoom) => (
                StatusCode::SERVICE_UNAVAILABLE,
                Problem::OVERLOADED.code(),
                "Weir has no room for a request of this size just now. Try again shortly.",
            ),
            Self::Request(_) => (
                StatusCode::BAD_REQUEST,
                "unreadable_request",
                "Weir cannot read this request, so it cannot budget the tool results in it. Send one \
                 JSON object, plain or in gzip, deflate, br or zstd.",
            ),
            Self::Signed => (
                StatusCode::BAD_REQUEST,
                "signed_request",
                "This request is signed with AWS credentials. The signature covers the host and the \
                 body, which Weir changes. Set Authorization to a bearer API key in the route's \
                 headers, or send the request unsigned to a route whose upstream is a gateway that \
                 signs.",
            ),
            Self::StoreUnavailable => (
                StatusCode::SERVICE_UNAVAILABLE,
                "store_unavailable",
                "Weir cannot reach its store, so it cannot send this conversation as it was sent before.",
            ),
            Self::Upstream(error) => {
                let problem = Problem::upstream(reason(*error));
                let message = "Weir got no whole answer from the provider.";
                let message = with_proxy_hint(message.into(), *error).into_owned();
                return (problem.status(), problem.code(), message);
            }
        };
        (status, code, message.to_owned())
    }
}

/// `problem` as an error of this `dialect`, with the same status and headers.
pub(super) fn translate(problem: Problem, dialect: &dyn Dialect) -> Response {
    let mut response = in_dialect(dialect, problem.status(), problem.code(), &problem.to_string());
    let mut headers = Response::from(problem).into_parts().0.headers;
    headers.remove(CONTENT_TYPE);
    response.headers_mut().extend(headers);
    response
}

fn in_dialect(
    dialect: &dyn Dialect,
    status: StatusCode,
    code: &'static str,
    message: &str,
) -> Response {
    let mut response = response::json(status, dialect.error_body(status.as_u16(), code, message));
    response.headers_mut().insert(headers::REFUSAL, HeaderValue::from_static(code));
    if status.is_client_error() {
        response.headers_mut().insert("x-should-retry", HeaderValue::from_static("false"));
    }
    response
}
