//! `off` and `observe`: the body streams to the client, and the gate looks on.

use std::time::Duration;

use bytes::Bytes;
use futures_util::TryStreamExt;
use http::response::Parts;
use tokio::sync::oneshot;
use weir_gate::{About, Decision, Intake, Reason, Ticket};

use super::Decided;
use crate::app::App;
use crate::coding::Codings;
use crate::outlet::BodySender;
use crate::source::{self, BodyReader, Chunks};
use crate::{Response, headers};

/// How long the headers wait to learn what `enforce` would do. Most bodies follow theirs at once.
const GRACE: Duration = Duration::from_millis(50);

/// Enough of a result to tell text from media.
const START: usize = 8 * 1024;

pub(super) async fn deliver(
    app: &App,
    head: Parts,
    source: BodyReader,
    ticket: Ticket,
    about: About,
) -> Decided {
    let (outlet, body) = BodySender::new();
    let (tell, told) = oneshot::channel();
    let length = headers::content_length(&head.headers);
    let codings = Codings::of(&head.headers);
    let size = length.filter(|_| codings.as_ref().is_some_and(Codings::is_identity));
    let mut forecast = Forecast { tell: Some(tell), start: Vec::new(), size };
    forecast.update(&ticket, &[], 0);

    let tee = Tee { source, outlet, owed: length };
    app.spawn(look_on(tee, codings, ticket, about, forecast));
    let decision = tokio::time::timeout(GRACE, told).await.ok().and_then(Result::ok);
    (Response::from_parts(head, body), decision)
}

async fn look_on(
    mut tee: Tee,
    codings: Option<Codings>,
    mut ticket: Ticket,
    about: About,
    mut forecast: Forecast,
) {
    let mut intake = match codings {
        Some(codings) => take_in(&mut tee, &codings, &ticket, &mut forecast).await,
        None => Err(Reason::Undecodable),
    };
    if matches!(intake, Ok(_) | Err(Reason::Undecodable)) {
        intake = tee.finish().await.and(intake);
    }
    let decision = match intake {
        Ok(intake) => source::judge(ticket, intake, about).await.decision,
        Err(reason) => {
            if reason == Reason::Undecodable {
                ticket.mark_uninspected();
            }
            ticket.close(reason)
        }
    };
    forecast.announce(decision);
}

async fn take_in(
    tee: &mut Tee,
    codings: &Codings,
    ticket: &Ticket,
    forecast: &mut Forecast,
) -> Result<Intake, Reason> {
    let mut intake = ticket.intake();
    let mut decoded = source::decoded(tee, codings).await?;
    while let Some(bytes) = decoded.try_next().await? {
        intake = source::pour(intake, &bytes).await;
        forecast.update(ticket, &bytes, intake.size());
    }
    Ok(intake)
}

/// Sends each chunk to the client before anything else sees it.
struct Tee {
    source: BodyReader,
    outlet: BodySender,
    /// What remains of a declared length.
    owed: Option<u64>,
}

impl Chunks for Tee {
    async fn chunk(&mut self) -> Result<Option<Bytes>, Reason> {
        // A client that leaves with every byte it was owed has not abandoned anything.
        let chunk = match self.owed {
            Some(0) => self.source.chunk().await?,
            _ => self.outlet.while_open(self.source.chunk()).await?,
        };
        if let Some(bytes) = chunk.as_ref().filter(|bytes| !bytes.is_empty()) {
            self.outlet.send(bytes.clone()).await?;
            self.owed = self.owed.map(|owed| owed.saturating_sub(bytes.len() as u64));
        }
        Ok(chunk)
    }
}

impl Tee {
    /// Passes on whatever the gate did not read.
    async fn finish(mut self) -> Result<(), Reason> {
        while self.chunk().await?.is_some() {}
        self.outlet.finish(self.source.trailers).await;
        Ok(())
    }
}

/// Tells the waiting headers the decision, as soon as it is certain.
struct Forecast {
    tell: Option<oneshot::Sender<Decision>>,
    start: Vec<u8>,
    size: Option<u64>,
}

impl Forecast {
    fn update(&mut self, ticket: &Ticket, bytes: &[u8], seen: u64) {
        if self.tell.as_ref().is_none_or(oneshot::Sender::is_closed) {
            return;
        }
        self.start.extend(bytes.iter().take(START - self.start.len()));
        if let Some(decision) = ticket.foresee(&self.start, seen, self.size) {
            self.announce(decision);
        }
    }

    fn announce(&mut self, decision: Decision) {
        if let Some(tell) = self.tell.take() {
            let _ = tell.send(decision);
        }
    }
}
