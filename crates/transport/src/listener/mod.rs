//! Accepts connections and speaks HTTP/1.1 or HTTP/2 on each.

mod http2;

use std::convert::Infallible;
use std::future::poll_fn;
use std::io;
use std::net::SocketAddr;
use std::num::NonZeroU32;
use std::pin::Pin;
use std::sync::Arc;
use std::task::Poll;
use std::time::Duration;

use axum::body::Body;
use bytes::Bytes;
use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use http::HeaderValue;
use http::header::CONNECTION;
use http_body_util::BodyExt;
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio::sync::Semaphore;
use tokio::time::timeout;
use tokio_io_timeout::TimeoutStream;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use crate::{BUFFER_BYTES, Request, Response};

/// A request that was answered early, and never ends, must not hold its connection for ever.
pub const DISCARD_TIMEOUT: Duration = Duration::from_secs(10);

/// A failed `accept` mostly means that descriptors have run out, so the listener pauses before it retries.
const ACCEPT_PAUSE: Duration = Duration::from_millis(100);

/// How many connections over the limit are refused at once, and how long each has to send a request.
/// Further connections wait in the kernel's queue.
const MAX_REFUSALS: usize = 64;
const REFUSAL_TIMEOUT: Duration = Duration::from_secs(1);

type Socket = TokioIo<Pin<Box<TimeoutStream<TcpStream>>>>;

enum Protocol {
    Http1,
    Http2,
}

/// Answers the requests that arrive on a port.
pub trait Handler: Send + Sync + 'static {
    fn handle(&self, request: Request) -> BoxFuture<'static, Response>;

    /// The answer for a connection over the limit. Called once for each such connection.
    fn overloaded(&self) -> Response;
}

#[derive(Clone, Copy, Debug)]
pub struct ListenerLimits {
    pub connections: NonZeroU32,
    /// The wait for a client's request head.
    pub header_timeout: Duration,
    /// The wait for a client that has stopped reading.
    pub send_timeout: Duration,
}

impl ListenerLimits {
    /// For a port that a command opens for a while, for a client on the same machine.
    pub const LOCAL: Self = Self {
        connections: NonZeroU32::new(64).expect("64 is not zero"),
        header_timeout: Duration::from_secs(10),
        send_timeout: Duration::from_secs(10),
    };
}

#[derive(Debug)]
pub struct Listener {
    socket: TcpListener,
    address: SocketAddr,
}

impl Listener {
    pub fn bind(address: SocketAddr) -> io::Result<Self> {
        let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
        socket.set_reuseaddr(true)?;
        socket.bind(address)?;
        // The usual backlog of 128 would drop some of a burst, and those clients would retry late.
        let socket = socket.listen(1024)?;
        Ok(Self { address: socket.local_addr()?, socket })
    }

    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Serves until `stop`, which closes the port and asks each connection to finish.
    pub fn serve(
        self,
        handler: Arc<dyn Handler>,
        limits: ListenerLimits,
        stop: CancellationToken,
        tasks: TaskTracker,
    ) -> BoxFuture<'static, ()> {
        // The box makes hyper compile once, here, and not again in each crate that awaits this.
        self.accept(handler, limits, stop, tasks).boxed()
    }

    async fn accept(
        self,
        handler: Arc<dyn Handler>,
        limits: ListenerLimits,
        stop: CancellationToken,
        tasks: TaskTracker,
    ) {
        let connections = Arc::new(Semaphore::new(limits.connections.get() as usize));
        let refusals = Arc::new(Semaphore::new(MAX_REFUSALS));
        while let Some(accepted) = stop.run_until_cancelled(self.socket.accept()).await {
            let stream = match accepted {
                Ok((stream, _)) => stream,
                Err(error) => {
                    tracing::warn!(%error, "cannot accept a connection");
                    tokio::time::sleep(ACCEPT_PAUSE).await;
                    continue;
                }
            };
            if let Ok(permit) = Arc::clone(&connections).try_acquire_owned() {
                let serving =
                    serve_connection(stream, Arc::clone(&handler), limits, stop.child_token());
                tasks.spawn(serving.map(|()| drop(permit)));
            } else {
                let response = handler.overloaded();
                let permit = Arc::clone(&refusals).acquire_owned().await;
                tokio::spawn(refuse(stream, response, limits).map(|()| drop(permit)));
            }
        }
    }
}

async fn serve_connection(
    stream: TcpStream,
    handler: Arc<dyn Handler>,
    limits: ListenerLimits,
    stop: CancellationToken,
) {
    // hyper's own timer starts only once it knows which protocol this is.
    let sniffing = stop.run_until_cancelled(timeout(limits.header_timeout, protocol(&stream)));
    let Some(Ok(Some(protocol))) = sniffing.await else { return };
    let _ = stream.set_nodelay(true);
    let mut stream = TimeoutStream::new(stream);
    stream.set_write_timeout(Some(limits.send_timeout));
    let socket = TokioIo::new(Box::pin(stream));
    let ended = match protocol {
        Protocol::Http1 => serve_http1(socket, handler, limits, stop).await,
        Protocol::Http2 => Box::pin(http2::serve(socket, handler, limits, stop)).await,
    };
    if let Err(error) = ended {
        tracing::debug!(%error, "a connection ended badly");
    }
}

async fn serve_http1(
    mut socket: Socket,
    handler: Arc<dyn Handler>,
    limits: ListenerLimits,
    stop: CancellationToken,
) -> hyper::Result<()> {
    let service = service_fn(|request: http::Request<Incoming>| {
        handler.handle(request.map(Body::new)).then(|response| async {
            yield_to_ready_tasks().await;
            Ok::<_, Infallible>(response)
        })
    });
    let mut connection = http1::Builder::new()
        .timer(TokioTimer::new())
        .header_read_timeout(limits.header_timeout)
        .max_buf_size(BUFFER_BYTES)
        .serve_connection(&mut socket, service);
    let Some(ended) = stop.run_until_cancelled(&mut connection).await else {
        Pin::new(&mut connection).graceful_shutdown();
        return connection.await;
    };
    drop(connection);
    ended?;
    stop.run_until_cancelled(timeout(DISCARD_TIMEOUT, discard_rest(socket))).await;
    Ok(())
}

/// A client may still be sending a request that has had its answer. Closing on those bytes would reset
/// the connection, and lose the answer.
async fn discard_rest(socket: Socket) {
    const READ_TIMEOUT: Duration = Duration::from_secs(1);
    let mut stream = socket.into_inner();
    stream.as_mut().set_read_timeout_pinned(Some(READ_TIMEOUT));
    let _ = tokio::io::copy(&mut stream, &mut tokio::io::sink()).await;
}

/// Goes to the back of this thread's queue, so that answers which are ready together are written
/// together. A client with many calls is then woken once, and each wake-up costs more than deciding on a
/// small result. Tokio's `yield_now` would also wait for the sockets to be polled.
async fn yield_to_ready_tasks() {
    let mut has_yielded = false;
    poll_fn(|context| {
        if std::mem::replace(&mut has_yielded, true) {
            return Poll::Ready(());
        }
        context.waker().wake_by_ref();
        Poll::Pending
    })
    .await;
}

/// Waits until the client has sent enough to show its protocol. `None` if the client has left.
async fn protocol(stream: &TcpStream) -> Option<Protocol> {
    const PREFACE: &[u8] = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n";
    let mut start = [0; PREFACE.len()];
    while let Ok(seen @ 1..) = stream.peek(&mut start).await {
        if start[..seen] != PREFACE[..seen] {
            return Some(Protocol::Http1);
        }
        if seen == PREFACE.len() {
            return Some(Protocol::Http2);
        }
        // Bytes that were only peeked at keep the socket readable, so there is no event to wait for.
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
    None
}

/// Reads the request first, because closing on unread bytes would reset the connection and lose the answer.
async fn refuse(stream: TcpStream, response: Response, limits: ListenerLimits) {
    let (mut head, body) = response.into_parts();
    let Ok(body) = body.collect().await else { return };
    head.headers.insert(CONNECTION, HeaderValue::from_static("close"));
    let refusal = Arc::new(Refusal(http::Response::from_parts(head, body.to_bytes())));
    let serving = serve_connection(stream, refusal, limits, CancellationToken::new());
    let _ = timeout(REFUSAL_TIMEOUT, serving).await;
}

/// Gives every request the same answer.
struct Refusal(http::Response<Bytes>);

impl Handler for Refusal {
    fn handle(&self, _: Request) -> BoxFuture<'static, Response> {
        Box::pin(std::future::ready(self.overloaded()))
    }

    fn overloaded(&self) -> Response {
        self.0.clone().map(Body::from)
    }
}
