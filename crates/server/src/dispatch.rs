//! Decides who answers a request on the agents' port.

use std::sync::Arc;

use http::header::UPGRADE;
use http::{HeaderValue, Method};
use tokio_util::task::TaskTracker;
use weir_gate::Gate;

use crate::access::Access;
use crate::client::{Client, TlsError};
use crate::config::{Config, Kind, Limits, Route};
use crate::problem::Problem;
use crate::{Request, Response, continuation, headers, http_seam, path};

/// What every request shares.
#[derive(Debug)]
pub(crate) struct App {
    pub(crate) gate: Arc<Gate>,
    pub(crate) limits: Limits,
    /// Work that a drain waits for.
    pub(crate) tasks: TaskTracker,
    access: Access,
    upstreams: Vec<Upstream>,
    digest: HeaderValue,
}

/// A route with its pool of connections.
#[derive(Debug)]
pub(crate) struct Upstream {
    pub(crate) route: Route,
    pub(crate) client: Client,
}

/// A request that has found its route.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Routed<'a> {
    pub(crate) app: &'a App,
    pub(crate) upstream: &'a Upstream,
    /// The path after the route's prefix.
    pub(crate) rest: &'a str,
    pub(crate) caller: Option<&'a str>,
}

impl App {
    pub(crate) fn new(
        config: Config,
        gate: Arc<Gate>,
        tasks: TaskTracker,
    ) -> Result<Self, TlsError> {
        let access = Access::new(&config);
        let upstreams = config
            .routes
            .into_iter()
            .map(|route| Ok(Upstream { client: Client::for_route(&route, &config.limits)?, route }))
            .collect::<Result<_, TlsError>>()?;
        let digest = headers::value(gate.policy().digest());
        Ok(Self { gate, limits: config.limits, tasks, access, upstreams, digest })
    }

    pub(crate) async fn handle(&self, request: Request) -> Response {
        let mut response = self.answer(request).await.unwrap_or_else(|refusal| {
            self.gate.count_refusal(refusal.code());
            refusal.into()
        });
        let stamp = response.headers_mut();
        stamp.insert(headers::MODE, HeaderValue::from_static(self.gate.mode().as_str()));
        stamp.insert(headers::POLICY, self.digest.clone());
        response
    }

    async fn answer(&self, request: Request) -> Result<Response, Problem> {
        let caller = self.access.admit(&request)?;
        if is_upgrade(&request) {
            return Err(Problem::UPGRADE_REFUSED);
        }
        let path = path::without_dots(request.uri().path());
        if path::is_ambiguous(&path) {
            return Err(Problem::AMBIGUOUS_PATH);
        }
        if let Some(own) = path::strip_prefix(&path, "/_weir") {
            let token = own.strip_prefix("/continue/").ok_or(Problem::NO_ROUTE)?;
            return continuation::serve(self, request, token, caller).await;
        }
        let (upstream, rest) = self
            .upstreams
            .iter()
            .find_map(|upstream| {
                Some((upstream, path::strip_prefix(&path, &upstream.route.prefix)?))
            })
            .ok_or(Problem::NO_ROUTE)?;
        let routed = Routed { app: self, upstream, rest, caller };
        match upstream.route.kind {
            Kind::Http => http_seam::serve(routed, request).await,
        }
    }
}

/// A tunnel would carry results past the gate. An offer of `h2c`, which Java's client makes on every
/// request, is only an offer, and is declined by answering in HTTP/1.1.
fn is_upgrade(request: &Request) -> bool {
    request.method() == Method::CONNECT
        || headers::list(request.headers(), &UPGRADE)
            .any(|protocol| !protocol.eq_ignore_ascii_case("h2c"))
}
