//! The tools that a request offers.

use std::borrow::Cow;

use weir_json::Span;

use crate::fields::{either, text};

/// A runtime's web search is a side call whose one tool the provider runs. Gateways take any
/// provider's name for that tool in any dialect.
pub(super) fn is_hosted(tool: Span<'_>) -> bool {
    let kind = text(tool, "type").unwrap_or_default();
    kind.starts_with("web_search")
        || kind.starts_with("web_fetch")
        || matches!(&*kind, "google_search" | "url_context")
        || ["googleSearch", "urlContext"].iter().any(|key| tool.get(key).is_some())
}

/// Adds the definition of `tool`, or of each tool in it if it is a group.
pub(super) fn collect<'a>(tool: Span<'a>, definitions: &mut Vec<Span<'a>>) {
    let declarations = || either(tool, "functionDeclarations", "function_declarations");
    if let Some(group) = tool.get("tools").or_else(declarations) {
        return group.elements().for_each(|tool| collect(tool, definitions));
    }
    definitions.push(tool.get("function").or_else(|| tool.get("custom")).unwrap_or(tool));
}

pub(super) fn name(definition: Span<'_>) -> Option<Cow<'_, str>> {
    text(definition, "name")
}
