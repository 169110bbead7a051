//! The usual payload of a tool result: a string, or a list of typed blocks.
//!
//! Gateways pass one provider's blocks in another's dialect, so every dialect reads every type.

use weir_cut::Span;

use super::tool_result::ToolResult;
use crate::blocks::Block;
use crate::splice::array;

/// A tool search returns a handful of references. Any past this many count as text.
const MAX_REFERENCES: usize = 64;

/// Clients move these from block to block between turns, so they are no part of a result's identity.
const CACHE_MARKS: [&str; 2] = ["cache_control", "prompt_cache_breakpoint"];

pub(super) fn read(payload: Span<'_>) -> ToolResult<'_> {
    let mut result = ToolResult::new(payload, |result, page, keep_media| {
        write_page("text", result, page, keep_media)
    });
    if payload.is_array() {
        payload.elements().for_each(|block| read_block(block, &mut result));
    } else {
        result.blocks.push(Block::of(payload));
    }
    result
}

fn read_block<'a>(block: Span<'a>, result: &mut ToolResult<'a>) {
    let kind = block.get("type").and_then(Span::as_str).unwrap_or_default();
    let source = block.get("source").filter(|_| kind == "document");
    let is_source =
        |wanted| source.and_then(|source| source.get("type")).is_some_and(|kind| kind.is(wanted));
    // The title and the context of a PDF count as media.
    if kind == "search_result" || is_source("text") || is_source("content") {
        result.blocks.extend(
            ["title", "context"].into_iter().filter_map(|name| block.get(name)).map(Block::of),
        );
    }
    let readable = match &*kind {
        "tool_reference"
            if block.raw().len() <= 512 && result.references.len() < MAX_REFERENCES =>
        {
            return result.references.push(block);
        }
        "document" if is_source("text") => source.and_then(|source| source.get("data")),
        "document" if is_source("content") => {
            match source.and_then(|source| source.get("content")) {
                Some(inner) if inner.is_array() => {
                    return inner.elements().for_each(|block| read_block(block, result));
                }
                inner => inner,
            }
        }
        "document" | "image" | "image_url" | "input_image" | "file" | "input_file"
        | "input_audio" => return result.media.push(block),
        "search_result" => {
            let label = block.get("source").and_then(Span::as_str);
            let texts = block.get("content").into_iter().flat_map(Span::elements);
            let texts = texts.map(|text| Block {
                label: label.clone(),
                ..Block::of(text.get("text").unwrap_or(text))
            });
            return result.blocks.extend(texts);
        }
        _ => block.get("text"),
    };
    result.blocks.push(Block::of(readable.unwrap_or(block)));
}

/// Puts the page in a block of `text_type`, with the cache marks of the blocks that it replaces.
pub(super) fn write_page(
    text_type: &str,
    result: &ToolResult<'_>,
    page: &str,
    keep_media: bool,
) -> String {
    if !result.payload.is_array() {
        return page.to_owned();
    }
    let start = |block: &Span<'_>| block.range().start;
    let media = result.media.iter().filter(|_| keep_media);
    let mut kept: Vec<_> = result.references.iter().chain(media).copied().collect();
    kept.sort_by_key(start);
    let mark = |name| {
        let blocks = result.payload.elements();
        let replaced =
            blocks.filter(|block| kept.binary_search_by_key(&start(block), start).is_err());
        let last = replaced.filter_map(|block| block.get(name)).last()?;
        Some(format!(r#","{name}":{}"#, last.raw()))
    };
    let marks: String = CACHE_MARKS.into_iter().filter_map(mark).collect();
    let block = format!(r#"{{"type":"{text_type}","text":{page}{marks}}}"#);
    array([block.as_str()].into_iter().chain(kept.iter().map(|block| block.raw())))
}
