//! `/admin`: what only an operator may do. An agent shares Weir's loopback, so all of it needs the token.

use std::sync::Arc;

use http::header::AUTHORIZATION;
use http::{Method, StatusCode};
use serde::Deserialize;
use weir_gate::{Gate, ModeError};
use weir_policy::Mode;
use weir_store::StoreError;

use crate::app::App;
use crate::config::Key;
use crate::control::Control;
use crate::problem::Problem;
use crate::{Request, Response, headers, message, off_thread, reply};

/// The file in the state directory that holds the token, unless the config names another.
pub const ADMIN_TOKEN_FILE: &str = "admin.token";

const LARGEST_REQUEST: u64 = 16 * 1024;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ModeChange {
    mode: String,
    #[serde(default)]
    reason: String,
}

impl App {
    /// The token's file is made if need be. Waits for the disk.
    pub(crate) fn admin_key(&self) -> Result<Option<Key>, StoreError> {
        if self.admin_token.is_some() {
            return Ok(self.admin_token);
        }
        let token = self.gate.generated_secret(ADMIN_TOKEN_FILE)?;
        Ok(Some(token.trim_ascii()).filter(|token| !token.is_empty()).map(Key::new))
    }
}

pub(crate) async fn serve(control: Arc<Control>, request: Request) -> Result<Response, Problem> {
    let app = control.app();
    let offered = bearer(&request).map(Key::new).ok_or(Problem::NOT_ADMIN)?;
    let expected = off_thread({
        let app = Arc::clone(&app);
        move || app.admin_key()
    });
    if expected.await.map_err(|error| Problem::admin_failed(&error))? != Some(offered) {
        return Err(Problem::NOT_ADMIN);
    }
    match (request.method(), request.uri().path().trim_end_matches('/')) {
        (&Method::GET, "/admin/mode") => Ok(standing(&app.gate)),
        (&Method::POST, "/admin/mode") => change_mode(control, request).await,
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

async fn change_mode(control: Arc<Control>, request: Request) -> Result<Response, Problem> {
    let body = message::of_request(&control.app(), request, LARGEST_REQUEST).await?;
    let body = body.ok_or(Problem::MESSAGE_TOO_LARGE)?;
    let ModeChange { mode, reason } =
        serde_json::from_slice(&body).map_err(|error| Problem::bad_mode(&error))?;
    let mode = Some(mode).filter(|mode| !mode.trim().eq_ignore_ascii_case("clear"));
    let mode = mode
        .map(|mode| mode.parse::<Mode>())
        .transpose()
        .map_err(|error| Problem::bad_mode(&format_args!("{error} or `clear`")))?;
    let (receipt, app) =
        off_thread(move || control.set_mode(mode, &reason)).await.map_err(|error| match error {
            ModeError::Reason => Problem::bad_mode(&error),
            ModeError::Store(_) | ModeError::Receipt(_) => Problem::admin_failed(&error),
        })?;
    let mut response = standing(&app.gate);
    headers::stamp(response.headers_mut(), receipt, None);
    Ok(response)
}

fn standing(gate: &Gate) -> Response {
    let json = serde_json::to_string(&gate.standing()).expect("a standing has only string keys");
    reply::json(StatusCode::OK, json)
}
