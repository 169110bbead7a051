//! Reads a body with a bound on every wait.

use std::time::{Duration, Instant};

use axum::body::Body;
use bytes::Bytes;
use futures_util::future::poll_immediate;
use http::HeaderMap;
use http_body::Frame;
use http_body_util::BodyExt;
use tokio::time::timeout;

use crate::{TransportError, headers};

#[derive(Debug)]
pub struct BodyReader {
    body: Body,
    idle_timeout: Duration,
    /// Ends a body that comes too slowly ever to reach a limit on its size.
    deadline: Option<Instant>,
    failure: Option<TransportError>,
    ended: bool,
    pub trailers: Option<HeaderMap>,
}

impl BodyReader {
    pub fn new(body: Body, idle_timeout: Duration) -> Self {
        Self { body, idle_timeout, deadline: None, failure: None, ended: false, trailers: None }
    }

    /// Bounds the time for the whole body.
    #[must_use]
    pub fn ending_within(self, time: Duration) -> Self {
        Self { deadline: Some(Instant::now() + time), ..self }
    }

    /// The unread rest of the body.
    pub fn into_body(self) -> Body {
        self.body
    }

    async fn frame(&mut self) -> Result<Option<Frame<Bytes>>, TransportError> {
        // A small body has arrived with its head, and needs no timer.
        let frame = if let Some(frame) = poll_immediate(self.body.frame()).await {
            frame
        } else {
            let now = Instant::now();
            let left =
                self.deadline.map_or(Some(Duration::MAX), |due| due.checked_duration_since(now));
            let wait = left.ok_or(TransportError::Timeout)?.min(self.idle_timeout);
            timeout(wait, self.body.frame()).await.map_err(|_| TransportError::Timeout)?
        };
        frame.transpose().map_err(|_| TransportError::Broken)
    }
}

impl Chunks for BodyReader {
    async fn chunk(&mut self) -> Result<Option<Bytes>, TransportError> {
        while self.failure.is_none() && !self.ended {
            match self.frame().await {
                Err(error) => self.failure = Some(error),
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

/// A source of a body's raw bytes.
pub trait Chunks: Send {
    /// The next bytes, or `None` at the end. A failure is final.
    fn chunk(&mut self) -> impl Future<Output = Result<Option<Bytes>, TransportError>> + Send;
}

impl<C: Chunks> Chunks for &mut C {
    fn chunk(&mut self) -> impl Future<Output = Result<Option<Bytes>, TransportError>> + Send {
        (**self).chunk()
    }
}

/// A body that is in memory already.
impl Chunks for Option<Bytes> {
    async fn chunk(&mut self) -> Result<Option<Bytes>, TransportError> {
        Ok(self.take())
    }
}
