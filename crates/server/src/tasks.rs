//! The routes of an orchestrator, under `/_weir/sessions/ID`.

use std::sync::Arc;

use http::{Method, StatusCode};
use percent_encoding::percent_decode_str;
use weir_cut::ContinueVia;
use weir_gate::{Orchestrator, Order, Seam};
use weir_store::SessionKey;

use crate::app::App;
use crate::problem::Problem;
use crate::{Request, Response, blocking, message, reply};

/// `segments` are those of the path after the session's id.
pub(crate) async fn serve(
    app: &App,
    request: Request,
    session: SessionKey,
    agent: Option<String>,
    segments: &[&str],
) -> Result<Response, Problem> {
    let task = |id: &str| percent_decode_str(id).decode_utf8_lossy().into_owned();
    let order = match segments {
        ["outcome"] => Order::Outcome,
        ["plan"] => Order::Plan,
        ["tasks"] => Order::List,
        ["tasks", id] => Order::Show(task(id)),
        ["tasks", id, "start"] => Order::Start(task(id)),
        ["tasks", id, "report"] => Order::Report(task(id)),
        ["tasks", id, "verify"] => Order::Verify(task(id)),
        ["tasks", id, "postmortem"] => Order::Postmortem(task(id)),
        _ => return Err(Problem::NO_ROUTE),
    };
    match (matches!(order, Order::List | Order::Show(_)), request.method()) {
        (true, &Method::GET) | (false, &Method::POST) => {}
        (true, _) => return Err(Problem::only("GET", "Tasks are read with GET.")),
        (false, _) => return Err(Problem::only("POST", "This takes only POST.")),
    }

    let body = message::of_request(app, request, app.limits.message_bytes).await?;
    let body = body.ok_or(Problem::MESSAGE_TOO_LARGE)?;
    let status = if matches!(order, Order::Plan) { StatusCode::CREATED } else { StatusCode::OK };
    let (gate, turnstiles) = (Arc::clone(&app.gate), Arc::clone(&app.turnstiles));
    let from = Orchestrator {
        session,
        agent,
        seam: Seam::Http,
        continue_via: ContinueVia::Http(String::new()),
    };
    let answer = blocking::sized(body.len() as u64, move || {
        turnstiles.pass(&from.session);
        gate.orchestrate(&from, &order, &body)
    });
    // The gate has counted any refusal, with its receipt.
    Ok(answer
        .await
        .map_or_else(|denial| Problem::from(denial).into(), |json| reply::json(status, json)))
}
