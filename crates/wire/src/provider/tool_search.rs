//! The result of a tool search that the client ran: the definitions of the tools to load.
//!
//! A provider takes only whole definitions there, so no ordinary page can replace them.

use weir_json::Span;
use weir_json::splice::{array, quoted, with_members};

use super::tool_result::ToolResult;

/// The room that the notice's entry needs, with its token.
const NOTICE_BYTES: usize = 400;

pub(super) fn read<'a>(tools: Span<'a>, definition_members: &'static str) -> ToolResult<'a> {
    let mut result = ToolResult::new(tools, write_page);
    result.tool = Some("tool_search".to_owned());
    (result.loads_tools, result.definition_members) = (true, definition_members);
    result.parts.read(tools);
    result
}

/// The page is the JSON that [`ToolResult::tools_within`] made.
fn write_page(_result: &ToolResult<'_>, page: &str, _keep_media: bool) -> String {
    serde_json::from_str(page).unwrap_or_else(|_| "[]".to_owned())
}

impl ToolResult<'_> {
    /// The page of a tool search: the definitions that fit in `bytes` and `items`, in their order,
    /// and an entry that tells of the others. `None` for any other result.
    pub fn tools_within(&self, bytes: usize, items: usize, token: Option<&str>) -> Option<String> {
        let (tools, members) = (self.loads_tools.then_some(self.payload)?, self.definition_members);
        let mut selection =
            Selection { bytes: bytes.saturating_sub(NOTICE_BYTES), items, loaded: 0, found: 0 };
        let mut entries = selection.take_all(tools);
        let Selection { loaded, found, .. } = selection;
        let reference = token.map(|token| format!(" Reference: {token}")).unwrap_or_default();
        let notice = quoted(&format!(
            "[weir: This is no tool; do not call it. The search found {found} tools, and {loaded} \
             fit. To load another, search for it alone.{reference}]"
        ));
        // The tools of several searches are loaded together, so each notice needs its own name.
        let name = hex::encode(&self.fingerprint()[..4]);
        entries.push(format!(
            r#"{{"type":"function","name":"weir_notice_{name}","description":{notice},"parameters":{{"type":"object","properties":{{}}}}{members}}}"#
        ));
        Some(array(entries))
    }
}

/// The room that is left, and the tools seen so far.
struct Selection {
    bytes: usize,
    items: usize,
    loaded: usize,
    found: usize,
}

impl Selection {
    fn take_all(&mut self, tools: Span<'_>) -> Vec<String> {
        tools.elements().filter_map(|tool| self.take(tool)).collect()
    }

    fn take(&mut self, tool: Span<'_>) -> Option<String> {
        if let Some(members) = tool.get("tools").filter(|members| members.is_array()) {
            return self.take_namespace(tool, members);
        }
        self.found += 1;
        self.bytes =
            self.bytes.checked_sub(tool.raw().len() + 1).filter(|_| self.loaded < self.items)?;
        self.loaded += 1;
        Some(tool.raw().to_owned())
    }

    fn take_namespace(&mut self, namespace: Span<'_>, members: Span<'_>) -> Option<String> {
        let before = self.bytes;
        let frame = namespace.raw().len() - members.raw().len() + "[],".len();
        self.bytes = before.saturating_sub(frame);
        let taken = self.take_all(members);
        if taken.is_empty() {
            self.bytes = before;
            return None;
        }
        Some(with_members(namespace, &[("tools", Some(&array(taken)))]))
    }
}
