//! Joins log lines to the trace that a request is part of.

use http::{HeaderMap, HeaderName};
use tracing::Span;

const TRACEPARENT: HeaderName = HeaderName::from_static("traceparent");

/// The length of a `traceparent` of version 00. A later version only adds to it.
const LEN: usize = 55;

/// A span for a request with a well-formed `traceparent`, and otherwise none.
pub(crate) fn span(headers: &HeaderMap) -> Span {
    let traceparent = headers.get(TRACEPARENT).and_then(|value| value.to_str().ok()?.get(..LEN));
    // At this level it is part of every line, whichever levels are logged.
    traceparent
        .filter(|text| is_well_formed(text))
        .map_or_else(Span::none, |traceparent| tracing::error_span!("request", traceparent))
}

fn is_well_formed(text: &str) -> bool {
    text.split('-').map(str::len).eq([2, 32, 16, 2])
        && text.bytes().all(|byte| byte == b'-' || byte.is_ascii_hexdigit())
}
