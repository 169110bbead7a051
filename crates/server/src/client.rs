//! Pooled connections to upstreams.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use axum::body::Body;
use bytes::Bytes;
use http::header::{CONTENT_ENCODING, CONTENT_LENGTH, COOKIE, EXPECT, HOST, TE, TRANSFER_ENCODING};
use http::uri::Scheme;
use http::{HeaderValue, Uri, Version};
use hyper_rustls::{HttpsConnector, HttpsConnectorBuilder};
use hyper_util::client::legacy::{self, connect::HttpConnector};
use hyper_util::rt::{TokioExecutor, TokioTimer};
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use rustls::{ClientConfig, RootCertStore};
use weir_gate::Reason;

use crate::config::{Limits, Route};
use crate::problem::Problem;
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

type Pool = legacy::Client<HttpsConnector<HttpConnector>, Body>;

#[derive(Debug)]
pub(crate) struct Client {
    pool: Pool,
    /// For a cleartext upstream that is known to speak HTTP/2, which other hosts may not.
    prior_knowledge: Option<Pool>,
    response_timeout: Duration,
}

impl Client {
    pub(crate) fn for_route(route: &Route, limits: &Limits) -> Result<Self, TlsError> {
        let mut roots = roots_for(is_https(&route.upstream) || !route.follow_hosts.is_empty());
        if let Some(path) = &route.ca_file {
            add_roots(&mut roots, path)
                .map_err(|cause| TlsError { path: path.clone(), cause: cause.to_string() })?;
        }
        Ok(Self::new(roots, route.http2, limits))
    }

    #[expect(
        deprecated,
        reason = "ring lacks post-quantum key exchange, but is far quicker to build"
    )]
    fn new(roots: RootCertStore, http2: bool, limits: &Limits) -> Self {
        let tls =
            ClientConfig::builder_with_provider(Arc::new(rustls::crypto::ring::default_provider()))
                .with_safe_default_protocol_versions()
                .expect("ring supports the default versions")
                .with_root_certificates(roots)
                .with_no_client_auth();
        let mut tcp = HttpConnector::new();
        tcp.enforce_http(false);
        tcp.set_nodelay(true);
        tcp.set_connect_timeout(Some(limits.connect_timeout));
        let connector = HttpsConnectorBuilder::new()
            .with_tls_config(tls)
            .https_or_http()
            .enable_all_versions()
            .wrap_connector(tcp);
        let pool = |http2_only| {
            legacy::Client::builder(TokioExecutor::new())
                .timer(TokioTimer::new())
                .pool_timer(TokioTimer::new())
                .pool_idle_timeout(POOL_IDLE)
                .http1_max_buf_size(crate::listener::BUFFER)
                .http2_initial_stream_window_size(256 * 1024)
                .http2_only(http2_only)
                .build(connector.clone())
        };
        Self {
            pool: pool(false),
            prior_knowledge: http2.then(|| pool(true)),
            response_timeout: limits.response_timeout,
        }
    }

    /// Sends a request to the route's upstream, once.
    pub(crate) async fn send(&self, request: Request) -> Result<Response, Reason> {
        self.exchange(self.prior_knowledge.as_ref().unwrap_or(&self.pool), request).await
    }

    /// Sends a request to a host that the upstream redirected to.
    pub(crate) async fn follow(&self, request: Request) -> Result<Response, Reason> {
        self.exchange(&self.pool, request).await
    }

    async fn exchange(&self, pool: &Pool, request: Request) -> Result<Response, Reason> {
        let answered = tokio::time::timeout(self.response_timeout, pool.request(request)).await;
        let mut response = answered.map_err(|_| Reason::UpstreamTimeout)?.map_err(|error| {
            tracing::warn!(error = describe(&error), "an upstream gave no answer");
            let cause = error.source().and_then(|cause| cause.downcast_ref::<hyper::Error>());
            match cause {
                _ if error.is_connect() => Reason::UpstreamUnreachable,
                // The request's body is the client's, so it is the client that broke off.
                Some(cause) if cause.is_user() => Reason::Abandoned,
                _ => Reason::UpstreamBroke,
            }
        })?;
        reframe(response.headers_mut());
        headers::strip_local(response.headers_mut());
        *response.version_mut() = Version::default();
        Ok(response.map(Body::new))
    }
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

/// Readdresses a client's request to `rest` under the route's upstream.
pub(crate) fn outbound(
    mut request: Request,
    route: &Route,
    rest: &str,
) -> Result<Request, Problem> {
    let base = route.upstream.path();
    let base = if rest.is_empty() { base } else { base.trim_end_matches('/') };
    let target = match request.uri().query() {
        Some(query) => format!("{base}{rest}?{query}"),
        None => format!("{base}{rest}"),
    };
    let mut uri = route.upstream.clone().into_parts();
    uri.path_and_query = Some(target.try_into().map_err(|_| Problem::BAD_TARGET)?);
    *request.uri_mut() = Uri::from_parts(uri).map_err(|_| Problem::BAD_TARGET)?;
    *request.version_mut() = Version::HTTP_11;

    let fields = request.headers_mut();
    let takes_trailers =
        headers::list(fields, &TE).any(|coding| coding.eq_ignore_ascii_case("trailers"));
    let chunked = fields.get(TRANSFER_ENCODING).cloned();
    headers::strip_local(fields);
    fields.remove(HOST);
    fields.remove(EXPECT);
    if takes_trailers {
        fields.insert(TE, HeaderValue::from_static("trailers"));
    }
    // Unless it is told that a GET has a body of unknown length, hyper sends none.
    fields.extend(chunked.map(|coding| (TRANSFER_ENCODING, coding)));
    // HTTP/2 may split this header into lines, which HTTP/1.1 does not allow.
    let cookies: Vec<_> = fields.get_all(COOKIE).iter().map(HeaderValue::as_bytes).collect();
    if cookies.len() > 1
        && let Ok(joined) = HeaderValue::from_bytes(&cookies.join(&b"; "[..]))
    {
        fields.insert(COOKIE, joined);
    }
    fields.extend(route.headers.clone());
    Ok(request)
}

/// Makes one request of Weir's own, such as to a running Weir, and reads the whole answer.
pub async fn fetch(
    request: http::Request<Bytes>,
    patience: Duration,
) -> Result<http::Response<Bytes>, FetchError> {
    let limits = Limits::default();
    let client = Client::new(roots_for(is_https(request.uri())), false, &limits);
    let exchange = async {
        let response =
            client.pool.request(request.map(Body::from)).await.map_err(|error| describe(&error))?;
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
fn describe(error: &dyn Error) -> String {
    let causes = std::iter::successors(Some(error), |&error| error.source());
    causes.map(ToString::to_string).collect::<Vec<_>>().join(": ")
}
