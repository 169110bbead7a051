//! Relays a model's answer, which is never cut, and shows it to the turn's meter on the way.

use bytes::Bytes;
use futures_util::{FutureExt, TryStreamExt};
use http::header::{CONTENT_ENCODING, CONTENT_LENGTH};
use weir_pipeline::TurnGuard;
use weir_store::Spool;
use weir_transport::TransportError;
use weir_transport::body::{BodyReader, BodySender, Codings};
use weir_wire::provider::Signal;
use weir_wire::sse::{self, Piece, Splitter};

use super::unread::Unread;
use crate::app::App;
use crate::body::{self, Held};
use crate::{Response, headers};

pub(super) struct Answer {
    turn: TurnGuard,
    /// Weir asked for a chunk of usage that the client does not expect.
    hides_usage: bool,
    /// The last event was that chunk, so the end of its line is hidden with it.
    is_hiding: bool,
    splitter: Splitter,
    /// The start of a long event, or all of a stream that is one JSON value.
    unread: Unread,
}

impl Answer {
    pub(super) fn new(app: &App, turn: TurnGuard, hides_usage: bool) -> Self {
        Self {
            turn,
            hides_usage,
            is_hiding: false,
            splitter: Splitter::default(),
            unread: Unread::new(app),
        }
    }

    /// `streams` says that the client waits for pieces, even if they are not labelled as events.
    pub(super) async fn relay(
        mut self,
        app: &App,
        response: Response,
        streams: bool,
    ) -> Result<Response, TransportError> {
        let (mut head, body) = response.into_parts();
        if streams || headers::is_event_stream(&head.headers) {
            let Some(codings) = Codings::of(&head.headers) else {
                return Ok(Response::from_parts(head, body));
            };
            head.headers.remove(CONTENT_ENCODING);
            head.headers.remove(CONTENT_LENGTH);
            let is_json = headers::media_type(&head.headers).ends_with("json");
            let reader = BodyReader::new(body, app.limits.idle_timeout);
            let (sender, relayed) = BodySender::new();
            let streaming = self.stream(reader, codings, sender, is_json);
            app.spawn(app.drain_expired.clone().run_until_cancelled_owned(streaming).map(drop));
            return Ok(Response::from_parts(head, relayed));
        }

        let bytes = match body::hold(app, &head.headers, body).await? {
            Held::Whole(bytes) => bytes,
            Held::Overflowed(body, _) => return Ok(Response::from_parts(head, body)),
        };
        let decoded = body::decode(app, &head.headers, &bytes).await.unwrap_or_default();
        headers::set_level(&mut head.headers, self.turn.finish(decoded).await);
        Ok(Response::from_parts(head, bytes.into()))
    }

    async fn stream(
        mut self,
        mut reader: BodyReader,
        codings: Codings,
        sender: BodySender,
        is_json: bool,
    ) {
        let relaying = async {
            let mut decoded = sender.while_open(codings.decode(&mut reader)).await?;
            while let Some(chunk) = sender.while_open(decoded.try_next()).await? {
                if !is_json {
                    self.relay_events(chunk, &sender).await?;
                    continue;
                }
                self.unread.push(&chunk).await;
                sender.send(chunk).await?;
            }
            if is_json {
                return Ok(());
            }
            let rest = Bytes::copy_from_slice(self.splitter.pending());
            self.read(rest.clone()).await;
            if self.hides_usage && !rest.is_empty() { sender.send(rest).await } else { Ok(()) }
        };
        let relayed = relaying.await;
        let json = if is_json { self.unread.finish(Bytes::new()).await } else { Bytes::new() };
        self.turn.finish(json).await;
        if relayed.is_ok() {
            sender.finish(reader.trailers).await;
        }
    }

    /// Passes a chunk on at once. Only a stream with an event to hide has to wait for whole events.
    async fn relay_events(
        &mut self,
        chunk: Bytes,
        sender: &BodySender,
    ) -> Result<(), TransportError> {
        self.splitter.push(&chunk);
        let (mut kept, mut ended) = (Vec::new(), false);
        while let Some(piece) = self.splitter.next_piece() {
            if let Piece::Event(event) = &piece {
                // The start of a long event has gone to the client, so its end has to follow.
                let is_long = self.unread.has_begun();
                let signal = self.read(event.clone()).await;
                self.is_hiding = signal == Signal::UsageOnly && !is_long;
                ended |= signal == Signal::End;
            }
            if self.hides_usage && !self.is_hiding {
                kept.extend(piece.into_bytes());
            }
        }
        if self.splitter.pending().len() > Spool::UNMETERED_BYTES {
            let start = self.splitter.take_pending();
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

    /// Reads the event that ends with `last`.
    async fn read(&mut self, last: Bytes) -> Signal {
        let event = self.unread.finish(last).await;
        sse::field(&event, "data").map_or(Signal::Content, |data| self.turn.read_event(&data))
    }
}
