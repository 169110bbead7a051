//! Parses a request to a model, once, and puts pages in place of its oversized tool results.

use std::cell::LazyCell;
use std::collections::BTreeSet;

use bytes::Bytes;
use weir_json::{Document, Span, splice};
use weir_pipeline::{Blocking, Call, ModelCall, Pipeline, Seam};
use weir_session::Level;
use weir_transport::TransportError;
use weir_wire::provider::{Dialect, Envelope, OutputLimit, Overrides, Purpose, Request};

use super::error::ProviderError;
use super::identify::RequestHead;
use super::uninspected;
use crate::body::blocking_account;

const UNREADABLE: ProviderError = ProviderError::Request(TransportError::Undecodable);

#[derive(Default)]
pub(super) struct Prepared {
    /// `None` if the request goes on as it came.
    pub(super) body: Option<Bytes>,
    pub(super) call: ModelCall,
    /// `None` for other work on a dialect's path, such as an embedding, which is no turn.
    pub(super) dialect: Option<&'static dyn Dialect>,
    /// The agent's level before this turn, in a session.
    pub(super) level: Option<Level>,
    pub(super) streams: bool,
    /// Weir asked for a chunk of usage that the client does not expect.
    pub(super) hides_usage: bool,
    pub(super) keeps_state: bool,
    pub(super) output: OutputLimit,
    /// Where the model and the output limit are in the body that goes on.
    pub(super) overrides: Overrides,
}

pub(super) fn prepare(
    pipeline: &Pipeline,
    io: Blocking,
    head: &RequestHead,
    json: Result<Bytes, TransportError>,
) -> Result<Prepared, ProviderError> {
    let unread = || Prepared {
        dialect: Some(head.endpoint.dialect),
        call: head.model_call(pipeline, io, None),
        ..Prepared::default()
    };
    let inspected =
        json.map_err(ProviderError::Request).and_then(|json| match head.endpoint.purpose {
            Purpose::Retrieval => Ok(Prepared { keeps_state: true, ..unread() }),
            _ => inspect(pipeline, io, head, &json),
        });
    let prepared = match inspected {
        Err(error) if !pipeline.behavior().fails_closed => {
            uninspected::record(pipeline, &head.route, &head.request_line, error.code());
            Prepared { streams: true, ..unread() }
        }
        inspected => inspected?,
    };
    let (sessions, agent) = (pipeline.gate().sessions(io), prepared.call.agent.agent.as_deref());
    let level = prepared.call.session_key().map(|key| sessions.level(&key, agent));
    Ok(Prepared { level, ..prepared })
}

fn inspect(
    pipeline: &Pipeline,
    io: Blocking,
    head: &RequestHead,
    json: &[u8],
) -> Result<Prepared, ProviderError> {
    let document = Document::parse(json).ok_or(UNREADABLE)?;
    let Some(encoded) = head.endpoint.dialect.encoded_request(document.root()) else {
        return inspect_request(pipeline, io, head, json, document.root());
    };
    let (envelope, inner) = Envelope::open(encoded).ok_or(UNREADABLE)?;
    let inner = blocking_account(pipeline, io, inner);
    let document = Document::parse(&inner).ok_or(UNREADABLE)?;
    let prepared = inspect_request(pipeline, io, head, &inner, document.root())?;
    let sealed = prepared.body.as_ref().map(|body| splice::edited(json, vec![envelope.seal(body)]));
    let body = sealed.map(|body| blocking_account(pipeline, io, body));
    // The places of the overrides are in the inner request.
    Ok(Prepared { body, overrides: Overrides::default(), ..prepared })
}

/// `root` is the parse of `json`.
fn inspect_request(
    pipeline: &Pipeline,
    io: Blocking,
    head: &RequestHead,
    json: &[u8],
    root: Span<'_>,
) -> Result<Prepared, ProviderError> {
    let dialect = head.endpoint.dialect_of(root);
    let request = Request::new(dialect.unwrap_or(head.endpoint.dialect), root).ok_or(UNREADABLE)?;
    let Some(dialect) = dialect else {
        return Ok(Prepared::default());
    };
    if head.is_signed && dialect.refuses_signed_requests() && pipeline.behavior().alters_traffic {
        return Err(ProviderError::Signed);
    }
    let call = head.model_call(pipeline, io, Some(request));
    if let Some(session) = call.session_key() {
        pipeline.wait_for_usage(io, &session);
    }

    let mut results = request.results();
    let called: BTreeSet<_> = results.iter().filter_map(|result| result.tool.clone()).collect();
    let continue_via = LazyCell::new(|| head.directions.for_request(request, &called));
    let new_call = |tool: &str| {
        let (session, agent) = (call.session.clone(), call.agent.agent.clone());
        let call =
            Call { session, agent, ..head.requester.call(Seam::Provider, &head.route, tool) };
        (call, continue_via.clone())
    };
    let forms = pipeline.blocking_forms(io, &call, request, &mut results, new_call);
    let forms = forms.map_err(|error| {
        tracing::error!(%error, "cannot keep the forms of results");
        ProviderError::StoreUnavailable
    })?;
    if forms.has_cut_out_of_reach {
        head.directions.warn_of_dead_end(&head.route);
    }
    let pages = results.iter().zip(&forms.each).filter_map(|(result, form)| {
        let form = form.as_ref()?;
        Some(result.edits(form.page()?, !form.drops_media))
    });
    let mut edits: Vec<_> = pages.flatten().collect();

    let usage_edit = request.ask_for_usage().filter(|_| pipeline.behavior().alters_traffic);
    let hides_usage = usage_edit.is_some();
    edits.extend(usage_edit);
    let overrides = request.overrides(&edits);
    let body =
        (!edits.is_empty()).then(|| blocking_account(pipeline, io, splice::edited(json, edits)));
    let request_bytes = body.as_ref().map_or(json.len(), Bytes::len) as u64;
    Ok(Prepared {
        body,
        call: ModelCall { request_bytes, ..call },
        dialect: Some(dialect),
        level: None,
        streams: head.endpoint.streams || request.streams(),
        hides_usage,
        keeps_state: request.keeps_state(),
        output: request.output_limit(),
        overrides,
    })
}
