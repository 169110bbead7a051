//! Checks a request on the agents' port, and decides who answers it.

use std::sync::Arc;

use http::header::UPGRADE;
use http::{HeaderValue, Method, Uri};
use tokio::sync::{Semaphore, watch};
use tokio_util::sync::CancellationToken;
use tracing::Instrument;
use weir_pipeline::Pipeline;
use weir_transport::client::TlsError;
use weir_transport::path;

use crate::access::Access;
use crate::app::App;
use crate::config::{Config, Key};
use crate::problem::Problem;
use crate::requester::Requester;
use crate::seams::{Mount, Routed};
use crate::{Request, Response, api, headers, trace};

const OWN_PREFIX: &str = "/_weir";

#[derive(Clone, Debug)]
pub(crate) struct Router {
    pub(crate) app: App,
    pub(crate) admin_token: Option<Key>,
    digest: HeaderValue,
    access: Arc<Access>,
    /// Longest prefix first.
    mounts: Arc<[Mount]>,
    /// A permit for each request that awaits its answer.
    requests: Arc<Semaphore>,
}

impl Router {
    /// A router that takes over from `earlier` keeps its requests, streams and conversations.
    pub(crate) fn new(
        config: &Config,
        pipeline: &Pipeline,
        earlier: Option<&Self>,
    ) -> Result<Self, TlsError> {
        let (changes, draining, requests) = earlier.map_or_else(
            || {
                let requests = Semaphore::new(config.limits.requests.get() as usize);
                (watch::Sender::default(), CancellationToken::new(), Arc::new(requests))
            },
            |Self { app, requests, .. }| {
                (app.changes.clone(), app.draining.clone(), Arc::clone(requests))
            },
        );
        let earlier_mounts = earlier.map_or(&[][..], |earlier| &earlier.mounts);
        let mounts =
            config.routes.iter().map(|it| Mount::new(it, config, pipeline, earlier_mounts));
        Ok(Self {
            app: App {
                pipeline: pipeline.clone(),
                limits: config.limits,
                public_url: config.public_url.clone(),
                shares_store: config.store.is_some(),
                changes,
                draining,
                drain_expired: earlier.map(|it| it.app.drain_expired.clone()).unwrap_or_default(),
            },
            admin_token: config.admin_token,
            digest: headers::value(pipeline.gate().policy().digest()),
            access: Arc::new(Access::new(config)),
            mounts: mounts.collect::<Result<_, _>>()?,
            requests,
        })
    }

    /// The same routes, under the policy and the mode that are in force now.
    pub(crate) fn with_latest_pipeline(mut self) -> Self {
        self.app.pipeline = self.app.pipeline.latest();
        self.digest = headers::value(self.app.pipeline.gate().policy().digest());
        self
    }

    pub(crate) async fn handle(&self, request: Request) -> Response {
        let span = trace::span(request.headers());
        let (method, uri) = (request.method().clone(), request.uri().clone());
        let answer = self.answer(request).instrument(span.clone()).await;
        let mut response = answer.unwrap_or_else(|problem| {
            if !span.is_none() {
                span.in_scope(|| tracing::info!(code = problem.code(), "refused"));
            }
            self.app.count_refusal(problem.code());
            self.refuse(&method, &uri, problem)
        });
        let mode = HeaderValue::from_static(self.app.pipeline.gate().mode().as_str());
        response.headers_mut().insert(headers::MODE, mode);
        response.headers_mut().insert(headers::POLICY, self.digest.clone());
        response
    }

    fn refuse(&self, method: &Method, uri: &Uri, problem: Problem) -> Response {
        let full_path = path::without_dots(uri.path());
        let (_, path) = split_session(&full_path);
        match self.mount(path).filter(|_| path::strip_prefix(path, OWN_PREFIX).is_none()) {
            Some((mount, rest)) => mount.refuse(method, rest, problem),
            None => problem.into(),
        }
    }

    /// The mount that `path` is under, and the rest of the path.
    fn mount<'a>(&self, path: &'a str) -> Option<(&Mount, &'a str)> {
        self.mounts.iter().find_map(|it| Some((it, path::strip_prefix(path, it.prefix())?)))
    }

    async fn answer(&self, request: Request) -> Result<Response, Problem> {
        let caller = self.access.authorize(&request)?;
        let _permit = self.requests.try_acquire().map_err(|_| Problem::OVERLOADED)?;
        if is_upgrade(&request) {
            return Err(Problem::UPGRADE_REFUSED);
        }
        let full_path = path::without_dots(request.uri().path());
        if path::is_ambiguous(&full_path) {
            return Err(Problem::AMBIGUOUS_PATH);
        }
        let (session, path) = split_session(&full_path);
        let requester = Requester::new(request.headers(), caller, session);
        if requester.has_overlong_id() {
            return Err(Problem::BAD_SESSION);
        }

        let mut response = if let Some(own) = path::strip_prefix(path, OWN_PREFIX) {
            // A request's future is as large as its largest branch, so the rarer ones are boxed.
            Box::pin(api::serve(&self.app, request, own, &requester)).await?
        } else {
            let (mount, rest) = self.mount(path).ok_or(Problem::NO_ROUTE)?;
            let (app, session_prefix) = (&self.app, &full_path[..full_path.len() - path.len()]);
            let (upstream, requester) = (&mount.upstream, &requester);
            mount.serve(Routed { app, upstream, rest, requester, session_prefix }, request).await?
        };

        if let Some(key) = requester.session_key()
            && !response.headers().contains_key(headers::LEVEL)
        {
            let level = self.app.pipeline.run(move |pipeline, io| {
                pipeline.gate().sessions(io).level(&key, requester.agent.as_deref())
            });
            headers::set_level(response.headers_mut(), Some(Box::pin(level).await));
        }
        Ok(response)
    }
}

/// The id in a leading `/_weir/s/ID`, and the path after it.
fn split_session(path: &str) -> (Option<&str>, &str) {
    let named = path::strip_prefix(path, "/_weir/s").and_then(|rest| rest.strip_prefix('/'));
    named.map(path::first_segment).map_or((None, path), |(id, rest)| (Some(id), rest))
}

/// A tunnel would carry results past the gate. An offer of `h2c`, which Java's client makes on every
/// request, is only an offer, and is declined by answering in HTTP/1.1.
fn is_upgrade(request: &Request) -> bool {
    request.method() == Method::CONNECT
        || headers::list(request.headers(), &UPGRADE)
            .any(|protocol| !protocol.eq_ignore_ascii_case("h2c"))
}
