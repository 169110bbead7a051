//! The `provider` seam: budgets the tool results in each request, and meters each response.

mod answer;
mod error;
mod identify;
mod overrides;
mod prepare;
mod signature;
mod unread;

use axum::body::Body;
use http::header::ACCEPT_ENCODING;
use http_body_util::BodyExt;
use weir_pipeline::ContinueVia;
use weir_transport::listener::DISCARD_TIMEOUT;
use weir_transport::path;
use weir_wire::provider::{Endpoint, Purpose};

use self::answer::Expected;
use self::error::ProviderError;
use self::identify::RequestHead;
use self::prepare::Prepared;
use super::Routed;
use super::links::LinkRewriter;
use super::outbound::outbound;
use crate::app::App;
use crate::body::{self, Held};
use crate::config::ContinueWith;
use crate::problem::{Problem, reason};
use crate::{Request, Response, headers};

pub(super) async fn serve(routed: Routed<'_>, request: Request) -> Result<Response, Problem> {
    let Routed { app, upstream, rest, .. } = routed;
    let (links, continue_via) =
        (LinkRewriter::new(&routed, &request), continue_via(&routed, &request));
    let request = outbound(request, &upstream.route, rest)?;
    let endpoint =
        Endpoint::of(request.method().as_str(), &path::without_parameters(request.uri().path()));
    let mut response = if let Some(endpoint) = endpoint {
        let exchanging = exchange(routed, request, &endpoint, continue_via);
        let Some(answered) = app.drain_expired.run_until_cancelled(exchanging).await else {
            // The dropped exchange settles its turn. The connection ends with the process.
            return std::future::pending().await;
        };
        answered.unwrap_or_else(|error| error.respond(app, endpoint.dialect))
    } else {
        pass(routed, request).await
    };
    if app.pipeline.behavior().alters_traffic {
        links.rewrite(response.headers_mut());
    }
    Ok(response)
}

/// Sends on a request that is no part of a conversation.
async fn pass(Routed { app, upstream, .. }: Routed<'_>, request: Request) -> Response {
    app.pipeline.gate().events().count_uninspected(&upstream.route.name);
    let answered = upstream.client.send(request).await;
    answered.unwrap_or_else(|error| Problem::upstream(reason(error)).into())
}

async fn exchange(
    routed @ Routed { app, upstream, requester, .. }: Routed<'_>,
    request: Request,
    endpoint: &Endpoint,
    continue_via: ContinueVia,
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
        headers: head.headers.clone(),
        endpoint: endpoint.clone(),
        continue_via,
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

    if prepared.is_other_work {
        return Ok(pass(routed, Request::from_parts(head, body)).await);
    }

    let mut slot = None;
    if endpoint.purpose == Purpose::Turn {
        let mut grant = app.pipeline.acquire_slot(&prepared.call, prepared.output).await?;
        slot = grant.slot.take();
        overrides::apply(app, endpoint.dialect, &mut head.uri, readable, &mut prepared, grant)
            .await;
    }
    let body = prepared.body.map_or(body, |changed| body::replace(&mut head.headers, changed));

    // Every event has to be read, so compressing them would only add work at both ends. A signature
    // may cover the header, though.
    if !is_signed {
        head.headers.remove(ACCEPT_ENCODING);
    }
    let turn = (endpoint.purpose != Purpose::Count)
        .then(|| app.pipeline.start_turn(endpoint, prepared.call, prepared.keeps_state, slot));
    let mut answered = upstream.client.send(Request::from_parts(head, body)).await;
    if let Ok(response) = &mut answered {
        headers::set_level(response.headers_mut(), prepared.level);
    }
    let relayed = match (answered, turn) {
        (Ok(response), Some(turn)) if response.status().is_success() => {
            let Prepared { streams, hides_usage, .. } = prepared;
            let expected = Expected { streams, framing: endpoint.dialect.framing(), hides_usage };
            answer::relay(app, turn, response, expected).await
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

/// How a notice tells an agent without `read_more` to continue. This must depend on the config alone,
/// or two replicas would word the same page differently.
fn continue_via(routed: &Routed<'_>, request: &Request) -> ContinueVia {
    let App { public_url, shares_store, .. } = routed.app;
    let url = || public_url.clone().unwrap_or_else(|| headers::origin(request));
    match routed.upstream.route.continue_with {
        // A shared store is not in the state directory, where `weir read` would look.
        ContinueWith::Cli if public_url.is_some() || *shares_store => {
            ContinueVia::Command(shlex::try_join(["--url", &url()]).unwrap_or_default())
        }
        ContinueWith::Cli => ContinueVia::Command(String::new()),
        ContinueWith::Url => ContinueVia::Http(url()),
        ContinueWith::None => ContinueVia::Nowhere,
    }
}
