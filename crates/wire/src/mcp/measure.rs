//! What a seam asks of a result that has been found.

use weir_json::Span;

use super::content::compose;
use super::result::{Kind, McpResult};
use crate::fields::is_true;

impl<'a> McpResult<'a> {
    /// The bytes that a model may read, apart from media and the structured copy.
    pub fn readable_bytes(&self) -> usize {
        self.parts.readable_bytes()
    }

    /// The decoded size of the media, and of whatever else their blocks hold. What is for the user
    /// counts with every byte, so that no number of small blocks is free.
    pub fn media_bytes(&self) -> usize {
        let paths = ["/data", "/blob", "/resource/blob", "/content/data", "/content/resource/blob"];
        let data = |entry: Span<'a>| paths.iter().find_map(|path| entry.pointer(path));
        let media = self.media.iter().map(|&(_, entry)| self.parts.media_bytes(entry, data(entry)));
        media.chain(self.for_user.iter().map(|(_, entry)| entry.raw().len())).sum()
    }

    pub fn structured(&self) -> Option<Span<'a>> {
        self.structured
    }

    pub fn failed(&self) -> bool {
        self.is_rpc_error() || is_true(self.value.get("isError"))
    }

    pub fn is_rpc_error(&self) -> bool {
        self.kind == Kind::Error
    }

    pub fn is_tool_result(&self) -> bool {
        self.kind == Kind::Tool
    }

    /// Everything readable, as one text, to be cut and stored. With `as_text` no part is wrapped
    /// in JSON. The blocks may be empty afterwards.
    pub fn take_document(&mut self, as_text: bool) -> String {
        compose(&mut self.parts.blocks, self.value.get("content"), self.structured, as_text)
    }
}
