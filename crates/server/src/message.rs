//! Bodies that have to be held whole to be understood.
//!
//! They are held in spools, so together they take no more memory than `limits.in_flight_bytes`.

use axum::body::Body;
use bytes::Bytes;
use futures_util::{StreamExt, TryStreamExt, stream};
use http::HeaderMap;
use tokio::time::timeout;
use weir_gate::Reason;
use weir_store::Spool;

use crate::app::App;
use crate::coding::Codings;
use crate::problem::Problem;
use crate::source::{Chunks, Source};
use crate::{Request, blocking, headers};

/// A body that was read as far as its limit.
pub(crate) enum Held {
    Whole(Bytes),
    /// It is larger, and here it is again from its start.
    TooLarge(Body),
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
        Held::TooLarge(_) => None,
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
        return Ok(Held::TooLarge(body));
    }
    let (mut source, mut spool) =
        (Source::new(body, app.limits.idle_timeout), app.gate.spool().transient());
    spool.expect(declared.unwrap_or(0));
    let read = async {
        while let Some(chunk) = source.chunk().await? {
            spool = pour(spool, &chunk).await;
            if spool.size() > limit {
                let start = stream::iter([Ok(whole(spool).await?)]);
                return Ok(Held::TooLarge(Body::from_stream(
                    start.chain(source.into_body().into_data_stream()),
                )));
            }
            if !spool.is_complete() {
                break;
            }
        }
        whole(spool).await.map(Held::Whole)
    };
    timeout(app.limits.body_timeout, read).await.unwrap_or(Err(Reason::UpstreamTimeout))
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
    let mut spool = app.gate.spool().transient();
    while spool.is_complete()
        && let Some(chunk) = chunks.try_next().await.map_err(|_| Reason::Undecodable)?
    {
        spool = pour(spool, &chunk).await;
        if spool.size() > app.limits.message_bytes {
            return Err(Reason::OverMessageLimit);
        }
        tokio::task::consume_budget().await;
    }
    whole(spool).await
}

/// Adds `bytes` to the spool, and lets it spill without holding up this thread.
pub(crate) async fn pour(mut spool: Spool, bytes: &[u8]) -> Spool {
    spool.push(bytes);
    if !spool.is_full() {
        return spool;
    }
    blocking::spilling(move || {
        spool.spill();
        spool
    })
    .await
}

/// All that was poured, if there was room for it.
pub(crate) async fn whole(spool: Spool) -> Result<Bytes, Reason> {
    let (payload, complete) = if spool.is_on_disk() {
        blocking::spilling(move || spool.finish()).await
    } else {
        spool.finish()
    };
    complete.then(|| Bytes::from_owner(payload)).ok_or(Reason::StoreUnavailable)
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
