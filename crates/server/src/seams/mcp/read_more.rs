//! Answers a call of Weir's `read_more` tool.

use http::HeaderMap;
use weir_pipeline::{
    Blocking, ContinueVia, PendingQuery, Pipeline, ReadOutcome, ReadProgress, ReadRequest, Reader,
    Seam,
};
use weir_wire::mcp::{Id, Message, READ_MORE, ReadMore, RpcError, decode_header, text_result};

use crate::requester::Requester;

/// A reply of Weir's own, or the query that it has to wait for.
#[derive(Debug)]
pub(crate) enum Answer {
    Ready(String),
    Query(Query),
}

/// A call whose query has yet to run. Dropping it cancels the query.
#[derive(Debug)]
pub(crate) struct Query {
    pending: Box<PendingQuery>,
    id: Id,
    is_stateless: bool,
}

impl Answer {
    pub(crate) async fn reply(self) -> String {
        match self {
            Self::Ready(reply) => reply,
            Self::Query(query) => query.reply().await,
        }
    }
}

impl Query {
    pub(super) async fn reply(self) -> String {
        reply(&self.id, Box::pin(self.pending.finish()).await, self.is_stateless)
    }
}

/// The answer to `call`, which used the tool's `name`.
pub(crate) fn answer(
    pipeline: &Pipeline,
    io: Blocking,
    requester: &Requester,
    id: &Id,
    call: Message<'_>,
    name: &str,
) -> Answer {
    let ReadMore { token, query } = ReadMore::parse(call.param("arguments"));
    let request = ReadRequest { query, ..request(requester, token, name) };
    let is_stateless = call.revision().is_some();
    match pipeline.begin_read(io, request) {
        ReadProgress::Done(outcome) => Answer::Ready(reply(id, *outcome, is_stateless)),
        ReadProgress::Query(pending) => {
            Answer::Query(Query { pending, id: id.clone(), is_stateless })
        }
    }
}

/// Whether the token in `call` still leads to a result that `requester` may read.
pub(super) fn is_live(
    pipeline: &Pipeline,
    io: Blocking,
    requester: &Requester,
    call: Message<'_>,
) -> bool {
    let token = ReadMore::parse(call.param("arguments")).token;
    pipeline.gate().results(io).is_live(&request(requester, token, READ_MORE))
}

/// A request for the page that `token` leads to, through the tool `name`.
fn request(requester: &Requester, token: String, name: &str) -> ReadRequest {
    ReadRequest {
        seam: Seam::Mcp,
        reader: Reader::Client { caller: requester.caller.clone() },
        token,
        query: Ok(weir_cut::Query::default()),
        continue_via: ContinueVia::Tool(name.to_owned()),
    }
}

fn reply(id: &Id, outcome: ReadOutcome, is_stateless: bool) -> String {
    let (text, is_error) = match outcome.reply {
        Ok(reply) => (reply.page.body, false),
        Err(error) => (format!("{}: {error}", error.code()), true),
    };
    id.result(&text_result(&text, is_error, is_stateless))
}

/// Fails for a stateless request whose headers do not match its body. Weir must check this before it
/// acts on the body, since a proxy in front of Weir may have acted on the headers.
pub(crate) fn check_headers(
    id: &Id,
    request: Message<'_>,
    headers: &HeaderMap,
) -> Result<(), String> {
    let Some(revision) = request.revision() else { return Ok(()) };
    let mirrored = [
        ("mcp-protocol-version", Some(revision)),
        ("mcp-method", request.method()),
        ("mcp-name", request.text_param("name")),
    ];
    for (name, in_body) in mirrored {
        let in_header = headers.get(name).map(|value| decode_header(value.as_bytes()));
        if in_body.is_some_and(|value| in_header.as_deref() != Some(value.as_bytes())) {
            return Err(id.error(
                RpcError::HeaderMismatch,
                &format!("The header {name} does not match the body"),
            ));
        }
    }
    Ok(())
}
