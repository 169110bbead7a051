//! `enforce`: nothing is sent to the client until the whole result has been decided.

use axum::body::Body;
use bytes::Bytes;
use futures_util::TryStreamExt;
use http::header::{CONTENT_ENCODING, CONTENT_LENGTH};
use http_body_util::{BodyExt, Full};
use weir_pipeline::{CallGuard, ResultBuffer};
use weir_transport::TransportError;
use weir_transport::body::{BodyReader, Chunks, Codings};

use super::{Arriving, Decided, fail};
use crate::app::App;
use crate::body::{BodyBuffer, Buffered};
use crate::{Response, headers, response};

pub(super) async fn deliver(app: &App, result: Arriving, codings: &Codings) -> Decided {
    let Arriving { mut head, reader, guard, meta } = result;
    let mut reader = reader.ending_within(app.limits.body_timeout);
    let mut buffer = guard.buffer();
    buffer.reserve(headers::content_length(&head.headers).unwrap_or(0));
    let taken = if codings.is_identity() {
        receive(&mut reader, buffer).await.map(|buffer| (buffer, None))
    } else {
        Box::pin(receive_encoded(CopyingReader::new(app, &guard, &mut reader), codings, buffer))
            .await
    };
    let (buffer, copy) = match taken {
        Ok(taken) => taken,
        Err(error) => return fail(guard, error).await,
    };

    let verdict = guard.finish(buffer, meta).await;
    if let Some(page) = verdict.reply {
        return (response::page(head, page), Some(verdict.decision));
    }

    let encoded = match copy {
        Some(copy) => Box::pin(copy.finish()).await.and_then(Buffered::whole).ok(),
        None => None,
    };
    if encoded.is_none() && !codings.is_identity() {
        head.headers.remove(CONTENT_ENCODING);
        head.headers.remove(CONTENT_LENGTH);
    }
    let bytes =
        Full::new(encoded.or_else(|| verdict.original.map(Bytes::from_owner)).unwrap_or_default());
    let body = match reader.trailers {
        // Mapping the frames hides the length, so that HTTP/1.1 sends chunks and can end in trailers.
        Some(trailers) => {
            Body::new(bytes.with_trailers(async { Some(Ok(trailers)) }).map_frame(|frame| frame))
        }
        None => Body::new(bytes),
    };
    (Response::from_parts(head, body), Some(verdict.decision))
}

async fn receive(
    reader: &mut BodyReader,
    mut buffer: ResultBuffer,
) -> Result<ResultBuffer, TransportError> {
    while !buffer.is_closed()
        && let Some(bytes) = reader.chunk().await?
    {
        buffer = buffer.write(&bytes).await;
    }
    Ok(buffer)
}

/// Also returns the encoded bytes, if the result might pass.
async fn receive_encoded(
    mut copying: CopyingReader<'_>,
    codings: &Codings,
    mut buffer: ResultBuffer,
) -> Result<(ResultBuffer, Option<Box<BodyBuffer>>), TransportError> {
    let mut decoded = codings.decode(&mut copying).await?;
    while let Some(bytes) = decoded.try_next().await? {
        buffer = buffer.write(&bytes).await;
        if buffer.is_closed() {
            return Ok((buffer, None));
        }
    }
    // A decoder stops at the end of its own stream, so read on to learn whether the body is complete.
    drop(decoded);
    while copying.chunk().await?.is_some() {}
    Ok((buffer, copying.copy.map(Box::new)))
}

/// Keeps the encoded bytes for as long as the result might pass, so that it can pass as it came.
struct CopyingReader<'a> {
    reader: &'a mut BodyReader,
    copy: Option<BodyBuffer>,
    max_copy_bytes: u64,
    /// A limit on encoded bytes, which ends an endless body that decodes to nothing.
    limit: u64,
    seen: u64,
}

impl<'a> CopyingReader<'a> {
    fn new(app: &App, guard: &CallGuard, reader: &'a mut BodyReader) -> Self {
        // No coding doubles the size of its input, apart from a few bytes of framing.
        let [max_copy_bytes, limit] =
            [guard.largest_pass(), app.limits.result_bytes].map(|size| size.saturating_mul(2));
        Self {
            reader,
            copy: Some(BodyBuffer::new(&app.pipeline, None)),
            max_copy_bytes,
            limit,
            seen: 0,
        }
    }
}

impl Chunks for CopyingReader<'_> {
    async fn chunk(&mut self) -> Result<Option<Bytes>, TransportError> {
        let Some(bytes) = self.reader.chunk().await? else { return Ok(None) };
        self.seen += bytes.len() as u64;
        if self.seen - bytes.len() as u64 > self.limit {
            return Err(TransportError::Undecodable);
        }
        if let Some(copy) = self.copy.take() {
            let copy = copy.write(&bytes).await;
            self.copy = copy.overflow(self.max_copy_bytes).is_none().then_some(copy);
        }
        Ok(Some(bytes))
    }
}
