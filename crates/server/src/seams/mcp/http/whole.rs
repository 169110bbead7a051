//! A response that is one body, and not a stream of events.

use std::sync::Arc;

use axum::body::Body;
use bytes::Bytes;
use http::StatusCode;
use http::response::Parts;
use weir_json::{Document, splice};
use weir_pipeline::{Blocking, CallGuard, ContinueVia, Reason, ResultMeta, threads};
use weir_wire::mcp::{self, Id};

use super::exchange::Exchange;
use crate::app::App;
use crate::body::{self, Held};
use crate::problem::reason;
use crate::seams::mcp::relay::Relay;
use crate::seams::mcp::replies::{ForClient, ResultHeaders};
use crate::{Response, headers, response};

/// `answered_elsewhere` is true of the older transport, where a response only acknowledges a post.
pub(super) async fn relay(
    app: &App,
    response: Response,
    exchange: Exchange,
    answered_elsewhere: bool,
) -> Response {
    let (mut head, body) = response.into_parts();
    let Exchange { relay, awaited, .. } = &exchange;
    let bytes = match body::hold(app, &head.headers, body).await {
        Ok(Held::Whole(bytes)) => bytes,
        Ok(Held::Overflowed(body, error)) => {
            return exchange.unreadable(head, body, reason(error)).await;
        }
        Err(error) => return exchange.fail(reason(error)).await,
    };
    let decoded = match body::decode(app, &head.headers, &bytes).await {
        Ok(decoded) => decoded,
        Err(error) => return exchange.unreadable(head, bytes.into(), reason(error)).await,
    };

    let is_success = head.status.is_success();
    let handled = app.pipeline.run_sized(decoded.len() as u64, {
        let (relay, decoded, awaited) = (Arc::clone(relay), decoded.clone(), awaited.clone());
        move |_, io| handle_replies(io, &relay, &decoded, &awaited, is_success)
    });
    let acknowledges = head.status == StatusCode::ACCEPTED || (answered_elsewhere && is_success);
    let Some(ForClient { mut replacement, last_result, .. }) = handled.await else {
        return match &exchange.reply {
            Some(reply) if acknowledges => response::json(StatusCode::OK, reply.clone()),
            _ if is_success && !acknowledges && !awaited.is_empty() => {
                exchange.unreadable(head, bytes.into(), Reason::NoReply).await
            }
            _ => relay_plain(head, bytes, &decoded, &exchange, acknowledges).await,
        };
    };

    let unanswered = if acknowledges { &[] } else { &awaited[..] };
    let errors = relay.fail(Some(unanswered), Reason::NoReply).close().await;
    if is_success && !errors.is_empty() && relay.behavior().fails_closed {
        let replies = replacement.as_deref().map_or(&*decoded, str::as_bytes);
        replacement = Some(with_errors(replies, errors, exchange.batch));
    }
    if let Some(ResultHeaders { receipt, decision, token }) = last_result {
        headers::set_receipt(&mut head.headers, receipt, Some(decision));
        head.headers.extend(token.map(|token| (headers::TOKEN, headers::value(token))));
    }
    let Some(json) = replacement else { return Response::from_parts(head, bytes.into()) };
    // A server without tools may refuse to list them with a 404, which Weir has now answered.
    if Document::parse(json.as_bytes()).is_some_and(|reply| reply.root().get("result").is_some()) {
        head.status = StatusCode::OK;
    }
    let body = body::replace(&mut head.headers, body::account(&app.pipeline, json).await);
    Response::from_parts(head, body)
}

/// Hands the JSON-RPC replies in `json` to the relay. `None` if it holds none.
fn handle_replies(
    io: Blocking,
    relay: &Relay,
    json: &[u8],
    awaited: &[Id],
    is_success: bool,
) -> Option<ForClient> {
    let document = Document::parse(json)?;
    // An OAuth or a gateway error has an `error` too, and may have an `id`.
    let is_rpc = |message: mcp::Message<'_>| {
        message.is_reply()
            && (message.0.get("jsonrpc").is_some()
                || message.id().is_some_and(|id| awaited.contains(&id)))
    };
    mcp::messages(document.root()).any(is_rpc).then_some(())?;
    // With one request waiting, an error without an id is taken as that request's answer.
    let named = match awaited {
        [only] if is_success && relay.behavior().alters_traffic => only.claim(document.root()),
        _ => None,
    };
    let Some(named) = named else { return Some(relay.on_server_message(io, document.root())) };
    let mut for_client = relay.on_server_message(io, Document::parse(named.as_bytes())?.root());
    for_client.replacement.get_or_insert(named);
    Some(for_client)
}

/// The server's replies, with errors for the requests that it left out.
fn with_errors(replies: &[u8], mut errors: Vec<String>, batch: bool) -> String {
    let Some(document) = Document::parse(replies).filter(|_| batch) else {
        return errors.swap_remove(0);
    };
    splice::array(
        mcp::messages(document.root()).map(|message| message.0.raw().to_owned()).chain(errors),
    )
}

/// Relays a body that is not MCP, such as a 401 or a gateway's error page. Clients act on these, and
/// some show them to the model, so the response keeps its status and is held to the cap.
async fn relay_plain(
    head: Parts,
    bytes: Bytes,
    decoded: &[u8],
    Exchange { relay, awaited, .. }: &Exchange,
    acknowledges: bool,
) -> Response {
    let answered = awaited.iter().filter(|_| !acknowledges);
    let mut guards: Vec<_> = answered.filter_map(|id| relay.take(id)?.guard).collect();
    let may_be_over_cap = decoded.len() as u64 > weir_policy::MIN_CAP_BYTES;
    let owner = guards.pop_if(|_| may_be_over_cap);
    CallGuard::close_all(guards, Reason::NoReply).await;
    let guard = match owner {
        Some(guard) => guard,
        None if may_be_over_cap => relay.pipeline().admit(relay.unknown_call()).await,
        None => return Response::from_parts(head, Body::from(bytes)),
    };

    let buffer = guard.buffer_with(String::from_utf8_lossy(decoded).into_owned());
    let continue_via = ContinueVia::Tool(relay.server.read_more_name().to_owned());
    let meta = ResultMeta { failed: !head.status.is_success(), ..ResultMeta::new(continue_via) };
    let Some(reply) = guard.finish(buffer, meta).await.reply else {
        return Response::from_parts(head, bytes.into());
    };
    if reply.token.is_some() {
        let relay = Arc::clone(relay);
        threads::run(move |io| relay.record_token(io, || true)).await;
    }
    response::page(head, reply)
}
