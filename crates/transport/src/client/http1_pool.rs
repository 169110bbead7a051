//! Connections to one upstream that speaks HTTP/1.1 without TLS, as a local tool does.
//!
//! `hyper_util`'s pool serves any host and protocol, and finding a connection in it costs about as much
//! as deciding on a small result. With one host, a stack will do. The manual's benchmarks have the gain.

use std::sync::{Arc, Once, Weak};
use std::time::Instant;

use axum::body::Body;
use futures_util::future::BoxFuture;
use http::header::HOST;
use http::{HeaderValue, Uri};
use hyper::body::Incoming;
use hyper::client::conn::http1::{Builder, SendRequest};
use hyper_util::client::legacy::connect::HttpConnector;
use parking_lot::Mutex;
use tower::{BoxError, ServiceExt};

use super::exchange::{POOL_IDLE_TIMEOUT, SendError, is_reusable};
use super::socket::Socket;
use crate::{BUFFER_BYTES, Request, headers};

/// Each connection that is ready for a request, and when it became idle. The newest is last.
type Idle = Mutex<Vec<(SendRequest<Body>, Instant)>>;

#[derive(Debug)]
pub(super) struct Http1Pool {
    connector: HttpConnector,
    upstream: Uri,
    host: HeaderValue,
    idle: Arc<Idle>,
    start_reaper: Once,
}

impl Http1Pool {
    pub(super) fn new(connector: HttpConnector, upstream: &Uri) -> Self {
        let name = upstream.host().unwrap_or_default();
        let host = match upstream.port_u16() {
            None | Some(80) => headers::value(name),
            Some(port) => headers::value(format_args!("{name}:{port}")),
        };
        Self {
            connector,
            upstream: upstream.clone(),
            host,
            idle: Arc::default(),
            start_reaper: Once::new(),
        }
    }

    pub(super) async fn send(
        &self,
        mut request: Request,
    ) -> Result<http::Response<Incoming>, SendError> {
        *request.uri_mut() =
            request.uri().path_and_query().cloned().map(Uri::from).unwrap_or_default();
        request.headers_mut().entry(HOST).or_insert_with(|| self.host.clone());
        loop {
            let (mut connection, is_reused) = match self.reuse() {
                Some(connection) => (connection, true),
                None => (self.connect().await.map_err(SendError::Unreachable)?, false),
            };
            match connection.try_send_request(request).await {
                Ok(response) => {
                    if is_reusable(&response) {
                        self.keep(connection);
                    }
                    return Ok(response);
                }
                // hyper hands a request back only if none of it was written.
                Err(mut failed) => match failed.take_message().filter(|_| is_reused) {
                    Some(unsent) => request = unsent,
                    None => return Err(SendError::Broken(failed.into_error().into())),
                },
            }
        }
    }

    fn reuse(&self) -> Option<SendRequest<Body>> {
        let (connection, since) = self.idle.lock().pop()?;
        (since.elapsed() < POOL_IDLE_TIMEOUT).then_some(connection)
    }

    /// Returns a connection to the pool once its exchange is over.
    fn keep(&self, mut connection: SendRequest<Body>) {
        if connection.is_ready() {
            return self.idle.lock().push((connection, Instant::now()));
        }
        let idle = Arc::clone(&self.idle);
        tokio::spawn(async move {
            if connection.ready().await.is_ok() {
                idle.lock().push((connection, Instant::now()));
            }
        });
    }

    /// The box keeps a rare future out of its callers', and hyper's code out of their crates.
    fn connect(&self) -> BoxFuture<'_, Result<SendRequest<Body>, BoxError>> {
        self.start_reaper.call_once(|| drop(tokio::spawn(close_idle(Arc::downgrade(&self.idle)))));
        Box::pin(async {
            let socket = Socket::new(self.connector.clone().oneshot(self.upstream.clone()).await?);
            let (connection, driver) =
                Builder::new().max_buf_size(BUFFER_BYTES).handshake(socket).await?;
            tokio::spawn(driver);
            Ok(connection)
        })
    }
}

/// Closes the connections that have been idle too long, for as long as their route lasts.
async fn close_idle(idle: Weak<Idle>) {
    loop {
        tokio::time::sleep(POOL_IDLE_TIMEOUT).await;
        let Some(idle) = idle.upgrade() else { return };
        idle.lock().retain(|(_, since)| since.elapsed() < POOL_IDLE_TIMEOUT);
    }
}
