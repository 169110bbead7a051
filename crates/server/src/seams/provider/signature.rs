//! Requests that are signed with AWS's Signature Version 4, which covers the host, the path and the body.

use http::StatusCode;
use http::header::AUTHORIZATION;
use http::request::Parts;

use crate::Response;

/// `head` is as it goes upstream, so a route's own `Authorization` has replaced the client's.
pub(super) fn is_signed(head: &Parts) -> bool {
    let mut parameters = head.uri.query().unwrap_or_default().split('&');
    head.headers.get(AUTHORIZATION).is_some_and(|value| value.as_bytes().starts_with(b"AWS4-"))
        || parameters.any(|parameter| parameter.starts_with("X-Amz-Signature="))
}

/// Whether `response` turns a signed request away, and names no other cause than its signature.
pub(super) fn is_rejected(response: &Response) -> bool {
    let cause = response.headers().get("x-amzn-errortype").and_then(|cause| cause.to_str().ok());
    matches!(response.status(), StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN)
        && cause.is_none_or(|cause| cause.contains("Signature"))
}
