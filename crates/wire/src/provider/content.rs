//! The usual payload of a tool result: a string, or a list of typed blocks.
//!
//! Gateways pass one provider's blocks in another's dialect, so every dialect reads every type.

use std::borrow::Cow;

use weir_json::Span;
use weir_json::splice::array;

use super::members::Media;
use super::search_result;
use super::tool_result::ToolResult;
use crate::fields::{elements, has_type, text};

/// A `document` is media unless its source is text.
const MEDIA_TYPES: [&str; 7] =
    ["document", "image", "image_url", "input_image", "file", "input_file", "input_audio"];

/// A tool search returns a handful of references. Any past this many count as text.
const MAX_REFERENCES: usize = 64;

/// Clients move these from block to block between turns, so they are no part of a result's identity.
pub(super) const CACHE_MARKS: [&str; 2] = ["cache_control", "prompt_cache_breakpoint"];

pub(super) const MAX_MARK_BYTES: usize = 256;

pub(super) fn read(payload: Span<'_>) -> ToolResult<'_> {
    let mut result = ToolResult::new(payload, write_text_page);
    if payload.is_array() {
        result.parts.enter(payload);
        payload.elements().for_each(|block| read_block(block, &mut result));
    } else {
        result.parts.read(payload);
    }
    result
}

/// Reads the member `name` of `holder`, which need not have it.
pub(super) fn read_member<'a>(holder: Span<'a>, name: &'static str) -> ToolResult<'a> {
    holder
        .get(name)
        .map_or_else(|| ToolResult::without_payload(holder, name, write_text_page), read)
}

fn read_block<'a>(block: Span<'a>, result: &mut ToolResult<'a>) {
    let read_captions = |result: &mut ToolResult<'a>| {
        let captions = ["title", "context"].into_iter().filter_map(|name| block.get(name));
        captions.for_each(|caption| result.parts.read(caption));
    };
    let has_room = block.raw().len() <= 512 && result.references.len() < MAX_REFERENCES;
    let readable = match (&*text(block, "type").unwrap_or_default(), block.get("source")) {
        ("tool_reference", _) if has_room => {
            result.parts.enter(block);
            return result.references.push(block);
        }
        ("document", Some(source)) if has_type(source, "text") => {
            read_captions(result);
            source.get("data")
        }
        ("document", Some(source)) if has_type(source, "content") => {
            read_captions(result);
            let content = source.get("content");
            if content.is_some_and(Span::is_array) {
                return elements(content).for_each(|block| read_block(block, result));
            }
            content
        }
        ("search_result", source) => {
            read_captions(result);
            for text in elements(block.get("content")) {
                result.parts.read_labelled(text.get("text").unwrap_or(text), source);
            }
            return;
        }
        (kind, _) if MEDIA_TYPES.contains(&kind) => return result.read_media(block),
        ("audio" | "video", _) if Media(block).media_type().is_some() => {
            return result.read_media(block);
        }
        ("browser_state" | "encrypted_content", _) if block.get("text").is_none() => {
            result.note_typed_block(block);
            None
        }
        _ => block.get("text"),
    };
    result.parts.read(readable.unwrap_or(block));
}

fn write_text_page(result: &ToolResult<'_>, page: &str, keep_media: bool) -> String {
    write_page("text", result, page, keep_media)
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
    // Attachments stay where they are, outside the payload.
    let is_inside = |block: &&Span<'_>| result.payload.range().contains(&start(block));
    let media = result.media.iter().filter(|_| keep_media).filter(is_inside);
    let mut kept: Vec<_> = result.references.iter().chain(media).copied().collect();
    kept.extend(result.typed_blocks(keep_media));
    kept.sort_by_key(start);
    let blocks = result.payload.elements();
    let replaced: Vec<_> =
        blocks.filter(|block| kept.binary_search_by_key(&start(block), start).is_err()).collect();
    let mark = |name| {
        let last = replaced.iter().rev().find_map(|block| block.get(name))?;
        // The mark of a block that was read whole has not been measured.
        let last = result.parts.keep(last).filter(|mark| mark.len() <= MAX_MARK_BYTES)?;
        Some(format!(r#","{name}":{last}"#))
    };
    let marks: String = CACHE_MARKS.into_iter().filter_map(mark).collect();
    let found = replaced.iter().copied().find(|&block| has_type(block, "search_result"));
    let block = match search_result::page_members(result, found, replaced.len()) {
        Some(members) => {
            let content = format!(r#""content":[{{"type":"text","text":{page}}}]"#);
            format!(r#"{{"type":"search_result",{members},{content}{marks}}}"#)
        }
        None => format!(r#"{{"type":"{text_type}","text":{page}{marks}}}"#),
    };
    let kept = kept.iter().map(|&block| result.parts.kept(block));
    let state = result.reduced_browser_state().map(Cow::from);
    array([Cow::from(block)].into_iter().chain(kept).chain(state))
}
