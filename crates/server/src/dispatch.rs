//! Decides who answers a request on the agents' port.

use std::sync::Arc;

use http::header::UPGRADE;
use http::{HeaderValue, Method};
use tokio::sync::Notify;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;
use weir_gate::Gate;

use crate::access::Access;
use crate::client::{Client, TlsError};
use crate::config::{Config, Kind, Limits, Route};
use crate::mcp::{self, Conversations};
use crate::problem::Problem;
use crate::provider::{self, Turnstiles};
use crate::sender::Sender;
use crate::{Request, Response, continuation, headers, http_seam, off_thread, path, sessions};

/// What every request shares.
#[derive(Debug)]
pub(crate) struct App {
    pub(crate) gate: Arc<Gate>,
    pub(crate) limits: Limits,
    /// Work that a drain waits for.
    pub(crate) tasks: TaskTracker,
    /// Cancelled when the server starts to shut down.
    pub(crate) draining: CancellationToken,
    pub(crate) turnstiles: Arc<Turnstiles>,
    /// Wakes the sub-agents that wait for a slot.
    pub(crate) queue_moved: Arc<Notify>,
    pub(crate) public_url: Option<String>,
    access: Access,
    upstreams: Vec<Upstream>,
    digest: HeaderValue,
}

/// A route with its pool of connections.
#[derive(Debug)]
pub(crate) struct Upstream {
    pub(crate) route: Route,
    pub(crate) client: Client,
    pub(crate) conversations: Conversations,
}

/// A request that has found its route.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Routed<'a> {
    pub(crate) app: &'a App,
    pub(crate) upstream: &'a Upstream,
    /// The path after the route's prefix.
    pub(crate) rest: &'a str,
    pub(crate) sender: &'a Sender,
    /// The part of the path that names the session, if any.
    session_prefix: &'a str,
}

impl Routed<'_> {
    /// The path on Weir that leads to the upstream's base, in the same session.
    pub(crate) fn mount(&self) -> String {
        [self.session_prefix, &self.upstream.route.prefix].concat()
    }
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
            .map(|route| {
                Ok(Upstream {
                    client: Client::for_route(&route, &config.limits)?,
                    conversations: Conversations::new(&route),
                    route,
                })
            })
            .collect::<Result<_, TlsError>>()?;
        let digest = headers::value(gate.policy().digest());
        Ok(Self {
            gate,
            limits: config.limits,
            tasks,
            draining: CancellationToken::new(),
            turnstiles: Arc::default(),
            queue_moved: Arc::default(),
            public_url: config.public_url,
            access,
            upstreams,
            digest,
        })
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
        let (session, below) = path::session(&path);
        let sender = Sender::of(request.headers(), caller, session);
        if sender.has_overlong_id() {
            return Err(Problem::BAD_SESSION);
        }
        let mut response =
            self.place(request, &path[..path.len() - below.len()], below, &sender).await?;
        if let Some(session) =
            sender.session_key().filter(|_| !response.headers().contains_key(headers::LEVEL))
        {
            let gate = Arc::clone(&self.gate);
            let level = off_thread(move || gate.level(&session, sender.agent.as_deref())).await;
            headers::set_level(response.headers_mut(), Some(level));
        }
        Ok(response)
    }

    /// Hands the request to whatever serves the path `below` its session's prefix.
    async fn place(
        &self,
        request: Request,
        session_prefix: &str,
        below: &str,
        sender: &Sender,
    ) -> Result<Response, Problem> {
        let caller = sender.caller.as_deref();
        if let Some(rest) = path::strip_prefix(below, "/_weir/sessions") {
            return sessions::serve(self, request, rest, sender).await;
        }
        if let Some(own) = path::strip_prefix(below, "/_weir") {
            return match own.strip_prefix("/continue/") {
                Some(token) => continuation::serve(self, request, token, caller).await,
                None if own.trim_end_matches('/') == "/mcp" => {
                    mcp::serve_own(self, request, sender.clone()).await
                }
                None => Err(Problem::NO_ROUTE),
            };
        }
        let (upstream, rest) = self
            .upstreams
            .iter()
            .find_map(|upstream| {
                Some((upstream, path::strip_prefix(below, &upstream.route.prefix)?))
            })
            .ok_or(Problem::NO_ROUTE)?;

        let routed = Routed { app: self, upstream, rest, sender, session_prefix };
        match upstream.route.kind {
            Kind::Http => http_seam::serve(routed, request).await,
            Kind::Provider => Box::pin(provider::serve(routed, request)).await,
            Kind::Mcp => Box::pin(mcp::serve(routed, request)).await,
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
