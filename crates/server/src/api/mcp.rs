//! `/_weir/mcp`: a stateless server for results that were cut at any seam, and for plans.

use http::{HeaderMap, Method, StatusCode};
use serde_json::json;
use weir_json::{Document, splice};
use weir_pipeline::{Blocking, Pipeline};
use weir_wire::mcp::{self, Id, Message, READ_MORE, REVISIONS, RpcError};

use super::task_tools;
use crate::app::App;
use crate::problem::Problem;
use crate::requester::Requester;
use crate::seams::mcp::read_more;
use crate::{Request, Response, body, response};

pub(super) async fn serve(
    app: &App,
    request: Request,
    requester: Requester,
) -> Result<Response, Problem> {
    if request.method() != Method::POST {
        return Err(Problem::POST_ONLY);
    }
    let headers = request.headers().clone();
    let bytes = body::read_request(app, request, app.limits.message_bytes).await?;
    let bytes = bytes.ok_or(Problem::MESSAGE_TOO_LARGE)?;
    Ok(app
        .pipeline
        .run(move |pipeline, io| {
            let Some(document) = Document::parse(&bytes) else {
                return response::json(
                    StatusCode::BAD_REQUEST,
                    Id::null().error(RpcError::Parse, "The body is not JSON"),
                );
            };
            let answer = |request| answer(pipeline, io, &requester, request, &headers);
            let mut replies: Vec<_> = mcp::messages(document.root()).filter_map(answer).collect();
            if document.root().is_array() && !replies.is_empty() {
                return response::json(
                    StatusCode::OK,
                    splice::array(replies.into_iter().map(|(_, reply)| reply)),
                );
            }
            replies
                .pop()
                .map_or_else(response::accepted, |(status, reply)| response::json(status, reply))
        })
        .await)
}

/// Returns `None` for a notification.
fn answer(
    pipeline: &Pipeline,
    io: Blocking,
    requester: &Requester,
    request: Message<'_>,
    headers: &HeaderMap,
) -> Option<(StatusCode, String)> {
    let (id, method, revision) = (request.id()?, request.method()?, request.revision());
    if let Err(mismatch) = read_more::check_headers(&id, request, headers) {
        return Some((StatusCode::BAD_REQUEST, mismatch));
    }
    if let Some(asked) = revision.as_deref().filter(|&asked| asked != REVISIONS[0]) {
        return Some((StatusCode::BAD_REQUEST, id.unsupported_revision(asked)));
    }

    let (stateless, plans) = (revision.is_some(), pipeline.gate().policy().delegation().is_some());
    let server = json!({"name": "weir", "version": env!("CARGO_PKG_VERSION")});
    let result = match &*method {
        "initialize" => {
            let asked = request.text_param("protocolVersion").unwrap_or_default();
            let agreed =
                REVISIONS[1..].iter().find(|&&known| known == asked).unwrap_or(&REVISIONS[1]);
            json!({"protocolVersion": agreed, "capabilities": {"tools": {}}, "serverInfo": server})
                .to_string()
        }
        "server/discover" => json!({
            "resultType": "complete",
            "supportedVersions": REVISIONS,
            "capabilities": {"tools": {}},
            "ttlMs": 0,
            "cacheScope": "private",
            "_meta": {"io.modelcontextprotocol/serverInfo": server},
        })
        .to_string(),
        "ping" if !stateless => "{}".to_owned(),
        "tools/list" => mcp::only_read_more(
            READ_MORE,
            if plans { task_tools::definitions() } else { Vec::new() },
            stateless,
        ),
        "tools/call" if request.param("name").is_some_and(|name| name.is(READ_MORE)) => {
            return Some((
                StatusCode::OK,
                read_more::answer(pipeline, io, requester, &id, request, READ_MORE),
            ));
        }
        "tools/call" => {
            let name = request.text_param("name").filter(|_| plans);
            match name.and_then(|name| {
                task_tools::call(pipeline, io, requester, &name, request.param("arguments"))
            }) {
                Some((text, is_error)) => mcp::text_result(&text, is_error, stateless),
                None => {
                    return Some((
                        StatusCode::OK,
                        id.error(RpcError::InvalidParams, "There is no such tool here"),
                    ));
                }
            }
        }
        _ => {
            let status = if stateless { StatusCode::NOT_FOUND } else { StatusCode::OK };
            return Some((status, id.error(RpcError::MethodNotFound, "Method not found")));
        }
    };
    Some((StatusCode::OK, id.result(&result)))
}
