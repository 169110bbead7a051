//! The seams, one for each kind of route. A seam finds the tool results in its protocol's messages,
//! and takes each through the pipeline.

mod http;
mod links;
pub(crate) mod mcp;
mod outbound;
mod provider;

use std::sync::Arc;

use weir_pipeline::Pipeline;
use weir_transport::client::TlsError;

use self::mcp::Conversations;
use crate::app::App;
use crate::config::{Config, Kind, Route};
use crate::problem::Problem;
use crate::requester::Requester;
use crate::upstream::Upstream;
use crate::{Request, Response};

/// An upstream, and the state that its seam keeps between requests.
#[derive(Debug)]
pub(crate) struct Mount {
    pub(crate) upstream: Upstream,
    conversations: Arc<Conversations>,
}

/// A request that has found its route.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Routed<'a> {
    pub(crate) app: &'a App,
    pub(crate) upstream: &'a Upstream,
    /// The path after the route's prefix.
    pub(crate) rest: &'a str,
    pub(crate) requester: &'a Requester,
    /// The part of the path that names the session, if any.
    pub(crate) session_prefix: &'a str,
}

impl Mount {
    /// A route that leads to the same server as one of the `earlier` keeps its MCP conversations.
    pub(crate) fn new(
        route: &Route,
        config: &Config,
        pipeline: &Pipeline,
        earlier: &[Self],
    ) -> Result<Self, TlsError> {
        let same = earlier.iter().find(|Self { upstream: Upstream { route: old, .. }, .. }| {
            (&old.name, &old.upstream, old.announce)
                == (&route.name, &route.upstream, route.announce)
        });
        let conversations = same.map_or_else(
            || Arc::new(Conversations::new(route)),
            |it| Arc::clone(&it.conversations),
        );
        Ok(Self { upstream: Upstream::new(route, config, pipeline)?, conversations })
    }

    pub(crate) fn prefix(&self) -> &str {
        &self.upstream.route.prefix
    }

    /// The response to a request for `rest` that is refused, in the shape that its client expects.
    pub(crate) fn refuse(&self, method: &::http::Method, rest: &str, problem: Problem) -> Response {
        match self.upstream.route.kind {
            Kind::Provider => provider::refuse(&self.upstream, method, rest, problem),
            Kind::Http | Kind::Mcp => problem.into(),
        }
    }

    pub(crate) async fn serve(
        &self,
        routed: Routed<'_>,
        request: Request,
    ) -> Result<Response, Problem> {
        // A request's future is as large as its largest branch, so the rarer ones are boxed.
        match self.upstream.route.kind {
            Kind::Http => http::serve(routed, request).await,
            Kind::Mcp => Box::pin(mcp::serve(routed, &self.conversations, request)).await,
            Kind::Provider => Box::pin(provider::serve(routed, request)).await,
        }
    }
}

impl Routed<'_> {
    /// The path that leads a client to the upstream's base, in the same session.
    fn base_path(&self) -> String {
        let public_path = self.app.front_proxy().map_or("", |(_, path)| path);
        [public_path, self.session_prefix, &self.upstream.route.prefix].concat()
    }
}
