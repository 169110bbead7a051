//! Claude Code's session files, and its `stream-json` output. Both wrap Anthropic's messages.

use std::collections::{BTreeMap, HashSet};
use std::mem;

use weir_json::Span;
use weir_wire::provider::{Endpoint, Meter};

use super::format::{Format, text};
use super::history::{Body, History, Message};

#[derive(Debug, Default)]
pub(super) struct Claude {
    /// The session of the latest event of a stream. One file may hold several streams.
    session: Option<String>,
    /// The main agent is under the empty id.
    agents: BTreeMap<String, Agent>,
    /// A resumed session repeats some of its events.
    seen: HashSet<String>,
}

#[derive(Debug, Default)]
struct Agent {
    history: History,
    /// The id of the model's latest message, and the index of its last block in the history.
    latest: Option<(String, usize)>,
}

impl Format for Claude {
    fn read(&mut self, event: Span<'_>, done: &mut Vec<Body>) -> bool {
        let kind = text(event, "/subtype").or_else(|| text(event, "/type")).unwrap_or_default();
        let payload = match &*kind {
            "user" | "assistant" => event.get("message").filter(|message| message.is_object()),
            "attachment" => event.get("rendered"),
            "compact_boundary" => Some(event),
            _ => None,
        };
        let Some(payload) = payload else { return false };
        if let Some(session) = text(event, "/session_id")
            && self.session.as_deref() != Some(&session)
        {
            self.finish(done);
            self.session = Some(session.into_owned());
        }
        if text(event, "/uuid").is_some_and(|id| !self.seen.insert(id.into_owned())) {
            return true;
        }
        let agent = self.agents.entry(agent_id(event)).or_default();
        match &*kind {
            "assistant" => agent.add_answer(payload),
            "compact_boundary" => agent.history.record_compaction(),
            "user" if !is_true(event, "isMeta") => agent.history.push(payload.raw()),
            // The model reads what the runtime adds, but it is no request of the user's.
            _ => agent.history.push(format!(r#"{{"role":"system","text":{}}}"#, payload.raw())),
        }
        true
    }

    fn finish(&mut self, done: &mut Vec<Body>) {
        let agents = mem::take(self).agents.into_values();
        done.extend(agents.map(|agent| agent.history.into_body("messages")));
    }
}

impl Agent {
    /// Each block of a message is an event, and a parallel call's result may come between two.
    fn add_answer(&mut self, message: Span<'_>) {
        let endpoint = Endpoint::of("POST", "", "/v1/messages").expect("a dialect has this path");
        let mut meter = Meter::new(endpoint.dialect);
        meter.body(message.raw().as_bytes());
        let report = meter.finish();
        // The runtime words its own errors as the model's.
        if report.model.as_deref() == Some("<synthetic>") {
            return;
        }
        let (id, History { model, messages }) = (text(message, "/id"), &mut self.history);
        *model = report.model.or(model.take());
        let (index, usage) = match self.latest.take() {
            Some((latest, index)) if id.as_deref() == Some(&latest) => {
                let earlier = messages[index].usage.take();
                (index + 1, report.usage.or(earlier))
            }
            _ => (messages.len(), report.usage),
        };
        messages.insert(index, Message::new(message.raw(), usage));
        self.latest = id.map(|id| (id.into_owned(), index));
    }
}

fn agent_id(event: Span<'_>) -> String {
    let sidechain = || text(event, "/agentId").unwrap_or("sidechain".into());
    let id = text(event, "/parent_tool_use_id")
        .or_else(|| is_true(event, "isSidechain").then(sidechain));
    id.unwrap_or_default().into_owned()
}

fn is_true(event: Span<'_>, name: &str) -> bool {
    event.get(name).is_some_and(|value| value.raw() == "true")
}
