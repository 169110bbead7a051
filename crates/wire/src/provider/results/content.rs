//! What a model reads in one tool result, and how a page takes its place.

use std::borrow::Cow;
use std::ops::Range;

use sha2::{Digest, Sha256};
use weir_cut::{Document, Span};

use super::{hash_text, hash_value};
use crate::blocks::{self, Block};
use crate::splice::array;

/// Where each kind of media block has its bytes.
const MEDIA_DATA: [&str; 8] = [
    "/source/data",
    "/image_url/url",
    "/image_url",
    "/file_data",
    "/file/file_data",
    "/input_audio/data",
    "/inlineData/data",
    "/inline_data/data",
];

/// A tool search returns a handful. Past this many they count as text, and are cut like it.
const MOST_REFERENCES: usize = 64;

/// Clients move these from block to block between turns, so they are no part of a result's identity.
const CACHE_MARKS: [&str; 2] = ["cache_control", "prompt_cache_breakpoint"];

/// One result of one tool call.
#[derive(Debug)]
pub struct ToolResult<'a> {
    /// The id of its call.
    pub call_id: Option<Cow<'a, str>>,
    /// Its tool, if the request says.
    pub tool: Option<String>,
    /// It reports a failure.
    pub failed: bool,
    /// Stands in for a call id.
    pub(super) history: Option<[u8; 32]>,
    payload: Span<'a>,
    shape: Shape,
    blocks: Vec<Block<'a>>,
    media: Vec<Span<'a>>,
    /// Blocks that steer the provider, and stay whatever else goes.
    references: Vec<Span<'a>>,
    /// A list of media beside the payload.
    attachments: Option<Span<'a>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Shape {
    /// A string, or a list of blocks whose texts have this type.
    Blocks(&'static str),
    /// A list of commands' outputs.
    Shell,
    /// JSON that has to stay an object.
    Object,
}

impl<'a> ToolResult<'a> {
    pub(super) fn read(payload: Span<'a>, shape: Shape) -> Self {
        let mut result = Self {
            call_id: None,
            tool: None,
            failed: false,
            history: None,
            payload,
            shape,
            blocks: Vec::new(),
            media: Vec::new(),
            references: Vec::new(),
            attachments: None,
        };
        match shape {
            Shape::Blocks(_) if payload.is_array() => {
                payload.elements().for_each(|block| result.read_block(block));
            }
            Shape::Shell if payload.is_array() => {
                for command in payload.elements() {
                    let streams =
                        ["stdout", "stderr"].into_iter().filter_map(|name| command.get(name));
                    result
                        .blocks
                        .extend(streams.map(Block::of).filter(|block| !block.text.is_empty()));
                    result.failed |=
                        command.pointer("/outcome/exit_code").is_some_and(|code| code.raw() != "0");
                }
            }
            _ => result.blocks.push(Block::of(payload)),
        }
        result
    }

    fn read_block(&mut self, block: Span<'a>) {
        let kind = block.get("type").and_then(Span::as_str).unwrap_or_default();
        let source = block.get("source").filter(|_| kind == "document");
        let is_source = |wanted| {
            source.and_then(|source| source.get("type")).is_some_and(|kind| kind.is(wanted))
        };
        // Those of a PDF go with its media.
        if kind == "search_result" || is_source("text") || is_source("content") {
            self.blocks.extend(
                ["title", "context"].into_iter().filter_map(|name| block.get(name)).map(Block::of),
            );
        }
        let readable = match &*kind {
            "tool_reference"
                if block.raw().len() <= 512 && self.references.len() < MOST_REFERENCES =>
            {
                return self.references.push(block);
            }
            "document" if is_source("text") => source.and_then(|source| source.get("data")),
            "document" if is_source("content") => {
                match source.and_then(|source| source.get("content")) {
                    Some(inner) if inner.is_array() => {
                        return inner.elements().for_each(|block| self.read_block(block));
                    }
                    inner => inner,
                }
            }
            "document" | "image" | "image_url" | "input_image" | "file" | "input_file"
            | "input_audio" => return self.media.push(block),
            "search_result" => {
                let label = block.get("source").and_then(Span::as_str);
                let texts = block.get("content").into_iter().flat_map(Span::elements);
                let texts = texts.map(|text| Block {
                    label: label.clone(),
                    ..Block::of(text.get("text").unwrap_or(text))
                });
                return self.blocks.extend(texts);
            }
            _ => block.get("text"),
        };
        self.blocks.push(Block::of(readable.unwrap_or(block)));
    }

    pub(super) fn attach(&mut self, parts: Option<Span<'a>>) {
        self.attachments = parts;
        self.media.extend(parts.into_iter().flat_map(Span::elements));
    }

    /// A hash of its call and its content, which is the same in every request that repeats it.
    pub fn fingerprint(&self) -> [u8; 32] {
        let call = self
            .call_id
            .as_deref()
            .map(str::as_bytes)
            .or(self.history.as_ref().map(|hash| &hash[..]));
        let media = self
            .media
            .iter()
            .filter_map(|entry| MEDIA_DATA.iter().find_map(|path| entry.pointer(path)));
        let mut hash = Sha256::new();
        hash_text(call.unwrap_or_default(), &mut hash);
        for block in &self.blocks {
            if block.source.is_string() {
                hash_text(block.text.as_bytes(), &mut hash);
            } else {
                hash_value(block.source, &mut hash);
            }
        }
        for data in media {
            if data.is_object() || data.is_array() {
                hash_value(data, &mut hash);
            } else {
                hash_text(data.raw().as_bytes(), &mut hash);
            }
        }
        hash.finalize().into()
    }

    /// The bytes that a model may read, apart from media.
    pub fn readable_bytes(&self) -> usize {
        blocks::readable_bytes(&self.blocks)
    }

    /// The decoded size of its media.
    pub fn media_bytes(&self) -> usize {
        self.media.iter().map(|&entry| blocks::media_bytes(entry, &MEDIA_DATA)).sum()
    }

    /// Everything readable in it as one text. With `as_text` no part is wrapped in JSON.
    pub fn document(&self, as_text: bool) -> String {
        if as_text || self.shape == Shape::Shell {
            blocks::joined(&self.blocks)
        } else {
            blocks::arranged(&self.blocks, false)
        }
    }

    /// The edits that put `page`, a JSON string, in the place of all that was readable.
    pub fn edits(
        &self,
        page: &str,
        keep_media: bool,
    ) -> impl Iterator<Item = (Range<usize>, String)> + use<> {
        let payload = match self.shape {
            Shape::Object => serde_json::from_str::<String>(page)
                .ok()
                .filter(|text| !text.starts_with('\u{feff}'))
                .filter(|text| {
                    Document::parse(text.as_bytes()).is_some_and(|json| json.root().is_object())
                })
                .unwrap_or_else(|| format!(r#"{{"output":{page}}}"#)),
            Shape::Shell if self.payload.is_array() => {
                let outcome =
                    self.payload.elements().filter_map(|command| command.get("outcome")).last();
                let outcome = outcome
                    .map(|outcome| format!(r#","outcome":{}"#, outcome.raw()))
                    .unwrap_or_default();
                format!(r#"[{{"stdout":{page},"stderr":""{outcome}}}]"#)
            }
            Shape::Blocks(kind) if self.payload.is_array() => {
                let block =
                    format!(r#"{{"type":"{kind}","text":{page}{}}}"#, self.cache_marks(keep_media));
                let kept = self.kept(keep_media);
                array([block.as_str()].into_iter().chain(kept.iter().map(|block| block.raw())))
            }
            Shape::Blocks(_) | Shape::Shell => page.to_owned(),
        };
        let dropped =
            self.attachments.filter(|_| !keep_media).map(|parts| (parts.range(), "[]".to_owned()));
        [(self.payload.range(), payload)].into_iter().chain(dropped)
    }

    fn kept(&self, keep_media: bool) -> Vec<Span<'a>> {
        let mut kept: Vec<_> = self
            .references
            .iter()
            .chain(self.media.iter().filter(|_| keep_media))
            .copied()
            .collect();
        kept.sort_by_key(|block| block.range().start);
        kept
    }

    /// The marks of the blocks that the page replaces, as further members for its own block.
    fn cache_marks(&self, keep_media: bool) -> String {
        let kept = self.kept(keep_media);
        let is_kept = |block: &Span<'_>| {
            kept.binary_search_by_key(&block.range().start, |kept| kept.range().start).is_ok()
        };
        let mark = |name| {
            let last = self
                .payload
                .elements()
                .filter(|block| !is_kept(block))
                .filter_map(|block| block.get(name))
                .last()?;
            Some(format!(r#","{name}":{}"#, last.raw()))
        };
        CACHE_MARKS.into_iter().filter_map(mark).collect()
    }
}
