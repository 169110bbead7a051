//! The `provider` seam: budgets the tool results in each request, and meters each response.

mod identify;
mod metering;
mod prepare;
mod refusal;
mod slot;
mod steer;
mod turnstile;

use std::sync::Arc;

use axum::body::Body;
use bytes::Bytes;
use http::header::ACCEPT_ENCODING;
use http_body_util::BodyExt;
use weir_cut::ContinueVia;
use weir_gate::{Gate, ModelCall};
use weir_policy::Mode;
use weir_wire::provider::{Endpoint, Purpose};

use self::metering::Metered;
use self::prepare::{Inspector, Prepared};
use self::refusal::ProviderError;
pub(crate) use self::turnstile::Turnstiles;
use crate::app::App;
use crate::config::ContinueWith;
use crate::dispatch::Routed;
use crate::links::Rewriter;
use crate::listener::LONGEST_DISCARD;
use crate::message::{self, Held};
use crate::problem::Problem;
use crate::{Request, Response, blocking, client, headers, path};

pub(crate) async fn serve(routed: Routed<'_>, request: Request) -> Result<Response, Problem> {
    let Routed { app, upstream, rest, .. } = routed;
    let (rewriter, continue_via) =
        (Rewriter::new(&routed, &request), continue_via(&routed, &request));
    let request = client::outbound(request, &upstream.route, rest)?;
    let endpoint =
        Endpoint::of(request.method().as_str(), &path::without_parameters(request.uri().path()));
    let mut response = if let Some(endpoint) = endpoint {
        let dialect = endpoint.dialect;
        exchange(routed, request, endpoint, continue_via)
            .await
            .unwrap_or_else(|refusal| refusal.respond(&app.gate, dialect))
    } else {
        app.gate.count_uninspected(&upstream.route.name);
        upstream
            .client
            .send(request)
            .await
            .unwrap_or_else(|reason| Problem::upstream(reason).into())
    };
    if app.gate.mode() == Mode::Enforce {
        rewriter.rewrite(response.headers_mut());
    }
    Ok(response)
}

async fn exchange(
    routed: Routed<'_>,
    request: Request,
    endpoint: Endpoint,
    continue_via: ContinueVia,
) -> Result<Response, ProviderError> {
    let Routed { app, upstream, sender, .. } = routed;
    let (mut head, body) = request.into_parts();
    let inspector = Inspector {
        gate: Arc::clone(&app.gate),
        turnstiles: Arc::clone(&app.turnstiles),
        route: upstream.route.name.clone(),
        sender: sender.clone(),
        fields: head.headers.clone(),
        endpoint: endpoint.clone(),
        continue_via,
    };

    let (body, decoded) =
        match message::hold(app, &head.headers, body).await.map_err(ProviderError::of_decoding)? {
            Held::Whole(bytes) => {
                let decoded = message::decode(app, &head.headers, &bytes)
                    .await
                    .map_err(ProviderError::of_decoding);
                (bytes.into(), decoded)
            }
            Held::Loose(body, reason) => (body, Err(ProviderError::of_decoding(reason))),
        };
    let readable = decoded.as_ref().ok().cloned();
    let size = readable.as_ref().map_or(0, |json| json.len() as u64);
    let prepared = match blocking::sized(size, move || prepare_or_pass(&inspector, decoded)).await {
        Ok(prepared) => prepared,
        Err(refusal) => {
            discard(body).await;
            return Err(refusal);
        }
    };
    let Prepared {
        body: mut changed,
        mut call,
        streams,
        hides_usage,
        keeps_state,
        level,
        output,
        overrides,
    } = prepared;
    let mut slot = None;
    if endpoint.purpose == Purpose::Turn {
        let mut leave = slot::admit(app, &call, output).await?;
        slot = leave.slot.take();
        let json = changed.clone().or(readable);
        changed =
            steer::apply(app, endpoint.dialect, &mut head.uri, json, overrides, &mut call, leave)
                .await
                .or(changed);
    }
    let body = changed.map_or(body, |changed| message::replace(&mut head.headers, changed));

    // Every event has to be read, so compressing them would only add work at both ends.
    head.headers.remove(ACCEPT_ENCODING);
    let metered = (endpoint.purpose != Purpose::Count)
        .then(|| Metered::new(app, &endpoint, call, hides_usage, keeps_state, slot));
    let mut response = match upstream.client.send(Request::from_parts(head, body)).await {
        Ok(response) => response,
        Err(reason) => {
            if let Some(metered) = metered {
                metered.dismiss();
            }
            return Err(ProviderError::Upstream(reason));
        }
    };
    headers::set_level(response.headers_mut(), level);
    match metered {
        Some(metered) => {
            metered.relay(app, response, streams).await.map_err(ProviderError::Upstream)
        }
        None => Ok(response),
    }
}

/// A client that is cut off while it sends sees a broken connection, and retries instead of reading
/// its refusal.
async fn discard(mut body: Body) {
    let to_the_end = async { while let Some(Ok(_)) = body.frame().await {} };
    tokio::time::timeout(LONGEST_DISCARD, to_the_end).await.ok();
}

/// Only `enforce` refuses a request that it cannot hold to the policy.
fn prepare_or_pass(
    inspector: &Inspector,
    decoded: Result<Bytes, ProviderError>,
) -> Result<Prepared, ProviderError> {
    let gate: &Gate = &inspector.gate;
    match decoded.and_then(|body| inspector.prepare(&body)) {
        Err(refusal) if gate.mode() != Mode::Enforce => {
            tracing::warn!(cause = refusal.code(), "a request goes to its provider uninspected");
            gate.count_uninspected(&inspector.route);
            let call: ModelCall = identify::model_call(inspector, None, 0);
            Ok(Prepared { streams: true, ..Prepared::unchanged(gate, call) })
        }
        prepared => prepared,
    }
}

/// How the notice says to go on, for an agent that has no `read_more`. It must not vary with anything
/// but the config, or two replicas would word the same page differently.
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
