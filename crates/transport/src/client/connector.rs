//! Opens a connection towards a URL: directly, to a forward proxy, or through a proxy's tunnel.

use std::task::{Context, Poll};
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use http::Uri;
use hyper_rustls::{HttpsConnector, HttpsConnectorBuilder, MaybeHttpsStream};
use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::client::legacy::connect::proxy::Tunnel;
use hyper_util::client::proxy::matcher::Intercept;
use hyper_util::rt::TokioIo;
use rustls::ClientConfig;
use tokio::net::TcpStream;
use tower::{BoxError, Service, ServiceExt};

use super::proxy::Proxy;
use super::socket::Socket;
use crate::url::is_https;

/// A connection to an upstream, or to a proxy, which may have TLS of its own.
type Stream = Socket<MaybeHttpsStream<TokioIo<TcpStream>>>;

#[derive(Clone, Debug)]
pub(super) struct Connector {
    tcp: HttpConnector,
    to_proxy: HttpsConnector<HttpConnector>,
    proxy: Proxy,
    /// A proxy forwards only HTTP/1.1, so HTTP/2 needs a tunnel even without TLS.
    http2_only: bool,
    timeout: Duration,
}

/// No connection could be made through a proxy. `proxy` has no credentials.
#[derive(Debug, thiserror::Error)]
#[error("through the proxy {proxy}")]
pub(super) struct ProxyError {
    pub(super) proxy: Uri,
    pub(super) source: BoxError,
}

pub(super) fn tcp(timeout: Duration) -> HttpConnector {
    let mut tcp = HttpConnector::new();
    tcp.enforce_http(false);
    tcp.set_nodelay(true);
    tcp.set_connect_timeout(Some(timeout));
    tcp
}

impl Connector {
    pub(super) fn new(
        proxy: Proxy,
        tls: ClientConfig,
        http2_only: bool,
        timeout: Duration,
    ) -> Self {
        let to_proxy = HttpsConnectorBuilder::new().with_tls_config(tls).https_or_http();
        let to_proxy = to_proxy.enable_http1().wrap_connector(tcp(timeout));
        Self { tcp: tcp(timeout), to_proxy, proxy, http2_only, timeout }
    }

    /// The proxy that reads the requests for `url` and forwards them. Many proxies open tunnels only to
    /// the port of HTTPS.
    pub(super) fn forwarder(&self, url: &Uri) -> Option<Intercept> {
        self.proxy.for_url(url).filter(|_| !is_https(url) && !self.http2_only)
    }

    async fn connect(self, url: Uri) -> Result<Stream, BoxError> {
        let Some(via) = self.proxy.for_url(&url) else {
            return Ok(Socket::new(MaybeHttpsStream::Http(self.tcp.oneshot(url).await?)));
        };
        let connected = tokio::time::timeout(self.timeout, self.through(&via, url)).await;
        let connected = connected.unwrap_or_else(|elapsed| Err(elapsed.into()));
        Ok(connected.map_err(|source| ProxyError { proxy: via.uri().clone(), source })?)
    }

    async fn through(self, via: &Intercept, url: Uri) -> Result<Stream, BoxError> {
        if self.forwarder(&url).is_some() {
            return Ok(Socket::to_proxy(self.to_proxy.oneshot(via.uri().clone()).await?));
        }
        let mut tunnel = Tunnel::new(via.uri().clone(), self.to_proxy);
        if let Some(credentials) = via.basic_auth() {
            tunnel = tunnel.with_auth(credentials.clone());
        }
        Ok(Socket::new(tunnel.oneshot(url).await?))
    }
}

impl Service<Uri> for Connector {
    type Response = Stream;
    type Error = BoxError;
    type Future = BoxFuture<'static, Result<Stream, BoxError>>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), BoxError>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, url: Uri) -> Self::Future {
        self.clone().connect(url).boxed()
    }
}
