//! The routes of an orchestrator, under `/_weir/sessions/ID`.

use http::{Method, StatusCode};
use percent_encoding::percent_decode_str;
use weir_pipeline::{Orchestrator, Seam, TaskCommand};
use weir_store::SessionKey;

use crate::app::App;
use crate::problem::Problem;
use crate::{Request, Response, body, response};

/// `segments` are those of the path after the session's id.
pub(super) async fn serve(
    app: &App,
    request: Request,
    session: SessionKey,
    agent: Option<String>,
    segments: &[&str],
) -> Result<Response, Problem> {
    let task = |id: &str| percent_decode_str(id).decode_utf8_lossy().into_owned();
    let command = match segments {
        ["outcome"] => TaskCommand::Outcome,
        ["plan"] => TaskCommand::Plan,
        ["tasks"] => TaskCommand::List,
        ["tasks", id] => TaskCommand::Show(task(id)),
        ["tasks", id, "start"] => TaskCommand::Start(task(id)),
        ["tasks", id, "report"] => TaskCommand::Report(task(id)),
        ["tasks", id, "verify"] => TaskCommand::Verify(task(id)),
        ["tasks", id, "postmortem"] => TaskCommand::Postmortem(task(id)),
        _ => return Err(Problem::NO_ROUTE),
    };
    match (matches!(command, TaskCommand::List | TaskCommand::Show(_)), request.method()) {
        (true, &Method::GET) | (false, &Method::POST) => {}
        (true, _) => return Err(Problem::only("GET", "Tasks are read with GET.")),
        (false, _) => return Err(Problem::only("POST", "This takes only POST.")),
    }

    let body = body::read_request(app, request, app.limits.message_bytes).await?;
    let body = body.ok_or(Problem::MESSAGE_TOO_LARGE)?;
    let status =
        if matches!(command, TaskCommand::Plan) { StatusCode::CREATED } else { StatusCode::OK };
    let arrival = (Seam::Http, app.continue_via_http());
    let answer = app.pipeline.run_sized(body.len() as u64, move |pipeline, io| {
        pipeline.wait_for_usage(io, &session);
        pipeline.blocking_task_command(
            io,
            arrival,
            &Orchestrator { session, agent },
            &command,
            &body,
        )
    });
    // A refusal was counted with its receipt, so the router must not count it again.
    Ok(answer
        .await
        .map_or_else(|error| Problem::from(error).into(), |json| response::json(status, json)))
}
