//! Pairs the tool results in a conversation with their calls.

use std::borrow::Cow;
use std::collections::HashMap;

use weir_hash::Sha256;
use weir_json::Span;

use super::fingerprint::hash_value;
use super::tool_result::ToolResult;
use crate::fields::text;

/// What a dialect has found in a request so far.
#[derive(Debug, Default)]
pub struct Conversation<'a> {
    calls: HashMap<Cow<'a, str>, KnownCall>,
    /// The hash of the parts so far. Only a result without an id needs it, so parts wait in `unhashed`.
    history: Sha256,
    unhashed: Vec<Span<'a>>,
    pub(super) results: Vec<ToolResult<'a>>,
}

#[derive(Debug)]
struct KnownCall {
    tool: Option<String>,
    is_from_script: bool,
}

impl<'a> Conversation<'a> {
    /// Gives each part to `read`, and then adds that part to the history.
    pub(super) fn walk(
        &mut self,
        parts: impl Iterator<Item = Span<'a>>,
        mut read: impl FnMut(Span<'a>, &mut Self),
    ) {
        for part in parts {
            read(part, self);
            self.unhashed.push(part);
        }
    }

    /// `call` is the object that names the tool.
    pub(super) fn add_call(&mut self, id: Option<Cow<'a, str>>, call: Option<Span<'a>>) {
        let known =
            |call| KnownCall { tool: qualified_name(call), is_from_script: is_from_script(call) };
        self.calls.extend(id.zip(call.map(known)));
    }

    /// The tool is the one that the call names, or else `holder`, or else `result` itself.
    pub(super) fn add_result(
        &mut self,
        id: Option<Cow<'a, str>>,
        holder: Span<'a>,
        mut result: ToolResult<'a>,
    ) {
        let call = id.as_ref().and_then(|id| self.calls.get(id));
        result.for_script =
            is_from_script(holder).then_some(true).or(call.map(|it| it.is_from_script));
        let called = call.and_then(|call| call.tool.clone());
        result.tool = called.or_else(|| qualified_name(holder)).or(result.tool);
        result.call_id = id;
        let Some(mut result) = result.finish(holder) else { return };
        if result.call_id.is_none() {
            // What follows a result changes from turn to turn, and what precedes it does not.
            self.unhashed.drain(..).for_each(|part| hash_value(part, &mut self.history));
            result.history = Some(self.history.clone().finalize());
        }
        self.results.push(result);
    }
}

/// Whether a call, or its result, names as its caller a script that the provider runs.
pub(super) fn is_from_script(item: Span<'_>) -> bool {
    let caller = item.get("caller").and_then(|caller| text(caller, "type"));
    caller.is_some_and(|kind| kind == "program" || kind.starts_with("code_execution_"))
}

/// A tool's name, after its namespace if it has one.
pub(super) fn qualified_name(call: Span<'_>) -> Option<String> {
    let name = text(call, "name")?;
    let Some(namespace) = text(call, "namespace") else { return Some(name.into_owned()) };
    Some(format!("{}__{name}", namespace.trim_end_matches('_')))
}
