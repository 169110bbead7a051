//! The responses that Weir makes itself.

use std::fmt::Write;

use axum::body::Body;
use http::header::{CACHE_CONTROL, CONTENT_LENGTH, CONTENT_TYPE};
use http::response::Parts;
use http::{HeaderValue, StatusCode};
use weir_cut::Format;
use weir_pipeline::Reply;

use crate::{Response, headers};

/// Headers that describe the bytes of the original, and so are false of a page.
const ORIGINAL_HEADERS: [&str; 11] = [
    "accept-ranges",
    "content-digest",
    "content-encoding",
    "content-md5",
    "content-range",
    "digest",
    "etag",
    "expires",
    "last-modified",
    "repr-digest",
    "trailer",
];

/// A detached notice longer than this loses its list of cuts, since clients limit a header's size.
const MAX_NOTICE_BYTES: usize = 4096;

/// Puts `reply` in place of the body that `head` came with.
pub(crate) fn page(mut head: Parts, Reply { page, token, more, .. }: Reply) -> Response {
    let declared = headers::media_type(&head.headers);
    let content_type = match page.format {
        Format::Text => headers::value("text/plain; charset=utf-8"),
        Format::Json if declared.ends_with("+json") => headers::value(declared),
        Format::Json => headers::value("application/json"),
        Format::JsonLines if declared.ends_with("jsonl") => headers::value(declared),
        Format::JsonLines => headers::value("application/x-ndjson"),
    };

    let headers = &mut head.headers;
    strip_original_headers(headers);
    headers.insert(CONTENT_TYPE, content_type);
    headers.insert(CONTENT_LENGTH, page.body.len().into());
    if let Some(token) = token {
        if more {
            headers.insert(headers::NEXT, headers::value(format_args!("/_weir/continue/{token}")));
        }
        headers.insert(headers::TOKEN, headers::value(token));
    }
    if let Some(notice) = page.detached_notice {
        headers.insert(headers::NOTICE, notice_header(&notice));
    }
    Response::from_parts(head, page.body.into())
}

pub(crate) fn accepted() -> Response {
    let mut response = Response::default();
    *response.status_mut() = StatusCode::ACCEPTED;
    response
}

pub(crate) fn json(status: StatusCode, json: impl Into<Body>) -> Response {
    let mut response = Response::new(json.into());
    *response.status_mut() = status;
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
    response
}

/// Removes the headers that are true only of the original. A cache must not hand out one token twice, either.
pub(crate) fn strip_original_headers(headers: &mut http::HeaderMap) {
    for name in ORIGINAL_HEADERS {
        headers.remove(name);
    }
    headers.insert(CACHE_CONTROL, HeaderValue::from_static("no-store"));
}

fn notice_header(notice: &str) -> HeaderValue {
    let mut ascii = in_ascii(notice);
    if ascii.len() > MAX_NOTICE_BYTES {
        let mut brief: serde_json::Map<_, _> = serde_json::from_str(notice).unwrap_or_default();
        brief.remove("cut");
        ascii = in_ascii(&serde_json::Value::from(brief).to_string());
    }
    headers::value(ascii)
}

/// The same JSON, with every character that a header cannot hold escaped.
fn in_ascii(json: &str) -> String {
    json.encode_utf16().fold(String::new(), |mut ascii, unit| {
        match u8::try_from(unit) {
            Ok(byte @ b' '..=b'~') => ascii.push(byte.into()),
            _ => drop(write!(ascii, "\\u{unit:04x}")),
        }
        ascii
    })
}
