//! How Claude Code, Codex and OpenCode say which session and agent a request belongs to.

use weir_json::{Document, Span};

use super::request::Request;
use crate::fields;

/// What a runtime says of a request.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Origin {
    /// The whole session. OpenCode names none for a sub-agent, whose parents lead to it.
    pub session: Option<String>,
    /// The sub-agent. None is the main agent.
    pub agent: Option<String>,
    /// The agent that started this one, if the runtime says.
    pub parent: Option<String>,
    /// The agent's type, in the runtime's words.
    pub kind: Option<String>,
    /// The request is the runtime's own work, such as a title or a summary, and no agent's turn.
    pub auxiliary: bool,
}

impl Origin {
    /// Reads the headers, through `header`, and what the body adds to them.
    pub fn of(header: impl Fn(&str) -> Option<String>, request: Option<Request<'_>>) -> Self {
        let body = request.map(|request| request.root);
        claude_code(&header, body)
            .or_else(|| open_code(&header))
            .or_else(|| codex(&header, body))
            .unwrap_or_default()
    }
}

fn text(object: Option<Span<'_>>, name: &str) -> Option<String> {
    fields::text(object?, name).map(Into::into)
}

/// A member of the JSON object that a runtime has put in a string.
fn embedded(json: Option<&str>, name: &str) -> Option<String> {
    text(Some(Document::parse(json?.as_bytes())?.root()), name)
}

fn claude_code(header: &impl Fn(&str) -> Option<String>, body: Option<Span<'_>>) -> Option<Origin> {
    let in_body = || embedded(text(body?.get("metadata"), "user_id").as_deref(), "session_id");
    let session = header("x-claude-code-session-id").or_else(in_body);
    let (agent, class) = (header("x-claude-code-agent-id"), header("x-claude-code-request-class"));
    (session.is_some() || agent.is_some() || class.is_some()).then(|| Origin {
        session,
        agent,
        parent: header("x-claude-code-parent-agent-id"),
        kind: header("x-claude-code-agent-type"),
        auxiliary: matches!(class.as_deref(), Some("auxiliary" | "compaction")),
    })
}

fn open_code(header: &impl Fn(&str) -> Option<String>) -> Option<Origin> {
    let id = ["x-opencode-session-id", "x-opencode-session", "x-session-id", "x-session-affinity"]
        .into_iter()
        .find_map(header)?;
    match ["x-opencode-parent-session-id", "x-parent-session-id"].into_iter().find_map(header) {
        None => Some(Origin { session: Some(id), ..Origin::default() }),
        parent => Some(Origin { agent: Some(id), parent, ..Origin::default() }),
    }
}

fn codex(header: &impl Fn(&str) -> Option<String>, body: Option<Span<'_>>) -> Option<Origin> {
    let metadata = body.and_then(|body| body.get("client_metadata"));
    let field = |name: &str| text(metadata, name).or_else(|| header(name));
    let turn = field("x-codex-turn-metadata");
    let thread = field("thread_id").or_else(|| header("thread-id"));
    let parent =
        field("x-codex-parent-thread-id").or_else(|| embedded(turn.as_deref(), "parent_thread_id"));
    let subagent = field("x-openai-subagent");
    let is_child = parent.is_some() || subagent.is_some();

    // On the root thread the header may hold a cache key, but there the thread is the session.
    let in_header = || header("session-id").or_else(|| header("session_id"));
    let session = text(metadata, "session_id")
        .or_else(|| if is_child { in_header() } else { thread.clone().or_else(in_header) });
    let auxiliary = subagent.is_some_and(|kind| kind != "collab_spawn")
        || embedded(turn.as_deref(), "request_kind").is_some_and(|kind| kind != "turn");
    let agent = thread.filter(|thread| is_child && Some(thread) != session.as_ref());
    let is_codex = session.is_some() || agent.is_some() || auxiliary;
    is_codex.then_some(Origin { session, agent, parent, kind: None, auxiliary })
}
