//! A well-behaved tool, which speaks HTTP/1.1 and HTTP/2 and remembers what it was asked.

use std::net::SocketAddr;
use std::sync::Arc;

use axum::Router;
use axum::response::IntoResponse;
use http::{HeaderMap, Request, Version};
use hyper::body::Incoming;
use hyper::service::{Service, service_fn};
use hyper_util::rt::{TokioExecutor, TokioIo};
use hyper_util::server::conn::auto;
use hyper_util::service::TowerToHyperService;
use parking_lot::Mutex;
use rustls::ServerConfig;
use rustls::pki_types::PrivatePkcs8KeyDer;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpListener;
use tokio_rustls::TlsAcceptor;

/// The tool serves until the test's runtime ends.
pub(crate) struct Upstream {
    pub(crate) url: String,
    pub(crate) address: SocketAddr,
    seen: Arc<Mutex<Vec<Seen>>>,
}

/// The head of a request as the tool received it.
#[derive(Clone, Debug)]
pub(crate) struct Seen {
    pub(crate) method: String,
    /// The path and the query.
    pub(crate) target: String,
    pub(crate) version: Version,
    pub(crate) headers: HeaderMap,
    /// Tells one connection from another.
    pub(crate) peer: SocketAddr,
}

impl Upstream {
    /// Gives the same answer to every request.
    pub(crate) async fn answering(
        answer: impl IntoResponse + Clone + Send + Sync + 'static,
    ) -> Self {
        Self::start(Router::new().fallback(async move || answer)).await
    }

    pub(crate) async fn start(app: Router) -> Self {
        Self::listen(app, None).await
    }

    /// Offers one ALPN `protocol` over TLS. Also returns the certificate to trust, as PEM.
    pub(crate) async fn start_tls(app: Router, protocol: &str) -> (Self, String) {
        let identity = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
        let key = PrivatePkcs8KeyDer::from(identity.signing_key.serialize_der());
        #[expect(deprecated, reason = "Weir builds with ring alone, and so do its tests")]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let mut config = ServerConfig::builder_with_provider(provider)
            .with_safe_default_protocol_versions()
            .unwrap()
            .with_no_client_auth()
            .with_single_cert(vec![identity.cert.der().clone()], key.into())
            .unwrap();
        config.alpn_protocols = vec![protocol.into()];
        (Self::listen(app, Some(Arc::new(config).into())).await, identity.cert.pem())
    }

    async fn listen(app: Router, tls: Option<TlsAcceptor>) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let address = listener.local_addr().unwrap();
        let scheme = if tls.is_some() { "https" } else { "http" };
        let upstream = Self { url: format!("{scheme}://{address}"), address, seen: Arc::default() };

        let seen = Arc::clone(&upstream.seen);
        tokio::spawn(async move {
            while let Ok((stream, peer)) = listener.accept().await {
                stream.set_nodelay(true).unwrap();
                let (app, tls, seen) = (app.clone(), tls.clone(), Arc::clone(&seen));
                tokio::spawn(async move {
                    let Some(tls) = tls else { return serve(stream, peer, app, seen).await };
                    if let Ok(stream) = tls.accept(stream).await {
                        serve(stream, peer, app, seen).await;
                    }
                });
            }
        });
        upstream
    }

    pub(crate) fn seen(&self) -> Vec<Seen> {
        self.seen.lock().clone()
    }

    #[track_caller]
    pub(crate) fn only_request(&self) -> Seen {
        let [request] = self.seen().try_into().unwrap();
        request
    }
}

async fn serve(
    stream: impl AsyncRead + AsyncWrite + Unpin + Send + 'static,
    peer: SocketAddr,
    app: Router,
    seen: Arc<Mutex<Vec<Seen>>>,
) {
    let app = TowerToHyperService::new(app);
    let service = service_fn(move |request: Request<Incoming>| {
        seen.lock().push(Seen {
            method: request.method().to_string(),
            target: request.uri().path_and_query().unwrap().to_string(),
            version: request.version(),
            headers: request.headers().clone(),
            peer,
        });
        app.call(request)
    });
    let server = auto::Builder::new(TokioExecutor::new());
    // Weir hangs up on a result that it will not read to the end.
    server.serve_connection(TokioIo::new(stream), service).await.ok();
}
