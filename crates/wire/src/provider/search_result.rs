//! A page that replaces search results is a search result too, so that the model can still cite it.

use weir_json::Span;

use super::tool_result::{Apart, ToolResult};
use crate::fields::is_true;
use crate::parts::MAX_LABEL_BYTES;

/// The source, title and citations of a page that replaces this many `blocks`, of which `first` is
/// the first search result. `None` if the page is plain text, as it must be in a failed result.
pub(super) fn page_members(
    result: &ToolResult<'_>,
    first: Option<Span<'_>>,
    blocks: usize,
) -> Option<String> {
    let first = first.filter(|_| !result.failed && result.apart != Apart::Media)?;
    // A page of several blocks must not be cited as the first of them.
    let own = |name| {
        let is_short = |it: &Span<'_>| it.is_string() && it.raw().len() <= MAX_LABEL_BYTES;
        first.get(name).filter(|it| blocks == 1 && is_short(it)).map(Span::raw)
    };
    let source = own("source").unwrap_or(r#""weir:page""#);
    let title = own("title").unwrap_or(r#""Search results""#);
    let is_cited = is_true(first.pointer("/citations/enabled"));
    let citations = if is_cited { r#","citations":{"enabled":true}"# } else { "" };
    Some(format!(r#""source":{source},"title":{title}{citations}"#))
}
