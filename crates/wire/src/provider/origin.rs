//! How Claude Code, Codex, OpenCode and Gemini CLI show which session and agent a request belongs to.

use weir_hash::Sha256;
use weir_json::{Document, Span};

use super::fingerprint::hash_value;
use super::request::Request;
use crate::fields;

/// Words in the `User-Agent` of Gemini CLI, which has another one inside VS Code.
const GEMINI_CLI: [&str; 2] = ["GeminiCLI", "proxy_client=geminicli"];

/// Words in the `User-Agent` of the other runtimes that do not mark every side call.
const UNMARKED_RUNTIMES: [&str; 2] = ["claude-cli/", "opencode/"];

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
    /// The client is a runtime whose main agent offers tools in every turn, and whose side calls
    /// offer none.
    pub expects_tools: bool,
}

impl Origin {
    /// Reads the headers, through `header`, and what the body adds to them.
    pub fn of(header: impl Fn(&str) -> Option<String>, request: Option<Request<'_>>) -> Self {
        let body = request.map(|request| request.root);
        let client = header("user-agent").unwrap_or_default();
        let is_client = |words: [&str; 2]| words.iter().any(|word| client.contains(word));
        let origin = claude_code(&header, body)
            .or_else(|| open_code(&header))
            .or_else(|| codex(&header, body))
            .or_else(|| gemini_cli(request.filter(|_| is_client(GEMINI_CLI))?))
            .unwrap_or_default();
        // Claude Code's hint header says what a request is, even if the user has turned tools off.
        let is_marked = header("x-claude-code-request-class").is_some();
        let expects_tools = !is_marked && (is_client(GEMINI_CLI) || is_client(UNMARKED_RUNTIMES));
        Self { expects_tools, ..origin }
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
        ..Origin::default()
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
        || embedded(turn.as_deref(), "request_kind").is_some_and(|kind| kind != "turn")
        || embedded(turn.as_deref(), "thread_source").is_some_and(|it| it == "thread_title");
    let agent = thread.filter(|thread| is_child && Some(thread) != session.as_ref());
    let is_codex = session.is_some() || agent.is_some() || auxiliary;
    is_codex.then_some(Origin { session, agent, parent, auxiliary, ..Origin::default() })
}

/// Gemini CLI names no agent. Only its sub-agents have the tool `complete_task`, and each is known
/// by its opening message.
fn gemini_cli(request: Request<'_>) -> Option<Origin> {
    request.tool_names().iter().find(|&name| name == "complete_task")?;
    let mut hash = Sha256::new();
    hash_value(request.body.pointer("/contents/0")?, &mut hash);
    let agent = format!("agent-{}", hex::encode(&hash.finalize()[..6]));
    Some(Origin { agent: Some(agent), ..Origin::default() })
}
