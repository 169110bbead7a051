//! Bodies that have to be held whole to be understood.

mod buffer;

use axum::body::Body;
use bytes::Bytes;
use futures_util::{StreamExt, TryStreamExt, stream};
use http::HeaderMap;
use weir_transport::TransportError;
use weir_transport::body::{BodyReader, Chunks, Codings};

pub(crate) use self::buffer::{BodyBuffer, Buffered, account, blocking_account};
use crate::app::App;
use crate::problem::Problem;
use crate::{Request, headers};

/// A body that was read as far as its limit.
pub(crate) enum Held {
    Whole(Bytes),
    /// The body is too large, or there is no room for it. It can be streamed again from its start.
    Overflowed(Body, TransportError),
}

pub(crate) async fn hold(
    app: &App,
    headers: &HeaderMap,
    body: Body,
) -> Result<Held, TransportError> {
    hold_within(app, headers, body, app.limits.message_bytes).await
}

/// The body of a request to Weir itself, or `None` if it is over `limit`.
pub(crate) async fn read_request(
    app: &App,
    request: Request,
    limit: u64,
) -> Result<Option<Bytes>, Problem> {
    let (head, body) = request.into_parts();
    match hold_within(app, &head.headers, body, limit).await {
        Ok(Held::Whole(bytes)) => Ok(Some(bytes)),
        Ok(Held::Overflowed(_, TransportError::TooLarge)) => Ok(None),
        Ok(Held::Overflowed(_, error)) | Err(error) => Err(Problem::request_body(error)),
    }
}

async fn hold_within(
    app: &App,
    headers: &HeaderMap,
    body: Body,
    limit: u64,
) -> Result<Held, TransportError> {
    let declared = headers::content_length(headers);
    if declared.is_some_and(|length| length > limit) {
        return Ok(Held::Overflowed(body, TransportError::TooLarge));
    }
    let mut reader =
        BodyReader::new(body, app.limits.idle_timeout).ending_within(app.limits.body_timeout);
    let mut buffer = BodyBuffer::new(&app.pipeline, declared);
    while buffer.overflow(limit).is_none()
        && let Some(chunk) = reader.chunk().await?
    {
        buffer = buffer.write(&chunk).await;
    }
    Ok(match (buffer.overflow(limit), buffer.finish().await?) {
        (None, Buffered::Whole(bytes)) => Held::Whole(bytes),
        (error, buffered) => {
            let start = stream::iter(buffered.into_chunks()).map(Ok);
            let body = Body::from_stream(start.chain(reader.into_body().into_data_stream()));
            Held::Overflowed(body, error.unwrap_or(TransportError::NoRoom))
        }
    })
}

/// Undoes the content codings that `headers` declare.
pub(crate) async fn decode(
    app: &App,
    headers: &HeaderMap,
    encoded: &Bytes,
) -> Result<Bytes, TransportError> {
    let codings = Codings::of(headers).ok_or(TransportError::Undecodable)?;
    if codings.is_identity() {
        return Ok(encoded.clone());
    }
    let mut chunks = codings.decode(Some(encoded.clone())).await?;
    let mut buffer = BodyBuffer::new(&app.pipeline, None);
    while let Some(chunk) = chunks.try_next().await? {
        buffer = buffer.write(&chunk).await;
        buffer.overflow(app.limits.message_bytes).map_or(Ok(()), Err)?;
        tokio::task::consume_budget().await;
    }
    buffer.finish().await?.whole()
}

/// Makes `headers` describe a body of these plain `bytes`.
pub(crate) fn replace(headers: &mut HeaderMap, bytes: Bytes) -> Body {
    describe(headers, &bytes);
    bytes.into()
}

/// Makes `headers` true of a body that is now `bytes`.
pub(crate) fn describe(headers: &mut HeaderMap, bytes: &[u8]) {
    for name in
        ["content-digest", "content-encoding", "content-md5", "digest", "etag", "transfer-encoding"]
    {
        headers.remove(name);
    }
    headers.insert(http::header::CONTENT_LENGTH, bytes.len().into());
}
