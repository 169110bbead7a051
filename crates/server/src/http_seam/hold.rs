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
use crate::pile::{Pieces, Pile};
use crate::source::{self, Chunks, Source};
use crate::{Response, headers, reply};

pub(super) async fn deliver(
    app: &App,
    mut head: Parts,
    source: Source,
    ticket: Ticket,
    about: About,
) -> Decided {
    let Some(codings) = Codings::of(&head.headers) else {
        return failure(ticket, Reason::Undecodable);
    };
    let mut copier = Copier {
        source: source.ending_within(app.limits.body_timeout),
        copy: (!codings.is_identity()).then(|| Pile::new(&app.gate, None)),
        // No coding doubles what it is given, but for a few bytes of framing.
        worth_copying: ticket.largest_pass().saturating_mul(2),
        limit: if codings.is_identity() {
            u64::MAX
        } else {
            app.limits.result_bytes.saturating_mul(2)
        },
        seen: 0,
    };
    let mut intake = ticket.intake();
    intake.expect(headers::content_length(&head.headers).unwrap_or(0));
    let intake = match take_in(&mut copier, &codings, intake).await {
        Ok(intake) => intake,
        Err(reason) => return failure(ticket, reason),
    };

    let verdict = source::judge(ticket, intake, about).await;
    if let Some(page) = verdict.reply {
        return (reply::respond(head, page), Some(verdict.decision));
    }

    let as_it_came = match copier.copy {
        Some(copy) => copy.finish().await.and_then(Pieces::whole).ok(),
        None => None,
    };
    if as_it_came.is_none() && !codings.is_identity() {
        head.headers.remove(CONTENT_ENCODING);
        head.headers.remove(CONTENT_LENGTH);
    }
    let bytes = Full::new(
        as_it_came.or_else(|| verdict.original.map(Bytes::from_owner)).unwrap_or_default(),
    );
    let body = match copier.source.trailers {
        // Mapping the frames hides the length, so that HTTP/1.1 sends chunks and can end in trailers.
        Some(trailers) => {
            Body::new(bytes.with_trailers(async { Some(Ok(trailers)) }).map_frame(|frame| frame))
        }
        None => Body::new(bytes),
    };
    (Response::from_parts(head, body), Some(verdict.decision))
}

async fn take_in(
    copier: &mut Copier,
    codings: &Codings,
    mut intake: Intake,
) -> Result<Intake, Reason> {
    let mut decoded = source::decoded(&mut *copier, codings).await?;
    while let Some(bytes) = decoded.try_next().await? {
        intake = source::pour(intake, &bytes).await;
        if intake.is_closed() {
            return Ok(intake);
        }
    }
    // A decoder stops at the end of its own stream, short of learning whether the body ends well.
    drop(decoded);
    while copier.chunk().await?.is_some() {}
    Ok(intake)
}

/// Keeps the encoded bytes for as long as the result might pass, so that it can pass as it came.
struct Copier {
    source: Source,
    copy: Option<Pile>,
    worth_copying: u64,
    /// Ends an endless body that decodes to nothing.
    limit: u64,
    seen: u64,
}

impl Chunks for Copier {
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
