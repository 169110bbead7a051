//! Accepts connections and speaks HTTP/1.1 or HTTP/2 on each.

mod http2;

use std::convert::Infallible;
use std::future::poll_fn;
use std::pin::Pin;
use std::sync::Arc;
use std::task::Poll;
use std::time::Duration;

use axum::body::Body;
use futures_util::FutureExt;
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioExecutor, TokioIo, TokioTimer};
use hyper_util::server::conn::auto;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::Semaphore;
use tokio::time::timeout;
use tokio_io_timeout::TimeoutStream;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use crate::config::Limits;
use crate::problem::Problem;
use crate::{Request, Response};

/// The most that one connection buffers in each direction, and so the largest head of a message.
pub(crate) const BUFFER: usize = 128 * 1024;

/// A request that was answered early, and never ends, must not hold its connection for ever.
pub(crate) const LONGEST_DISCARD: Duration = Duration::from_secs(10);

/// A failed `accept` mostly means that descriptors have run out, which takes a moment to pass.
const ACCEPT_PAUSE: Duration = Duration::from_millis(100);

/// How many connections over the limit are told so at once, and how long each has to ask. Further ones
/// wait in the kernel's queue.
const MOST_REFUSALS: usize = 64;
const REFUSAL_TIME: Duration = Duration::from_secs(1);

type Socket = TokioIo<Pin<Box<TimeoutStream<TcpStream>>>>;

enum Protocol {
    Http1,
    Http2,
}

/// What answers on a port.
pub(crate) trait Handler: Clone + Send + Sync + 'static {
    fn handle(&self, request: Request) -> impl Future<Output = Response> + Send + 'static;

    /// Counts a connection that was turned away.
    fn count_refusal(&self, code: &'static str);
}

/// Serves until `stop`, which closes the port and asks each connection to finish.
pub(crate) async fn serve(
    listener: TcpListener,
    handler: impl Handler,
    limits: Limits,
    stop: CancellationToken,
    tasks: TaskTracker,
) {
    let places = Arc::new(Semaphore::new(limits.connections.get() as usize));
    let refusals = Arc::new(Semaphore::new(MOST_REFUSALS));

    while let Some(accepted) = stop.run_until_cancelled(listener.accept()).await {
        let stream = match accepted {
            Ok((stream, _)) => stream,
            Err(error) => {
                tracing::warn!(%error, "cannot accept a connection");
                tokio::time::sleep(ACCEPT_PAUSE).await;
                continue;
            }
        };
        if let Ok(place) = Arc::clone(&places).try_acquire_owned() {
            let conversation = converse(stream, handler.clone(), limits, stop.child_token());
            tasks.spawn(holding(place, conversation));
        } else {
            handler.count_refusal(Problem::OVERLOADED.code());
            let place = Arc::clone(&refusals).acquire_owned().await;
            tokio::spawn(holding(place, refuse(stream)));
        }
    }
}

async fn holding(_place: impl Send, work: impl Future<Output = ()>) {
    work.await;
}

async fn converse(
    stream: TcpStream,
    handler: impl Handler,
    limits: Limits,
    stop: CancellationToken,
) {
    // hyper's own clock starts only once it knows which protocol this is.
    let spoke = stop.run_until_cancelled(timeout(limits.header_timeout, protocol(&stream)));
    let Some(Ok(Some(protocol))) = spoke.await else { return };
    let _ = stream.set_nodelay(true);
    let mut stream = TimeoutStream::new(stream);
    stream.set_write_timeout(Some(limits.send_timeout));
    let socket = TokioIo::new(Box::pin(stream));
    let ended = match protocol {
        Protocol::Http1 => speak_http1(socket, handler, limits, stop).await,
        Protocol::Http2 => Box::pin(http2::speak(socket, handler, limits, stop)).await,
    };
    if let Err(error) = ended {
        tracing::debug!(%error, "a connection ended badly");
    }
}

async fn speak_http1(
    mut socket: Socket,
    handler: impl Handler,
    limits: Limits,
    stop: CancellationToken,
) -> hyper::Result<()> {
    let service = service_fn(|request: http::Request<Incoming>| {
        handler.handle(request.map(Body::new)).then(|response| async {
            let_others_catch_up().await;
            Ok::<_, Infallible>(response)
        })
    });
    let mut connection = http1::Builder::new()
        .timer(TokioTimer::new())
        .header_read_timeout(limits.header_timeout)
        .max_buf_size(BUFFER)
        .serve_connection(&mut socket, service);
    let Some(ended) = stop.run_until_cancelled(&mut connection).await else {
        Pin::new(&mut connection).graceful_shutdown();
        return connection.await;
    };
    drop(connection);
    ended?;
    stop.run_until_cancelled(timeout(LONGEST_DISCARD, discard_rest(socket))).await;
    Ok(())
}

/// A client may still be sending a request that has had its answer. Closing on those bytes would reset
/// the connection, and lose the answer.
async fn discard_rest(socket: Socket) {
    const QUIET: Duration = Duration::from_secs(1);
    let mut stream = socket.into_inner();
    stream.as_mut().set_read_timeout_pinned(Some(QUIET));
    let _ = tokio::io::copy(&mut stream, &mut tokio::io::sink()).await;
}

/// Goes to the back of this thread's queue, so that answers which are ready together are written
/// together. A client with many calls is then woken once, where each waking costs more than judging a
/// small result. Tokio's `yield_now` would also wait for the sockets to be polled.
async fn let_others_catch_up() {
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

/// Waits until the client has sent enough to tell. None if it has left.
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
async fn refuse(stream: TcpStream) {
    let mut http = auto::Builder::new(TokioExecutor::new());
    http.http1().keep_alive(false);
    let service = service_fn(|_| async { Ok::<Response, Infallible>(Problem::OVERLOADED.into()) });
    let _ = timeout(REFUSAL_TIME, http.serve_connection(TokioIo::new(stream), service)).await;
}
