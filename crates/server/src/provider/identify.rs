//! Works out which session and agent a request to a model is from.

use weir_gate::ModelCall;
use weir_session::{AgentRef, MAIN_AGENT};
use weir_wire::provider::{Origin, Purpose, Request};

use super::prepare::Inspector;
use crate::headers;
use crate::sender::LONGEST_ID;

/// Anthropic's beta header of this name widens the window to that many tokens.
const LONG_CONTEXT: (&str, u64) = ("context-1m", 1_000_000);

/// Weir's own names outrank the runtime's. May wait for the disk.
pub(super) fn model_call(
    inspector: &Inspector,
    request: Option<Request<'_>>,
    request_bytes: usize,
) -> ModelCall {
    let Inspector { gate, sender, fields, endpoint, .. } = inspector;
    let header = |name: &str| {
        Some(fields.get(name)?.to_str().ok()?.trim().to_owned()).filter(|value| !value.is_empty())
    };
    let Origin { session, agent, parent, kind, auxiliary } = Origin::of(header, request);
    let [session, agent, parent, kind] =
        [session, agent, parent, kind].map(|id| id.filter(|id| id.len() <= LONGEST_ID));

    // Where a sub-agent names only its parent, the session is that of the parent, or is the parent.
    let caller = sender.caller.as_deref();
    let session = session.or_else(|| {
        let (agent, parent) = agent.as_ref().zip(parent.as_ref())?;
        let root = gate.recall(caller, "session", parent).unwrap_or_else(|| parent.clone());
        gate.remember(caller, "session", agent, &root);
        Some(root)
    });
    let speaker = AgentRef {
        agent: sender.agent.clone().or(agent).filter(|agent| agent != MAIN_AGENT),
        parent: sender.parent.clone().or(parent).filter(|parent| Some(parent) != session.as_ref()),
        kind: sender.agent_type.clone().or(kind),
        auxiliary: auxiliary || endpoint.purpose == Purpose::Compaction,
        // What Weir could not read is not to be taken for a side call.
        has_tools: request.is_none_or(Request::has_tools),
    };

    let betas = http::HeaderName::from_static("anthropic-beta");
    ModelCall {
        route: inspector.route.clone(),
        caller: sender.caller.clone(),
        // A sub-agent that names no session must still be held to a budget.
        session: sender.session.clone().or(session).or_else(|| {
            (speaker.agent.is_some() && gate.policy().delegation().is_some())
                .then(|| "unnamed".to_owned())
        }),
        speaker,
        model: request.and_then(Request::model).map(Into::into).or_else(|| endpoint.model.clone()),
        window: headers::list(fields, &betas)
            .any(|beta| beta.starts_with(LONG_CONTEXT.0))
            .then_some(LONG_CONTEXT.1),
        request_bytes: request_bytes as u64,
    }
}
