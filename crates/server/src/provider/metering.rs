//! Relays a model's answer, which is never cut, and settles what it used exactly once.

use std::sync::Arc;

use bytes::Bytes;
use futures_util::TryStreamExt;
use http::header::{CONTENT_ENCODING, CONTENT_LENGTH};
use tokio_util::task::TaskTracker;
use weir_gate::{Gate, ModelCall, Reason};
use weir_session::Level;
use weir_wire::provider::{Endpoint, Meter, Purpose, Signal};
use weir_wire::sse::{self, Piece, Splitter};

use super::Turnstiles;
use super::prepare::TOOL_OF_CALL;
use super::slot::Slot;
use super::turnstile::Shut;
use crate::app::App;
use crate::coding::Codings;
use crate::message::{self, Held};
use crate::outlet::BodySender;
use crate::source::{self, BodyReader};
use crate::{Response, headers, off_thread};

/// A turn whose usage is owed. If it is dropped, as when the client hangs up, it settles what it saw.
pub(super) struct Metered {
    account: Option<Account>,
    turnstiles: Arc<Turnstiles>,
    tasks: TaskTracker,
    hides_usage: bool,
    limit: usize,
}

struct Account {
    gate: Arc<Gate>,
    call: ModelCall,
    meter: Meter,
    keeps_state: bool,
    /// A stored response is fetched again, which costs nothing unless it ran in the background.
    is_retrieval: bool,
    shut: Option<Shut>,
    slot: Option<Slot>,
}

impl Account {
    fn settle(self) -> Option<Level> {
        let Self { gate, call, meter, keeps_state, is_retrieval, shut: _shut, slot } = self;
        let reading = meter.finish();
        for (id, tool) in
            reading.calls.iter().filter(|(id, tool)| keeps_state && id.len() + tool.len() <= 1024)
        {
            gate.remember(call.caller.as_deref(), TOOL_OF_CALL, id, tool);
        }
        let settled = (!is_retrieval || reading.background.is_some())
            .then(|| gate.settle_turn(&call, &reading))
            .flatten();
        if let Some(slot) = slot {
            slot.release(settled.map(|settled| settled.used));
        }
        settled?.level
    }
}

impl Metered {
    pub(super) fn new(
        app: &App,
        endpoint: &Endpoint,
        call: ModelCall,
        hides_usage: bool,
        keeps_state: bool,
        slot: Option<Slot>,
    ) -> Self {
        let account = Account {
            gate: Arc::clone(&app.gate),
            call,
            meter: Meter::new(endpoint.dialect),
            keeps_state,
            is_retrieval: endpoint.purpose == Purpose::Retrieval,
            shut: None,
            slot,
        };
        Self {
            account: Some(account),
            turnstiles: Arc::clone(&app.turnstiles),
            tasks: app.tasks.clone(),
            hides_usage,
            limit: usize::try_from(app.limits.message_bytes).unwrap_or(usize::MAX),
        }
    }

    /// Ends a turn that the provider never ran.
    pub(super) fn dismiss(mut self) {
        self.account = None;
    }

    /// `streams` says that the client waits for pieces, even if they are not labelled as events.
    pub(super) async fn relay(
        mut self,
        app: &App,
        response: Response,
        streams: bool,
    ) -> Result<Response, Reason> {
        if !response.status().is_success() {
            self.dismiss();
            return Ok(response);
        }
        let (mut head, body) = response.into_parts();
        let is_json = headers::media_type(&head.headers).ends_with("json");
        if streams || headers::is_event_stream(&head.headers) {
            let Some(codings) = Codings::of(&head.headers) else {
                return Ok(Response::from_parts(head, body));
            };
            head.headers.remove(CONTENT_ENCODING);
            head.headers.remove(CONTENT_LENGTH);
            let (outlet, relayed) = BodySender::new();
            app.spawn(self.stream(
                BodyReader::new(body, app.limits.idle_timeout),
                codings,
                outlet,
                is_json,
            ));
            return Ok(Response::from_parts(head, relayed));
        }

        let bytes = match message::hold(app, &head.headers, body).await? {
            Held::Whole(bytes) => bytes,
            Held::Loose(body, _) => return Ok(Response::from_parts(head, body)),
        };
        let decoded = message::decode(app, &head.headers, &bytes).await.unwrap_or_default();
        headers::set_level(&mut head.headers, self.settle(decoded).await);
        Ok(Response::from_parts(head, bytes.into()))
    }

    async fn stream(
        mut self,
        mut source: BodyReader,
        codings: Codings,
        outlet: BodySender,
        is_json: bool,
    ) {
        let mut body = Vec::new();
        let relayed = async {
            let mut decoded = outlet.while_open(source::decoded(&mut source, &codings)).await?;
            let mut events = Events::default();
            while let Some(chunk) = outlet.while_open(decoded.try_next()).await? {
                if !is_json {
                    self.events(&mut events, chunk, &outlet).await?;
                    continue;
                }
                if body.len() <= self.limit {
                    body.extend_from_slice(&chunk);
                }
                outlet.send(chunk).await?;
            }
            let rest = Bytes::copy_from_slice(events.splitter.pending());
            self.read(&rest);
            if self.hides_usage && !rest.is_empty() { outlet.send(rest).await } else { Ok(()) }
        };
        let relayed = relayed.await;
        self.settle(body.into()).await;
        if relayed.is_ok() {
            outlet.finish(source.trailers).await;
        }
    }

    /// Passes a chunk on at once. Only a stream with an event to hide has to wait for whole events.
    async fn events(
        &mut self,
        events: &mut Events,
        chunk: Bytes,
        outlet: &BodySender,
    ) -> Result<(), Reason> {
        events.splitter.push(&chunk);
        let (mut kept, mut ended) = (Vec::new(), false);
        while let Some(piece) = events.splitter.next_piece() {
            if let Piece::Event(event) = &piece {
                let signal = self.read(event);
                events.hiding = signal == Signal::UsageOnly;
                ended |= signal == Signal::End;
            }
            if self.hides_usage && !events.hiding {
                kept.extend(piece.into_bytes());
            }
        }
        if events.splitter.pending().len() > self.limit {
            kept.extend(events.splitter.take_pending());
        }
        if ended {
            self.settle(Bytes::new()).await;
        }
        let chunk = if self.hides_usage { kept.into() } else { chunk };
        if chunk.is_empty() { Ok(()) } else { outlet.send(chunk).await }
    }

    fn read(&mut self, event: &[u8]) -> Signal {
        let (Some(account), Some(data)) = (&mut self.account, sse::field(event, "data")) else {
            return Signal::Content;
        };
        let signal = account.meter.event(&data);
        if signal != Signal::Content && account.shut.is_none() {
            account.shut = account.call.session_key().map(|session| self.turnstiles.shut(session));
        }
        signal
    }

    /// Settles, unless that is done already, after reading a whole `body` if there is one.
    async fn settle(&mut self, body: Bytes) -> Option<Level> {
        let mut account = self.account.take()?;
        off_thread(move || {
            account.meter.body(&body);
            account.settle()
        })
        .await
    }
}

impl Drop for Metered {
    fn drop(&mut self) {
        if let Some(account) = self.account.take()
            && let Ok(runtime) = tokio::runtime::Handle::try_current()
        {
            self.tasks.spawn_blocking_on(move || account.settle(), &runtime);
        }
    }
}

#[derive(Default)]
struct Events {
    splitter: Splitter,
    /// The last event was the chunk of usage, so the end of its line goes with it.
    hiding: bool,
}
