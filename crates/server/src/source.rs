//! Reads an upstream's body into the gate, with a bound on every wait.

use std::io;
use std::time::{Duration, Instant};

use axum::body::Body;
use bytes::Bytes;
use futures_util::future::poll_immediate;
use futures_util::{Stream, StreamExt};
use http::HeaderMap;
use http_body::Frame;
use http_body_util::BodyExt;
use tokio::time::timeout;
use weir_gate::{About, Intake, Reason, Ticket, Verdict};

use crate::coding::Codings;
use crate::config::Limits;
use crate::{blocking, headers, off_thread};

/// An upstream's body as it came.
#[derive(Debug)]
pub(crate) struct BodyReader {
    body: Body,
    idle_timeout: Duration,
    /// Ends a body that comes too slowly ever to reach a limit on its size.
    deadline: Option<Instant>,
    failure: Option<Reason>,
    ended: bool,
    pub(crate) trailers: Option<HeaderMap>,
}

impl BodyReader {
    pub(crate) fn new(body: Body, idle_timeout: Duration) -> Self {
        Self { body, idle_timeout, deadline: None, failure: None, ended: false, trailers: None }
    }

    /// A body that nobody sees until it has ended.
    pub(crate) fn held(body: Body, limits: &Limits) -> Self {
        Self::new(body, limits.idle_timeout).ending_within(limits.body_timeout)
    }

    pub(crate) fn ending_within(self, time: Duration) -> Self {
        Self { deadline: Some(Instant::now() + time), ..self }
    }

    /// What has not been read yet.
    pub(crate) fn into_body(self) -> Body {
        self.body
    }

    async fn frame(&mut self) -> Result<Option<Frame<Bytes>>, Reason> {
        // A small body has arrived with its head, and needs no clock.
        let frame = if let Some(frame) = poll_immediate(self.body.frame()).await {
            frame
        } else {
            let now = Instant::now();
            let left =
                self.deadline.map_or(Some(Duration::MAX), |due| due.checked_duration_since(now));
            let patience = left.ok_or(Reason::UpstreamTimeout)?.min(self.idle_timeout);
            timeout(patience, self.body.frame()).await.map_err(|_| Reason::UpstreamTimeout)?
        };
        frame.transpose().map_err(|_| Reason::UpstreamBroke)
    }
}

impl Chunks for BodyReader {
    async fn chunk(&mut self) -> Result<Option<Bytes>, Reason> {
        while self.failure.is_none() && !self.ended {
            match self.frame().await {
                Err(reason) => self.failure = Some(reason),
                Ok(None) => self.ended = true,
                Ok(Some(frame)) => match frame.into_data() {
                    Ok(bytes) => return Ok(Some(bytes)),
                    Err(frame) => {
                        self.trailers = frame.into_trailers().ok();
                        self.trailers.iter_mut().for_each(headers::strip_local);
                    }
                },
            }
        }
        self.failure.map_or(Ok(None), Err)
    }
}

/// Something that yields a body's bytes as they came, and may do more with them on the way.
pub(crate) trait Chunks: Send {
    /// The next bytes, or none at the true end. A failure is final.
    fn chunk(&mut self) -> impl Future<Output = Result<Option<Bytes>, Reason>> + Send;
}

impl<C: Chunks> Chunks for &mut C {
    fn chunk(&mut self) -> impl Future<Output = Result<Option<Bytes>, Reason>> + Send {
        (**self).chunk()
    }
}

/// Carries a [`Reason`] through a decoder, which knows only I/O errors.
#[derive(Debug, thiserror::Error)]
#[error("the body failed: {0:?}")]
struct Failed(Reason);

/// The decoded bytes of `chunks`.
pub(crate) async fn decoded<'a>(
    chunks: impl Chunks + 'a,
    codings: &Codings,
) -> Result<impl Stream<Item = Result<Bytes, Reason>> + Send + Unpin + 'a, Reason> {
    let encoded = futures_util::stream::try_unfold(chunks, async |mut chunks| {
        let chunk = chunks.chunk().await.map_err(|reason| io::Error::other(Failed(reason)))?;
        Ok(chunk.map(|bytes| (bytes, chunks)))
    });
    let reason =
        |error: io::Error| error.downcast().map_or(Reason::Undecodable, |Failed(reason)| reason);
    Ok(codings.decode(encoded).await.map_err(reason)?.map(move |chunk| chunk.map_err(reason)))
}

/// Adds `bytes` to the intake, and lets it spill without holding up this thread.
pub(crate) async fn pour(mut intake: Intake, bytes: &[u8]) -> Intake {
    intake.push(bytes);
    if !intake.is_full() {
        // A small body can decode to gigabytes without ever waiting.
        tokio::task::consume_budget().await;
        return intake;
    }
    Box::pin(blocking::spilling(move || {
        intake.spill();
        intake
    }))
    .await
}

/// Has the gate judge a result, off this thread unless that is sure to be brief.
pub(crate) async fn judge(ticket: Ticket, intake: Intake, about: About) -> Verdict {
    if !ticket.is_quick(&intake) {
        return Box::pin(blocking::sized(intake.size(), move || ticket.judge(intake, about))).await;
    }
    let weighed = ticket.weigh(intake, about);
    if !weighed.needs_store() {
        return weighed.conclude();
    }
    Box::pin(off_thread(move || weighed.conclude())).await
}
