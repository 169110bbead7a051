//! Pooled connections to upstreams.

mod http1_pool;

mod socket;

use std::error::Error;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use axum::body::Body;
use bytes::Bytes;
use futures_util::FutureExt;
use http::header::{CONTENT_ENCODING, CONTENT_LENGTH, TRANSFER_ENCODING};
use http::{Uri, Version};
use hyper::body::Incoming;
use hyper_rustls::{HttpsConnector, HttpsConnectorBuilder};
use hyper_util::client::legacy::connect::capture_connection;
use hyper_util::client::legacy::{self};
use hyper_util::rt::{TokioExecutor, TokioTimer};
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use rustls::{ClientConfig, RootCertStore};

use self::http1_pool::Http1Pool;
use self::socket::Connector;
use crate::url::is_https;
use crate::{Request, Response, TransportError, headers};

/// Below the five seconds after which Node and uvicorn close an idle connection. Reusing one as it
/// closes would fail a call that can never be sent again.
const POOL_IDLE_TIMEOUT: Duration = Duration::from_secs(4);

/// Reading the system's roots takes milliseconds, which a proxy for plain HTTP need not spend.
static SYSTEM_ROOTS: LazyLock<RootCertStore> = LazyLock::new(|| {
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
    roots
});

/// A route's `ca_file` that cannot be used.
#[derive(Debug, thiserror::Error)]
#[error("cannot use the ca_file {}: {cause}", path.display())]
pub struct TlsError {
    path: PathBuf,
    cause: String,
}

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct FetchError(String);

type Pool = legacy::Client<HttpsConnector<Connector>, Body>;

#[derive(Debug)]
pub struct ClientOptions<'a> {
    /// Names the upstream in the log.
    pub name: &'a str,
    pub upstream: &'a Uri,
    /// Speak HTTP/2 to a cleartext upstream with prior knowledge.
    pub http2: bool,
    /// Further root certificates, as PEM.
    pub ca_file: Option<&'a Path>,
    pub follows_redirects: bool,
    pub connect_timeout: Duration,
    pub response_timeout: Duration,
}

#[derive(Debug)]
pub struct Client {
    name: String,
    /// Connections to any host, in whichever HTTP version TLS negotiates.
    pool: Pool,
    upstream: Connections,
    response_timeout: Duration,
}

/// How the upstream itself is reached.
#[derive(Debug)]
enum Connections {
    Pooled,
    Http1(Http1Pool),
    /// The upstream is known to speak HTTP/2, which other hosts may not.
    Http2(Pool),
}

enum SendError {
    Unreachable(Box<dyn Error + Send + Sync>),
    Broken(Box<dyn Error + Send + Sync>),
}

impl Client {
    pub fn new(options: &ClientOptions<'_>) -> Result<Self, TlsError> {
        let mut roots = roots_for(is_https(options.upstream) || options.follows_redirects);
        if let Some(path) = options.ca_file {
            add_roots(&mut roots, path)
                .map_err(|cause| TlsError { path: path.to_owned(), cause: cause.to_string() })?;
        }
        let tcp = socket::connector(options.connect_timeout);
        let connector = with_tls(tcp.clone(), roots);
        let upstream = if options.http2 {
            Connections::Http2(pool(connector.clone(), true))
        } else if is_https(options.upstream) {
            Connections::Pooled
        } else {
            Connections::Http1(Http1Pool::new(tcp, options.upstream))
        };
        Ok(Self {
            name: options.name.to_owned(),
            pool: pool(connector, false),
            upstream,
            response_timeout: options.response_timeout,
        })
    }

    /// Sends a request to the upstream, once.
    pub async fn send(&self, request: Request) -> Result<Response, TransportError> {
        match &self.upstream {
            Connections::Pooled => self.exchange(send_pooled(&self.pool, request)).await,
            Connections::Http1(pool) => self.exchange(pool.send(request)).await,
            Connections::Http2(pool) => self.exchange(send_pooled(pool, request)).await,
        }
    }

    /// Sends a request to a host that the upstream redirected to.
    pub async fn follow(&self, request: Request) -> Result<Response, TransportError> {
        self.exchange(send_pooled(&self.pool, request)).await
    }

    fn exchange(
        &self,
        sending: impl Future<Output = Result<http::Response<Incoming>, SendError>>,
    ) -> impl Future<Output = Result<Response, TransportError>> {
        tokio::time::timeout(self.response_timeout, sending).map(|answered| {
            let mut response = answered
                .map_err(|_| TransportError::Timeout)?
                .map_err(|failure| failure.report(&self.name))?;
            reframe(response.headers_mut());
            headers::strip_local(response.headers_mut());
            *response.version_mut() = Version::default();
            Ok(response.map(Body::new))
        })
    }
}

impl SendError {
    fn report(self, route: &str) -> TransportError {
        let (Self::Unreachable(error) | Self::Broken(error)) = &self;
        tracing::warn!(route, error = describe(&**error), "an upstream gave no answer");
        let from_hyper = causes(&**error).find_map(|cause| cause.downcast_ref::<hyper::Error>());
        match self {
            Self::Unreachable(_) => TransportError::Unreachable,
            // The request's body is the client's, so it is the client that broke off.
            Self::Broken(_) if from_hyper.is_some_and(hyper::Error::is_user) => {
                TransportError::ClientGone
            }
            Self::Broken(_) => TransportError::Broken,
        }
    }
}

async fn send_pooled(
    pool: &Pool,
    mut request: Request,
) -> Result<http::Response<Incoming>, SendError> {
    let connection = capture_connection(&mut request);
    let response = pool.request(request).await.map_err(|error| {
        let failure = if error.is_connect() { SendError::Unreachable } else { SendError::Broken };
        failure(error.into())
    })?;
    if !is_reusable(&response)
        && let Some(connection) = &*connection.connection_metadata()
    {
        connection.poison();
    }
    Ok(response)
}

/// After an answer in HTTP/1.0, hyper would speak that too, and drop any body of unknown length.
fn is_reusable(response: &http::Response<Incoming>) -> bool {
    response.version() != Version::HTTP_10
}

#[expect(deprecated, reason = "ring lacks post-quantum key exchange, but is far quicker to build")]
fn with_tls(tcp: Connector, roots: RootCertStore) -> HttpsConnector<Connector> {
    let tls =
        ClientConfig::builder_with_provider(Arc::new(rustls::crypto::ring::default_provider()))
            .with_safe_default_protocol_versions()
            .expect("ring supports the default versions")
            .with_root_certificates(roots)
            .with_no_client_auth();
    HttpsConnectorBuilder::new()
        .with_tls_config(tls)
        .https_or_http()
        .enable_all_versions()
        .wrap_connector(tcp)
}

fn pool(connector: HttpsConnector<Connector>, http2_only: bool) -> Pool {
    legacy::Client::builder(TokioExecutor::new())
        .timer(TokioTimer::new())
        .pool_timer(TokioTimer::new())
        .pool_idle_timeout(POOL_IDLE_TIMEOUT)
        .http1_max_buf_size(crate::BUFFER_BYTES)
        .http2_initial_stream_window_size(256 * 1024)
        .http2_only(http2_only)
        .build(connector)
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

/// Makes one request that is not proxied, such as to a running Weir, and reads the whole answer.
pub async fn fetch(
    request: http::Request<Bytes>,
    timeout: Duration,
) -> Result<http::Response<Bytes>, FetchError> {
    const MAX_BYTES: usize = 64 << 20;
    let pool =
        pool(with_tls(socket::connector(timeout), roots_for(is_https(request.uri()))), false);
    let exchange = async {
        let response =
            pool.request(request.map(Body::from)).await.map_err(|error| describe(&error))?;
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

fn roots_for(tls: bool) -> RootCertStore {
    if tls { SYSTEM_ROOTS.clone() } else { RootCertStore::empty() }
}

fn add_roots(roots: &mut RootCertStore, path: &Path) -> Result<(), Box<dyn Error>> {
    let before = roots.len();
    for certificate in CertificateDer::pem_file_iter(path)? {
        roots.add(certificate?)?;
    }
    if roots.len() == before { Err("it holds no PEM certificate".into()) } else { Ok(()) }
}

/// An error with all its causes. hyper's errors name no URL, so no credential in one reaches the log.
fn describe(error: &(dyn Error + 'static)) -> String {
    causes(error).map(ToString::to_string).collect::<Vec<_>>().join(": ")
}

fn causes<'a>(error: &'a (dyn Error + 'static)) -> impl Iterator<Item = &'a (dyn Error + 'static)> {
    std::iter::successors(Some(error), |&error| error.source())
}
