//! Gives each tool result in a request the form that it first had, or its first form.

use std::sync::Arc;

use bytes::Bytes;
use http::HeaderMap;
use weir_cut::{ContinueVia, Document};
use weir_gate::{About, Form, FormsUnavailable, Gate, Identity, ModelCall, Packaging, Seam};
use weir_policy::Mode;
use weir_session::Level;
use weir_wire::provider::{Endpoint, OutputLimit, Overrides, Purpose, Request, ToolResult};
use weir_wire::splice;

use super::refusal::ProviderError;
use super::{Turnstiles, identify};
use crate::pile::spill;
use crate::sender::Sender;

/// The topic under which a call's tool is remembered, for a result that comes without its call.
pub(super) const TOOL_OF_CALL: &str = "tool";

/// All that is known of a request but its body.
pub(super) struct Inspector {
    pub(super) gate: Arc<Gate>,
    pub(super) turnstiles: Arc<Turnstiles>,
    pub(super) route: String,
    pub(super) sender: Sender,
    pub(super) fields: HeaderMap,
    pub(super) endpoint: Endpoint,
    pub(super) continue_via: ContinueVia,
}

pub(super) struct Prepared {
    /// None if the request goes on as it came.
    pub(super) body: Option<Bytes>,
    pub(super) call: ModelCall,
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

impl Prepared {
    pub(super) fn unchanged(gate: &Gate, call: ModelCall) -> Self {
        let level = call.session_key().map(|key| gate.level(&key, call.speaker.agent.as_deref()));
        Self {
            body: None,
            call,
            level,
            streams: false,
            hides_usage: false,
            keeps_state: false,
            output: OutputLimit::default(),
            overrides: Overrides::default(),
        }
    }
}

impl Inspector {
    /// Waits for the disk.
    pub(super) fn prepare(&self, body: &[u8]) -> Result<Prepared, ProviderError> {
        if self.endpoint.purpose == Purpose::Retrieval {
            return Ok(Prepared {
                keeps_state: true,
                ..Prepared::unchanged(&self.gate, identify::model_call(self, None, 0))
            });
        }
        let document = Document::parse(body).ok_or(ProviderError::Unreadable)?;
        let request = Request::new(self.endpoint.dialect, document.root())
            .ok_or(ProviderError::Unreadable)?;
        let mut call = identify::model_call(self, Some(request), body.len());
        if let Some(session) = call.session_key() {
            self.turnstiles.pass(&session);
        }

        let mut edits = self.budget(request, &call).map_err(|error| {
            tracing::error!(%error);
            ProviderError::FormsUnavailable
        })?;
        let asking = request.ask_for_usage().filter(|_| self.gate.mode() == Mode::Enforce);
        let hides_usage = asking.is_some();
        edits.extend(asking);
        let overrides = request.overrides(&edits);
        let body = (!edits.is_empty()).then(|| spill(&self.gate, splice::edited(body, edits)));
        call.request_bytes = body.as_ref().map_or(call.request_bytes, |body| body.len() as u64);
        Ok(Prepared {
            body,
            streams: self.endpoint.streams || request.streams(),
            hides_usage,
            keeps_state: request.keeps_state(),
            output: request.output_limit(),
            overrides,
            ..Prepared::unchanged(&self.gate, call)
        })
    }

    fn budget(
        &self,
        request: Request<'_>,
        call: &ModelCall,
    ) -> Result<Vec<splice::Edit>, FormsUnavailable> {
        let results = request.results();
        let identities: Vec<_> = results
            .iter()
            .map(|result| Identity::new(call.caller.as_deref(), result.fingerprint()))
            .collect();
        let forms = self.gate.forms(&identities)?;

        let mut continue_via = None;
        let mut edits = Vec::new();
        for ((result, identity), form) in results.iter().zip(identities).zip(forms) {
            let form = if let Some(form) = form {
                self.gate.restore(&form, |as_text| result.document(as_text));
                form
            } else {
                let continue_via = continue_via.get_or_insert_with(|| {
                    request
                        .read_more_tool()
                        .map_or_else(|| self.continue_via.clone(), ContinueVia::Tool)
                });
                match self.first_form(result, identity, call, continue_via.clone()) {
                    Ok(form) => form,
                    Err(error) if self.gate.mode() == Mode::Enforce => return Err(error),
                    // The results that do have a form must still be given it.
                    Err(_) => Form::default(),
                }
            };
            edits.extend(
                form.page().into_iter().flat_map(|page| result.edits(page, !form.drops_media)),
            );
        }
        Ok(edits)
    }

    fn first_form(
        &self,
        result: &ToolResult<'_>,
        identity: Identity,
        call: &ModelCall,
        continue_via: ContinueVia,
    ) -> Result<Form, FormsUnavailable> {
        let recalled =
            || self.gate.recall(call.caller.as_deref(), TOOL_OF_CALL, result.call_id.as_deref()?);
        let tool = result.tool.clone().or_else(recalled).unwrap_or_else(|| "unknown".to_owned());
        let sender = Sender {
            session: call.session.clone(),
            agent: call.speaker.agent.clone(),
            ..self.sender.clone()
        };
        let ticket = self.gate.admit(sender.call(Seam::Provider, &self.route, &tool));

        let packaging = Packaging::Parts {
            readable: result.readable_bytes(),
            structured: 0,
            small_copy: None,
            media: result.media_bytes(),
            is_protocol_error: false,
        };
        let intake = ticket.intake().holding(result.document(ticket.reads_as_text()));
        ticket.judge_once(
            identity,
            intake,
            About { packaging, failed: result.failed, ..About::new(continue_via) },
        )
    }
}
