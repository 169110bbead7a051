//! `enforce`: nothing leaves until the whole result has been judged.

use axum::body::Body;
use bytes::Bytes;
use futures_util::TryStreamExt;
use http::header::{CONTENT_ENCODING, CONTENT_LENGTH};
use http::response::Parts;
use http_body_util::{BodyExt, Full};
use weir_gate::{About, Intake, Reason, Ticket};

use super::{Decided, failure};
use crate::app::App;
use crate::coding::Codings;
use crate::pile::{BodyBuffer, Pieces};
use crate::source::{self, BodyReader, Chunks};
use crate::{Response, headers, reply};

pub(super) async fn deliver(
    app: &App,
    mut head: Parts,
    source: BodyReader,
    ticket: Ticket,
    about: About,
) -> Decided {
    let Some(codings) = Codings::of(&head.headers) else {
        return failure(ticket, Reason::Undecodable);
    };
    let mut source = source.ending_within(app.limits.body_timeout);
    let mut intake = ticket.intake();
    intake.expect(headers::content_length(&head.headers).unwrap_or(0));
    let taken = if codings.is_identity() {
        take_in(&mut source, intake).await.map(|intake| (intake, None))
    } else {
        Box::pin(decode_in(Copier::new(app, &ticket, &mut source), &codings, intake)).await
    };
    let (intake, copy) = match taken {
        Ok(taken) => taken,
        Err(reason) => return failure(ticket, reason),
    };

    let verdict = source::judge(ticket, intake, about).await;
    if let Some(page) = verdict.reply {
        return (reply::respond(head, page), Some(verdict.decision));
    }

    let as_it_came = match copy {
        Some(copy) => Box::pin(copy.finish()).await.and_then(Pieces::whole).ok(),
        None => None,
    };
    if as_it_came.is_none() && !codings.is_identity() {
        head.headers.remove(CONTENT_ENCODING);
        head.headers.remove(CONTENT_LENGTH);
    }
    let bytes = Full::new(
        as_it_came.or_else(|| verdict.original.map(Bytes::from_owner)).unwrap_or_default(),
    );
    let body = match source.trailers {
        // Mapping the frames hides the length, so that HTTP/1.1 sends chunks and can end in trailers.
        Some(trailers) => {
            Body::new(bytes.with_trailers(async { Some(Ok(trailers)) }).map_frame(|frame| frame))
        }
        None => Body::new(bytes),
    };
    (Response::from_parts(head, body), Some(verdict.decision))
}

async fn take_in(source: &mut BodyReader, mut intake: Intake) -> Result<Intake, Reason> {
    while !intake.is_closed()
        && let Some(bytes) = source.chunk().await?
    {
        intake = source::pour(intake, &bytes).await;
    }
    Ok(intake)
}

/// Also gives the encoded bytes, if the result might pass.
async fn decode_in(
    mut copier: Copier<'_>,
    codings: &Codings,
    mut intake: Intake,
) -> Result<(Intake, Option<Box<BodyBuffer>>), Reason> {
    let mut decoded = source::decoded(&mut copier, codings).await?;
    while let Some(bytes) = decoded.try_next().await? {
        intake = source::pour(intake, &bytes).await;
        if intake.is_closed() {
            return Ok((intake, None));
        }
    }
    // A decoder stops at the end of its own stream, short of learning whether the body ends well.
    drop(decoded);
    while copier.chunk().await?.is_some() {}
    Ok((intake, copier.copy.map(Box::new)))
}

/// Keeps the encoded bytes for as long as the result might pass, so that it can pass as it came.
struct Copier<'a> {
    source: &'a mut BodyReader,
    copy: Option<BodyBuffer>,
    worth_copying: u64,
    /// Ends an endless body that decodes to nothing.
    limit: u64,
    seen: u64,
}

impl<'a> Copier<'a> {
    fn new(app: &App, ticket: &Ticket, source: &'a mut BodyReader) -> Self {
        // No coding doubles what it is given, but for a few bytes of framing.
        let [worth_copying, limit] =
            [ticket.largest_pass(), app.limits.result_bytes].map(|size| size.saturating_mul(2));
        Self { source, copy: Some(BodyBuffer::new(&app.gate, None)), worth_copying, limit, seen: 0 }
    }
}

impl Chunks for Copier<'_> {
    async fn chunk(&mut self) -> Result<Option<Bytes>, Reason> {
        let Some(bytes) = self.source.chunk().await? else { return Ok(None) };
        self.seen += bytes.len() as u64;
        if self.seen - bytes.len() as u64 > self.limit {
            return Err(Reason::Undecodable);
        }
        if let Some(copy) = self.copy.take() {
            let copy = copy.add(&bytes).await;
            self.copy = copy.overflow(self.worth_copying).is_none().then_some(copy);
        }
        Ok(Some(bytes))
    }
}
