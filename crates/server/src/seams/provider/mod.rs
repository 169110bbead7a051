//! The `provider` seam: budgets the tool results in each request, and meters each response.

mod answer;
mod directions;
mod error;
mod identify;
mod overrides;
mod prepare;
mod signature;
mod uninspected;
mod unread;

use axum::body::Body;
use http::Method;
use http::header::ACCEPT_ENCODING;
use http_body_util::BodyExt;
use weir_transport::listener::DISCARD_TIMEOUT;
use weir_transport::{TransportError, path};
use weir_wire::provider::{DEFAULT_DIALECT, Endpoint, Purpose};

use self::answer::Expected;
use self::directions::Directions;
use self::error::ProviderError;
use self::identify::RequestHead;
use self::prepare::Prepared;
use super::links::LinkRewriter;
use super::outbound::outbound;
use super::{Routed, Upstream};
use crate::app::App;
use crate::body::{self, Held};
use crate::problem::Problem;
use crate::{Request, Response, headers};

pub(super) async fn serve(routed: Routed<'_>, request: Request) -> Result<Response, Problem> {
    let Routed { app, upstream, rest, .. } = routed;
    let (links, directions) =
        (LinkRewriter::new(&routed, &request), Directions::new(&routed, &request));
    let request = outbound(request, &upstream.route, rest)?;
    let endpoint = endpoint(upstream, request.method(), request.uri().path());
    let mut response = if let Some(endpoint) = endpoint {
        let exchanging = Box::pin(exchange(routed, request, &endpoint, directions));
        let Some(answered) = app.drain_expired.run_until_cancelled(exchanging).await else {
            // The dropped exchange settles its turn. The connection ends with the process.
            return std::future::pending().await;
        };
        answered.unwrap_or_else(|error| error.respond(app, endpoint.dialect))
    } else {
        pass(routed, request, "unknown_path").await
    };
    if app.pipeline.behavior().alters_traffic {
        links.rewrite(response.headers_mut());
    }
    Ok(response)
}

/// Sends on a request that is no part of a conversation.
async fn pass(
    Routed { app, upstream, .. }: Routed<'_>,
    request: Request,
    cause: &'static str,
) -> Response {
    let line = (request.method().clone(), request.uri().clone());
    uninspected::record(&app.pipeline, &upstream.route.name, &line, cause);
    let answered = upstream.client.send(request).await;
    answered.unwrap_or_else(|error| ProviderError::Upstream(error).respond(app, DEFAULT_DIALECT))
}

/// The response to a request for `rest` that was refused before its seam could answer.
pub(super) fn refuse(
    upstream: &Upstream,
    method: &Method,
    rest: &str,
    problem: Problem,
) -> Response {
    let endpoint = endpoint(upstream, method, &[upstream.route.upstream.path(), rest].concat());
    error::translate(problem, endpoint.map_or(DEFAULT_DIALECT, |it| it.dialect))
}

fn endpoint(upstream: &Upstream, method: &Method, path: &str) -> Option<Endpoint> {
    let host = upstream.route.upstream.host().unwrap_or_default();
    Endpoint::of(method.as_str(), host, &path::without_parameters(path))
}

async fn exchange(
    routed @ Routed { app, upstream, requester, .. }: Routed<'_>,
    request: Request,
    endpoint: &Endpoint,
    directions: Directions,
) -> Result<Response, ProviderError> {
    let (mut head, body) = request.into_parts();
    let (body, json) =
        match body::hold(app, &head.headers, body).await.map_err(ProviderError::Request)? {
            Held::Whole(bytes) => {
                (bytes.clone().into(), body::decode(app, &head.headers, &bytes).await)
            }
            Held::Overflowed(body, error) => (body, Err(error)),
        };
    let is_signed = signature::is_signed(&head);
    let request_head = RequestHead {
        route: upstream.route.name.clone(),
        requester: requester.clone(),
        request_line: (head.method.clone(), head.uri.clone()),
        headers: head.headers.clone(),
        endpoint: endpoint.clone(),
        directions,
        is_signed,
    };
    let (size, readable) = (json.as_ref().map_or(0, |json| json.len() as u64), json.clone().ok());
    let preparing = app
        .pipeline
        .run_sized(size, move |pipeline, io| prepare::prepare(pipeline, io, &request_head, json));
    let mut prepared = match preparing.await {
        Ok(prepared) => prepared,
        Err(error) => {
            discard(body).await;
            return Err(error);
        }
    };

    let Some(dialect) = prepared.dialect else {
        return Ok(pass(routed, Request::from_parts(head, body), "unknown_body").await);
    };

    let mut slot = None;
    if endpoint.purpose == Purpose::Turn {
        let mut grant = app.pipeline.acquire_slot(&prepared.call, prepared.output).await?;
        slot = grant.slot.take();
        overrides::apply(app, dialect, &mut head.uri, readable, &mut prepared, grant).await;
    }
    let body = prepared.body.map_or(body, |changed| body::replace(&mut head.headers, changed));

    // Every event has to be read, so compressing them would only add work at both ends. A signature
    // may cover the header, though.
    if !is_signed {
        head.headers.remove(ACCEPT_ENCODING);
    }
    let Prepared { call, keeps_state, level, streams, hides_usage, .. } = prepared;
    let turn = (endpoint.purpose != Purpose::Count)
        .then(|| app.pipeline.start_turn(dialect, endpoint.purpose, call, keeps_state, slot));
    let mut answered = upstream.client.send(Request::from_parts(head, body)).await;
    if let Ok(response) = &mut answered {
        headers::set_level(response.headers_mut(), level);
    }
    let relayed = match (answered, turn) {
        (Ok(response), Some(turn)) if response.status().is_success() => {
            let expected = Expected { streams, framing: dialect.framing(), hides_usage };
            let app = App { limits: upstream.limits, ..app.clone() };
            answer::relay(&app, turn, response, expected).await
        }
        // The provider bills for a turn that Weir has given up on.
        (Err(error @ TransportError::Timeout), Some(mut turn)) => {
            turn.finish([]).await;
            Err(error)
        }
        (answered, turn) => {
            turn.into_iter().for_each(weir_pipeline::TurnGuard::cancel);
            answered
        }
    };
    let response = relayed.map_err(ProviderError::Upstream)?;
    if is_signed && app.pipeline.behavior().alters_traffic && signature::is_rejected(&response) {
        return Err(ProviderError::Signed);
    }
    Ok(response)
}

/// A client that is cut off while it sends sees a broken connection, and retries instead of reading
/// its refusal.
async fn discard(mut body: Body) {
    let to_the_end = async { while let Some(Ok(_)) = body.frame().await {} };
    tokio::time::timeout(DISCARD_TIMEOUT, to_the_end).await.ok();
}
