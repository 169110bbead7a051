//! Amazon Bedrock's runtime. Its APIs share their paths, their errors and the framing of their streams.

mod converse;
mod invoke;
mod tool_result;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::json;
use weir_json::Span;

pub(super) use self::converse::Converse;
pub(super) use self::invoke::InvokeModel;
use super::{Dialect, Endpoint, Purpose, RequestLine};
use crate::fields::elements;
use crate::provider::betas;

/// Claims `POST /model/ID/ACTION` for `dialect`, if `purpose` knows the action.
fn claim(
    line: &RequestLine<'_>,
    dialect: &'static dyn Dialect,
    purpose: fn(&str) -> Option<Purpose>,
) -> Option<Endpoint> {
    let ("POST", [before @ .., action]) = (line.method, line.segments) else { return None };
    let purpose = purpose(action)?;
    // An ARN has a slash, which the official clients encode and some gateways do not.
    let id = &before[before.iter().rposition(|&segment| segment == "model")? + 1..];
    let model = Some(id.join("/").replace("%2f", "/"));
    (!id.is_empty()).then(|| Endpoint {
        model,
        streams: action.ends_with("stream"),
        ..line.claim(dialect, purpose)
    })
}

fn path_with_model(path: &str, model: &str) -> Option<String> {
    const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_');
    let (before, named) = path.rsplit_once("/model/")?;
    let (_, action) = named.trim_end_matches('/').rsplit_once('/')?;
    Some(format!("{before}/model/{}/{action}", utf8_percent_encode(model, ESCAPED)))
}

/// AWS's clients choose the class of an exception, and whether to retry, by its `__type`.
fn error_body(status: u16, message: &str) -> String {
    let kind = match status {
        401 | 403 => "AccessDeniedException",
        ..500 => "ValidationException",
        503 => "ServiceUnavailableException",
        _ => "InternalServerException",
    };
    json!({"__type": kind, "message": message}).to_string()
}

/// Bedrock takes Anthropic's betas among the model's own `fields`, and not in a header.
fn window(fields: Span<'_>) -> Option<u64> {
    betas::window(elements(fields.get("anthropic_beta")).filter_map(Span::as_str))
}
