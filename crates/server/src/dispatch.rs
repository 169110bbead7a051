//! Decides who answers a request on the agents' port.

use std::sync::Arc;

use http::header::UPGRADE;
use http::{HeaderValue, Method};
use tracing::Instrument;

use crate::app::{App, Upstream};
use crate::config::Kind;
use crate::control::Control;
use crate::listener::Handler;
use crate::problem::Problem;
use crate::sender::Sender;
use crate::{
    Request, Response, continuation, headers, http_seam, mcp, off_thread, path, provider, sessions,
    trace,
};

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

impl Handler for Arc<Control> {
    fn handle(&self, request: Request) -> impl Future<Output = Response> + Send + 'static {
        let app = self.app();
        async move { app.handle(request).await }
    }

    fn count_refusal(&self, code: &'static str) {
        self.app().gate.count_refusal(code);
    }
}

impl App {
    async fn handle(&self, request: Request) -> Response {
        let span = trace::span(request.headers());
        let mut response =
            self.answer(request).instrument(span.clone()).await.unwrap_or_else(|refusal| {
                if !span.is_none() {
                    span.in_scope(|| tracing::info!(code = refusal.code(), "refused"));
                }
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
        let _place = self.requests.try_acquire().map_err(|_| Problem::OVERLOADED)?;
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
        // All but the commonest path are boxed, since each request's future is as large as its largest.
        if let Some(own) = path::strip_prefix(below, "/_weir") {
            return Box::pin(self.serve_own(request, own, sender)).await;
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

    async fn serve_own(
        &self,
        request: Request,
        path: &str,
        sender: &Sender,
    ) -> Result<Response, Problem> {
        if let Some(rest) = path::strip_prefix(path, "/sessions") {
            return sessions::serve(self, request, rest, sender).await;
        }
        match path.strip_prefix("/continue/") {
            Some(token) => {
                continuation::serve(self, request, token, sender.caller.as_deref()).await
            }
            None if path.trim_end_matches('/') == "/mcp" => {
                mcp::serve_own(self, request, sender.clone()).await
            }
            None => Err(Problem::NO_ROUTE),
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
