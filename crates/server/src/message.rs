//! Bodies that have to be held whole to be understood.

use axum::body::Body;
use bytes::Bytes;
use futures_util::{StreamExt, TryStreamExt, stream};
use http::HeaderMap;
use weir_gate::Reason;

use crate::app::App;
use crate::coding::Codings;
use crate::pile::{BodyBuffer, Pieces};
use crate::problem::Problem;
use crate::source::{BodyReader, Chunks};
use crate::{Request, headers};

/// A body that was read as far as its limit.
pub(crate) enum Held {
    Whole(Bytes),
    /// It is larger, or there is no room for it. Here it is again from its start.
    Loose(Body, Reason),
}

pub(crate) async fn hold(app: &App, fields: &HeaderMap, body: Body) -> Result<Held, Reason> {
    hold_within(app, fields, body, app.limits.message_bytes).await
}

/// The body of a request to Weir itself, or none if it is over `limit`.
pub(crate) async fn of_request(
    app: &App,
    request: Request,
    limit: u64,
) -> Result<Option<Bytes>, Problem> {
    let (head, body) = request.into_parts();
    Ok(match hold_within(app, &head.headers, body, limit).await.map_err(Problem::unheld)? {
        Held::Whole(bytes) => Some(bytes),
        Held::Loose(_, Reason::OverMessageLimit) => None,
        Held::Loose(_, reason) => return Err(Problem::unheld(reason)),
    })
}

async fn hold_within(
    app: &App,
    fields: &HeaderMap,
    body: Body,
    limit: u64,
) -> Result<Held, Reason> {
    let declared = headers::content_length(fields);
    if declared.is_some_and(|length| length > limit) {
        return Ok(Held::Loose(body, Reason::OverMessageLimit));
    }
    let (mut source, mut pile) =
        (BodyReader::held(body, &app.limits), BodyBuffer::new(&app.gate, declared));
    while pile.overflow(limit).is_none()
        && let Some(chunk) = source.chunk().await?
    {
        pile = pile.add(&chunk).await;
    }
    Ok(match (pile.overflow(limit), pile.finish().await?) {
        (None, Pieces::Whole(bytes)) => Held::Whole(bytes),
        (reason, pieces) => {
            let start = stream::iter(pieces.into_vec()).map(Ok);
            let body = Body::from_stream(start.chain(source.into_body().into_data_stream()));
            Held::Loose(body, reason.unwrap_or(Reason::StoreUnavailable))
        }
    })
}

/// Undoes the codings that `fields` declare.
pub(crate) async fn decode(
    app: &App,
    fields: &HeaderMap,
    encoded: &Bytes,
) -> Result<Bytes, Reason> {
    let codings = Codings::of(fields).ok_or(Reason::Undecodable)?;
    if codings.is_identity() {
        return Ok(encoded.clone());
    }
    let mut chunks = codings
        .decode(stream::iter([Ok(encoded.clone())]))
        .await
        .map_err(|_| Reason::Undecodable)?;
    let mut pile = BodyBuffer::new(&app.gate, None);
    while let Some(chunk) = chunks.try_next().await.map_err(|_| Reason::Undecodable)? {
        pile = pile.add(&chunk).await;
        pile.overflow(app.limits.message_bytes).map_or(Ok(()), Err)?;
        tokio::task::consume_budget().await;
    }
    pile.finish().await?.whole()
}

/// Makes `fields` describe a body of these plain `bytes`.
pub(crate) fn replace(fields: &mut HeaderMap, bytes: Bytes) -> Body {
    for name in
        ["content-digest", "content-encoding", "content-md5", "digest", "etag", "transfer-encoding"]
    {
        fields.remove(name);
    }
    fields.insert(http::header::CONTENT_LENGTH, bytes.len().into());
    bytes.into()
}
