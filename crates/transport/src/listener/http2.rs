//! One HTTP/2 connection, with the two timeouts that hyper keeps only for HTTP/1.1.
//!
//! A client that is idle, or that has stopped reading a stream, still answers pings and never blocks
//! the socket. So the streams themselves are watched.

use std::convert::Infallible;
use std::pin::{Pin, pin};
use std::sync::Arc;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use axum::body::Body;
use bytes::Bytes;
use http::Method;
use http::header::CONTENT_LENGTH;
use http_body::{Body as _, Frame, SizeHint};
use hyper::body::Incoming;
use hyper::server::conn::http2::Builder;
use hyper::service::service_fn;
use hyper_util::rt::{TokioExecutor, TokioTimer};
use tokio::sync::{Notify, watch};
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;

use super::{Handler, ListenerLimits, Socket};
use crate::{BUFFER_BYTES, Response};

/// A body goes out in slices of this size, each of which the client must take in time.
const SLICE_BYTES: usize = 64 * 1024;

pub(super) async fn serve(
    socket: Socket,
    handler: Arc<dyn Handler>,
    limits: ListenerLimits,
    stop: CancellationToken,
) -> hyper::Result<()> {
    let streams = Streams::new(limits.send_timeout);
    let service = service_fn(|request: http::Request<Incoming>| {
        let is_head = request.method() == Method::HEAD;
        let (stream, response) = (streams.open(), handler.handle(request.map(Body::new)));
        async move {
            let response = if is_head { without_body(response.await) } else { response.await };
            let watched = |body| WatchedBody { body, stream, rest: Bytes::new(), sending: None };
            Ok::<_, Infallible>(response.map(watched))
        }
    });
    let mut connection = pin!(
        Builder::new(TokioExecutor::new())
            .timer(TokioTimer::new())
            .max_send_buf_size(BUFFER_BYTES)
            .max_header_list_size(u32::try_from(BUFFER_BYTES).unwrap_or(u32::MAX))
            .keep_alive_interval(limits.send_timeout)
            .serve_connection(socket, service)
    );
    tokio::select! {
        ended = connection.as_mut() => return ended,
        () = streams.stalled.cancelled() => return Ok(()),
        () = streams.idle_for(limits.header_timeout) => {}
        () = stop.cancelled() => {}
    }
    connection.as_mut().graceful_shutdown();
    tokio::select! {
        ended = connection => ended,
        () = streams.stalled.cancelled() => Ok(()),
        () = streams.idle_for(limits.header_timeout) => Ok(()),
    }
}

/// The answer to a `HEAD`. hyper leaves the body out only for HTTP/1.1.
fn without_body(mut response: Response) -> Response {
    if let Some(size @ 1..) = std::mem::take(response.body_mut()).size_hint().exact() {
        response.headers_mut().entry(CONTENT_LENGTH).or_insert(size.into());
    }
    response
}

struct Streams {
    /// Each open stream holds a receiver.
    open: watch::Sender<()>,
    opened: Notify,
    stalled: CancellationToken,
    send_timeout: Duration,
}

#[derive(Clone)]
struct Stream {
    _open: watch::Receiver<()>,
    stalled: CancellationToken,
    send_timeout: Duration,
}

impl Streams {
    fn new(send_timeout: Duration) -> Self {
        let (open, opened, stalled) = Default::default();
        Self { open, opened, stalled, send_timeout }
    }

    fn open(&self) -> Stream {
        self.opened.notify_one();
        let (stalled, send_timeout) = (self.stalled.clone(), self.send_timeout);
        Stream { _open: self.open.subscribe(), stalled, send_timeout }
    }

    async fn idle_for(&self, time: Duration) {
        loop {
            self.open.closed().await;
            if timeout(time, self.opened.notified()).await.is_err() {
                return;
            }
        }
    }
}

/// A timer that reports its stream as stalled unless it is dropped in time. The timer keeps the stream open.
type StallTimer = Arc<AbortOnDropHandle<()>>;

impl Stream {
    fn stall_timer(&self) -> StallTimer {
        let stream = self.clone();
        Arc::new(AbortOnDropHandle::new(tokio::spawn(stream.stall())))
    }

    async fn stall(self) {
        sleep(self.send_timeout).await;
        self.stalled.cancel();
    }
}

/// A part of a body, which hyper drops once it has written it.
struct Slice {
    bytes: Bytes,
    _stall_timer: StallTimer,
}

impl AsRef<[u8]> for Slice {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}

struct WatchedBody {
    body: Body,
    stream: Stream,
    /// The unsent rest of the body's last frame.
    rest: Bytes,
    /// A slice may use up the client's window exactly, so its timer lasts until the next is asked for.
    sending: Option<StallTimer>,
}

impl http_body::Body for WatchedBody {
    type Data = Bytes;
    type Error = axum::Error;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, Self::Error>>> {
        self.sending = None;
        if self.rest.is_empty() {
            let frame = ready!(Pin::new(&mut self.body).poll_frame(cx)?).map(Frame::into_data);
            match frame {
                Some(Ok(bytes)) => self.rest = bytes,
                Some(Err(trailers)) => return Poll::Ready(Some(Ok(trailers))),
                None => return Poll::Ready(None),
            }
        }
        let (size, stall_timer) = (self.rest.len().min(SLICE_BYTES), self.stream.stall_timer());
        self.sending = Some(Arc::clone(&stall_timer));
        let slice = Slice { bytes: self.rest.split_to(size), _stall_timer: stall_timer };
        Poll::Ready(Some(Ok(Frame::data(Bytes::from_owner(slice)))))
    }

    fn is_end_stream(&self) -> bool {
        self.rest.is_empty() && self.body.is_end_stream()
    }

    fn size_hint(&self) -> SizeHint {
        self.body.size_hint() + SizeHint::with_exact(self.rest.len() as u64)
    }
}
