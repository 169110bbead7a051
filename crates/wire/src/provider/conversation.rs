//! Pairs the tool results in a conversation with their calls.

use std::borrow::Cow;
use std::collections::HashMap;

use sha2::{Digest, Sha256};
use weir_json::Span;

use super::fingerprint::hash_value;
use super::tool_result::ToolResult;
use crate::fields::text;

/// What a dialect has found in a request so far.
#[derive(Debug, Default)]
pub struct Conversation<'a> {
    tools_by_call: HashMap<Cow<'a, str>, String>,
    /// The hash of the parts so far. Only a result without an id needs it, so parts wait in `unhashed`.
    history: Sha256,
    unhashed: Vec<Span<'a>>,
    pub(super) results: Vec<ToolResult<'a>>,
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
        self.tools_by_call.extend(id.zip(call.and_then(qualified_name)));
    }

    /// The tool is the one that the call names, or else `holder`, or else `result` itself.
    pub(super) fn add_result(
        &mut self,
        id: Option<Cow<'a, str>>,
        holder: Span<'a>,
        mut result: ToolResult<'a>,
    ) {
        let called = id.as_ref().and_then(|id| self.tools_by_call.get(id).cloned());
        result.tool = called.or_else(|| qualified_name(holder)).or(result.tool);
        result.call_id = id;
        let Some(mut result) = result.finish(holder) else { return };
        if result.call_id.is_none() {
            // What follows a result changes from turn to turn, and what precedes it does not.
            self.unhashed.drain(..).for_each(|part| hash_value(part, &mut self.history));
            result.history = Some(self.history.clone().finalize().into());
        }
        self.results.push(result);
    }
}

/// A tool's name, after its namespace if it has one.
pub(super) fn qualified_name(call: Span<'_>) -> Option<String> {
    let name = text(call, "name")?;
    let Some(namespace) = text(call, "namespace") else { return Some(name.into_owned()) };
    Some(format!("{}__{name}", namespace.trim_end_matches('_')))
}
