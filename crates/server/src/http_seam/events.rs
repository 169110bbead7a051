//! `enforce` on an event stream: whole events flow live until the cap, and a last one has the notice.

use std::time::Duration;

use bytes::Bytes;
use futures_util::TryStreamExt;
use http::header::CONTENT_LENGTH;
use http::response::Parts;
use tokio::time::{Instant, timeout_at};
use weir_gate::{About, Intake, Packaging, Reason, Ticket};
use weir_wire::sse::{self, Piece, Splitter};

use super::{Decided, failure};
use crate::app::App;
use crate::coding::Codings;
use crate::outlet::BodySender;
use crate::source::{self, BodyReader};
use crate::{Response, reply};

const NOTICE_EVENT: &str = "weir";

/// `room` is how much may go out before the result is judged.
pub(super) fn deliver(
    app: &App,
    mut head: Parts,
    source: BodyReader,
    ticket: Ticket,
    about: About,
    room: usize,
) -> Decided {
    let Some(codings) = Codings::of(&head.headers) else {
        return failure(ticket, Reason::Undecodable);
    };
    reply::disown(&mut head.headers);
    head.headers.remove(CONTENT_LENGTH);

    let (outlet, body) = BodySender::new();
    // One byte is kept for the second half of a CRLF.
    let room = room.saturating_sub(framing() + 1);
    let flow = Flow { outlet, splitter: Some(Splitter::default()), room, sent: 0 };
    app.spawn(relay(flow, source, codings, ticket, about, app.limits.stream_timeout));
    (Response::from_parts(head, body), None)
}

fn framing() -> usize {
    sse::event(NOTICE_EVENT, "").len()
}

async fn relay(
    mut flow: Flow,
    mut source: BodyReader,
    codings: Codings,
    ticket: Ticket,
    about: About,
    patience: Duration,
) {
    let intake = match take_in(&mut flow, &mut source, &codings, &ticket, patience).await {
        Ok(intake) => intake,
        Err(reason) => {
            ticket.close(reason);
            return;
        }
    };
    let packaging = Packaging::Stream { sent: flow.sent, framing: framing() };
    let verdict = source::judge(ticket, intake, About { packaging, ..about }).await;
    let last = match verdict.reply {
        Some(reply) => sse::event(NOTICE_EVENT, &reply.page.body).into(),
        None => verdict
            .original
            .map(|whole| Bytes::from_owner(whole).slice(flow.sent..))
            .unwrap_or_default(),
    };
    if last.is_empty() || flow.outlet.send(last).await.is_ok() {
        flow.outlet.finish(source.trailers).await;
    }
}

/// Reads on past the cap so that the rest can be stored, but not for ever: many streams never end.
async fn take_in(
    flow: &mut Flow,
    source: &mut BodyReader,
    codings: &Codings,
    ticket: &Ticket,
    patience: Duration,
) -> Result<Intake, Reason> {
    let (mut intake, mut deadline) = (ticket.intake(), None);
    let mut decoded = flow.outlet.while_open(source::decoded(source, codings)).await?;
    while !intake.is_closed() {
        let next = match deadline {
            None => Some(flow.outlet.while_open(decoded.try_next()).await),
            Some(deadline) if Instant::now() >= deadline => None,
            Some(deadline) => {
                timeout_at(deadline, flow.outlet.while_open(decoded.try_next())).await.ok()
            }
        };
        let Some(next) = next else {
            intake.stop_waiting();
            break;
        };
        let Some(bytes) = next? else { break };
        let before = intake.size();
        intake = source::pour(intake, &bytes).await;
        // What the intake had no room for is not stored, so it must not be sent either.
        flow.pass(&bytes[..usize::try_from(intake.size() - before).unwrap_or(bytes.len())]).await?;
        if deadline.is_none() && ticket.is_over_cap(intake.size()) {
            deadline = Some(Instant::now() + patience);
        }
    }
    Ok(intake)
}

struct Flow {
    outlet: BodySender,
    /// None once an event has not fitted.
    splitter: Option<Splitter>,
    room: usize,
    sent: usize,
}

impl Flow {
    async fn pass(&mut self, bytes: &[u8]) -> Result<(), Reason> {
        let Some(splitter) = &mut self.splitter else { return Ok(()) };
        splitter.push(bytes);
        let mut ready = Vec::new();
        let mut blocked = false;
        while !blocked && let Some(piece) = splitter.next_piece() {
            blocked = matches!(&piece, Piece::Event(event) if self.sent + ready.len() + event.len() > self.room);
            if !blocked {
                ready.extend(piece.into_bytes());
            }
        }
        if blocked || splitter.pending().len() > self.room {
            self.splitter = None;
        }
        self.sent += ready.len();
        if ready.is_empty() { Ok(()) } else { self.outlet.send(ready.into()).await }
    }
}
