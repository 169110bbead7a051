//! `off` and `observe`: the body streams to the client, and the pipeline gets a copy.

use std::time::Duration;

use bytes::Bytes;
use futures_util::TryStreamExt;
use tokio::sync::oneshot;
use weir_pipeline::{CallGuard, Decision, ResultBuffer, ResultMeta};
use weir_transport::TransportError;
use weir_transport::body::{BodyReader, BodySender, Chunks, Codings};

use super::{Arriving, Decided};
use crate::app::App;
use crate::problem::reason;
use crate::{Response, headers};

/// How long the headers wait to learn what `enforce` would do. Most bodies follow at once.
const FORECAST_TIMEOUT: Duration = Duration::from_millis(50);

/// Enough of a result to tell text from media.
const SNIFF_BYTES: usize = 8 * 1024;

pub(super) async fn deliver(app: &App, result: Arriving, codings: Option<Codings>) -> Decided {
    let Arriving { head, reader, guard, meta } = result;
    let (sender, body) = BodySender::new();
    let (waiter, decided) = oneshot::channel();
    let length = headers::content_length(&head.headers);

    let size = length.filter(|_| codings.as_ref().is_some_and(Codings::is_identity));
    let mut forecast = Forecast { waiter: Some(waiter), start: Vec::new(), size };
    forecast.update(&guard, &[], 0);

    let tee = Tee { reader, sender, remaining: length };
    app.spawn(measure(tee, codings, guard, meta, forecast));
    let decision = tokio::time::timeout(FORECAST_TIMEOUT, decided).await.ok().and_then(Result::ok);
    (Response::from_parts(head, body), decision)
}

async fn measure(
    mut tee: Tee,
    codings: Option<Codings>,
    mut guard: CallGuard,
    meta: ResultMeta,
    mut forecast: Forecast,
) {
    let mut buffer = match codings {
        Some(codings) => receive(&mut tee, &codings, &guard, &mut forecast).await,
        None => Err(TransportError::Undecodable),
    };
    if matches!(buffer, Ok(_) | Err(TransportError::Undecodable)) {
        buffer = tee.finish().await.and(buffer);
    }
    let decision = match buffer {
        Ok(buffer) => guard.finish(buffer, meta).await.decision,
        Err(error) => {
            if error == TransportError::Undecodable {
                guard.mark_uninspected();
            }
            guard.close(reason(error)).await
        }
    };
    forecast.announce(decision);
}

async fn receive(
    tee: &mut Tee,
    codings: &Codings,
    guard: &CallGuard,
    forecast: &mut Forecast,
) -> Result<ResultBuffer, TransportError> {
    let mut buffer = guard.buffer();
    let mut decoded = codings.decode(tee).await?;
    while let Some(bytes) = decoded.try_next().await? {
        buffer = buffer.write(&bytes).await;
        forecast.update(guard, &bytes, buffer.size());
    }
    Ok(buffer)
}

/// Sends each chunk to the client before anything else sees it.
struct Tee {
    reader: BodyReader,
    sender: BodySender,
    /// What remains of a declared length.
    remaining: Option<u64>,
}

impl Chunks for Tee {
    async fn chunk(&mut self) -> Result<Option<Bytes>, TransportError> {
        // A client that leaves after the whole declared length has not abandoned the call.
        let chunk = match self.remaining {
            Some(0) => self.reader.chunk().await?,
            _ => self.sender.while_open(self.reader.chunk()).await?,
        };
        if let Some(bytes) = chunk.as_ref().filter(|bytes| !bytes.is_empty()) {
            self.sender.send(bytes.clone()).await?;
            self.remaining =
                self.remaining.map(|remaining| remaining.saturating_sub(bytes.len() as u64));
        }
        Ok(chunk)
    }
}

impl Tee {
    /// Passes on whatever the pipeline did not read.
    async fn finish(mut self) -> Result<(), TransportError> {
        while self.chunk().await?.is_some() {}
        self.sender.finish(self.reader.trailers).await;
        Ok(())
    }
}

/// Sends the decision to the task that holds the response headers, as soon as the decision is certain.
struct Forecast {
    waiter: Option<oneshot::Sender<Decision>>,
    start: Vec<u8>,
    size: Option<u64>,
}

impl Forecast {
    fn update(&mut self, guard: &CallGuard, bytes: &[u8], seen: u64) {
        if self.waiter.as_ref().is_none_or(oneshot::Sender::is_closed) {
            return;
        }
        self.start.extend(bytes.iter().take(SNIFF_BYTES - self.start.len()));
        if let Some(decision) = guard.forecast(&self.start, seen, self.size) {
            self.announce(decision);
        }
    }

    fn announce(&mut self, decision: Decision) {
        if let Some(waiter) = self.waiter.take() {
            let _ = waiter.send(decision);
        }
    }
}
