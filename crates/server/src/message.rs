//! Bodies that have to be held whole to be understood.

use axum::body::Body;
use bytes::Bytes;
use futures_util::{StreamExt, TryStreamExt, stream};
use http::HeaderMap;
use weir_gate::Reason;

use crate::coding::Codings;
use crate::config::Limits;
use crate::headers;
use crate::source::{Chunks, Source};

/// A body that was read as far as `limits.message_bytes`.
pub(crate) enum Held {
    Whole(Bytes),
    /// It is larger, and here it is again from its start.
    TooLarge(Body),
}

pub(crate) async fn hold(fields: &HeaderMap, body: Body, limits: &Limits) -> Result<Held, Reason> {
    if headers::content_length(fields).is_some_and(|length| length > limits.message_bytes) {
        return Ok(Held::TooLarge(body));
    }
    let mut source = Source::new(body, limits.idle_timeout);
    // Growing by steps would copy a long conversation twice over.
    let declared = headers::content_length(fields).and_then(|length| length.try_into().ok());
    let mut whole = Vec::with_capacity(declared.unwrap_or(0));
    while let Some(chunk) = source.chunk().await? {
        whole.extend_from_slice(&chunk);
        if whole.len() as u64 > limits.message_bytes {
            let start = stream::iter([Ok(Bytes::from(whole))]);
            return Ok(Held::TooLarge(Body::from_stream(
                start.chain(source.into_body().into_data_stream()),
            )));
        }
    }
    Ok(Held::Whole(whole.into()))
}

/// Undoes the codings that `fields` declare.
pub(crate) async fn decode(
    fields: &HeaderMap,
    encoded: &Bytes,
    limits: &Limits,
) -> Result<Bytes, Reason> {
    let codings = Codings::of(fields).ok_or(Reason::Undecodable)?;
    if codings.is_identity() {
        return Ok(encoded.clone());
    }
    let mut chunks = codings
        .decode(stream::iter([Ok(encoded.clone())]))
        .await
        .map_err(|_| Reason::Undecodable)?;
    let mut whole = Vec::new();
    while let Some(chunk) = chunks.try_next().await.map_err(|_| Reason::Undecodable)? {
        whole.extend_from_slice(&chunk);
        if whole.len() as u64 > limits.message_bytes {
            return Err(Reason::OverMessageLimit);
        }
        tokio::task::consume_budget().await;
    }
    Ok(whole.into())
}

/// Makes `fields` describe a body of these plain `bytes`.
pub(crate) fn replace(fields: &mut HeaderMap, bytes: impl Into<Bytes>) -> Body {
    let bytes = bytes.into();
    for name in
        ["content-digest", "content-encoding", "content-md5", "digest", "etag", "transfer-encoding"]
    {
        fields.remove(name);
    }
    fields.insert(http::header::CONTENT_LENGTH, bytes.len().into());
    bytes.into()
}
