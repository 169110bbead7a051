//! Lists of tools, and the capability that says a server has them.

use std::borrow::Cow;

use weir_json::Span;
use weir_json::splice::{array, with_members};

use super::read_more::definition;
use crate::fields::elements;

/// Each tool in the result of `tools/list`, with its name.
pub fn listed_tools(result: Span<'_>) -> impl Iterator<Item = (Cow<'_, str>, Span<'_>)> {
    let tools = elements(result.get("tools"));
    tools.filter_map(|tool| Some((tool.get("name")?.as_str()?, tool)))
}

/// The result of `tools/list` with no `outputSchema`, which a page could not satisfy, and with
/// `read_more` added under `name`, if one is given.
pub fn with_read_more(result: Span<'_>, name: Option<&str>) -> Option<String> {
    let tools = result.get("tools").filter(|tools| tools.is_array())?;
    let stripped = tools.elements().map(|tool| match tool.get("outputSchema") {
        Some(_) => with_members(tool, &[("outputSchema", None)]),
        None => tool.raw().to_owned(),
    });
    Some(with_members(result, &[("tools", Some(&array(stripped.chain(name.map(definition)))))]))
}

/// The result of `tools/list` for a server without tools: `read_more`, and Weir's `others`.
pub fn only_read_more(name: &str, others: Vec<String>, stateless: bool) -> String {
    let caching =
        if stateless { r#","resultType":"complete","ttlMs":0,"cacheScope":"private""# } else { "" };
    format!(r#"{{"tools":{}{caching}}}"#, array([definition(name)].into_iter().chain(others)))
}

/// The result of a handshake with the tools capability added, unless the server declares it.
pub fn with_tools_capability(result: Span<'_>) -> Option<String> {
    let capabilities =
        result.get("capabilities").filter(|all| all.is_object() && all.get("tools").is_none())?;
    let capabilities = with_members(capabilities, &[("tools", Some("{}"))]);
    Some(with_members(result, &[("capabilities", Some(&capabilities))]))
}
