//! A route's connections and credentials, which `weir serve` and `weir login` build alike.

use std::sync::Arc;

use weir_oauth::{Authorizer, OAuthClient, SendError};
use weir_pipeline::{Pipeline, Reason};
use weir_store::StateDir;
use weir_transport::TransportError;
use weir_transport::client::{Client, ClientOptions, TlsError};

use crate::config::{Config, Limits, Route};
use crate::problem::{Problem, reason};
use crate::{Request, Response};

/// A route with its pool of connections.
#[derive(Debug)]
pub(crate) struct Upstream {
    pub(crate) route: Route,
    pub(crate) client: Arc<Client>,
    /// The limits as they apply to this upstream.
    pub(crate) limits: Limits,
    authorizer: Option<Authorizer>,
}

/// Why a request has no answer to relay, for its receipt and for its client.
#[derive(Debug)]
pub(crate) struct UpstreamError {
    pub(crate) reason: Reason,
    pub(crate) problem: Problem,
}

impl Upstream {
    pub(crate) fn new(
        route: &Route,
        config: &Config,
        pipeline: &Pipeline,
    ) -> Result<Self, TlsError> {
        let client = client(route, config)?;
        let authorizer = oauth(route, &client, pipeline.gate().state_dir())
            .map(|oauth| Authorizer::new(oauth, pipeline.tasks().clone()));
        Ok(Self { route: route.clone(), client, limits: config.limits_for(route.kind), authorizer })
    }

    /// Sends a request to the upstream, with an access token if the route has `oauth`.
    pub(crate) async fn send(&self, request: Request) -> Result<Response, UpstreamError> {
        let Some(authorizer) = &self.authorizer else {
            return Ok(self.client.send(request).await?);
        };
        Box::pin(authorizer.send(request)).await.map_err(|error| match error {
            SendError::Transport(error) => error.into(),
            SendError::Unauthorized(error) => {
                tracing::warn!(route = self.route.name, %error, "a request is not authorized");
                let problem = Problem::unauthorized(&error);
                UpstreamError { reason: Reason::UpstreamUnauthorized, problem }
            }
        })
    }
}

/// The OAuth client of one of `config`'s routes, or `None` if the route has no `oauth`.
pub fn oauth_client(
    route: &Route,
    config: &Config,
    state_dir: &StateDir,
) -> Result<Option<OAuthClient>, TlsError> {
    Ok(oauth(route, &client(route, config)?, state_dir))
}

fn oauth(route: &Route, client: &Arc<Client>, state_dir: &StateDir) -> Option<OAuthClient> {
    let settings = route.oauth.as_ref()?;
    Some(OAuthClient::new(&route.name, settings, Arc::clone(client), &route.headers, state_dir))
}

fn client(route: &Route, config: &Config) -> Result<Arc<Client>, TlsError> {
    let limits = config.limits_for(route.kind);
    let options = ClientOptions {
        name: &route.name,
        upstream: &route.upstream,
        http2: route.http2,
        ca_file: route.ca_file.as_deref(),
        proxy: route.proxy.as_ref().unwrap_or(&config.proxy),
        // The authorization server may be another host, with TLS.
        follows_redirects: !route.follow_hosts.is_empty() || route.oauth.is_some(),
        connect_timeout: limits.connect_timeout,
        response_timeout: limits.response_timeout,
    };
    Client::new(&options).map(Arc::new)
}

impl From<Reason> for UpstreamError {
    fn from(reason: Reason) -> Self {
        Self { reason, problem: Problem::upstream(reason) }
    }
}

impl From<TransportError> for UpstreamError {
    fn from(error: TransportError) -> Self {
        Self { reason: reason(error), problem: Problem::transport(error) }
    }
}
