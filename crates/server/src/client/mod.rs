//! Pooled connections to upstreams.

mod direct;
mod outbound;
mod socket;

use std::error::Error;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use axum::body::Body;
use bytes::Bytes;
use futures_util::FutureExt;
use http::header::{CONTENT_ENCODING, CONTENT_LENGTH, TRANSFER_ENCODING};
use http::uri::Scheme;
use http::{Uri, Version};
use hyper::body::Incoming;
use hyper_rustls::{HttpsConnector, HttpsConnectorBuilder};
use hyper_util::client::legacy::connect::capture_connection;
use hyper_util::client::legacy::{self};
use hyper_util::rt::{TokioExecutor, TokioTimer};
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use rustls::{ClientConfig, RootCertStore};
use weir_gate::Reason;

use self::direct::Direct;
pub(crate) use self::outbound::outbound;
use self::socket::Connector;
use crate::config::{Limits, Route};
use crate::{Request, Response, headers};

/// Below the five seconds after which Node and uvicorn close an idle connection. Reusing one as it
/// closes would fail a call that can never be sent again.
const POOL_IDLE: Duration = Duration::from_secs(4);

/// Reading these takes milliseconds, which a proxy for plain HTTP need not spend.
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

/// A request of Weir's own that got no answer.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct FetchError(String);

type Pool = legacy::Client<HttpsConnector<Connector>, Body>;

#[derive(Debug)]
pub(crate) struct Client {
    route: String,
    /// For any host, in whichever version TLS settles on.
    pool: Pool,
    upstream: Way,
    response_timeout: Duration,
}

/// How the route's own upstream is reached.
#[derive(Debug)]
enum Way {
    Pooled,
    Direct(Direct),
    /// It is known to speak HTTP/2, which other hosts may not.
    Http2(Pool),
}

enum Failure {
    Unreachable(Box<dyn Error + Send + Sync>),
    Broke(Box<dyn Error + Send + Sync>),
}

impl Client {
    pub(crate) fn for_route(route: &Route, limits: &Limits) -> Result<Self, TlsError> {
        let mut roots = roots_for(is_https(&route.upstream) || !route.follow_hosts.is_empty());
        if let Some(path) = &route.ca_file {
            add_roots(&mut roots, path)
                .map_err(|cause| TlsError { path: path.clone(), cause: cause.to_string() })?;
        }
        let connector = secured(socket::connector(limits), roots);
        let upstream = if route.http2 {
            Way::Http2(pool(connector.clone(), true))
        } else if is_https(&route.upstream) {
            Way::Pooled
        } else {
            Way::Direct(Direct::new(socket::connector(limits), &route.upstream))
        };
        Ok(Self {
            route: route.name.clone(),
            pool: pool(connector, false),
            upstream,
            response_timeout: limits.response_timeout,
        })
    }

    /// Sends a request to the route's upstream, once.
    pub(crate) async fn send(&self, request: Request) -> Result<Response, Reason> {
        match &self.upstream {
            Way::Pooled => self.exchange(through(&self.pool, request)).await,
            Way::Direct(direct) => self.exchange(direct.send(request)).await,
            Way::Http2(pool) => self.exchange(through(pool, request)).await,
        }
    }

    /// Sends a request to a host that the upstream redirected to.
    pub(crate) async fn follow(&self, request: Request) -> Result<Response, Reason> {
        self.exchange(through(&self.pool, request)).await
    }

    fn exchange(
        &self,
        sending: impl Future<Output = Result<http::Response<Incoming>, Failure>>,
    ) -> impl Future<Output = Result<Response, Reason>> {
        tokio::time::timeout(self.response_timeout, sending).map(|answered| {
            let mut response = answered
                .map_err(|_| Reason::UpstreamTimeout)?
                .map_err(|failure| failure.report(&self.route))?;
            reframe(response.headers_mut());
            headers::strip_local(response.headers_mut());
            *response.version_mut() = Version::default();
            Ok(response.map(Body::new))
        })
    }
}

impl Failure {
    fn report(self, route: &str) -> Reason {
        let (Self::Unreachable(error) | Self::Broke(error)) = &self;
        tracing::warn!(route, error = describe(&**error), "an upstream gave no answer");
        let from_hyper = causes(&**error).find_map(|cause| cause.downcast_ref::<hyper::Error>());
        match self {
            Self::Unreachable(_) => Reason::UpstreamUnreachable,
            // The request's body is the client's, so it is the client that broke off.
            Self::Broke(_) if from_hyper.is_some_and(hyper::Error::is_user) => Reason::Abandoned,
            Self::Broke(_) => Reason::UpstreamBroke,
        }
    }
}

async fn through(pool: &Pool, mut request: Request) -> Result<http::Response<Incoming>, Failure> {
    let connection = capture_connection(&mut request);
    let response = pool.request(request).await.map_err(|error| {
        let failure = if error.is_connect() { Failure::Unreachable } else { Failure::Broke };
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
fn secured(tcp: Connector, roots: RootCertStore) -> HttpsConnector<Connector> {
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
        .pool_idle_timeout(POOL_IDLE)
        .http1_max_buf_size(crate::listener::BUFFER)
        .http2_initial_stream_window_size(256 * 1024)
        .http2_only(http2_only)
        .build(connector)
}

/// hyper undoes only `chunked`. Any other transfer coding is still on the bytes, so it is relabelled
/// as a content coding, and a declared length beside either is not to be believed.
fn reframe(fields: &mut http::HeaderMap) {
    if fields.contains_key(TRANSFER_ENCODING) {
        fields.remove(CONTENT_LENGTH);
        let codings = headers::list(fields, &TRANSFER_ENCODING)
            .filter(|coding| !coding.eq_ignore_ascii_case("chunked"));
        for coding in codings.map(headers::value).collect::<Vec<_>>() {
            fields.append(CONTENT_ENCODING, coding);
        }
    }
}

/// Makes one request of Weir's own, such as to a running Weir, and reads the whole answer.
pub async fn fetch(
    request: http::Request<Bytes>,
    patience: Duration,
) -> Result<http::Response<Bytes>, FetchError> {
    let limits = Limits::default();
    let pool = pool(secured(socket::connector(&limits), roots_for(is_https(request.uri()))), false);
    let exchange = async {
        let response =
            pool.request(request.map(Body::from)).await.map_err(|error| describe(&error))?;
        let (head, body) = response.into_parts();
        let most = usize::try_from(limits.message_bytes).unwrap_or(usize::MAX);
        let body =
            axum::body::to_bytes(Body::new(body), most).await.map_err(|error| describe(&error))?;
        Ok(http::Response::from_parts(head, body))
    };
    let answered = tokio::time::timeout(patience, exchange).await;
    answered
        .unwrap_or_else(|_| Err(format!("it took over {} seconds", patience.as_secs())))
        .map_err(FetchError)
}

pub(crate) fn is_https(uri: &Uri) -> bool {
    uri.scheme() == Some(&Scheme::HTTPS)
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

/// An error with all its causes. hyper's name no URL, so no credential in one reaches the log.
fn describe(error: &(dyn Error + 'static)) -> String {
    causes(error).map(ToString::to_string).collect::<Vec<_>>().join(": ")
}

fn causes<'a>(error: &'a (dyn Error + 'static)) -> impl Iterator<Item = &'a (dyn Error + 'static)> {
    std::iter::successors(Some(error), |&error| error.source())
}
