//! A response that is a stream of events. Each goes on as soon as it is whole.

use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use futures_util::TryStreamExt;
use http::Uri;
use http::header::{CONTENT_ENCODING, CONTENT_LENGTH};
use tokio::sync::{mpsc, watch};
use tokio_util::sync::CancellationToken;
use weir_cut::Document;
use weir_gate::{Gate, Reason};
use weir_wire::mcp::{Id, IdScanner};
use weir_wire::sse::{self, Piece};

use super::Exchange;
use super::assembler::{Assembler, Part};
use super::conversations::{Endpoint, Registration};
use crate::coding::Codings;
use crate::dispatch::Routed;
use crate::outlet::BodySender;
use crate::pile::spill;
use crate::source::{self, BodyReader};
use crate::{Response, blocking, links, off_thread};

/// Weir's own replies that may wait for a slow client.
const BACKLOG: usize = 16;

/// `target` is the URL that the stream came from.
pub(super) fn relay(
    routed: Routed<'_>,
    response: Response,
    exchange: Exchange,
    target: Uri,
) -> Response {
    let Routed { app, upstream, .. } = routed;
    let (mut head, body) = response.into_parts();
    let Some(codings) = Codings::of(&head.headers) else {
        if exchange.relay.enforces() {
            return exchange.fail(Reason::Undecodable);
        }
        exchange.relay.let_pass(&exchange.awaited, Reason::Undecodable);
        return Response::from_parts(head, body);
    };
    head.headers.remove(CONTENT_LENGTH);
    head.headers.remove(CONTENT_ENCODING);

    // A stream that owes no reply may be silent for as long as it likes.
    let patience = if exchange.relay.is_busy(Some(&exchange.awaited)) {
        app.limits.idle_timeout
    } else {
        Duration::MAX
    };
    let source = BodyReader::new(body, patience);
    let (outlet, body) = BodySender::new();
    let (own, own_replies) = mpsc::channel(BACKLOG);
    let stream = Stream {
        exchange,
        outlet,
        assembler: Assembler::new(app),
        gate: Arc::clone(&app.gate),
        oversized: None,
        skipped: false,
        resumable: false,
        registration: upstream.conversations.registration(),
        own,
        target,
        base: upstream.route.upstream.path().trim_end_matches('/').to_owned(),
        mount: routed.mount(),
        changes: app.changes.subscribe(),
    };
    app.spawn(stream.run(source, codings, own_replies, app.draining.clone()));
    Response::from_parts(head, body)
}

struct Stream {
    exchange: Exchange,
    outlet: BodySender,
    assembler: Assembler,
    gate: Arc<Gate>,
    /// What is known of the current event, which cannot be held and is being passed over.
    oversized: Option<IdScanner>,
    /// The last event was not sent, so neither is the end of its line.
    skipped: bool,
    /// It has given an event an id, so the client can ask for what follows on another stream.
    resumable: bool,
    registration: Registration,
    own: mpsc::Sender<String>,
    target: Uri,
    /// The upstream's base path, and the path on Weir that stands for it.
    base: String,
    mount: String,
    /// Tells of each new mode.
    changes: watch::Receiver<()>,
}

impl Stream {
    async fn run(
        mut self,
        mut source: BodyReader,
        codings: Codings,
        own_replies: mpsc::Receiver<String>,
        draining: CancellationToken,
    ) {
        let ended = self.pump(&mut source, &codings, own_replies, &draining).await;
        let relay = &self.exchange.relay;
        if self.resumable
            && self.exchange.shared
            && !self.registration.is_active()
            && !matches!(ended, Err(Reason::OverMessageLimit | Reason::StoreUnavailable))
        {
            // The replies are still to come, on the stream that the client opens next.
            if ended.is_ok() {
                self.outlet.finish(None).await;
            }
            return;
        }

        let errors = relay.fail(self.owed(), ended.err().unwrap_or(Reason::NoReply));
        let explained = relay.enforces() && !errors.is_empty();
        if explained {
            let _ = self.send_own(errors).await;
        }
        if ended.is_ok() || explained {
            self.outlet.finish(None).await;
        }
    }

    /// The requests whose replies can come only on this stream. On the older transport, that is all.
    fn owed(&self) -> Option<&[Id]> {
        (!self.registration.is_active()).then_some(&self.exchange.awaited)
    }

    async fn pump(
        &mut self,
        source: &mut BodyReader,
        codings: &Codings,
        mut own_replies: mpsc::Receiver<String>,
        draining: &CancellationToken,
    ) -> Result<(), Reason> {
        let opening = self.exchange.reply.take();
        self.send_own(opening.into_iter().collect()).await?;
        self.ask_to_list().await?;

        let mut decoded = self.outlet.while_open(source::decoded(source, codings)).await?;
        loop {
            let chunk = tokio::select! {
                chunk = self.outlet.while_open(decoded.try_next()) => chunk?,
                Some(reply) = own_replies.recv() => {
                    self.send_own(vec![reply]).await?;
                    continue;
                }
                () = self.assembler.overdue() => return Err(Reason::UpstreamTimeout),
                Ok(()) = self.changes.changed() => {
                    self.ask_to_list().await?;
                    continue;
                }
                () = draining.cancelled(), if !draining.is_cancelled() || !self.exchange.relay.is_busy(self.owed()) => {
                    if !self.exchange.relay.is_busy(self.owed()) {
                        return Ok(());
                    }
                    continue;
                }
            };
            for part in self.assembler.take(chunk.as_deref()).await? {
                match part {
                    Part::Whole(Piece::Event(event)) => self.event(event).await?,
                    Part::Whole(Piece::LineFeed) if self.skipped => {}
                    Part::Whole(line_feed) => self.outlet.send(line_feed.into_bytes()).await?,
                    Part::Fragment { bytes, is_last, reason } => {
                        self.pass_over(bytes, is_last, reason).await?;
                    }
                }
            }
            if chunk.is_none() {
                return Ok(());
            }
        }
    }

    async fn ask_to_list(&self) -> Result<(), Reason> {
        let relay = Arc::clone(&self.exchange.relay);
        let nudge = off_thread(move || relay.lists_plain().then(|| relay.ask_to_list())?).await;
        self.send_own(nudge.into_iter().map(str::to_owned).collect()).await
    }

    async fn event(&mut self, event: Bytes) -> Result<(), Reason> {
        self.skipped = false;
        self.resumable |= sse::field(&event, "id").is_some_and(|id| !id.is_empty());
        if sse::field(&event, "event").is_some_and(|name| *name == *b"endpoint") {
            let rewritten = self.endpoint(&event).map_or(event, Bytes::from);
            return self.outlet.send(rewritten).await;
        }

        let (relay, gate) = (Arc::clone(&self.exchange.relay), Arc::clone(&self.gate));
        let handled = blocking::sized(event.len() as u64, move || {
            let Some(data) =
                sse::field(&event, "data").filter(|data| !data.trim_ascii().is_empty())
            else {
                return Ok(event.clone());
            };
            let Some(document) = Document::parse(&data) else {
                return Err(event.clone());
            };
            let replacement = relay.on_server(document.root()).replacement;
            Ok(replacement
                .map_or_else(|| event.clone(), |json| spill(&gate, sse::with_data(&event, &json))))
        });
        match handled.await {
            Ok(event) => self.outlet.send(event).await,
            Err(event) => {
                let salvage = IdScanner::of(&sse::field(&event, "data").unwrap_or_default());
                self.unusable(&salvage, event, Reason::NoReply).await
            }
        }
    }

    /// Takes a part of an event that cannot be held.
    async fn pass_over(
        &mut self,
        part: Bytes,
        is_last: bool,
        reason: Reason,
    ) -> Result<(), Reason> {
        // A post's stream is there for its replies, so there is no need to wait and see whose this is.
        if self.exchange.relay.enforces()
            && self.exchange.relay.is_busy(Some(&self.exchange.awaited))
        {
            return Err(reason);
        }
        let mut salvage = self.oversized.take().unwrap_or_default();
        salvage.push(&part);
        if is_last || !salvage.has_nameless_reply() {
            self.unusable(&salvage, part, reason).await?;
        } else if !self.exchange.relay.enforces() {
            self.outlet.send(part).await?;
        }
        self.oversized = (!is_last).then_some(salvage);
        Ok(())
    }

    /// In `enforce`, errors take the place of `bytes`, since a more lenient client might read them.
    async fn unusable(
        &mut self,
        salvage: &IdScanner,
        bytes: Bytes,
        reason: Reason,
    ) -> Result<(), Reason> {
        let relay = &self.exchange.relay;
        if !relay.enforces() {
            relay.let_pass(&salvage.replies().cloned().collect::<Vec<_>>(), reason);
            return self.outlet.send(bytes).await;
        }
        self.skipped = true;
        self.send_own(relay.fail_salvaged(salvage, reason)).await
    }

    /// Points an `endpoint` event at Weir. Only its path and query are believed, never its host.
    fn endpoint(&mut self, event: &[u8]) -> Option<Vec<u8>> {
        let data = sse::field(event, "data")?;
        let named = links::resolve(str::from_utf8(&data).ok()?.trim(), &self.target)?;
        let mut target = self.target.clone().into_parts();
        target.path_and_query = named.path_and_query().cloned();
        let whole = named.path_and_query()?.as_str();
        let place =
            whole.strip_prefix(&self.base).filter(|rest| rest.starts_with('/')).unwrap_or(whole);

        let relay = Arc::clone(&self.exchange.relay);
        self.registration.register(
            place.to_owned(),
            Endpoint { relay, target: Uri::from_parts(target).ok()?, stream: self.own.clone() },
        );
        Some(sse::with_data(event, &format!("{}{place}", self.mount)))
    }

    async fn send_own(&self, messages: Vec<String>) -> Result<(), Reason> {
        for message in messages {
            self.outlet.send(sse::event("message", &message).into()).await?;
        }
        Ok(())
    }
}
