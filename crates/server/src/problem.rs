//! Weir's own errors, as RFC 9457 problem documents.

use std::borrow::Cow;
use std::fmt::{self, Display};

use http::header::{ALLOW, CACHE_CONTROL, CONTENT_TYPE, RETRY_AFTER, WWW_AUTHENTICATE};
use http::{HeaderValue, StatusCode};
use serde_json::json;
use weir_pipeline::{ReadError, Reason, SessionError};
use weir_session::Refusal;
use weir_transport::TransportError;
use weir_transport::client::Proxy;

use crate::Response;

/// The `detail` is written for a model: what happened, and what to do instead of retrying.
#[derive(Debug)]
pub(crate) struct Problem {
    status: StatusCode,
    code: &'static str,
    detail: Cow<'static, str>,
    /// The method that would have been accepted.
    allow: Option<&'static str>,
}

macro_rules! problems {
    ($($name:ident: $status:ident, $code:literal, $detail:literal;)+) => {
        impl Problem {
            $(pub(crate) const $name: Self = Self::new(StatusCode::$status, $code, $detail);)+
        }
    };
}

problems! {
    NO_ROUTE: NOT_FOUND, "no_route",
        "Weir has no route for this path. Do not retry it; check the path's first segment.";
    BAD_TARGET: URI_TOO_LONG, "bad_target",
        "This URL is too long to pass on. Do not retry it; send a shorter one.";
    AMBIGUOUS_PATH: BAD_REQUEST, "ambiguous_path",
        "This path has a .. or a ; that servers read in different ways. Do not retry it; write it without.";
    MESSAGE_TOO_LARGE: PAYLOAD_TOO_LARGE, "message_too_large",
        "This request is over Weir's limit on messages, so it was not sent. Do not retry it; send less.";
    INCOMPLETE_REQUEST: BAD_REQUEST, "incomplete_request",
        "This request's body broke off or stalled, so it was not sent. Send it again, whole.";
    BAD_SESSION: BAD_REQUEST, "bad_session",
        "The id of a session or an agent has at most 256 bytes. Do not retry with this one.";
    UNKNOWN_SESSION: NOT_FOUND, "unknown_session",
        "You have no session with this id, or it has expired. A model's turn or a ledger starts one.";
    UPGRADE_REFUSED: UPGRADE_REQUIRED, "upgrade_refused",
        "Weir carries no WebSocket or tunnel. Do not retry; make the call as a plain HTTP request.";
    UNKNOWN_CALLER: UNAUTHORIZED, "unknown_caller",
        "This request needs a known key in the header Weir-Key. Do not retry without one.";
    OVERLOADED: SERVICE_UNAVAILABLE, "overloaded",
        "Weir is at one of its limits on load, so the call did not run. Try again in a few seconds.";
    NOT_ADMIN: UNAUTHORIZED, "not_admin",
        "This needs the admin token as a bearer token. Do not retry without it.";
    FOREIGN_HOST: FORBIDDEN, "foreign_host",
        "Weir does not answer to this Host. Do not retry; an operator can add it to allowed_hosts.";
    FOREIGN_ORIGIN: FORBIDDEN, "foreign_origin",
        "Weir does not serve this Origin. Do not retry; an operator can add it to allowed_origins.";
}

impl Problem {
    pub(crate) const GET_ONLY: Self = Self::only("GET", "A continuation is read with GET.");
    pub(crate) const POST_ONLY: Self = Self::only("POST", "Weir's MCP server takes only POST.");

    const fn new(status: StatusCode, code: &'static str, detail: &'static str) -> Self {
        Self { status, code, detail: Cow::Borrowed(detail), allow: None }
    }

    pub(crate) const fn only(method: &'static str, detail: &'static str) -> Self {
        let mut problem = Self::new(StatusCode::METHOD_NOT_ALLOWED, "method_not_allowed", detail);
        problem.allow = Some(method);
        problem
    }

    fn with_cause(
        status: StatusCode,
        code: &'static str,
        opening: &str,
        cause: &dyn Display,
    ) -> Self {
        let cause = cause.to_string();
        let detail = format!("{opening}: {}.", &cause[..cause.floor_char_boundary(400)]).into();
        Self { status, code, detail, allow: None }
    }

    pub(crate) fn bad_ledger(cause: &str) -> Self {
        let opening = "This is not a ledger, and nothing was changed";
        Self::with_cause(StatusCode::UNPROCESSABLE_ENTITY, "bad_ledger", opening, &cause)
    }

    pub(crate) fn bad_mode(cause: &dyn Display) -> Self {
        Self::with_cause(StatusCode::BAD_REQUEST, "bad_mode", "The mode is unchanged", cause)
    }

    pub(crate) fn admin_failed(cause: &dyn Display) -> Self {
        Self::with_cause(
            StatusCode::SERVICE_UNAVAILABLE,
            "store_unavailable",
            "Weir cannot do this now",
            cause,
        )
    }

    /// A request's own body could not be held.
    pub(crate) fn request_body(error: TransportError) -> Self {
        if error == TransportError::NoRoom { Self::OVERLOADED } else { Self::INCOMPLETE_REQUEST }
    }

    /// An upstream gave no whole result.
    pub(crate) fn upstream(reason: Reason) -> Self {
        let (code, detail) = match reason {
            Reason::UpstreamUnreachable => (
                "upstream_unreachable",
                "Weir could not connect to the tool, so the call did not run. Use another tool, or \
                 report that this one is down.",
            ),
            Reason::UpstreamTimeout => (
                "upstream_timeout",
                "The tool did not finish its answer in time. The call may have run: check its \
                 effect before you repeat it, and ask for less.",
            ),
            Reason::Undecodable => (
                "undecodable",
                "The tool ran, but its answer cannot be decoded. Do not repeat the call as it is; \
                 ask with Accept-Encoding: identity.",
            ),
            Reason::OverMessageLimit => (
                "message_too_large",
                "The tool ran, but its answer is over Weir's limit on messages. Do not repeat the \
                 call as it is; ask for less.",
            ),
            Reason::StoreUnavailable => (
                "store_unavailable",
                "The tool ran, but Weir had no room to hold its answer. Check the call's effect \
                 before you repeat it, and ask for less.",
            ),
            Reason::NoReply => (
                "no_reply",
                "The server sent no reply that can be read. The call may have run: check its effect \
                 before you repeat it.",
            ),
            _ => (
                "upstream_broke",
                "The tool's answer broke off, and the part that came is not shown. The call may \
                 have run: check its effect before you repeat it.",
            ),
        };
        let is_late = reason == Reason::UpstreamTimeout;
        let status = if is_late { StatusCode::GATEWAY_TIMEOUT } else { StatusCode::BAD_GATEWAY };
        Self::new(status, code, detail)
    }

    /// As [`Self::upstream`], for an upstream that is reached over the network.
    pub(crate) fn transport(error: TransportError) -> Self {
        let problem = Self::upstream(reason(error));
        Self { detail: with_proxy_hint(problem.detail, error), ..problem }
    }

    /// Weir has no access token that the upstream takes. The status is not 401, which would send the
    /// client into an OAuth flow of its own.
    pub(crate) fn unauthorized(error: &weir_oauth::Error) -> Self {
        let (code, advice) = match error {
            weir_oauth::Error::LoginRequired { .. } => ("login_required", "A user has to log in"),
            _ => ("oauth_failed", "Weir could not authorize it"),
        };
        let detail = format!("The call did not run. {advice}: {error}.").into();
        Self { status: StatusCode::BAD_GATEWAY, code, detail, allow: None }
    }

    pub(crate) fn status(&self) -> StatusCode {
        self.status
    }

    pub(crate) fn code(&self) -> &'static str {
        self.code
    }
}

/// The form for a protocol that has no place for a problem document.
impl Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.code, self.detail)
    }
}

/// `detail`, and a pointer to the `proxy` setting where that may be why no connection was made.
pub(crate) fn with_proxy_hint(
    detail: Cow<'static, str>,
    error: TransportError,
) -> Cow<'static, str> {
    match (error, Proxy::hint()) {
        (TransportError::Unreachable, Some(hint)) => format!("{detail} {hint}").into(),
        _ => detail,
    }
}

/// The reason that a receipt gives for a failure of the transport.
pub(crate) fn reason(error: TransportError) -> Reason {
    match error {
        TransportError::Unreachable => Reason::UpstreamUnreachable,
        TransportError::Timeout => Reason::UpstreamTimeout,
        TransportError::Broken => Reason::UpstreamBroke,
        TransportError::Undecodable => Reason::Undecodable,
        TransportError::ClientGone => Reason::Abandoned,
        TransportError::TooLarge => Reason::OverMessageLimit,
        TransportError::NoRoom => Reason::StoreUnavailable,
    }
}

impl From<ReadError> for Problem {
    fn from(error: ReadError) -> Self {
        let status = match error {
            ReadError::BadQuery(_) | ReadError::QueryTimeout(_) => StatusCode::BAD_REQUEST,
            ReadError::PagingSpent | ReadError::BudgetSpent | ReadError::CallsSpent => {
                StatusCode::FORBIDDEN
            }
            ReadError::ExtractionFailed(_) => StatusCode::BAD_GATEWAY,
            ReadError::InvalidToken => StatusCode::NOT_FOUND,
            ReadError::PolicyChanged => StatusCode::CONFLICT,
            ReadError::Expired => StatusCode::GONE,
            ReadError::StoreUnavailable => StatusCode::SERVICE_UNAVAILABLE,
        };
        Self { status, code: error.code(), detail: error.to_string().into(), allow: None }
    }
}

impl From<SessionError> for Problem {
    fn from(error: SessionError) -> Self {
        let refusal = match error {
            SessionError::Refusal(refusal) => refusal,
            SessionError::Store(error) => {
                tracing::error!(%error, "cannot reach a session");
                return ReadError::StoreUnavailable.into();
            }
        };
        let status = match refusal {
            Refusal::NotAdmissible(_) | Refusal::Malformed(_) => StatusCode::UNPROCESSABLE_ENTITY,
            Refusal::UnknownTask => StatusCode::NOT_FOUND,
            Refusal::NotParent => StatusCode::FORBIDDEN,
            _ => StatusCode::CONFLICT,
        };
        Self { status, code: refusal.code(), detail: refusal.to_string().into(), allow: None }
    }
}

impl From<Problem> for Response {
    fn from(Problem { status, code, detail, allow }: Problem) -> Self {
        let document = json!({
            "type": "about:blank",
            "title": status.canonical_reason(),
            "status": status.as_u16(),
            "code": code,
            "detail": detail,
        });
        let mut response = Self::new(document.to_string().into());
        *response.status_mut() = status;
        let headers = response.headers_mut();
        headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/problem+json"));
        headers.insert(CACHE_CONTROL, HeaderValue::from_static("no-store"));
        headers.extend(allow.map(|method| (ALLOW, HeaderValue::from_static(method))));
        if code == Problem::OVERLOADED.code {
            headers.insert(RETRY_AFTER, HeaderValue::from_static("1"));
        }
        if status == StatusCode::UNAUTHORIZED {
            let scheme = if code == Problem::NOT_ADMIN.code { "Bearer" } else { "Weir-Key" };
            headers.insert(WWW_AUTHENTICATE, HeaderValue::from_static(scheme));
        }
        response
    }
}
