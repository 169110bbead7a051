//! A response body that a task writes as it goes.

use std::io;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use axum::body::Body;
use bytes::Bytes;
use http::HeaderMap;
use http_body::Frame;
use tokio::sync::mpsc;

use crate::TransportError;

/// Chunks that may wait for a slow client before the upstream is held back.
const BACKLOG: usize = 2;

/// The writing end. Without a call to [`finish`](Self::finish), the client sees the body break
/// off, so a failure of any kind can never look like a complete result.
#[derive(Debug)]
pub struct BodySender(mpsc::Sender<Message>);

#[derive(Debug)]
enum Message {
    Data(Bytes),
    End(Option<HeaderMap>),
}

impl BodySender {
    pub fn new() -> (Self, Body) {
        let (sender, messages) = mpsc::channel(BACKLOG);
        (Self(sender), Body::new(ChannelBody { messages, state: State::Open }))
    }

    pub async fn send(&self, bytes: Bytes) -> Result<(), TransportError> {
        self.0.send(Message::Data(bytes)).await.map_err(|_| TransportError::ClientGone)
    }

    /// Runs `work`, unless the client leaves first.
    pub async fn while_open<T>(
        &self,
        work: impl Future<Output = Result<T, TransportError>>,
    ) -> Result<T, TransportError> {
        tokio::select! {
            biased;
            done = work => done,
            () = self.0.closed() => Err(TransportError::ClientGone),
        }
    }

    pub async fn finish(self, trailers: Option<HeaderMap>) {
        // A client that has all the bytes it was promised may be gone already.
        let _ = self.0.send(Message::End(trailers)).await;
    }
}

struct ChannelBody {
    messages: mpsc::Receiver<Message>,
    state: State,
}

#[derive(PartialEq, Eq)]
enum State {
    Open,
    Breaking,
    Ended,
}

impl http_body::Body for ChannelBody {
    type Data = Bytes;
    type Error = io::Error;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
    ) -> Poll<Option<io::Result<Frame<Bytes>>>> {
        if self.state == State::Ended {
            return Poll::Ready(None);
        }
        Poll::Ready(match ready!(self.messages.poll_recv(cx)) {
            Some(Message::Data(bytes)) => Some(Ok(Frame::data(bytes))),
            Some(Message::End(trailers)) => {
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
