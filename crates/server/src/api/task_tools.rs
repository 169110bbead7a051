//! An orchestrator's routes, as tools of Weir's MCP server.

use serde_json::{Value, json};
use weir_json::{Span, splice};
use weir_pipeline::{
    Blocking, ContinueVia, Orchestrator, Pipeline, Seam, SessionError, TaskCommand,
};
use weir_session::Refusal;
use weir_store::SessionKey;
use weir_wire::mcp::READ_MORE;

use crate::problem::Problem;
use crate::requester::{MAX_ID_BYTES, Requester};

const PLAN: &str =
    "Submits tasks for sub-agents: one small task, or a graph of them. Returns the parent_key.";
const TASKS: &str = "Shows each task's state, use and report, or one task's.";
const START: &str = "Starts a task's clock. Call it before you start its sub-agent.";
const REPORT: &str = "For a sub-agent: hands back its result, with evidence.";
const VERIFY: &str = "For the parent: accepts or rejects a report, after checking it.";
const POSTMORTEM: &str = "For the parent: replaces a task that timed out or spent its budget with tasks of another scope.";

/// Each tool's entry in `tools/list`, as JSON.
pub(super) fn definitions() -> Vec<String> {
    let text = |description: &str| json!({"type": "string", "description": description});
    let texts = |description: &str| json!({"type": "array", "items": {"type": "string"}, "description": description});
    let count = json!({"type": "integer", "minimum": 0});
    let phases = json!({"type": "array", "items": {"enum": ["discovery", "derivation", "review"]}});
    let sizing = object(
        &json!({"domains": count, "artifacts": count, "bytes": count, "calls": count, "tree_search": {"type": "boolean"}, "phases": phases}),
        &[],
    );
    let task = json!({
        "id": text("Also its agent's Weir-Agent"), "goal": text("What to achieve"), "boundaries": text("What to leave alone"),
        "output": text("What to hand back"), "sizing": sizing, "type": text("code, research or test"),
        "context": text("What it needs to know"), "depends_on": texts("Tasks to be verified first"),
        "precedent": text("A verified task of like size"),
    });
    let tasks = json!({"type": "array", "items": object(&task, &["type", "context", "depends_on", "precedent"])});
    let (id, key) = (text("The task's id"), text("From the plan. Never give it to a child."));
    let causes = [
        "oversized_scope",
        "serial_dependency",
        "unbounded_collection",
        "external_latency",
        "test_duration",
        "provider_failure",
        "capacity_cap",
    ];

    let tool = |name: &str, description: &str, mut properties: Value, optional: &[&str]| {
        properties["session"] = text("The session's id, unless the connection names it");
        json!({"name": name, "description": description, "inputSchema": object(&properties, &[optional, &["session"]].concat())}).to_string()
    };
    let report = json!({"task": id, "result": text("What came of it"), "evidence": texts("Where it can be checked"),
        "details": text("More"), "risks": text("What may be wrong"), "next_step": text("What should follow")});
    let checks = json!({"task": id, "parent_key": key, "checks": texts("What you checked"), "passed": {"type": "boolean"}});
    let postmortem = json!({"task": id, "parent_key": key, "cause": {"enum": causes}, "change": text("What is different"), "tasks": tasks});
    vec![
        tool("plan", PLAN, json!({"tasks": tasks}), &[]),
        tool("tasks", TASKS, json!({"task": id}), &["task"]),
        tool("start", START, json!({"task": id}), &[]),
        tool("report", REPORT, report, &["details", "risks", "next_step"]),
        tool("verify", VERIFY, checks, &[]),
        tool("postmortem", POSTMORTEM, postmortem, &[]),
    ]
}

fn object(properties: &Value, optional: &[&str]) -> Value {
    let names = properties.as_object().into_iter().flat_map(serde_json::Map::keys);
    let required: Vec<_> = names.filter(|name| !optional.contains(&name.as_str())).collect();
    json!({"type": "object", "properties": properties, "required": required})
}

/// The text of the tool's result, and whether that is an error. `None` if there is no such tool.
pub(super) fn call(
    pipeline: &Pipeline,
    io: Blocking,
    requester: &Requester,
    name: &str,
    arguments: Option<Span<'_>>,
) -> Option<(String, bool)> {
    let text = |key| {
        arguments?
            .get(key)?
            .as_str()
            .filter(|text| !text.is_empty() && text.len() <= MAX_ID_BYTES)
            .map(String::from)
    };
    let task = text("task");
    let command = match (name, task) {
        ("plan", _) => TaskCommand::Plan,
        ("tasks", None) => TaskCommand::List,
        ("tasks", Some(id)) => TaskCommand::Show(id),
        ("start", id) => TaskCommand::Start(id.unwrap_or_default()),
        ("report", id) => TaskCommand::Report(id.unwrap_or_default()),
        ("verify", id) => TaskCommand::Verify(id.unwrap_or_default()),
        ("postmortem", id) => TaskCommand::Postmortem(id.unwrap_or_default()),
        _ => return None,
    };
    let continue_via = ContinueVia::Tool(READ_MORE.to_owned());
    let body = arguments
        .map(|arguments| splice::without(arguments, &["session", "task"]))
        .unwrap_or_default();
    let session = requester.session.clone().or_else(|| text("session"));
    let unnamed = || SessionError::from(Refusal::Malformed("session: name the session".to_owned()));
    let answer = session.ok_or_else(unnamed).and_then(|id| {
        let session = SessionKey { caller: requester.caller.clone(), id };
        let from = Orchestrator { session, agent: requester.agent.clone() };
        let arrival = (Seam::Mcp, continue_via.clone());
        pipeline.blocking_task_command(io, arrival, &from, &command, body.as_bytes())
    });
    let is_error = answer.is_err();
    let text = answer.unwrap_or_else(|error| Problem::from(error).to_string());
    // A list of many reports, or of many errors, is a result like any other.
    let call = requester.call(Seam::Mcp, "weir", name);
    Some((pipeline.blocking_cap(io, call, text, continue_via), is_error))
}
