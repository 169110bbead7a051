//! Lists of tools, and the capability that says a server has them.

use std::borrow::Cow;

use weir_json::Span;
use weir_json::splice::{array, with_members};

use super::read_more::{ReadMoreTool, definition};
use crate::fields::{elements, is_true};

/// The longest `ttlMs` that an edited result keeps. A change of mode itself takes about as long to spread.
const MAX_TTL_MS: f64 = 1000.0;

/// Each tool in the result of `tools/list`, with its name.
pub fn listed_tools(result: Span<'_>) -> impl Iterator<Item = (Cow<'_, str>, Span<'_>)> {
    let tools = elements(result.get("tools"));
    tools.filter_map(|tool| Some((tool.get("name")?.as_str()?, tool)))
}

/// Weir's changes to one page of a list of tools.
#[derive(Clone, Copy, Debug)]
pub struct ListEdit<'a> {
    /// Add `read_more`.
    pub read_more: Option<ReadMoreTool<'a>>,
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
pub fn only_read_more(tool: ReadMoreTool<'_>, others: Vec<String>, stateless: bool) -> String {
    let caching =
        if stateless { r#","resultType":"complete","ttlMs":0,"cacheScope":"private""# } else { "" };
    format!(r#"{{"tools":{}{caching}}}"#, array([definition(tool)].into_iter().chain(others)))
}

/// The result of a handshake with the tools capability, unless it has that already. `notifies` declares
/// `listChanged` too.
pub fn with_tools_capability(result: Span<'_>, notifies: bool) -> Option<String> {
    let capabilities = result.get("capabilities").filter(|all| all.is_object())?;
    let tools = match capabilities.get("tools").filter(|tools| tools.is_object()) {
        Some(tools) if notifies && !declares_list_changed(result) => {
            with_members(tools, &[("listChanged", Some("true"))])
        }
        Some(_) => return None,
        None => (if notifies { r#"{"listChanged":true}"# } else { "{}" }).to_owned(),
    };
    Some(uncached(result, "capabilities", &with_members(capabilities, &[("tools", Some(&tools))])))
}

/// Whether the `result` of a handshake says that the list of tools may change.
pub fn declares_list_changed(result: Span<'_>) -> bool {
    is_true(result.pointer("/capabilities/tools/listChanged"))
}

/// `result` with `json` as its member `name`. The mode may change at any time, so no client may
/// cache what depends on it for long.
fn uncached(result: Span<'_>, name: &str, json: &str) -> String {
    let is_short = |ttl: &str| ttl.parse().is_ok_and(|ms: f64| ms <= MAX_TTL_MS);
    let ttl = result.get("ttlMs").map(|ttl| if is_short(ttl.raw()) { ttl.raw() } else { "0" });
    with_members(result, &[(name, Some(json)), ("ttlMs", ttl)])
}
