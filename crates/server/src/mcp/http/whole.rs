//! A response that is one body, and not a stream of events.

use std::sync::Arc;

use bytes::Bytes;
use http::StatusCode;
use http::response::Parts;
use weir_cut::{ContinueVia, Document};
use weir_gate::{About, Reason};
use weir_wire::{mcp, splice};

use super::Exchange;
use crate::app::App;
use crate::mcp::replies::{Judged, Outbound};
use crate::message::{self, Held};
use crate::pile::shelved;
use crate::{Response, blocking, headers, reply, source};

/// `answered_elsewhere` is true of the older transport, where a response only acknowledges a post.
pub(super) async fn relay(
    app: &App,
    response: Response,
    exchange: Exchange,
    answered_elsewhere: bool,
) -> Response {
    let (mut head, body) = response.into_parts();
    let Exchange { relay, awaited, .. } = &exchange;
    let unmeasured = |head, body, reason| {
        if relay.enforces() {
            return exchange.fail(reason);
        }
        relay.let_pass(awaited, reason);
        Response::from_parts(head, body)
    };
    let bytes = match message::hold(app, &head.headers, body).await {
        Ok(Held::Whole(bytes)) => bytes,
        Ok(Held::Loose(body, reason)) => return unmeasured(head, body, reason),
        Err(reason) => return exchange.fail(reason),
    };
    let decoded = match message::decode(app, &head.headers, &bytes).await {
        Ok(decoded) => decoded,
        Err(reason) => return unmeasured(head, bytes.into(), reason),
    };

    let outbound = blocking::sized(decoded.len() as u64, {
        let (relay, decoded, awaited) = (Arc::clone(relay), decoded.clone(), awaited.clone());
        let is_success = head.status.is_success();
        move || {
            let document = Document::parse(&decoded)?;
            // An OAuth or a gateway error has an `error` too, and may have an `id`.
            let is_rpc = |message: mcp::Message<'_>| {
                message.is_reply()
                    && (message.0.get("jsonrpc").is_some()
                        || message.id().is_some_and(|id| awaited.contains(&id)))
            };
            mcp::messages(document.root()).any(is_rpc).then_some(())?;
            // With one request waiting, an error that names none is still the best answer to it.
            let named = awaited
                .first()
                .filter(|_| is_success && awaited.len() == 1 && relay.enforces())
                .and_then(|id| id.claim(document.root()));
            let Some(named) = named else { return Some(relay.on_server(document.root())) };
            let mut outbound = relay.on_server(Document::parse(named.as_bytes())?.root());
            outbound.replacement.get_or_insert(named);
            Some(outbound)
        }
    })
    .await;
    let acknowledges =
        head.status == StatusCode::ACCEPTED || (answered_elsewhere && head.status.is_success());
    let Some(Outbound { mut replacement, judged, .. }) = outbound else {
        return match &exchange.reply {
            Some(reply) if acknowledges => reply::json(StatusCode::OK, reply.clone()),
            _ if head.status.is_success() && !acknowledges && !awaited.is_empty() => {
                unmeasured(head, bytes.into(), Reason::NoReply)
            }
            _ => plain(head, bytes, &decoded, &exchange, acknowledges).await,
        };
    };

    let errors = if acknowledges { Vec::new() } else { relay.fail(Some(awaited), Reason::NoReply) };
    if relay.enforces() && head.status.is_success() && !errors.is_empty() {
        replacement = Some(completed(
            replacement.as_deref().map_or(&decoded, str::as_bytes),
            errors,
            exchange.batch,
        ));
    }
    if let Some(Judged { receipt, decision, token }) = judged {
        headers::stamp(&mut head.headers, receipt, Some(decision));
        head.headers.extend(token.map(|token| (headers::TOKEN, headers::value(token))));
    }
    let Some(json) = replacement else { return Response::from_parts(head, bytes.into()) };
    // A server without tools may refuse to list them with a 404, which Weir has now answered.
    if Document::parse(json.as_bytes()).is_some_and(|reply| reply.root().get("result").is_some()) {
        head.status = StatusCode::OK;
    }
    let body = message::replace(&mut head.headers, shelved(&app.gate, json).await);
    Response::from_parts(head, body)
}

/// The server's replies, with errors for the requests that it left out.
fn completed(replies: &[u8], mut errors: Vec<String>, batch: bool) -> String {
    let Some(document) = Document::parse(replies).filter(|_| batch) else {
        return errors.swap_remove(0);
    };
    splice::array(
        mcp::messages(document.root()).map(|message| message.0.raw().to_owned()).chain(errors),
    )
}

/// A body that is not MCP, such as a 401 or a gateway's error page. Clients act on these, and some
/// show them to the model, so one keeps its status and is held to the cap.
async fn plain(
    head: Parts,
    bytes: Bytes,
    decoded: &[u8],
    exchange: &Exchange,
    acknowledges: bool,
) -> Response {
    let Exchange { relay, awaited, .. } = exchange;
    let answered = awaited.iter().filter(|_| !acknowledges);
    let mut tickets: Vec<_> = answered.filter_map(|id| relay.settle(id)?.ticket).collect();
    let judged = (decoded.len() as u64 > weir_policy::MIN_CAP_BYTES)
        .then(|| tickets.pop().unwrap_or_else(|| relay.admit_unknown()));
    for ticket in tickets {
        ticket.close(Reason::NoReply);
    }
    let Some(ticket) = judged else { return Response::from_parts(head, bytes.into()) };

    let intake = ticket.intake().holding(String::from_utf8_lossy(decoded).into_owned());
    let continue_via = ContinueVia::Tool(relay.memory.reader_name().to_owned());
    let about = About { failed: !head.status.is_success(), ..About::new(continue_via) };
    match source::judge(ticket, intake, about).await.reply {
        Some(page) => reply::respond(head, page),
        None => Response::from_parts(head, bytes.into()),
    }
}
