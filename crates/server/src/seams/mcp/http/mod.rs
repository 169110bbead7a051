//! `kind: mcp` routes: Streamable HTTP, and the older HTTP+SSE.

mod address;
mod conversations;
mod exchange;
mod stream;
mod whole;

use std::sync::Arc;

use axum::body::Body;
use bytes::Bytes;
use http::header::{ACCEPT, ACCEPT_ENCODING};
use http::request::Parts;
use http::{Method, StatusCode};
use weir_json::Document;
use weir_pipeline::Reason;
use weir_transport::TransportError;
use weir_wire::mcp::{self, KnownClient};

pub(crate) use self::conversations::Conversations;
use self::conversations::Endpoint;
use self::exchange::Exchange;
use super::own_session::{self, SESSION_ID};
use super::requests::{ForServer, Forward};
use crate::body::{self, Held};
use crate::problem::Problem;
use crate::seams::links::LinkRewriter;
use crate::seams::outbound::outbound;
use crate::seams::{self, Routed};
use crate::{Request, Response, headers, response};

pub(crate) async fn serve(
    routed: Routed<'_>,
    conversations: &Conversations,
    mut request: Request,
) -> Result<Response, Problem> {
    let Routed { app, requester, .. } = routed;
    let client = own_session::take(request.headers_mut());
    let listens = headers::list(request.headers(), &ACCEPT)
        .any(|accepted| accepted.starts_with("text/event-stream"));
    match *request.method() {
        Method::POST => {}
        Method::GET if listens => {}
        Method::DELETE if client.is_some() => return Ok(response::accepted()),
        Method::DELETE if request.headers().contains_key(SESSION_ID) => {}
        _ => return serve_plain(routed, conversations, request).await,
    }
    let (head, body) = request.into_parts();
    let bytes = match body::hold(app, &head.headers, body).await {
        Ok(Held::Whole(bytes)) => bytes,
        Ok(Held::Overflowed(body, _)) if !app.pipeline.behavior().fails_closed => {
            return serve_plain(routed, conversations, Request::from_parts(head, body)).await;
        }
        Ok(Held::Overflowed(_, TransportError::TooLarge)) => {
            return Err(Problem::MESSAGE_TOO_LARGE);
        }
        Ok(Held::Overflowed(_, error)) | Err(error) => return Err(Problem::request_body(error)),
    };
    if head.method == Method::POST {
        return post(routed, conversations, (head, bytes), client).await;
    }
    let (relay, has_session) = conversations.relay(&app.pipeline, requester, &head.headers);
    let ending = (head.method == Method::DELETE).then(|| head.headers.clone());
    let exchange = Exchange { relay, has_session, awaited: Vec::new(), batch: false, reply: None };
    let response = send(routed, conversations, (head, bytes), None, exchange).await?;
    if let Some(headers) = ending.filter(|_| response.status().is_success()) {
        conversations.end_session(requester, &headers);
    }
    Ok(response)
}

/// Whatever else the server offers is held to the cap like any other response.
async fn serve_plain(
    routed: Routed<'_>,
    conversations: &Conversations,
    request: Request,
) -> Result<Response, Problem> {
    let rest = conversations.address.best_rest(routed.rest);
    seams::http::serve(Routed { rest: &rest, ..routed }, request).await
}

/// `client` is the one that Weir's own session id names.
async fn post(
    routed: Routed<'_>,
    conversations: &Conversations,
    (mut head, bytes): (Parts, Bytes),
    client: Option<KnownClient>,
) -> Result<Response, Problem> {
    let Routed { app, requester, rest, .. } = routed;
    let decoded = body::decode(app, &head.headers, &bytes).await.unwrap_or_default();

    let path = head.uri.query().map_or_else(|| rest.to_owned(), |query| format!("{rest}?{query}"));
    let endpoint = conversations.endpoint(requester, path);
    let (relay, has_session) = match &endpoint {
        Some(endpoint) => (Arc::clone(&endpoint.relay), true),
        None => conversations.relay(&app.pipeline, requester, &head.headers),
    };
    if let Some(client) = client {
        relay.client.set(client);
    }
    let (for_server, mut head) = app
        .pipeline
        .run_sized(decoded.len() as u64, {
            let (relay, requester) = (Arc::clone(&relay), requester.clone());
            move |_, io| {
                let document = Document::parse(&decoded);
                let root = document.as_ref().map(Document::root);
                let is_rpc = |root: &_| {
                    mcp::messages(*root)
                        .any(|message| message.is_reply() || message.method().is_some())
                };
                let for_server = root.filter(is_rpc).map(|root| {
                    (
                        relay.on_client_message(io, root, &requester, Some(&mut head.headers)),
                        root.is_array(),
                    )
                });
                let unreadable = || {
                    Some((relay.on_unreadable(&decoded), false))
                        .filter(|(for_server, _)| !for_server.awaited.is_empty())
                };
                (for_server.or_else(unreadable), head)
            }
        })
        .await;
    let Some((for_server, batch)) = for_server else {
        return serve_plain(routed, conversations, Request::from_parts(head, bytes.into())).await;
    };
    // If the client hangs up during a query, the rest of its batch never reaches the server.
    let unsent = scopeguard::guard(for_server.awaited.clone(), |ids| {
        drop(relay.fail(Some(&ids), Reason::NoReply));
    });
    let ForServer { forward, mut reply, refused, awaited, .. } =
        relay.run_queries(for_server).await;
    scopeguard::ScopeGuard::into_inner(unsent);

    if let Some(Endpoint { stream, .. }) = &endpoint
        && let Some(reply) = reply.take()
    {
        stream.send(reply).await.map_err(|_| Problem::NO_ROUTE)?;
    }
    let body = match forward {
        Forward::Unchanged => bytes,
        Forward::Changed(json) => {
            let bytes = body::account(&app.pipeline, json).await;
            body::describe(&mut head.headers, &bytes);
            bytes
        }
        Forward::Nothing => {
            let status = if refused { StatusCode::BAD_REQUEST } else { StatusCode::OK };
            return Ok(reply.map_or_else(response::accepted, |reply| response::json(status, reply)));
        }
    };
    send(
        routed,
        conversations,
        (head, body),
        endpoint,
        Exchange { relay, has_session, awaited, batch, reply },
    )
    .await
}

async fn send(
    routed: Routed<'_>,
    conversations: &Conversations,
    (head, body): (Parts, Bytes),
    endpoint: Option<Endpoint>,
    exchange: Exchange,
) -> Result<Response, Problem> {
    let request = Request::from_parts(head, Body::empty());
    let links = LinkRewriter::new(&routed, &request);
    let mut request = outbound(request, &routed.upstream.route, routed.rest)?.map(|_| body);
    if let Some(endpoint) = &endpoint {
        *request.uri_mut() = endpoint.target.clone();
    }
    // Every message has to be read, so compressing them would only add work at both ends.
    request.headers_mut().remove(ACCEPT_ENCODING);
    let is_handshake = !exchange.has_session && exchange.relay.awaits_initialize();

    let rest = endpoint.is_none().then_some(routed.rest);
    let (target, mut response) =
        match conversations.address.send(routed.upstream, request, rest).await {
            Ok(answered) => answered,
            // A client of the older transport looks for replies on its stream alone.
            Err(error) if endpoint.is_some() => {
                exchange.relay.fail_with(Some(&exchange.awaited), &error).close().await;
                return Ok(error.problem.into());
            }
            Err(error) => return Ok(exchange.fail(error).await),
        };
    // A client that followed a redirect to the server itself would bypass Weir from then on.
    links.rewrite(response.headers_mut());
    if is_handshake && response.status().is_success() {
        conversations.introduce(&exchange.relay, response.headers_mut()).await;
    }
    Ok(if headers::is_event_stream(response.headers()) && response.status().is_success() {
        stream::relay(routed, conversations.registration(), response, exchange, target).await
    } else {
        whole::relay(routed.app, response, exchange, endpoint.is_some()).await
    })
}
