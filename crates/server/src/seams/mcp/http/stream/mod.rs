//! A response that is a stream of events. Each event is forwarded as soon as it is complete.

mod assembler;
mod event;

use std::sync::Arc;
use std::time::Duration;

use futures_util::TryStreamExt;
use http::Uri;
use http::header::{CONTENT_ENCODING, CONTENT_LENGTH};
use tokio::sync::{mpsc, watch};
use tokio_util::sync::CancellationToken;
use weir_pipeline::{Reason, threads};
use weir_transport::TransportError;
use weir_transport::body::{BodyReader, BodySender, Codings};
use weir_wire::mcp::{Id, IdScanner};
use weir_wire::sse::{self, Piece};

use self::assembler::{EventAssembler, Part};
use super::conversations::Registration;
use super::exchange::Exchange;
use crate::Response;
use crate::problem::reason;
use crate::seams::Routed;

/// How many replies that Weir generated may wait for a slow client.
const BACKLOG: usize = 16;

/// `target` is the URL that the stream came from.
pub(super) async fn relay(
    routed: Routed<'_>,
    registration: Registration,
    response: Response,
    exchange: Exchange,
    target: Uri,
) -> Response {
    let Routed { app, upstream, .. } = routed;
    let (mut head, body) = response.into_parts();
    let Some(codings) = Codings::of(&head.headers) else {
        return exchange.unreadable(head, body, Reason::Undecodable).await;
    };
    head.headers.remove(CONTENT_LENGTH);
    head.headers.remove(CONTENT_ENCODING);

    // A stream that owes no reply has no idle timeout.
    let idle_timeout = if exchange.relay.is_busy(Some(&exchange.awaited)) {
        app.limits.idle_timeout
    } else {
        Duration::MAX
    };
    let reader = BodyReader::new(body, idle_timeout);
    let (body_sender, body) = BodySender::new();
    let (local_sender, local_replies) = mpsc::channel(BACKLOG);
    let stream = EventRelay {
        exchange,
        body_sender,
        assembler: EventAssembler::new(app),
        oversized: None,
        skipped: false,
        resumable: false,
        registration,
        local_sender,
        target,
        upstream_path: upstream.route.upstream.path().trim_end_matches('/').to_owned(),
        base_path: routed.base_path(),
        changes: app.changes.subscribe(),
    };
    app.spawn(stream.run(reader, codings, local_replies, app.draining.clone()));
    Response::from_parts(head, body)
}

struct EventRelay {
    exchange: Exchange,
    body_sender: BodySender,
    assembler: EventAssembler,
    /// The ids in the current event, if it cannot be held and is being skipped.
    oversized: Option<IdScanner>,
    /// The last event was not sent, so its trailing line feed is dropped too.
    skipped: bool,
    /// The server has given an event an id, so the client can ask for what follows on another stream.
    resumable: bool,
    registration: Registration,
    local_sender: mpsc::Sender<String>,
    target: Uri,
    /// The upstream's base path, and the path on Weir that stands for it.
    upstream_path: String,
    base_path: String,
    /// Signals each change of mode.
    changes: watch::Receiver<()>,
}

impl EventRelay {
    async fn run(
        mut self,
        mut reader: BodyReader,
        codings: Codings,
        local_replies: mpsc::Receiver<String>,
        draining: CancellationToken,
    ) {
        let ended = self.pump(&mut reader, &codings, local_replies, &draining).await;
        let relay = &self.exchange.relay;
        if self.resumable
            && self.exchange.has_session
            && !self.registration.is_active()
            && !matches!(ended, Err(TransportError::TooLarge | TransportError::NoRoom))
        {
            // The replies are still to come, on the stream that the client opens next.
            if ended.is_ok() {
                self.body_sender.finish(None).await;
            }
            return;
        }

        let errors = relay
            .fail(self.awaited_ids(), ended.err().map_or(Reason::NoReply, reason))
            .close()
            .await;
        let sends_errors = relay.behavior().fails_closed && !errors.is_empty();
        if sends_errors {
            let _ = self.send_local(errors).await;
        }
        if ended.is_ok() || sends_errors {
            self.body_sender.finish(None).await;
        }
    }

    /// The requests whose replies can come only on this stream. `None`, on the older transport, means all.
    fn awaited_ids(&self) -> Option<&[Id]> {
        (!self.registration.is_active()).then_some(&self.exchange.awaited)
    }

    async fn pump(
        &mut self,
        reader: &mut BodyReader,
        codings: &Codings,
        mut local_replies: mpsc::Receiver<String>,
        draining: &CancellationToken,
    ) -> Result<(), TransportError> {
        let opening = self.exchange.reply.take();
        self.send_local(opening.into_iter().collect()).await?;
        self.notify_list_changed().await?;

        let mut decoded = self.body_sender.while_open(codings.decode(reader)).await?;
        loop {
            let chunk = tokio::select! {
                chunk = self.body_sender.while_open(decoded.try_next()) => chunk?,
                Some(reply) = local_replies.recv() => {
                    self.send_local(vec![reply]).await?;
                    continue;
                }
                () = self.assembler.timed_out() => return Err(TransportError::Timeout),
                Ok(()) = self.changes.changed() => {
                    self.notify_list_changed().await?;
                    continue;
                }
                () = draining.cancelled(), if !draining.is_cancelled() || !self.exchange.relay.is_busy(self.awaited_ids()) => {
                    if !self.exchange.relay.is_busy(self.awaited_ids()) {
                        return Ok(());
                    }
                    continue;
                }
            };
            for part in self.assembler.take(chunk.as_deref()).await? {
                match part {
                    Part::Whole(Piece::Event(event)) => self.event(event).await?,
                    Part::Whole(Piece::LineFeed) if self.skipped => {}
                    Part::Whole(line_feed) => self.body_sender.send(line_feed.into_bytes()).await?,
                    Part::Fragment { bytes, is_last, error } => {
                        self.fragment(bytes, is_last, error).await?;
                    }
                }
            }
            if chunk.is_none() {
                return Ok(());
            }
        }
    }

    async fn notify_list_changed(&self) -> Result<(), TransportError> {
        let relay = Arc::clone(&self.exchange.relay);
        let notification = threads::run(move |io| relay.list_changed(io)).await;
        self.send_local(notification.into_iter().collect()).await
    }

    async fn send_local(&self, messages: Vec<String>) -> Result<(), TransportError> {
        for message in messages {
            self.body_sender.send(sse::event("message", &message).into()).await?;
        }
        Ok(())
    }
}
