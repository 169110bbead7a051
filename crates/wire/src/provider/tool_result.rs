//! One tool result in a request, whatever its dialect.

use std::borrow::Cow;

use sha2::{Digest, Sha256};
use weir_json::Span;
use weir_json::splice::Edit;

use crate::blocks::{self, Block};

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

/// Makes the JSON that replaces a result's payload. The arguments are those of [`ToolResult::edits`].
type WritePage = fn(&ToolResult<'_>, &str, bool) -> String;

#[derive(Debug)]
pub struct ToolResult<'a> {
    pub call_id: Option<Cow<'a, str>>,
    /// The tool's name, if the request gives it.
    pub tool: Option<String>,
    pub failed: bool,
    /// A hash of the conversation before the result, which stands in for a missing call id.
    pub(super) history: Option<[u8; 32]>,
    /// The value that a page replaces.
    pub(super) payload: Span<'a>,
    pub(super) write_page: WritePage,
    pub(super) blocks: Vec<Block<'a>>,
    /// The blocks are always joined as text, and never arranged as JSON.
    pub(super) is_plain_text: bool,
    pub(super) media: Vec<Span<'a>>,
    /// Blocks that tell the provider to load a tool, and so stay beside a page.
    pub(super) references: Vec<Span<'a>>,
    /// A list of media beside the payload.
    pub(super) attachments: Option<Span<'a>>,
}

impl<'a> ToolResult<'a> {
    /// An empty result, for a dialect to fill.
    pub(super) fn new(payload: Span<'a>, write_page: WritePage) -> Self {
        Self {
            call_id: None,
            tool: None,
            failed: false,
            history: None,
            payload,
            write_page,
            blocks: Vec::new(),
            is_plain_text: false,
            media: Vec::new(),
            references: Vec::new(),
            attachments: None,
        }
    }

    /// A hash of the call and the content, which is the same in every request that repeats it.
    /// Stored forms are keyed by this hash, so its bytes must never change.
    pub fn fingerprint(&self) -> [u8; 32] {
        let history = self.history.as_ref().map(|hash| &hash[..]);
        let call = self.call_id.as_deref().map(str::as_bytes).or(history);
        let data = |entry: &Span<'a>| MEDIA_DATA.iter().find_map(|path| entry.pointer(path));
        let mut hash = Sha256::new();
        hash_text(call.unwrap_or_default(), &mut hash);
        for block in &self.blocks {
            if block.source.is_string() {
                hash_text(block.text.as_bytes(), &mut hash);
            } else {
                hash_value(block.source, &mut hash);
            }
        }
        for data in self.media.iter().filter_map(data) {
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

    /// The decoded size of the media.
    pub fn media_bytes(&self) -> usize {
        self.media.iter().map(|&entry| blocks::media_bytes(entry, &MEDIA_DATA)).sum()
    }

    /// Everything readable, as one text. With `as_text` no part is wrapped in JSON.
    pub fn document(&self, as_text: bool) -> String {
        if as_text || self.is_plain_text {
            blocks::joined(&self.blocks)
        } else {
            blocks::arranged(&self.blocks, false)
        }
    }

    /// The edits that put `page`, a JSON string, in the place of all that was readable.
    pub fn edits(&self, page: &str, keep_media: bool) -> impl Iterator<Item = Edit> + use<> {
        let payload = (self.write_page)(self, page, keep_media);
        let dropped =
            self.attachments.filter(|_| !keep_media).map(|parts| (parts.range(), "[]".to_owned()));
        [(self.payload.range(), payload)].into_iter().chain(dropped)
    }
}

/// Hashes what `value` means, and not how a client happened to spell it.
pub(super) fn hash_value(value: Span<'_>, hash: &mut Sha256) {
    let mut members: Vec<_> =
        value.members().filter(|member| member.value.raw() != "null").collect();
    members.sort_by(|a, b| a.name.cmp(&b.name));
    hash.update(&value.raw()[..1]);
    for member in members {
        hash_text(member.name.as_bytes(), hash);
        hash_value(member.value, hash);
    }
    value.elements().for_each(|element| hash_value(element, hash));
    let scalar = if value.is_object() || value.is_array() { "" } else { value.raw() };
    hash_text(value.as_str().as_deref().unwrap_or(scalar).as_bytes(), hash);
}

pub(super) fn hash_text(text: &[u8], hash: &mut Sha256) {
    hash.update((text.len() as u64).to_le_bytes());
    hash.update(text);
}
