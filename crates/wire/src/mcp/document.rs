//! Makes one document of a result's blocks and its structured copy, so that one budget covers all.

use serde_json::Value;
use weir_cut::{Document, Span};

use super::result::{Block, Carried};
use crate::splice::{array, object, quoted};

/// More blocks than this are a list of items, whatever they hold.
const FEW_BLOCKS: usize = 8;

/// Two larger copies that are spelled differently count as different, rather than be built in memory.
const LARGEST_TO_COMPARE: usize = 4 * 1024 * 1024;

pub(super) fn compose(carried: &Carried<'_>, as_text: bool) -> String {
    let blocks = &carried.blocks[..];
    // SDKs wrap a value that is not an object in one with a single member.
    let wrapped = carried.structured.and_then(|structured| {
        let mut members = structured.members();
        members.next().filter(|_| members.next().is_none()).map(|only| only.value)
    });
    let listed =
        wrapped.is_some_and(|list| blocks.len() > 1 && list.elements().count() == blocks.len());
    let readable = if as_text { joined(blocks) } else { arranged(blocks, listed) };

    let Some(structured) = carried.structured else { return readable };
    let is_copy = |value: Span<'_>| repeats(value, carried, &readable);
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

/// One block as it is, a list as an array, and JSON among a few texts as an object of them all.
fn arranged(blocks: &[Block<'_>], listed: bool) -> String {
    if let [only] = blocks {
        return only.text.to_string();
    }
    let is_object =
        |block: &Block<'_>| block.text.trim_start().starts_with('{') && is_json(&block.text);
    if listed || blocks.len() > FEW_BLOCKS || (!blocks.is_empty() && blocks.iter().all(is_object)) {
        return array(blocks.iter().map(item));
    }
    let total: usize = blocks.iter().map(|block| block.text.len()).sum();
    if blocks.iter().any(|block| block.text.len() * 2 > total && is_json(&block.text)) {
        return object(
            blocks
                .iter()
                .enumerate()
                .map(|(index, block)| format!(r#""block_{index}":{}"#, item(block))),
        );
    }
    joined(blocks)
}

fn joined(blocks: &[Block<'_>]) -> String {
    let part = |block: &Block<'_>| match &block.label {
        Some(label) if blocks.len() > 1 => format!("[{label}]\n{}", block.text),
        _ => block.text.to_string(),
    };
    blocks.iter().map(part).collect::<Vec<_>>().join("\n")
}

fn item(block: &Block<'_>) -> String {
    match &block.label {
        Some(label) => format!(r#"{{"from":{},"text":{}}}"#, quoted(label), as_json(&block.text)),
        None => as_json(&block.text),
    }
}

fn is_json(text: &str) -> bool {
    !text.starts_with('\u{feff}') && Document::parse(text.as_bytes()).is_some()
}

fn as_json(text: &str) -> String {
    if is_json(text) { text.trim().to_owned() } else { quoted(text) }
}

/// Whether `value` holds nothing that the blocks do not.
fn repeats(value: Span<'_>, carried: &Carried<'_>, readable: &str) -> bool {
    let blocks = &carried.blocks;
    let is_block = |value: Span<'_>, block: &Block<'_>| {
        value.raw() == block.source.raw()
            || value.raw() == block.text
            || value
                .as_str()
                .map_or_else(|| same_json(value, &block.text), |text| text == block.text)
    };
    let elements = value.elements();
    matches!(&blocks[..], [only] if is_block(value, only))
        || (value.is_array()
            && elements.clone().count() == blocks.len()
            && elements.zip(blocks).all(|(element, block)| is_block(element, block)))
        || carried.is_content(value)
        || (blocks.len() > 1 && same_json(value, readable))
}

pub(super) fn same_json(value: Span<'_>, text: &str) -> bool {
    let Some(document) = Document::parse(text.as_bytes()) else { return false };
    let parsed = |json: &str| {
        (json.len() <= LARGEST_TO_COMPARE).then(|| serde_json::from_str::<Value>(json).ok())?
    };
    value.compact() == document.root().compact()
        || parsed(text).is_some_and(|own| Some(own) == parsed(value.raw()))
}
