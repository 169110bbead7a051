//! `/_weir/sessions`: how full a session is, and its ledger.

use bytes::Bytes;
use http::{Method, StatusCode};
use percent_encoding::percent_decode_str;
use serde::Serialize;
use weir_pipeline::{Blocking, Pipeline, SessionError};
use weir_session::Ledger;
use weir_store::{SessionKey, StoreError};

use super::tasks;
use crate::app::App;
use crate::problem::Problem;
use crate::requester::{MAX_ID_BYTES, Requester};
use crate::{Request, Response, body, response};

const GET_ONLY: Problem = Problem::only("GET", "A session is read with GET.");

/// `rest` is the path after `/_weir/sessions`.
pub(super) async fn serve(
    app: &App,
    request: Request,
    rest: &str,
    requester: &Requester,
) -> Result<Response, Problem> {
    let (pipeline, caller) = (&app.pipeline, requester.caller.clone());
    let segments: Vec<_> = rest.split('/').filter(|segment| !segment.is_empty()).collect();
    let Some((id, part)) = segments.split_first() else {
        if request.method() != Method::GET {
            return Err(GET_ONLY);
        }
        let listing = pipeline.run(move |pipeline, io| list(pipeline, io, caller.as_deref()));
        return Ok(response::json(StatusCode::OK, listing.await.map_err(unavailable)?));
    };
    let key = SessionKey { caller, id: percent_decode_str(id).decode_utf8_lossy().into() };
    if key.id.len() > MAX_ID_BYTES {
        return Err(Problem::BAD_SESSION);
    }
    let wants_ledger = match (request.method(), part) {
        (&Method::GET, []) => false,
        (&Method::GET | &Method::PUT, ["ledger"]) => true,
        (&Method::GET, ["agents"]) => {
            let team = pipeline
                .run(move |pipeline, io| pipeline.gate().sessions(io).team(&key))
                .await
                .map_err(unavailable)?;
            return team.as_ref().map(json).ok_or(Problem::UNKNOWN_SESSION);
        }
        (_, [] | ["agents"]) => return Err(GET_ONLY),
        (_, ["ledger"]) => {
            return Err(Problem::only(
                "GET, PUT",
                "A ledger is read with GET and replaced with PUT.",
            ));
        }
        _ => return tasks::serve(app, request, key, requester.agent.clone(), part).await,
    };

    if request.method() == Method::PUT {
        let ledger = read_ledger(app, request).await?;
        let response = json(&ledger);
        let stored = pipeline
            .run(move |pipeline, io| pipeline.gate().sessions(io).set_ledger(&key, &ledger));
        return stored.await.map(|()| response).map_err(unavailable);
    }
    pipeline
        .run(move |pipeline, io| {
            pipeline.wait_for_usage(io, &key);
            let found = pipeline.gate().sessions(io).get(&key);
            let session = found.map_err(unavailable)?.ok_or(Problem::UNKNOWN_SESSION)?;
            Ok(if wants_ledger { json(&session.ledger) } else { json(&session.summary(&key.id)) })
        })
        .await
}

/// The caller's sessions as a JSON array. Only one session is loaded at a time, and the array counts
/// against the memory that all bodies share.
fn list(pipeline: &Pipeline, io: Blocking, caller: Option<&str>) -> Result<Bytes, StoreError> {
    let mut array = pipeline.gate().spool();
    let summaries = pipeline.gate().sessions(io).list(|key| key.caller.as_deref() == caller)?;
    array.push(b"[");
    for (index, summary) in summaries.enumerate() {
        if index > 0 {
            array.push(b",");
        }
        array.push(to_json(&summary?).as_bytes());
        if array.is_full() {
            array.spill();
        }
    }
    array.push(b"]");
    let (payload, is_complete) = array.finish();
    is_complete.then(|| Bytes::from_owner(payload)).ok_or(StoreError::SpoolFull)
}

async fn read_ledger(app: &App, request: Request) -> Result<Ledger, Problem> {
    let bytes = body::read_request(app, request, Ledger::MAX_BYTES as u64).await?;
    let bytes = bytes.ok_or_else(|| Problem::bad_ledger("it is over 64 KiB"))?;
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes);
    // Serde would read a list as the fields in order, so `[]` would erase the ledger.
    if !bytes.trim_ascii_start().starts_with(b"{") {
        return Err(Problem::bad_ledger("it is not a JSON object"));
    }
    serde_json::from_slice(bytes).map_err(|error| Problem::bad_ledger(&error.to_string()))
}

fn json(value: &impl Serialize) -> Response {
    response::json(StatusCode::OK, to_json(value))
}

fn to_json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("a session has only string keys")
}

fn unavailable(error: StoreError) -> Problem {
    SessionError::Store(error).into()
}
