//! Finds the tool results in a conversation.

use std::borrow::Cow;
use std::collections::HashMap;

use sha2::{Digest, Sha256};
use weir_cut::Span;

use super::Dialect;
use super::request::{either, is_true};

mod content;

use self::content::Shape;
pub use self::content::ToolResult;

pub(super) fn find(dialect: Dialect, body: Span<'_>) -> Vec<ToolResult<'_>> {
    let list = match dialect {
        Dialect::Chat | Dialect::Messages => body.get("messages"),
        Dialect::Responses => body.get("input"),
        Dialect::Gemini => body.get("contents"),
    };
    let Some(list) = list else { return Vec::new() };
    let mut finder = Finder {
        list,
        names: HashMap::new(),
        history: Sha256::new(),
        hashed: 0,
        found: Vec::new(),
    };
    for entry in each(Some(list)) {
        match dialect {
            Dialect::Chat => finder.chat(entry),
            Dialect::Responses => finder.responses(entry),
            Dialect::Messages => {
                each(entry.get("content")).for_each(|block| finder.messages(block));
            }
            Dialect::Gemini => each(entry.get("parts")).for_each(|part| finder.gemini(part)),
        }
    }
    finder.found
}

/// The elements of a list. Gemini takes a lone object for a list of one.
fn each(list: Option<Span<'_>>) -> impl Iterator<Item = Span<'_>> {
    list.into_iter().flat_map(|list| list.elements().chain(list.is_object().then_some(list)))
}

fn text<'a>(object: Span<'a>, name: &str) -> Option<Cow<'a, str>> {
    object.get(name)?.as_str().filter(|text| !text.is_empty())
}

/// A tool's name, after its namespace if it has one.
pub(super) fn qualified_name(call: Span<'_>) -> Option<String> {
    let name = text(call, "name")?;
    Some(text(call, "namespace").map_or_else(
        || name.to_string(),
        |space| format!("{}__{name}", space.trim_end_matches('_')),
    ))
}

struct Finder<'a> {
    list: Span<'a>,
    /// The tool of each call so far.
    names: HashMap<Cow<'a, str>, String>,
    /// A hash of the first `hashed` bytes of the list.
    history: Sha256,
    hashed: usize,
    found: Vec<ToolResult<'a>>,
}

impl<'a> Finder<'a> {
    fn chat(&mut self, message: Span<'a>) {
        for call in each(message.get("tool_calls")) {
            self.call(text(call, "id"), call.get("function").or_else(|| call.get("custom")));
        }
        if message.get("role").is_some_and(|role| role.is("tool") || role.is("function")) {
            self.result(
                message,
                text(message, "tool_call_id"),
                message.get("content"),
                Shape::Blocks("text"),
            );
        }
    }

    fn responses(&mut self, item: Span<'a>) {
        let Some(kind) = text(item, "type") else { return };
        let id = text(item, "call_id");
        let (payload, shape, built_in) = match &*kind {
            "function_call" | "custom_tool_call" => return self.call(id, Some(item)),
            "function_call_output" | "custom_tool_call_output" => {
                ("output", Shape::Blocks("input_text"), None)
            }
            "shell_call_output" => ("output", Shape::Shell, Some("shell")),
            "local_shell_call_output" => {
                ("output", Shape::Blocks("input_text"), Some("local_shell"))
            }
            "apply_patch_call_output" => {
                ("output", Shape::Blocks("input_text"), Some("apply_patch"))
            }
            "mcp_call" => ("output", Shape::Blocks("input_text"), None),
            "program_output" => ("result", Shape::Blocks("input_text"), Some("program")),
            _ => return,
        };
        if let Some(result) =
            self.result(item, id.or_else(|| text(item, "id")), item.get(payload), shape)
        {
            result.tool = result.tool.take().or(built_in.map(str::to_owned));
            result.failed |= item.get("status").is_some_and(|status| status.is("failed"));
        }
    }

    fn messages(&mut self, block: Span<'a>) {
        match text(block, "type").as_deref() {
            Some("tool_use") => self.call(text(block, "id"), Some(block)),
            Some("tool_result") => {
                if let Some(result) = self.result(
                    block,
                    text(block, "tool_use_id"),
                    block.get("content"),
                    Shape::Blocks("text"),
                ) {
                    result.failed = is_true(block.get("is_error"));
                }
            }
            _ => {}
        }
    }

    fn gemini(&mut self, part: Span<'a>) {
        let Some(reply) = either(part, "functionResponse", "function_response") else { return };
        let Some(response) = reply.get("response") else { return };
        // By convention the one member `output` or `error` holds the text.
        let mut members = response.members();
        let only_text = members
            .next()
            .map(|only| only.value)
            .filter(|value| value.raw().starts_with('"') && members.next().is_none());
        let (payload, shape) =
            only_text.map_or((response, Shape::Object), |text| (text, Shape::Blocks("text")));
        if let Some(result) = self.result(reply, text(reply, "id"), Some(payload), shape) {
            result.failed = response.get("error").is_some();
            result.attach(reply.get("parts"));
        }
    }

    fn call(&mut self, id: Option<Cow<'a, str>>, named: Option<Span<'a>>) {
        self.names.extend(id.zip(named.and_then(qualified_name)));
    }

    fn result(
        &mut self,
        holder: Span<'a>,
        id: Option<Cow<'a, str>>,
        payload: Option<Span<'a>>,
        shape: Shape,
    ) -> Option<&mut ToolResult<'a>> {
        let mut result = ToolResult::read(payload?, shape);
        result.tool = id
            .as_ref()
            .and_then(|id| self.names.get(id).cloned())
            .or_else(|| qualified_name(holder));
        if id.is_none() {
            // What follows a result changes from turn to turn, and what precedes it does not.
            let before = holder.range().start - self.list.range().start;
            self.history.update(&self.list.raw()[self.hashed..before]);
            self.hashed = before;
            result.history = Some(self.history.clone().finalize().into());
        }
        result.call_id = id;
        self.found.push(result);
        self.found.last_mut()
    }
}
