//! `kind: mcp` routes: Streamable HTTP, and the older HTTP+SSE.

mod assembler;
mod conversations;
mod stream;
mod whole;

use std::sync::Arc;

use axum::body::Body;
use http::header::{ACCEPT, ACCEPT_ENCODING};
use http::{Method, StatusCode};
use weir_cut::Document;
use weir_gate::Reason;
use weir_policy::Mode;
use weir_wire::mcp::{self, Id};
use weir_wire::splice;

pub(crate) use self::conversations::Conversations;
use self::conversations::Endpoint;
use super::relay::Relay;
use super::requests::{Forward, Inbound};
use crate::dispatch::Routed;
use crate::links::Rewriter;
use crate::message::{self, Held};
use crate::pile::shelved;
use crate::problem::Problem;
use crate::{Request, Response, blocking, client, headers, http_seam, reply};

/// One request to the server, and what its response owes the client.
struct Exchange {
    relay: Arc<Relay>,
    /// The relay outlives this exchange, so a reply may still come by another.
    shared: bool,
    awaited: Vec<Id>,
    batch: bool,
    /// Weir's own reply, which no reply of the server's will carry.
    reply: Option<String>,
}

pub(crate) async fn serve(routed: Routed<'_>, request: Request) -> Result<Response, Problem> {
    let Routed { app, upstream, sender, .. } = routed;
    let listens = headers::list(request.headers(), &ACCEPT)
        .any(|accepted| accepted.starts_with("text/event-stream"));
    match *request.method() {
        Method::POST => return post(routed, request).await,
        Method::GET if listens => {}
        Method::DELETE if request.headers().contains_key("mcp-session-id") => {}
        // Whatever else the server offers is held to the cap like any other response.
        _ => return http_seam::serve(routed, request).await,
    }
    let (relay, shared) = upstream.conversations.relay(&app.live, sender, request.headers());
    let ending = (request.method() == Method::DELETE).then(|| request.headers().clone());
    let exchange = Exchange { relay, shared, awaited: Vec::new(), batch: false, reply: None };
    let response = send(routed, request, None, exchange).await?;
    if let Some(fields) = ending.filter(|_| response.status().is_success()) {
        upstream.conversations.end_session(sender, &fields);
    }
    Ok(response)
}

async fn post(routed: Routed<'_>, request: Request) -> Result<Response, Problem> {
    let Routed { app, upstream, sender, rest, .. } = routed;
    let (mut head, body) = request.into_parts();
    let bytes = match message::hold(app, &head.headers, body).await {
        Ok(Held::Whole(bytes)) => bytes,
        Ok(Held::Loose(body, _)) if app.gate.mode() != Mode::Enforce => {
            return http_seam::serve(routed, Request::from_parts(head, body)).await;
        }
        Ok(Held::Loose(_, Reason::OverMessageLimit)) => return Err(Problem::MESSAGE_TOO_LARGE),
        Ok(Held::Loose(_, reason)) | Err(reason) => return Err(Problem::unheld(reason)),
    };
    let decoded = message::decode(app, &head.headers, &bytes).await.unwrap_or_default();

    let place = head.uri.query().map_or_else(|| rest.to_owned(), |query| format!("{rest}?{query}"));
    let endpoint = upstream.conversations.endpoint(sender, place);
    let (relay, shared) = match &endpoint {
        Some(endpoint) => (Arc::clone(&endpoint.relay), true),
        None => upstream.conversations.relay(&app.live, sender, &head.headers),
    };
    let (inbound, mut head) = blocking::sized(decoded.len() as u64, {
        let (relay, sender) = (Arc::clone(&relay), sender.clone());
        move || {
            let document = Document::parse(&decoded);
            let root = document.as_ref().map(Document::root);
            let is_rpc = |root: &_| {
                mcp::messages(*root).any(|message| message.is_reply() || message.method().is_some())
            };
            let inbound = root.filter(is_rpc).map(|root| {
                (relay.on_client(root, &sender, Some(&mut head.headers)), root.is_array())
            });
            let unreadable = || {
                Some((relay.on_unreadable(&decoded), false))
                    .filter(|(inbound, _)| !inbound.awaited.is_empty())
            };
            (inbound.or_else(unreadable), head)
        }
    })
    .await;
    let Some((Inbound { forward, mut reply, refused, awaited }, batch)) = inbound else {
        return http_seam::serve(routed, Request::from_parts(head, bytes.into())).await;
    };

    if let Some(Endpoint { stream, .. }) = &endpoint
        && let Some(reply) = reply.take()
    {
        stream.send(reply).await.map_err(|_| Problem::NO_ROUTE)?;
    }
    let body = match forward {
        Forward::AsItCame => bytes.into(),
        Forward::Changed(json) => {
            message::replace(&mut head.headers, shelved(&app.gate, json).await)
        }
        Forward::Nothing => {
            let status = if refused { StatusCode::BAD_REQUEST } else { StatusCode::OK };
            return Ok(reply.map_or_else(accepted, |reply| reply::json(status, reply)));
        }
    };
    send(
        routed,
        Request::from_parts(head, body),
        endpoint,
        Exchange { relay, shared, awaited, batch, reply },
    )
    .await
}

async fn send(
    routed: Routed<'_>,
    request: Request,
    endpoint: Option<Endpoint>,
    exchange: Exchange,
) -> Result<Response, Problem> {
    let rewriter = Rewriter::new(&routed, &request);
    let mut request = client::outbound(request, &routed.upstream.route, routed.rest)?;
    if let Some(endpoint) = &endpoint {
        *request.uri_mut() = endpoint.target.clone();
    }
    // Every message has to be read, so compressing them would only add work at both ends.
    request.headers_mut().remove(ACCEPT_ENCODING);
    let target = request.uri().clone();

    let mut response = match routed.upstream.client.send(request).await {
        Ok(response) => response,
        // A client of the older transport looks for replies on its stream alone.
        Err(reason) if endpoint.is_some() => {
            exchange.relay.fail(Some(&exchange.awaited), reason);
            return Ok(Problem::upstream(reason).into());
        }
        Err(reason) => return Ok(exchange.fail(reason)),
    };
    // A client that followed a redirect to the server itself would be past Weir for good.
    rewriter.rewrite(response.headers_mut());
    Ok(if headers::is_event_stream(response.headers()) && response.status().is_success() {
        stream::relay(routed, response, exchange, target)
    } else {
        whole::relay(routed.app, response, exchange, endpoint.is_some()).await
    })
}

impl Exchange {
    /// Answers each waiting request with an error. Clients end the whole session on an HTTP error, so
    /// that is used only where there is no request to answer.
    fn fail(&self, reason: Reason) -> Response {
        let mut errors = self.relay.fail(Some(&self.awaited), reason);
        match errors.len() {
            0 => Problem::upstream(reason).into(),
            _ if self.batch => reply::json(StatusCode::OK, splice::array(errors)),
            _ => reply::json(StatusCode::OK, errors.swap_remove(0)),
        }
    }
}

pub(super) fn accepted() -> Response {
    let mut response = Response::new(Body::empty());
    *response.status_mut() = StatusCode::ACCEPTED;
    response
}
