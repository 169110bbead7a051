//! `enforce` on an event stream: whole events are forwarded up to the cap, and a final event has the notice.

use std::time::Duration;

use bytes::Bytes;
use futures_util::TryStreamExt;
use http::header::CONTENT_LENGTH;
use tokio::time::{Instant, timeout_at};
use weir_pipeline::{CallGuard, Packaging, ResultBuffer, ResultMeta};
use weir_transport::TransportError;
use weir_transport::body::{BodyReader, BodySender, Codings};
use weir_wire::sse::{self, Piece, Splitter};

use super::{Arriving, Decided};
use crate::app::App;
use crate::problem::reason;
use crate::{Response, response};

const NOTICE_EVENT: &str = "weir";

/// `room` is how much may go out before the result is decided.
pub(super) fn deliver(app: &App, result: Arriving, codings: Codings, room: usize) -> Decided {
    let Arriving { mut head, reader, guard, meta } = result;
    response::strip_original_headers(&mut head.headers);
    head.headers.remove(CONTENT_LENGTH);

    let (sender, body) = BodySender::new();
    // One byte is kept for the second half of a CRLF.
    let room = room.saturating_sub(framing() + 1);
    let events = EventSender { sender, splitter: Some(Splitter::default()), room, sent: 0 };
    app.spawn(relay(events, reader, codings, guard, meta, app.limits.stream_timeout));
    (Response::from_parts(head, body), None)
}

fn framing() -> usize {
    sse::event(NOTICE_EVENT, "").len()
}

async fn relay(
    mut events: EventSender,
    mut reader: BodyReader,
    codings: Codings,
    guard: CallGuard,
    meta: ResultMeta,
    stream_timeout: Duration,
) {
    let buffer = match receive(&mut events, &mut reader, &codings, &guard, stream_timeout).await {
        Ok(buffer) => buffer,
        Err(error) => {
            guard.close(reason(error)).await;
            return;
        }
    };
    let packaging = Packaging::Stream { sent: events.sent, framing: framing() };
    let verdict = guard.finish(buffer, ResultMeta { packaging, ..meta }).await;
    let last = match verdict.reply {
        Some(reply) => sse::event(NOTICE_EVENT, &reply.page.body).into(),
        None => verdict
            .original
            .map(|whole| Bytes::from_owner(whole).slice(events.sent..))
            .unwrap_or_default(),
    };
    if last.is_empty() || events.sender.send(last).await.is_ok() {
        events.sender.finish(reader.trailers).await;
    }
}

/// Reads on past the cap so that the rest can be stored, but not for ever: many streams never end.
async fn receive(
    events: &mut EventSender,
    reader: &mut BodyReader,
    codings: &Codings,
    guard: &CallGuard,
    stream_timeout: Duration,
) -> Result<ResultBuffer, TransportError> {
    let (mut buffer, mut deadline) = (guard.buffer(), None);
    let mut decoded = events.sender.while_open(codings.decode(reader)).await?;
    while !buffer.is_closed() {
        let next = match deadline {
            None => Some(events.sender.while_open(decoded.try_next()).await),
            Some(deadline) if Instant::now() >= deadline => None,
            Some(deadline) => {
                timeout_at(deadline, events.sender.while_open(decoded.try_next())).await.ok()
            }
        };
        let Some(next) = next else {
            buffer.time_out();
            break;
        };
        let Some(bytes) = next? else { break };
        let before = buffer.size();
        buffer = buffer.write(&bytes).await;
        // Bytes that the buffer had no room for are not stored, so they must not be sent either.
        events
            .forward(&bytes[..usize::try_from(buffer.size() - before).unwrap_or(bytes.len())])
            .await?;
        if deadline.is_none() && guard.is_over_cap(buffer.size()) {
            deadline = Some(Instant::now() + stream_timeout);
        }
    }
    Ok(buffer)
}

/// Sends whole events for as long as they fit.
struct EventSender {
    sender: BodySender,
    /// `None` once an event has not fitted.
    splitter: Option<Splitter>,
    room: usize,
    sent: usize,
}

impl EventSender {
    async fn forward(&mut self, bytes: &[u8]) -> Result<(), TransportError> {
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
        if ready.is_empty() { Ok(()) } else { self.sender.send(ready.into()).await }
    }
}
