//! `/_weir/mcp`: a stateless server for results that were cut at any seam, and for plans.

use futures_util::future::join_all;
use http::{HeaderMap, Method, StatusCode};
use serde_json::json;
use weir_json::{Document, splice};
use weir_pipeline::{Blocking, Pipeline};
use weir_wire::mcp::{
    self, Id, KnownClient, Message, READ_MORE, REVISIONS, ReadMoreTool, RpcError,
};

use super::task_tools;
use crate::app::App;
use crate::problem::Problem;
use crate::requester::Requester;
use crate::seams::mcp::own_session;
use crate::seams::mcp::read_more::{self, Answer};
use crate::{Request, Response, body, response};

pub(super) async fn serve(
    app: &App,
    request: Request,
    requester: Requester,
) -> Result<Response, Problem> {
    if request.method() != Method::POST {
        return Err(Problem::POST_ONLY);
    }
    let mut headers = request.headers().clone();
    let client = own_session::take(&mut headers);
    let bytes = body::read_request(app, request, app.limits.message_bytes).await?;
    let bytes = bytes.ok_or(Problem::MESSAGE_TOO_LARGE)?;
    let begun = app.pipeline.run(move |pipeline, io| {
        let document = Document::parse(&bytes)?;
        let answer = |request| answer(pipeline, io, &requester, request, &headers);
        let answers: Vec<_> = mcp::messages(document.root()).filter_map(answer).collect();
        let root = document.root();
        let handshake = Some(Message(root)).filter(|it| it.revision().is_none());
        Some((answers, root.is_array(), handshake.and_then(KnownClient::of)))
    });
    let Some((answers, is_batch, introduced)) = begun.await else {
        let error = Id::null().error(RpcError::Parse, "The body is not JSON");
        return Ok(response::json(StatusCode::BAD_REQUEST, error));
    };
    let (statuses, answers): (Vec<_>, Vec<_>) = answers.into_iter().unzip();
    let replies = join_all(answers.into_iter().map(Answer::reply)).await.into_iter();
    let mut replies: Vec<_> = replies.map(|reply| KnownClient::adapt(client, reply)).collect();
    if is_batch && !replies.is_empty() {
        return Ok(response::json(StatusCode::OK, splice::array(replies)));
    }
    let only = statuses.last().zip(replies.pop());
    let mut response =
        only.map_or_else(response::accepted, |(&status, reply)| response::json(status, reply));
    // This server's pages differ for no other client.
    if let Some(client @ KnownClient::GeminiCli) = introduced {
        own_session::issue(response.headers_mut(), client);
    }
    Ok(response)
}

/// Returns `None` for a notification.
fn answer(
    pipeline: &Pipeline,
    io: Blocking,
    requester: &Requester,
    request: Message<'_>,
    headers: &HeaderMap,
) -> Option<(StatusCode, Answer)> {
    let ready = |status, reply| Some((status, Answer::Ready(reply)));
    let (id, method, revision) = (request.id()?, request.method()?, request.revision());
    if let Err(mismatch) = read_more::check_headers(&id, request, headers) {
        return ready(StatusCode::BAD_REQUEST, mismatch);
    }
    if let Some(asked) = revision.as_deref().filter(|&asked| asked != REVISIONS[0]) {
        return ready(StatusCode::BAD_REQUEST, id.unsupported_revision(asked));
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
            ReadMoreTool { name: READ_MORE, offers_ask: pipeline.gate().offers_ask() },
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
                    return ready(
                        StatusCode::OK,
                        id.error(RpcError::InvalidParams, "There is no such tool here"),
                    );
                }
            }
        }
        _ => {
            let status = if stateless { StatusCode::NOT_FOUND } else { StatusCode::OK };
            return ready(status, id.error(RpcError::MethodNotFound, "Method not found"));
        }
    };
    ready(StatusCode::OK, id.result(&result))
}
