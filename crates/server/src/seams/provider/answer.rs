//! Relays a model's answer, which is never cut, and shows it to the turn's meter on the way.

use bytes::Bytes;
use futures_util::{FutureExt, TryStreamExt};
use http::header::{CONTENT_ENCODING, CONTENT_LENGTH};
use weir_pipeline::TurnGuard;
use weir_store::Spool;
use weir_transport::TransportError;
use weir_transport::body::{BodyReader, BodySender, Codings};
use weir_wire::framing::{Deframer, Framing};
use weir_wire::provider::Signal;
use weir_wire::sse::Piece;

use super::unread::Unread;
use crate::app::App;
use crate::body::{self, Held};
use crate::{Response, headers};

/// What a request says about its answer.
#[derive(Clone, Copy)]
pub(super) struct Expected {
    /// The client waits for pieces, even if they are not labelled as a stream.
    pub(super) streams: bool,
    /// The usual framing of the API's streams.
    pub(super) framing: Framing,
    /// Weir asked for a chunk of usage that the client does not expect.
    pub(super) hides_usage: bool,
}

pub(super) async fn relay(
    app: &App,
    mut turn: TurnGuard,
    response: Response,
    expected: Expected,
) -> Result<Response, TransportError> {
    let (mut head, body) = response.into_parts();
    turn.read_headers(&|name| head.headers.get(name)?.to_str().ok()?.parse().ok());
    let media_type = headers::media_type(&head.headers);
    if expected.streams || Framing::of_stream(media_type).is_some() {
        let framing = expected.framing.labelled(media_type);
        let Some(codings) = Codings::of(&head.headers) else {
            return Ok(Response::from_parts(head, body));
        };
        head.headers.remove(CONTENT_ENCODING);
        head.headers.remove(CONTENT_LENGTH);
        let stream = Stream {
            turn,
            framing,
            hides_usage: expected.hides_usage && framing == Framing::Sse,
            is_hiding: false,
            deframer: Deframer::new(framing),
            unread: Unread::new(app),
        };
        let (sender, relayed) = BodySender::new();
        let relaying =
            stream.relay(BodyReader::new(body, app.limits.idle_timeout), codings, sender);
        app.spawn(app.drain_expired.clone().run_until_cancelled_owned(relaying).map(drop));
        return Ok(Response::from_parts(head, relayed));
    }

    let bytes = match body::hold(app, &head.headers, body).await? {
        Held::Whole(bytes) => bytes,
        Held::Overflowed(body, _) => return Ok(Response::from_parts(head, body)),
    };
    let decoded = body::decode(app, &head.headers, &bytes).await.unwrap_or_default();
    headers::set_level(&mut head.headers, turn.finish(decoded).await);
    Ok(Response::from_parts(head, bytes.into()))
}

struct Stream {
    turn: TurnGuard,
    framing: Framing,
    hides_usage: bool,
    /// The last event was the chunk of usage, so the end of its line is hidden with it.
    is_hiding: bool,
    deframer: Deframer,
    /// The start of a long event.
    unread: Unread,
}

impl Stream {
    async fn relay(mut self, mut reader: BodyReader, codings: Codings, sender: BodySender) {
        let relaying = async {
            let mut decoded = sender.while_open(codings.decode(&mut reader)).await?;
            while let Some(chunk) = sender.while_open(decoded.try_next()).await? {
                self.relay_chunk(chunk, &sender).await?;
            }
            let rest = Bytes::copy_from_slice(self.deframer.pending());
            if self.hides_usage && !rest.is_empty() { sender.send(rest).await } else { Ok(()) }
        };
        let relayed = relaying.await;
        self.finish().await;
        if relayed.is_ok() {
            sender.finish(reader.trailers).await;
        }
    }

    /// Passes a chunk on at once. Only a stream with an event to hide has to wait for whole events.
    async fn relay_chunk(
        &mut self,
        chunk: Bytes,
        sender: &BodySender,
    ) -> Result<(), TransportError> {
        self.deframer.push(&chunk);
        let (mut kept, mut ended) = (Vec::new(), false);
        while let Some(piece) = self.deframer.next_piece() {
            if let Piece::Event(event) = &piece {
                // The start of a long event has gone to the client, so its end has to follow.
                let is_long = self.unread.has_begun();
                let event = self.unread.finish(event.clone()).await;
                let signal = self.read(&event);
                self.is_hiding = signal == Signal::UsageOnly && !is_long;
                ended |= signal == Signal::End;
            }
            if self.hides_usage && !self.is_hiding {
                kept.extend(piece.into_bytes());
            }
        }
        if self.deframer.pending().len() > Spool::UNMETERED_BYTES {
            let start = self.deframer.take_pending();
            self.unread.push(&start).await;
            if self.hides_usage {
                kept.extend(start);
            }
        }
        if ended {
            self.turn.finish([]).await;
        }
        let chunk = if self.hides_usage { kept.into() } else { chunk };
        if chunk.is_empty() { Ok(()) } else { sender.send(chunk).await }
    }

    /// Reads the event that only the end of the stream completes, and records the turn.
    async fn finish(&mut self) {
        let last = self.unread.finish(Bytes::copy_from_slice(self.deframer.pending())).await;
        if self.framing == Framing::Json {
            self.turn.finish(last).await;
        } else {
            self.read(&last);
            self.turn.finish([]).await;
        }
    }

    fn read(&mut self, event: &[u8]) -> Signal {
        self.framing.data(event).map_or(Signal::Content, |data| self.turn.read_event(&data))
    }
}
