//! Converse's `toolResult`. Its blocks have no `type`, but one member that is named after their kind.

use std::borrow::Cow;

use weir_json::Span;
use weir_json::splice::array;

use crate::fields::elements;
use crate::provider::search_result;
use crate::provider::tool_result::ToolResult;

/// Room for the longest URI that Bedrock takes, and the bucket's owner.
const MAX_LOCATION_BYTES: usize = 1152;

pub(super) fn read(holder: Span<'_>) -> ToolResult<'_> {
    let mut result = match holder.get("content") {
        None => ToolResult::without_payload(holder, "content", write_page),
        Some(content) => {
            let mut result = ToolResult::new(content, write_page);
            if content.is_array() {
                result.parts.enter(content);
                content.elements().for_each(|block| read_block(block, &mut result));
            } else {
                result.parts.read(content);
            }
            result
        }
    };
    result.failed = holder.get("status").is_some_and(|status| status.is("error"));
    result
}

fn read_block<'a>(block: Span<'a>, result: &mut ToolResult<'a>) {
    let object = |name| block.get(name).filter(|it| it.is_object());
    let has_text = |document: &Span<'_>| {
        ["/source/text", "/source/content"].iter().any(|path| document.pointer(path).is_some())
    };
    if let Some(readable) = block.get("text").or_else(|| block.get("json")) {
        result.parts.read(readable);
    } else if let Some(found) = object("searchResult") {
        found.get("title").into_iter().for_each(|title| result.parts.read(title));
        read_texts(found.get("content"), found.get("source"), result);
    } else if let Some(document) = object("document").filter(has_text) {
        let texts = [document.get("context"), document.pointer("/source/text")];
        texts.into_iter().flatten().for_each(|text| result.parts.read(text));
        read_texts(document.pointer("/source/content"), None, result);
    } else if let Some(media) = ["image", "video", "document"].into_iter().find_map(object) {
        read_media(block, media, result);
    } else {
        result.parts.read(block);
    }
}

fn read_texts<'a>(list: Option<Span<'a>>, label: Option<Span<'a>>, result: &mut ToolResult<'a>) {
    for entry in elements(list) {
        result.parts.read_labelled(entry.get("text").unwrap_or(entry), label);
    }
}

fn read_media<'a>(block: Span<'a>, media: Span<'a>, result: &mut ToolResult<'a>) {
    let known = result.media.len();
    result.read_media(block);
    if result.media.len() > known {
        result.parts.enter(media);
        let location = media.pointer("/source/s3Location");
        result.parts.claim(location.filter(|it| it.compact_len() <= MAX_LOCATION_BYTES));
    }
}

fn write_page(result: &ToolResult<'_>, page: &str, keep_media: bool) -> String {
    let media = result.media.iter().filter(|_| keep_media).map(|&block| result.parts.kept(block));
    let blocks = result.payload.elements();
    let found = blocks.clone().find_map(|block| block.get("searchResult"));
    let replaced = blocks.count().saturating_sub(result.media.len());
    let text = format!(r#"{{"text":{page}}}"#);
    let block = search_result::page_members(result, found, replaced)
        .map(|members| format!(r#"{{"searchResult":{{{members},"content":[{text}]}}}}"#));
    array([Cow::from(block.unwrap_or(text))].into_iter().chain(media))
}
