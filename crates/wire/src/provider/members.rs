//! The members of a tool result that providers define. Every dialect knows them all, since gateways
//! pass one provider's blocks in another's dialect.

use weir_json::Span;

/// Where each kind of media block has its bytes.
const MEDIA_DATA: [&str; 11] = [
    "/source/data",
    "/image_url/url",
    "/image_url",
    "/file_data",
    "/file/file_data",
    "/input_audio/data",
    "/inlineData/data",
    "/inline_data/data",
    "/image/source/bytes",
    "/video/source/bytes",
    "/document/source/bytes",
];

/// The members of a media block that may hold its data, and what describes the data.
const MEDIA_SOURCES: [&str; 8] = [
    "source",
    "image_url",
    "file",
    "input_audio",
    "inlineData",
    "inline_data",
    "fileData",
    "file_data",
];

/// The members that link to media which is not in the block.
const MEDIA_LINKS: [&str; 4] = ["url", "file_url", "fileUri", "file_uri"];

/// The members that pair a result with its call. Gateways put whole signatures in them.
pub(super) const CALL_IDS: [&str; 5] =
    ["tool_use_id", "toolUseId", "tool_call_id", "call_id", "id"];

/// The members of a result and of its blocks that providers define, and that carry no text.
pub(super) const PROTOCOL: [&str; 20] = [
    "cache_control",
    "caller",
    "citations",
    "detail",
    "exit_code",
    "file_id",
    "filename",
    "format",
    "is_error",
    "max_output_length",
    "media_type",
    "mimeType",
    "mime_type",
    "name",
    "namespace",
    "prompt_cache_breakpoint",
    "role",
    "status",
    "tool_name",
    "type",
];

/// A block that claims to be media.
#[derive(Clone, Copy)]
pub(super) struct Media<'a>(pub(super) Span<'a>);

impl<'a> Media<'a> {
    pub(super) fn data(self) -> Option<Span<'a>> {
        // A bare string is its own data.
        let paths: &[&str] = if self.0.is_string() { &[""] } else { &MEDIA_DATA };
        paths.iter().find_map(|path| self.0.pointer(path)).or_else(|| self.flat("data"))
    }

    pub(super) fn link(self) -> Option<Span<'a>> {
        self.member(&MEDIA_LINKS).or_else(|| self.flat("uri"))
    }

    /// Gemini's Interactions API has a block's data or link right beside its `mime_type`.
    fn flat(self, name: &str) -> Option<Span<'a>> {
        self.0.get("mime_type").and(self.0.get(name))
    }

    pub(super) fn media_type(self) -> Option<Span<'a>> {
        self.member(&["media_type", "mimeType", "mime_type"])
            .or_else(|| self.0.pointer("/document/format"))
    }

    pub(super) fn sources(self) -> impl Iterator<Item = Span<'a>> {
        MEDIA_SOURCES.into_iter().filter_map(move |name| self.0.get(name))
    }

    fn member(self, names: &[&str]) -> Option<Span<'a>> {
        let mut objects = self.sources().chain([self.0]);
        objects.find_map(|object| names.iter().find_map(|name| object.get(name)))
    }
}
