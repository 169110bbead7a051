//! What requests share, as of one config, one policy and one mode.

use std::sync::Arc;

use http::HeaderValue;
use tokio::sync::{Notify, Semaphore, watch};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;
use tracing::Instrument;
use weir_gate::{Gate, LiveGate};

use crate::access::Access;
use crate::client::{Client, TlsError};
use crate::config::{Config, Key, Limits, Route};
use crate::headers;
use crate::mcp::Conversations;
use crate::provider::Turnstiles;

/// A request keeps the one that it started with, so a change never reaches it halfway.
#[derive(Clone, Debug)]
pub(crate) struct App {
    pub(crate) gate: Arc<Gate>,
    pub(crate) digest: HeaderValue,
    pub(crate) limits: Limits,
    pub(crate) public_url: Option<String>,
    pub(crate) admin_token: Option<Key>,
    pub(crate) access: Arc<Access>,
    /// Longest prefix first.
    pub(crate) upstreams: Arc<[Upstream]>,

    // The rest is the same in every `App` of a process.
    pub(crate) shares_store: bool,
    /// For conversations, which outlast requests.
    pub(crate) live: Arc<LiveGate>,
    /// Tells open streams that this has been replaced.
    pub(crate) changes: watch::Sender<()>,
    /// A place for each request that awaits its answer.
    pub(crate) requests: Arc<Semaphore>,
    /// Work that a drain waits for.
    pub(crate) tasks: TaskTracker,
    /// Cancelled when the server starts to shut down.
    pub(crate) draining: CancellationToken,
    pub(crate) turnstiles: Arc<Turnstiles>,
    /// Wakes the sub-agents that wait for a slot.
    pub(crate) queue_moved: Arc<Notify>,
}

/// A route with its pool of connections.
#[derive(Debug)]
pub(crate) struct Upstream {
    pub(crate) route: Route,
    pub(crate) client: Client,
    pub(crate) conversations: Arc<Conversations>,
}

impl App {
    pub(crate) fn new(config: &Config, live: Arc<LiveGate>) -> Result<Self, TlsError> {
        let gate = live.current();
        Ok(Self {
            digest: headers::value(gate.policy().digest()),
            gate,
            limits: config.limits,
            public_url: config.public_url.clone(),
            admin_token: config.admin_token,
            access: Arc::new(Access::new(config)),
            upstreams: upstreams(config, &[])?,
            shares_store: config.store.is_some(),
            live,
            changes: watch::Sender::default(),
            requests: Arc::new(Semaphore::new(config.limits.requests.get() as usize)),
            tasks: TaskTracker::new(),
            draining: CancellationToken::new(),
            turnstiles: Arc::default(),
            queue_moved: Arc::default(),
        })
    }

    pub(crate) fn with_config(&self, config: &Config) -> Result<Self, TlsError> {
        Ok(Self {
            limits: config.limits,
            public_url: config.public_url.clone(),
            admin_token: config.admin_token,
            access: Arc::new(Access::new(config)),
            upstreams: upstreams(config, &self.upstreams)?,
            ..self.clone()
        })
    }

    /// Runs the rest of a request, such as its stream, as work that a drain waits for.
    pub(crate) fn spawn(&self, rest: impl Future<Output = ()> + Send + 'static) {
        self.tasks.spawn(rest.in_current_span());
    }

    pub(crate) fn with_current_gate(self) -> Self {
        let gate = self.live.current();
        Self { digest: headers::value(gate.policy().digest()), gate, ..self }
    }
}

/// A route that still leads to the same server keeps its MCP conversations.
fn upstreams(config: &Config, earlier: &[Upstream]) -> Result<Arc<[Upstream]>, TlsError> {
    let upstream = |route: &Route| {
        let same = earlier.iter().find(|Upstream { route: own, .. }| {
            (&own.name, &own.upstream, own.announce)
                == (&route.name, &route.upstream, route.announce)
        });
        Ok(Upstream {
            client: Client::for_route(route, &config.limits)?,
            conversations: same.map_or_else(
                || Arc::new(Conversations::new(route)),
                |same| Arc::clone(&same.conversations),
            ),
            route: route.clone(),
        })
    };
    config.routes.iter().map(upstream).collect()
}
