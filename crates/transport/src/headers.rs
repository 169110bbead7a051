//! Reads standard headers, and strips those that must not cross a proxy.

use std::fmt::Display;

use http::header::{CONNECTION, CONTENT_LENGTH, CONTENT_TYPE, HOST};
use http::{HeaderMap, HeaderName, HeaderValue};

use crate::Request;

/// Whether a header is hop-by-hop, or is a `weir-` header, which never crosses the proxy.
pub fn is_local(name: &HeaderName) -> bool {
    matches!(
        name.as_str(),
        "connection"
            | "keep-alive"
            | "proxy-authenticate"
            | "proxy-authorization"
            | "proxy-connection"
            | "te"
            | "transfer-encoding"
            | "upgrade"
    ) || name.as_str().starts_with("weir-")
}

/// Removes the local headers, and those that `Connection` names.
pub fn strip_local(headers: &mut HeaderMap) {
    let named = list(headers, &CONNECTION)
        .filter(|name| !name.eq_ignore_ascii_case("keep-alive"))
        .filter_map(|name| name.parse().ok());
    let local: Vec<HeaderName> =
        headers.keys().filter(|name| is_local(name)).cloned().chain(named).collect();
    for name in local {
        headers.remove(name);
    }
}

/// The elements of a comma-separated header, across all its lines.
pub fn list<'a>(
    headers: &'a HeaderMap,
    name: &HeaderName,
) -> impl Iterator<Item = &'a str> + use<'a> {
    // An unreadable line must not be mistaken for an absent header.
    let lines = headers.get_all(name).into_iter().map(|line| line.to_str().unwrap_or("?"));
    lines.flat_map(|line| line.split(',')).map(str::trim).filter(|element| !element.is_empty())
}

/// A header value from text that Weir generated. Panics if `text` is not valid in a header.
pub fn value(text: impl Display) -> HeaderValue {
    HeaderValue::try_from(text.to_string()).expect("Weir's own header values are printable")
}

/// The host and port that the client dialled.
pub fn authority(request: &Request) -> Option<&[u8]> {
    let in_target = request.uri().authority().map(|authority| authority.as_str().as_bytes());
    in_target.or_else(|| request.headers().get(HOST).map(HeaderValue::as_bytes))
}

/// Weir as the client addressed it, such as `http://localhost:8410`.
pub fn origin(request: &Request) -> String {
    let authority = authority(request).and_then(|authority| str::from_utf8(authority).ok());
    authority.map(|authority| ["http://", authority].concat()).unwrap_or_default()
}

pub fn content_length(headers: &HeaderMap) -> Option<u64> {
    headers.get(CONTENT_LENGTH)?.to_str().ok()?.parse().ok()
}

/// The declared type without its parameters, or else the empty string.
pub fn media_type(headers: &HeaderMap) -> &str {
    content_type(headers).and_then(|declared| declared.split(';').next()).unwrap_or_default().trim()
}

pub fn is_event_stream(headers: &HeaderMap) -> bool {
    media_type(headers).eq_ignore_ascii_case("text/event-stream")
}

pub fn content_type(headers: &HeaderMap) -> Option<&str> {
    headers.get(CONTENT_TYPE)?.to_str().ok()
}
