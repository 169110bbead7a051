//! Pooled connections to upstreams.

mod connector;
mod exchange;
mod http1_pool;
mod pool;
mod proxy;
mod socket;
mod tls;

use std::path::Path;
use std::time::Duration;

use axum::body::Body;
use bytes::Bytes;
use futures_util::FutureExt;
use http::header::{CONTENT_ENCODING, CONTENT_LENGTH, TRANSFER_ENCODING};
use http::{Uri, Version};
use hyper::body::Incoming;

use self::exchange::{SendError, describe};
use self::http1_pool::Http1Pool;
use self::pool::Pool;
pub use self::proxy::{InvalidProxy, Proxy};
pub use self::tls::TlsError;
use crate::url::is_https;
use crate::{Request, Response, TransportError, headers};

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct FetchError(String);

#[derive(Debug)]
pub struct ClientOptions<'a> {
    /// Names the upstream in the log.
    pub name: &'a str,
    pub upstream: &'a Uri,
    /// Speak HTTP/2 to a cleartext upstream with prior knowledge.
    pub http2: bool,
    /// Further root certificates, as PEM.
    pub ca_file: Option<&'a Path>,
    pub proxy: &'a Proxy,
    pub follows_redirects: bool,
    pub connect_timeout: Duration,
    pub response_timeout: Duration,
}

#[derive(Debug)]
pub struct Client {
    name: String,
    pool: Pool,
    upstream: Connections,
    proxy: Proxy,
    response_timeout: Duration,
}

/// How the upstream itself is reached.
#[derive(Debug)]
enum Connections {
    Pooled,
    Http1(Http1Pool),
    /// The upstream is known to speak HTTP/2, which other hosts may not.
    Http2(Box<Pool>),
}

impl Client {
    pub fn new(options: &ClientOptions<'_>) -> Result<Self, TlsError> {
        let &ClientOptions { upstream, proxy, connect_timeout, .. } = options;
        let is_plain = is_plain(upstream, proxy);
        let mut roots = tls::roots(!is_plain || options.follows_redirects);
        if let Some(path) = options.ca_file {
            tls::add_roots(&mut roots, path)?;
        }
        let tls = tls::config(roots);
        let upstream = if options.http2 {
            Connections::Http2(Box::new(Pool::new(proxy, tls.clone(), true, connect_timeout)))
        } else if is_plain {
            Connections::Http1(Http1Pool::new(connector::tcp(connect_timeout), upstream))
        } else {
            Connections::Pooled
        };
        Ok(Self {
            name: options.name.to_owned(),
            pool: Pool::new(proxy, tls, false, connect_timeout),
            upstream,
            proxy: proxy.clone(),
            response_timeout: options.response_timeout,
        })
    }

    /// Sends a request to the upstream, once.
    pub async fn send(&self, request: Request) -> Result<Response, TransportError> {
        match &self.upstream {
            Connections::Pooled => self.exchange(self.pool.send(request)).await,
            Connections::Http1(pool) => self.exchange(pool.send(request)).await,
            Connections::Http2(pool) => self.exchange(pool.send(request)).await,
        }
    }

    /// Sends a request to a host that the upstream redirected to.
    pub async fn follow(&self, request: Request) -> Result<Response, TransportError> {
        self.exchange(self.pool.send(request)).await
    }

    fn exchange(
        &self,
        sending: impl Future<Output = Result<http::Response<Incoming>, SendError>>,
    ) -> impl Future<Output = Result<Response, TransportError>> {
        tokio::time::timeout(self.response_timeout, sending).map(|answered| {
            let mut response = answered
                .map_err(|_| TransportError::Timeout)?
                .map_err(|failure| self.report(&failure))?;
            reframe(response.headers_mut());
            headers::strip_local(response.headers_mut());
            *response.version_mut() = Version::default();
            Ok(response.map(Body::new))
        })
    }

    fn report(&self, failure: &SendError) -> TransportError {
        let (route, error) = (&self.name, explain(failure, &self.proxy));
        tracing::warn!(route, error, "an upstream gave no answer");
        match failure {
            SendError::Unreachable(_) => TransportError::Unreachable,
            // The request's body is the client's, so it is the client that broke off.
            SendError::Broken(_) if failure.is_in_request() => TransportError::ClientGone,
            SendError::Broken(_) => TransportError::Broken,
        }
    }
}

/// Whether `url` is reached with neither TLS nor a proxy.
fn is_plain(url: &Uri, proxy: &Proxy) -> bool {
    !is_https(url) && proxy.for_url(url).is_none()
}

/// The failure's causes, and the likeliest remedy on a network that has a forward proxy.
fn explain(failure: &SendError, proxy: &Proxy) -> String {
    match (failure, Proxy::hint()) {
        (SendError::Unreachable(_), Some(hint)) if proxy.is_direct() => {
            format!("{}. {hint}", failure.describe())
        }
        _ => failure.describe(),
    }
}

/// hyper undoes only `chunked`. Any other transfer coding is still on the bytes, so it is relabelled
/// as a content coding, and a declared length beside either is removed.
fn reframe(headers: &mut http::HeaderMap) {
    if headers.contains_key(TRANSFER_ENCODING) {
        headers.remove(CONTENT_LENGTH);
        let codings = headers::list(headers, &TRANSFER_ENCODING)
            .filter(|coding| !coding.eq_ignore_ascii_case("chunked"));
        for coding in codings.map(headers::value).collect::<Vec<_>>() {
            headers.append(CONTENT_ENCODING, coding);
        }
    }
}

/// Makes one request of Weir's own, such as to a running Weir, and reads the whole answer.
pub async fn fetch(
    request: http::Request<Bytes>,
    proxy: &Proxy,
    timeout: Duration,
) -> Result<http::Response<Bytes>, FetchError> {
    const MAX_BYTES: usize = 64 << 20;
    let tls = tls::config(tls::roots(!is_plain(request.uri(), proxy)));
    let pool = Pool::new(proxy, tls, false, timeout);
    let exchange = async {
        let response = pool.send(request.map(Body::from)).await.map_err(|it| it.describe())?;
        let (head, body) = response.into_parts();

        let body = axum::body::to_bytes(Body::new(body), MAX_BYTES)
            .await
            .map_err(|error| describe(&error))?;
        Ok(http::Response::from_parts(head, body))
    };
    let answered = tokio::time::timeout(timeout, exchange).await;
    answered
        .unwrap_or_else(|_| Err(format!("it took over {} seconds", timeout.as_secs())))
        .map_err(FetchError)
}
