//! The `http` seam: a reverse proxy in which each response body is a tool's result.

mod count;
mod events;
mod hold;
mod lower;
mod redirect;
mod watch;

use std::sync::Arc;

use http::{Method, StatusCode};
use weir_cut::ContinueVia;
use weir_gate::{About, Decision, Packaging, Reason, Seam, Ticket};

use self::redirect::Follower;
use crate::config::NoticePlace;
use crate::dispatch::Routed;
use crate::links::{self, Rewriter};
use crate::problem::Problem;
use crate::source::BodyReader;
use crate::{Request, Response, client, headers, off_thread, path};

/// A response, and the decision on it if that is known by the time it starts.
type Decided = (Response, Option<Decision>);

pub(crate) async fn serve(routed: Routed<'_>, request: Request) -> Result<Response, Problem> {
    let Routed { app, upstream, rest, sender, .. } = routed;
    let route = &upstream.route;
    let tool = route.tool(request.method(), &path::normalised(rest));
    if rest.contains([';', '%'])
        && tool != route.tool(request.method(), &path::without_parameters(rest))
    {
        return Err(Problem::AMBIGUOUS_PATH);
    }
    let rewriter = Rewriter::new(&routed, &request);
    let request = client::outbound(request, route, rest)?;
    let call = sender.call(Seam::Http, &route.name, tool);
    let ticket = if app.gate.admission_may_wait(&call) {
        let gate = Arc::clone(&app.gate);
        off_thread(move || gate.admit(call)).await
    } else {
        app.gate.admit(call)
    };

    let receipt = ticket.id();
    let (mut response, decision) = exchange(routed, request, &rewriter, ticket).await;
    headers::stamp(response.headers_mut(), receipt, decision);
    Ok(response)
}

async fn exchange(
    routed: Routed<'_>,
    mut request: Request,
    rewriter: &Rewriter<'_>,
    mut ticket: Ticket,
) -> Decided {
    let Routed { app, upstream, .. } = routed;
    if ticket.is_counted() {
        (request, ticket) = match Box::pin(count::check(request, ticket, app)).await {
            Ok(counted) => counted,
            Err(refused) => return *refused,
        };
    }
    if ticket.has_contracts() {
        request = match Box::pin(lower::lower(request, &mut ticket, app)).await {
            Ok(request) => request,
            Err(reason) => return unsent(ticket, reason),
        };
    }
    if let Some(provenance) = ticket.provenance() {
        provenance.arguments = request.uri().query().and_then(integer_parameters);
    }
    let method = request.method().clone();
    let answered = match Follower::new(upstream, &request).filter(|_| ticket.enforces()) {
        Some(follower) => Box::pin(follower.send(request)).await,
        None => upstream.client.send(request).await,
    };
    let mut response = match answered {
        Ok(response) => response,
        Err(reason) => return failure(ticket, reason),
    };

    if rewriter.leads_away(&response) {
        ticket.mark_uninspected();
    }
    if ticket.enforces() {
        rewriter.rewrite(response.headers_mut());
    }
    if method == Method::HEAD
        || matches!(response.status(), StatusCode::NO_CONTENT | StatusCode::NOT_MODIFIED)
    {
        return (response, Some(ticket.close(Reason::NoBody)));
    }

    let (head, body) = response.into_parts();
    let source = BodyReader::new(body, app.limits.idle_timeout);
    let content_type = headers::content_type(&head.headers);
    if let Some(provenance) = ticket.provenance() {
        provenance.content_type = content_type.map(str::to_owned);
    }
    let about = About {
        packaging: Packaging::Body {
            charset: content_type.and_then(weir_wire::charset).map(str::to_owned),
        },
        failed: head.status.is_client_error() || head.status.is_server_error(),
        paginated: links::has_next(&head.headers),
        detached: upstream.route.notice == NoticePlace::Header,
        ..About::new(ContinueVia::Http(String::new()))
    };
    if !ticket.enforces() {
        return Box::pin(watch::deliver(app, head, source, ticket, about)).await;
    }
    match headers::is_event_stream(&head.headers).then(|| ticket.live_room()).flatten() {
        Some(room) => events::deliver(app, head, source, ticket, about, room),
        None => hold::deliver(app, head, source, ticket, about).await,
    }
}

/// The only parameters that a contract can lower, as a JSON object. The others may be credentials.
fn integer_parameters(query: &str) -> Option<String> {
    let pairs = serde_urlencoded::from_str::<Vec<(String, String)>>(query).ok()?.into_iter();
    let integers: serde_json::Map<_, _> =
        pairs.filter_map(|(name, value)| Some((name, value.parse::<u32>().ok()?.into()))).collect();
    (!integers.is_empty()).then(|| serde_json::Value::from(integers).to_string())
}

/// The request's own body could not be held, so the call did not run.
fn unsent(ticket: Ticket, reason: Reason) -> Decided {
    let cause = if reason == Reason::StoreUnavailable { reason } else { Reason::Abandoned };
    (Problem::unheld(reason).into(), Some(ticket.close(cause)))
}

fn failure(ticket: Ticket, reason: Reason) -> Decided {
    (Problem::upstream(reason).into(), Some(ticket.close(reason)))
}
