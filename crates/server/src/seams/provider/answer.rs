//! Relays a model's answer, which is never cut, and shows it to the turn's meter on the way.

use bytes::Bytes;
use futures_util::TryStreamExt;
use http::header::{CONTENT_ENCODING, CONTENT_LENGTH};
use weir_pipeline::TurnGuard;
use weir_transport::TransportError;
use weir_transport::body::{BodyReader, BodySender, Codings};
use weir_wire::provider::Signal;
use weir_wire::sse::{self, Piece, Splitter};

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
    limit: usize,
}

impl Answer {
    pub(super) fn new(app: &App, turn: TurnGuard, hides_usage: bool) -> Self {
        let limit = usize::try_from(app.limits.message_bytes).unwrap_or(usize::MAX);
        Self { turn, hides_usage, is_hiding: false, splitter: Splitter::default(), limit }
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
            app.spawn(self.stream(reader, codings, sender, is_json));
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
        let mut json = Vec::new();
        let relaying = async {
            let mut decoded = sender.while_open(codings.decode(&mut reader)).await?;
            while let Some(chunk) = sender.while_open(decoded.try_next()).await? {
                if !is_json {
                    self.relay_events(chunk, &sender).await?;
                    continue;
                }
                if json.len() <= self.limit {
                    json.extend_from_slice(&chunk);
                }
                sender.send(chunk).await?;
            }
            let rest = Bytes::copy_from_slice(self.splitter.pending());
            self.read(&rest);
            if self.hides_usage && !rest.is_empty() { sender.send(rest).await } else { Ok(()) }
        };
        let relayed = relaying.await;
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
                let signal = self.read(event);
                self.is_hiding = signal == Signal::UsageOnly;
                ended |= signal == Signal::End;
            }
            if self.hides_usage && !self.is_hiding {
                kept.extend(piece.into_bytes());
            }
        }
        if self.splitter.pending().len() > self.limit {
            kept.extend(self.splitter.take_pending());
        }
        if ended {
            self.turn.finish([]).await;
        }
        let chunk = if self.hides_usage { kept.into() } else { chunk };
        if chunk.is_empty() { Ok(()) } else { sender.send(chunk).await }
    }

    fn read(&mut self, event: &[u8]) -> Signal {
        sse::field(event, "data").map_or(Signal::Content, |data| self.turn.read_event(&data))
    }
}
