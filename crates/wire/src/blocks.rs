//! The readable parts of a result, and the one text that they are cut as.

use std::borrow::Cow;

use weir_json::splice::{array, object, quoted};
use weir_json::{Document, Span};

use crate::block_text::BlockText;

/// More blocks than this are a list of items, whatever they hold.
const MAX_JOINED_BLOCKS: usize = 8;

#[derive(Debug)]
pub(crate) struct Block<'a> {
    /// The block's text, or the JSON of a link or of anything unknown.
    pub(crate) text: BlockText<'a>,
    /// The value that `text` was read from.
    pub(crate) source: Span<'a>,
    /// A resource's URI, a prompt's role, or the pointer of an extra.
    pub(crate) label: Option<Cow<'a, str>>,
}

impl<'a> Block<'a> {
    pub(crate) fn of(source: Span<'a>) -> Self {
        Self { text: BlockText::of(source), source, label: None }
    }

    /// A block whose `text` is not what its source stands for.
    pub(crate) fn with_text(source: Span<'a>, text: String) -> Self {
        Self { text: BlockText::Ready(text.into()), source, label: None }
    }

    pub(crate) fn borrowed(&self) -> Block<'_> {
        let label = self.label.as_deref().map(Cow::Borrowed);
        Block { text: BlockText::Ready(Cow::Borrowed(&self.text)), source: self.source, label }
    }
}

pub(crate) fn readable_bytes(blocks: &[Block<'_>]) -> usize {
    blocks.iter().map(|block| block.text.len() + block.label.as_deref().map_or(0, str::len)).sum()
}

/// One block as it is, a list as an array, and JSON among a few texts as an object of them all.
pub(crate) fn arranged(blocks: &[Block<'_>], is_list: bool) -> String {
    if let [only] = blocks {
        return only.text.to_string();
    }
    let all_objects =
        || !blocks.is_empty() && blocks.iter().all(|block| is_json_object(&block.text));
    if is_list || blocks.len() > MAX_JOINED_BLOCKS || all_objects() {
        return array(blocks.iter().map(item));
    }
    let total: usize = blocks.iter().map(|block| block.text.len()).sum();
    if blocks.iter().any(|block| block.text.len() * 2 > total && is_json(&block.text)) {
        let member = |(index, block)| format!(r#""block_{index}":{}"#, item(block));
        return object(blocks.iter().enumerate().map(member));
    }
    joined(blocks)
}

pub(crate) fn joined(blocks: &[Block<'_>]) -> String {
    let part = |block: &Block<'_>| match &block.label {
        Some(label) if blocks.len() > 1 => format!("[{label}]\n{}", &*block.text),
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

pub(crate) fn is_json_object(text: &str) -> bool {
    text.trim_start().starts_with('{') && is_json(text)
}

pub(crate) fn as_json(text: &str) -> String {
    if is_json(text) { text.trim().to_owned() } else { quoted(text) }
}
