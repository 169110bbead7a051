//! What a model can read in a reply.

use weir_json::Span;

use super::content::compose;
use crate::fields::{has_type, is_true};
use crate::parts::Parts;

/// The members of a reply, a task, a result and a block that MCP defines, and that carry no text.
const PROTOCOL: [&str; 18] = [
    "_meta",
    "annotations",
    "cacheScope",
    "code",
    "createdAt",
    "isError",
    "jsonrpc",
    "lastUpdatedAt",
    "mimeType",
    "pollInterval",
    "pollIntervalMs",
    "resultType",
    "role",
    "status",
    "taskId",
    "ttl",
    "ttlMs",
    "type",
];

/// A result or an error that a model may read.
#[derive(Debug)]
pub struct McpResult<'a> {
    /// The message, or the task in it, that has the `result` or the `error`.
    pub(super) holder: Span<'a>,
    pub(super) value: Span<'a>,
    pub(super) kind: Kind,
    pub(super) parts: Parts<'a>,
    /// The entries that are images, audio or blobs, each with the kind of its list.
    pub(super) media: Vec<(Kind, Span<'a>)>,
    structured: Option<Span<'a>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Tool,
    Resource,
    Prompt,
    Error,
    Shapeless,
}

impl Kind {
    /// The member of a result that lists its entries.
    pub(super) fn list(self) -> &'static str {
        match self {
            Self::Tool | Self::Error | Self::Shapeless => "content",
            Self::Resource => "contents",
            Self::Prompt => "messages",
        }
    }
}

impl<'a> McpResult<'a> {
    /// The `result` or the `error` of `holder`, if there is anything in it for a model. The reply's
    /// shape decides, and not the request's method, so no method can carry content past the budget.
    pub fn find(holder: Span<'a>) -> Option<Self> {
        let Some(result) = holder.get("result") else {
            let error = holder.get("error")?;
            let mut found = Self::new(holder, error, Kind::Error);
            found.parts.enter(error);
            let members = ["message", "data"].into_iter().filter_map(|name| error.get(name));
            let parts = members.chain((!error.is_object()).then_some(error));
            parts.for_each(|part| found.parts.read(part));
            return Some(found.finish());
        };

        let structured = result.get("structuredContent");
        let kinds = [Kind::Tool, Kind::Resource, Kind::Prompt].into_iter();
        let lists: Vec<_> =
            kinds.filter_map(|kind| Some((kind, result.get(kind.list())?))).collect();
        let kind = lists.first().map(|&(kind, _)| kind).or(structured.map(|_| Kind::Tool))?;
        let mut found = Self { structured, ..Self::new(holder, result, kind) };
        found.parts.claim(structured);
        for (kind, list) in lists {
            found.parts.enter(list);
            for entry in list.elements().chain((!list.is_array()).then_some(list)) {
                found.read(kind, entry);
            }
        }
        if result.get("resultType").is_some_and(|kind| kind.is("input_required")) {
            found.claim_handles();
        }
        Some(found.finish())
    }

    /// A result of no known shape, as one block. A lenient client might show it to the model as it is.
    pub fn shapeless(holder: Span<'a>) -> Option<Self> {
        let value = holder.get("result")?;
        let mut found = Self::new(holder, value, Kind::Shapeless);
        found.parts.read(value.get("toolResult").unwrap_or(value));
        Some(found.finish())
    }

    /// The outcome of a call or a task in `holder`, whatever its shape.
    pub fn outcome(holder: Span<'a>) -> Option<Self> {
        Self::find(holder).or_else(|| Self::shapeless(holder))
    }

    /// The text beside a task or a request for input, if there is any. A task's own outcome is
    /// found with the task as its holder.
    pub fn interim(holder: Span<'a>) -> Option<Self> {
        let value = holder.get("result").filter(|&value| Self::find(value).is_none())?;
        let mut found = Self::new(holder, value, Kind::Tool);
        found.parts.enter(value);
        found.claim_handles();
        Some(found.finish()).filter(|found| !found.parts.blocks.is_empty())
    }

    fn new(holder: Span<'a>, value: Span<'a>, kind: Kind) -> Self {
        Self { holder, value, kind, parts: Parts::default(), media: Vec::new(), structured: None }
    }

    /// Claims what a client needs, whole, to go on with a call that has not ended.
    fn claim_handles(&mut self) {
        let paths = ["/requestState", "/inputRequests", "/taskId", "/task/taskId"];
        let handles = paths.into_iter().filter_map(|path| self.value.pointer(path));
        self.parts.claim(handles);
    }

    fn finish(mut self) -> Self {
        // A message has an `id`, and a task a `taskId`.
        let id = self.holder.get("id").or_else(|| self.holder.get("taskId"));
        self.parts.claim(id);
        self.parts.finish(self.holder, &PROTOCOL);
        self
    }

    fn read(&mut self, kind: Kind, entry: Span<'a>) {
        let (block, role) = match kind {
            Kind::Prompt => (entry.get("content").unwrap_or(entry), entry.get("role")),
            _ => (entry, None),
        };
        let resource = if kind == Kind::Resource {
            Some(block)
        } else {
            block.get("resource").filter(|_| has_type(block, "resource"))
        };
        let text = resource
            .or(has_type(block, "text").then_some(block))
            .and_then(|holder| holder.get("text"));
        let label = resource.and_then(|resource| resource.get("uri")).or(role);
        let blob = resource.and_then(|resource| resource.get("blob"));
        let is_media = has_type(block, "image") || has_type(block, "audio") || blob.is_some();
        let (data, source) = (blob.or_else(|| block.get("data")), resource.unwrap_or(block));
        // Some serialisers write both `text` and `blob`, and leave one of them empty.
        if !is_media || data.is_none_or(|it| it.is("")) || text.is_some_and(|it| !it.is("")) {
            return self.parts.read_labelled(text.unwrap_or(block), label);
        }
        if self.parts.read_media(entry, data, source.get("mimeType"), label) {
            self.parts.enter(source);
            self.media.push((kind, entry));
        }
    }

    /// The bytes that a model may read, apart from media and the structured copy.
    pub fn readable_bytes(&self) -> usize {
        self.parts.readable_bytes()
    }

    /// The decoded size of the media, and of whatever else their blocks hold.
    pub fn media_bytes(&self) -> usize {
        let paths = ["/data", "/blob", "/resource/blob", "/content/data", "/content/resource/blob"];
        let data = |entry: Span<'a>| paths.iter().find_map(|path| entry.pointer(path));
        self.media.iter().map(|&(_, entry)| self.parts.media_bytes(entry, data(entry))).sum()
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
