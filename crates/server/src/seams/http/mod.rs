//! The `http` seam: a reverse proxy in which each response body is a tool's result.

mod events;
mod hold;
mod observe;
mod prepare;
mod redirect;

use http::response::Parts;
use http::{Method, StatusCode};
use percent_encoding::percent_decode_str;
use weir_pipeline::{CallGuard, Decision, Reason, ResultMeta, Seam};
use weir_transport::body::{BodyReader, Codings};
use weir_transport::{TransportError, path};

use self::redirect::RedirectFollower;
use super::Routed;
use super::links::{self, LinkRewriter};
use super::outbound::outbound;
use crate::config::NoticeLocation;
use crate::problem::Problem;
use crate::upstream::UpstreamError;
use crate::{Request, Response, headers};

/// A response, and the decision on it if that is known by the time it starts.
type Decided = (Response, Option<Decision>);

/// An upstream's response whose body has yet to be read.
struct Arriving {
    head: Parts,
    reader: BodyReader,
    guard: CallGuard,
    meta: ResultMeta,
}

pub(super) async fn serve(routed: Routed<'_>, request: Request) -> Result<Response, Problem> {
    let Routed { app, upstream, rest, requester, .. } = routed;
    let route = &upstream.route;
    let tool = route.tool(request.method(), &path::normalised(rest));
    if rest.contains([';', '%'])
        && tool != route.tool(request.method(), &path::without_parameters(rest))
    {
        return Err(Problem::AMBIGUOUS_PATH);
    }
    let links = LinkRewriter::new(&routed, &request);
    let request = outbound(request, route, rest)?;
    let call = requester.call(Seam::Http, &route.name, tool);
    let mut guard = if request.method() == Method::HEAD {
        app.pipeline.admit_without_result(call).await
    } else {
        app.pipeline.admit(call).await
    };
    if guard.uses_hints() {
        let target = [rest, request.uri().query().unwrap_or_default()].join("?");
        guard.hint_arguments(&percent_decode_str(&target).decode_utf8_lossy());
    }

    let receipt = guard.receipt();
    let (mut response, decision) = exchange(routed, request, &links, guard).await;
    headers::set_receipt(response.headers_mut(), receipt, decision);
    Ok(response)
}

async fn exchange(
    Routed { app, upstream, .. }: Routed<'_>,
    mut request: Request,
    links: &LinkRewriter<'_>,
    mut guard: CallGuard,
) -> Decided {
    if guard.is_counted() || guard.has_contracts() {
        (request, guard) = match Box::pin(prepare::prepare(app, request, guard)).await {
            Ok(prepared) => prepared,
            Err(refused) => return *refused,
        };
    }
    guard.set_arguments(request.uri().query().and_then(integer_parameters).as_deref());
    let (is_head, alters_traffic) =
        (request.method() == Method::HEAD, guard.behavior().alters_traffic);
    let answered = match RedirectFollower::new(upstream, &request).filter(|_| alters_traffic) {
        Some(follower) => Box::pin(follower.send(request)).await,
        None => upstream.send(request).await,
    };
    let mut response = match answered {
        Ok(response) => response,
        Err(error) => return fail(guard, error).await,
    };

    if links.leads_away(&response) {
        guard.mark_uninspected();
    }
    if alters_traffic {
        links.rewrite(response.headers_mut());
    }
    if is_head || matches!(response.status(), StatusCode::NO_CONTENT | StatusCode::NOT_MODIFIED) {
        return (response, Some(guard.close(Reason::NoBody).await));
    }

    let (head, body) = response.into_parts();
    let reader = BodyReader::new(body, app.limits.idle_timeout);
    let meta = ResultMeta {
        media_type: headers::content_type(&head.headers).map(str::to_owned),
        failed: head.status.is_client_error() || head.status.is_server_error(),
        paginated: links::has_next(&head.headers),
        detached: upstream.route.notice == NoticeLocation::Header,
        ..ResultMeta::new(app.continue_via_http())
    };
    let room = headers::is_event_stream(&head.headers).then(|| guard.stream_room()).flatten();
    let codings = Codings::of(&head.headers);
    let result = Arriving { head, reader, guard, meta };
    match (codings, room) {
        (codings, _) if !alters_traffic => Box::pin(observe::deliver(app, result, codings)).await,
        (None, _) => fail(result.guard, TransportError::Undecodable).await,
        (Some(codings), Some(room)) => events::deliver(app, result, codings, room),
        (Some(codings), None) => hold::deliver(app, result, &codings).await,
    }
}

/// The only parameters that a contract can lower, as a JSON object. The others may be credentials.
fn integer_parameters(query: &str) -> Option<String> {
    let pairs = serde_urlencoded::from_str::<Vec<(String, String)>>(query).ok()?.into_iter();
    let integers: serde_json::Map<_, _> =
        pairs.filter_map(|(name, value)| Some((name, value.parse::<u32>().ok()?.into()))).collect();
    (!integers.is_empty()).then(|| serde_json::Value::from(integers).to_string())
}

async fn fail(guard: CallGuard, error: impl Into<UpstreamError>) -> Decided {
    let UpstreamError { reason, problem } = error.into();
    (problem.into(), Some(guard.close(reason).await))
}
