//! A response body that a task writes as it goes.

use std::io;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use axum::body::Body;
use bytes::Bytes;
use http::HeaderMap;
use http_body::Frame;
use tokio::sync::mpsc;
use weir_gate::Reason;

/// Chunks that may wait for a slow client before the upstream is held back.
const BACKLOG: usize = 2;

/// The writing end. Unless it is told to [`finish`](Self::finish), the client sees the body break
/// off, so a failure of any kind can never look like a complete result.
#[derive(Debug)]
pub(crate) struct BodySender(mpsc::Sender<Piece>);

#[derive(Debug)]
enum Piece {
    Data(Bytes),
    End(Option<HeaderMap>),
}

impl BodySender {
    pub(crate) fn new() -> (Self, Body) {
        let (sender, pieces) = mpsc::channel(BACKLOG);
        (Self(sender), Body::new(Inlet { pieces, state: State::Open }))
    }

    pub(crate) async fn send(&self, bytes: Bytes) -> Result<(), Reason> {
        self.0.send(Piece::Data(bytes)).await.map_err(|_| Reason::Abandoned)
    }

    /// Runs `work`, unless the client leaves first.
    pub(crate) async fn while_open<T>(
        &self,
        work: impl Future<Output = Result<T, Reason>>,
    ) -> Result<T, Reason> {
        tokio::select! {
            biased;
            done = work => done,
            () = self.0.closed() => Err(Reason::Abandoned),
        }
    }

    pub(crate) async fn finish(self, trailers: Option<HeaderMap>) {
        // A client that has all the bytes it was promised may be gone already.
        let _ = self.0.send(Piece::End(trailers)).await;
    }
}

struct Inlet {
    pieces: mpsc::Receiver<Piece>,
    state: State,
}

#[derive(PartialEq, Eq)]
enum State {
    Open,
    Breaking,
    Ended,
}

impl http_body::Body for Inlet {
    type Data = Bytes;
    type Error = io::Error;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
    ) -> Poll<Option<io::Result<Frame<Bytes>>>> {
        if self.state == State::Ended {
            return Poll::Ready(None);
        }
        Poll::Ready(match ready!(self.pieces.poll_recv(cx)) {
            Some(Piece::Data(bytes)) => Some(Ok(Frame::data(bytes))),
            Some(Piece::End(trailers)) => {
                self.state = State::Ended;
                trailers.map(|trailers| Ok(Frame::trailers(trailers)))
            }
            // hyper discards what it has buffered when a body fails, so let it flush first.
            None if self.state == State::Open => {
                self.state = State::Breaking;
                cx.waker().wake_by_ref();
                return Poll::Pending;
            }
            None => Some(Err(io::Error::other("the upstream's body broke off"))),
        })
    }
}
