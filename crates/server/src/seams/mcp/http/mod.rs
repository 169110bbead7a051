//! `kind: mcp` routes: Streamable HTTP, and the older HTTP+SSE.

mod assembler;
mod conversations;
mod stream;
mod whole;

use std::sync::Arc;

use axum::body::Body;
use http::header::{ACCEPT, ACCEPT_ENCODING};
use http::response::Parts;
use http::{Method, StatusCode};
use weir_json::{Document, splice};
use weir_pipeline::Reason;
use weir_transport::TransportError;
use weir_wire::mcp::{self, Id};

pub(crate) use self::conversations::Conversations;
use self::conversations::Endpoint;
use super::relay::Relay;
use super::requests::{ForServer, Forward};
use crate::body::{self, Held};
use crate::problem::Problem;
use crate::seams::links::LinkRewriter;
use crate::seams::outbound::outbound;
use crate::seams::{self, Routed};
use crate::upstream::UpstreamError;
use crate::{Request, Response, headers, response};

/// One request to the server, and what its response owes the client.
struct Exchange {
    relay: Arc<Relay>,
    /// The relay outlives this exchange, so a reply may still arrive in another exchange.
    has_session: bool,
    awaited: Vec<Id>,
    batch: bool,
    /// A reply that Weir generated, and that is not attached to a reply from the server.
    reply: Option<String>,
}

pub(crate) async fn serve(
    routed: Routed<'_>,
    conversations: &Conversations,
    request: Request,
) -> Result<Response, Problem> {
    let Routed { app, requester, .. } = routed;
    let listens = headers::list(request.headers(), &ACCEPT)
        .any(|accepted| accepted.starts_with("text/event-stream"));
    match *request.method() {
        Method::POST => return post(routed, conversations, request).await,
        Method::GET if listens => {}
        Method::DELETE if request.headers().contains_key("mcp-session-id") => {}
        // Whatever else the server offers is held to the cap like any other response.
        _ => return seams::http::serve(routed, request).await,
    }
    let (relay, has_session) = conversations.relay(&app.pipeline, requester, request.headers());
    let ending = (request.method() == Method::DELETE).then(|| request.headers().clone());
    let exchange = Exchange { relay, has_session, awaited: Vec::new(), batch: false, reply: None };
    let response = send(routed, conversations, request, None, exchange).await?;
    if let Some(headers) = ending.filter(|_| response.status().is_success()) {
        conversations.end_session(requester, &headers);
    }
    Ok(response)
}

async fn post(
    routed: Routed<'_>,
    conversations: &Conversations,
    request: Request,
) -> Result<Response, Problem> {
    let Routed { app, requester, rest, .. } = routed;
    let (mut head, body) = request.into_parts();
    let bytes = match body::hold(app, &head.headers, body).await {
        Ok(Held::Whole(bytes)) => bytes,
        Ok(Held::Overflowed(body, _)) if !app.pipeline.behavior().fails_closed => {
            return seams::http::serve(routed, Request::from_parts(head, body)).await;
        }
        Ok(Held::Overflowed(_, TransportError::TooLarge)) => {
            return Err(Problem::MESSAGE_TOO_LARGE);
        }
        Ok(Held::Overflowed(_, error)) | Err(error) => return Err(Problem::request_body(error)),
    };
    let decoded = body::decode(app, &head.headers, &bytes).await.unwrap_or_default();

    let path = head.uri.query().map_or_else(|| rest.to_owned(), |query| format!("{rest}?{query}"));
    let endpoint = conversations.endpoint(requester, path);
    let (relay, has_session) = match &endpoint {
        Some(endpoint) => (Arc::clone(&endpoint.relay), true),
        None => conversations.relay(&app.pipeline, requester, &head.headers),
    };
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
        return seams::http::serve(routed, Request::from_parts(head, bytes.into())).await;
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
        Forward::Unchanged => bytes.into(),
        Forward::Changed(json) => {
            body::replace(&mut head.headers, body::account(&app.pipeline, json).await)
        }
        Forward::Nothing => {
            let status = if refused { StatusCode::BAD_REQUEST } else { StatusCode::OK };
            return Ok(reply.map_or_else(response::accepted, |reply| response::json(status, reply)));
        }
    };
    send(
        routed,
        conversations,
        Request::from_parts(head, body),
        endpoint,
        Exchange { relay, has_session, awaited, batch, reply },
    )
    .await
}

async fn send(
    routed: Routed<'_>,
    conversations: &Conversations,
    request: Request,
    endpoint: Option<Endpoint>,
    exchange: Exchange,
) -> Result<Response, Problem> {
    let links = LinkRewriter::new(&routed, &request);
    let mut request = outbound(request, &routed.upstream.route, routed.rest)?;
    if let Some(endpoint) = &endpoint {
        *request.uri_mut() = endpoint.target.clone();
    }
    // Every message has to be read, so compressing them would only add work at both ends.
    request.headers_mut().remove(ACCEPT_ENCODING);
    let target = request.uri().clone();

    let mut response = match routed.upstream.send(request).await {
        Ok(response) => response,
        // A client of the older transport looks for replies on its stream alone.
        Err(error) if endpoint.is_some() => {
            exchange.relay.fail_with(Some(&exchange.awaited), &error).close().await;
            return Ok(error.problem.into());
        }
        Err(error) => return Ok(exchange.fail(error).await),
    };
    // A client that followed a redirect to the server itself would bypass Weir from then on.
    links.rewrite(response.headers_mut());
    Ok(if headers::is_event_stream(response.headers()) && response.status().is_success() {
        stream::relay(routed, conversations.registration(), response, exchange, target).await
    } else {
        whole::relay(routed.app, response, exchange, endpoint.is_some()).await
    })
}

impl Exchange {
    /// Answers each waiting request with an error. Clients end the whole session on an HTTP error, so
    /// an HTTP error is used only where there is no request to answer.
    async fn fail(&self, error: impl Into<UpstreamError>) -> Response {
        let error = error.into();
        let mut errors = self.relay.fail_with(Some(&self.awaited), &error).close().await;
        match errors.len() {
            0 => error.problem.into(),
            _ if self.batch => response::json(StatusCode::OK, splice::array(errors)),
            _ => response::json(StatusCode::OK, errors.swap_remove(0)),
        }
    }

    /// Ends an exchange whose response Weir cannot read, as the mode requires.
    async fn unreadable(&self, head: Parts, body: Body, reason: Reason) -> Response {
        if self.relay.behavior().fails_closed {
            return self.fail(reason).await;
        }
        self.relay.pass_uninspected(&self.awaited, reason).close().await;
        Response::from_parts(head, body)
    }
}
