//! Weir's own routes on the agents' port, under `/_weir`.

mod continuation;
mod mcp;
mod sessions;
mod task_tools;
mod tasks;

use weir_transport::path;

use crate::app::App;
use crate::problem::Problem;
use crate::requester::Requester;
use crate::{Request, Response};

/// `path` is what follows `/_weir`.
pub(crate) async fn serve(
    app: &App,
    request: Request,
    path: &str,
    requester: &Requester,
) -> Result<Response, Problem> {
    if let Some(rest) = path::strip_prefix(path, "/sessions") {
        sessions::serve(app, request, rest, requester).await
    } else if let Some(token) = path.strip_prefix("/continue/") {
        continuation::serve(app, request, token, requester).await
    } else if path.trim_end_matches('/') == "/mcp" {
        mcp::serve(app, request, requester.clone()).await
    } else {
        Err(Problem::NO_ROUTE)
    }
}
