//! Works out which session and agent a request to a model is from.

use http::{HeaderMap, HeaderName, Method, Uri};
use weir_pipeline::{Blocking, ModelCall, Pipeline, SESSION_OF_AGENT};
use weir_session::{AgentRef, MAIN_AGENT};
use weir_wire::provider::{Endpoint, Origin, Purpose, Request, betas};

use super::directions::Directions;
use crate::headers;
use crate::requester::{MAX_ID_BYTES, Requester};

/// Everything that is known of a request but its body.
pub(super) struct RequestHead {
    pub(super) route: String,
    pub(super) requester: Requester,
    pub(super) request_line: (Method, Uri),
    pub(super) headers: HeaderMap,
    pub(super) endpoint: Endpoint,
    pub(super) directions: Directions,
    pub(super) is_signed: bool,
}

impl RequestHead {
    /// The names in Weir's own headers outrank those that the runtime gives.
    pub(super) fn model_call(
        &self,
        pipeline: &Pipeline,
        io: Blocking,
        request: Option<Request<'_>>,
    ) -> ModelCall {
        let (Self { requester, headers, endpoint, .. }, gate) = (self, pipeline.gate());
        let header = |name: &str| {
            Some(headers.get(name)?.to_str().ok()?.trim().to_owned()).filter(|it| !it.is_empty())
        };
        let Origin { session, agent, parent, kind, auxiliary, expects_tools } =
            Origin::of(header, request);
        let [session, agent, parent, kind] =
            [session, agent, parent, kind].map(|id| id.filter(|id| id.len() <= MAX_ID_BYTES));

        // A sub-agent that names only its parent is in its parent's session, or one named after it.
        let (notes, caller) = (gate.notes(io), requester.caller.as_deref());
        let session = session.or_else(|| {
            let (agent, parent) = agent.as_ref().zip(parent.as_ref())?;
            let root =
                notes.get(caller, SESSION_OF_AGENT, parent).unwrap_or_else(|| parent.clone());
            notes.put(caller, SESSION_OF_AGENT, agent, &root);
            Some(root)
        });
        let agent = AgentRef {
            agent: requester.agent.clone().or(agent).filter(|agent| agent != MAIN_AGENT),
            parent: requester.parent.clone().or(parent).filter(|it| Some(it) != session.as_ref()),
            kind: requester.agent_type.clone().or(kind),
            auxiliary: auxiliary || endpoint.purpose == Purpose::Compaction,
            // A request that Weir could not read must not be taken for a side call.
            has_tools: request.is_none_or(Request::has_tools),
            expects_tools,
        };

        // A sub-agent that names no session must still be held to a budget.
        let needs_session = agent.agent.is_some() && gate.policy().delegation().is_some();
        let unnamed = needs_session.then(|| "unnamed".to_owned());
        let named_betas = headers::list(headers, &HeaderName::from_static("anthropic-beta"));
        ModelCall {
            route: self.route.clone(),
            caller: requester.caller.clone(),
            session: requester.session.clone().or(session).or(unnamed),
            agent,
            model: request
                .and_then(Request::model)
                .map(Into::into)
                .or_else(|| endpoint.model.clone()),
            window: betas::window(named_betas).or_else(|| request?.window()),
            request_bytes: 0,
            runs_in_background: request.is_some_and(Request::runs_in_background),
        }
    }
}
