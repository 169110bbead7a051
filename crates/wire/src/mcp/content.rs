//! Makes one document of a result's blocks and its structured copy, so that one budget covers all.

use serde_json::Value;
use weir_json::{Document, Span};

use crate::blocks::{Block, arranged, as_json, joined};
use crate::fields::only_member;

/// Two larger copies that are spelled differently count as different, rather than be built in memory.
const MAX_COMPARED_BYTES: usize = 4 * 1024 * 1024;

/// `content` is the result's own list of blocks. A lone block's text is taken out of `blocks`.
pub(super) fn compose(
    blocks: &mut Vec<Block<'_>>,
    content: Option<Span<'_>>,
    structured: Option<Span<'_>>,
    as_text: bool,
) -> String {
    // SDKs wrap a value that is not an object in one with a single member.
    let wrapped = structured.and_then(only_member);
    // The usual large result is one block, perhaps with a structured copy. Its text is moved, not cloned.
    if let [only] = &blocks[..]
        && (structured.is_none() || wrapped.is_some_and(|copy| copy.raw() == only.source.raw()))
    {
        return blocks.swap_remove(0).text.into_string();
    }
    let is_list =
        wrapped.is_some_and(|list| blocks.len() > 1 && list.elements().count() == blocks.len());
    let readable = if as_text { joined(blocks) } else { arranged(blocks, is_list) };

    let Some(structured) = structured else { return readable };
    let is_copy = |value: Span<'_>| {
        repeats(value, blocks, &readable)
            || (value.is_array() && content.is_some_and(|list| same_json(value, list.raw())))
    };
    if is_copy(structured) || wrapped.is_some_and(is_copy) {
        readable
    } else if readable.is_empty() {
        structured.raw().to_owned()
    } else if as_text {
        format!("{readable}\n{}", structured.raw())
    } else {
        format!(r#"{{"content":{},"structuredContent":{}}}"#, as_json(&readable), structured.raw())
    }
}

/// Whether `value` holds nothing that the blocks do not.
fn repeats(value: Span<'_>, blocks: &[Block<'_>], readable: &str) -> bool {
    let is_block = |value: Span<'_>, block: &Block<'_>| {
        value.raw() == block.source.raw()
            || value.raw() == &*block.text
            || value
                .as_str()
                .map_or_else(|| same_json(value, &block.text), |text| text == *block.text)
    };
    let elements = value.elements();
    matches!(blocks, [only] if is_block(value, only))
        || (value.is_array()
            && elements.clone().count() == blocks.len()
            && elements.zip(blocks).all(|(element, block)| is_block(element, block)))
        || (blocks.len() > 1 && same_json(value, readable))
}

fn same_json(value: Span<'_>, text: &str) -> bool {
    let Some(document) = Document::parse(text.as_bytes()) else { return false };
    let parsed = |json: &str| {
        (json.len() <= MAX_COMPARED_BYTES).then(|| serde_json::from_str::<Value>(json).ok())?
    };
    value.compact() == document.root().compact()
        || parsed(text).is_some_and(|text| Some(text) == parsed(value.raw()))
}
