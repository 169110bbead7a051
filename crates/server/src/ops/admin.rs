//! `/admin`: what only an operator may do. An agent shares Weir's loopback, so all of it needs the token.

use std::sync::Arc;

use http::header::AUTHORIZATION;
use http::{Method, StatusCode};
use serde::Deserialize;
use weir_gate::ModeError;
use weir_pipeline::{Blocking, threads};
use weir_policy::Mode;
use weir_store::StoreError;

use crate::config::Key;
use crate::live::LiveRouter;
use crate::problem::Problem;
use crate::router::Router;
use crate::{Request, Response, body, headers, response};

/// The file in the state directory that holds the token, unless the config names another.
pub const ADMIN_TOKEN_FILE: &str = "admin.token";

const MAX_REQUEST_BYTES: u64 = 16 * 1024;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ModeChange {
    mode: String,
    #[serde(default)]
    reason: String,
}

/// The configured token, or else the state directory's, which is generated on first use.
pub(crate) fn admin_key(io: Blocking, live: &LiveRouter) -> Result<Option<Key>, StoreError> {
    if let Some(configured) = live.current().admin_token {
        return Ok(Some(configured));
    }
    let token = live.control().generated_secret(io, ADMIN_TOKEN_FILE)?;
    Ok(Some(token.trim_ascii()).filter(|token| !token.is_empty()).map(Key::new))
}

pub(super) async fn serve(live: Arc<LiveRouter>, request: Request) -> Result<Response, Problem> {
    let offered = bearer(&request).map(Key::new).ok_or(Problem::NOT_ADMIN)?;
    let (expected, live) = threads::run(move |io| (admin_key(io, &live), live)).await;
    if expected.map_err(|error| Problem::admin_failed(&error))? != Some(offered) {
        return Err(Problem::NOT_ADMIN);
    }
    match (request.method(), request.uri().path().trim_end_matches('/')) {
        (&Method::GET, "/admin/mode") => Ok(mode_status(&live.current())),
        (&Method::POST, "/admin/mode") => change_mode(live, request).await,
        (_, "/admin/mode") => {
            Err(Problem::only("GET, POST", "The mode is read with GET and changed with POST."))
        }
        _ => Err(Problem::NO_ROUTE),
    }
}

fn bearer(request: &Request) -> Option<&[u8]> {
    let (scheme, token) = request.headers().get(AUTHORIZATION)?.as_bytes().split_at_checked(7)?;
    scheme.eq_ignore_ascii_case(b"bearer ").then(|| token.trim_ascii())
}

async fn change_mode(live: Arc<LiveRouter>, request: Request) -> Result<Response, Problem> {
    let body = body::read_request(&live.current().app, request, MAX_REQUEST_BYTES).await?;
    let ModeChange { mode, reason } =
        serde_json::from_slice(&body.ok_or(Problem::MESSAGE_TOO_LARGE)?)
            .map_err(|error| Problem::bad_mode(&error))?;
    let mode = Some(mode).filter(|mode| !mode.trim().eq_ignore_ascii_case("clear"));
    let mode = mode
        .map(|mode| mode.parse::<Mode>())
        .transpose()
        .map_err(|error| Problem::bad_mode(&format_args!("{error} or `clear`")))?;
    let changed = threads::run(move |io| live.set_mode(io, mode, &reason)).await;
    let (receipt, router) = changed.map_err(|error| match error {
        ModeError::Reason => Problem::bad_mode(&error),
        ModeError::Store(_) | ModeError::Receipt(_) => Problem::admin_failed(&error),
    })?;
    let mut response = mode_status(&router);
    headers::set_receipt(response.headers_mut(), receipt, None);
    Ok(response)
}

fn mode_status(router: &Router) -> Response {
    let status = router.app.pipeline.gate().mode_status();
    response::json(StatusCode::OK, serde_json::to_string(&status).expect("it has only string keys"))
}
