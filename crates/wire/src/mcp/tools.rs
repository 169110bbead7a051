//! Lists of tools, and the capability that says a server has them.

use std::borrow::Cow;

use weir_json::Span;
use weir_json::splice::{array, with_members};

use super::read_more::definition;
use crate::fields::{elements, is_true};

/// Each tool in the result of `tools/list`, with its name.
pub fn listed_tools(result: Span<'_>) -> impl Iterator<Item = (Cow<'_, str>, Span<'_>)> {
    let tools = elements(result.get("tools"));
    tools.filter_map(|tool| Some((tool.get("name")?.as_str()?, tool)))
}

/// Weir's changes to one page of a list of tools.
#[derive(Clone, Copy, Debug)]
pub struct ListEdit<'a> {
    /// Add `read_more` under this name.
    pub read_more: Option<&'a str>,
    /// Remove each `outputSchema`, which a page could not satisfy.
    pub strips_schemas: bool,
}

impl ListEdit<'_> {
    /// The `result` of `tools/list`, edited.
    pub fn apply(self, result: Span<'_>) -> Option<String> {
        let tools = result.get("tools").filter(|tools| tools.is_array())?;
        let tools = tools.elements().map(|tool| match tool.get("outputSchema") {
            Some(_) if self.strips_schemas => with_members(tool, &[("outputSchema", None)]),
            _ => tool.raw().to_owned(),
        });
        Some(uncached(result, "tools", &array(tools.chain(self.read_more.map(definition)))))
    }
}

/// The result of `tools/list` for a server without tools: `read_more`, and Weir's `others`.
pub fn only_read_more(name: &str, others: Vec<String>, stateless: bool) -> String {
    let caching =
        if stateless { r#","resultType":"complete","ttlMs":0,"cacheScope":"private""# } else { "" };
    format!(r#"{{"tools":{}{caching}}}"#, array([definition(name)].into_iter().chain(others)))
}

/// The result of a handshake with the tools capability that Weir needs, unless it has that already.
/// `adds_tools` declares tools for a server that has none, and `notifies` declares `listChanged`.
pub fn with_tools_capability(result: Span<'_>, adds_tools: bool, notifies: bool) -> Option<String> {
    let capabilities = result.get("capabilities").filter(|all| all.is_object())?;
    let tools = match capabilities.get("tools").filter(|tools| tools.is_object()) {
        Some(tools) if notifies && !is_true(tools.get("listChanged")) => {
            with_members(tools, &[("listChanged", Some("true"))])
        }
        None if adds_tools => (if notifies { r#"{"listChanged":true}"# } else { "{}" }).to_owned(),
        _ => return None,
    };
    Some(uncached(result, "capabilities", &with_members(capabilities, &[("tools", Some(&tools))])))
}

/// `result` with `json` as its member `name`. The mode may change at any time, so no client may
/// cache what depends on it.
fn uncached(result: Span<'_>, name: &str, json: &str) -> String {
    with_members(result, &[(name, Some(json)), ("ttlMs", result.get("ttlMs").map(|_| "0"))])
}
