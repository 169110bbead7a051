//! What a model can read in a reply.

use weir_json::Span;

use super::audience::{UserContent, is_marked_for_user};
use crate::fields::has_type;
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
    /// The entries that no model reads, which are kept or withheld with the media.
    pub(super) for_user: Vec<(Kind, Span<'a>)>,
    pub(super) structured: Option<Span<'a>>,
    has_marked_blocks: bool,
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
        Self::find_apart_from(holder, None)
    }

    /// The same result, for a client that keeps `content` from its model. That content then counts
    /// as media.
    #[must_use]
    pub fn apart_from(self, content: UserContent) -> Self {
        let may_differ = self.has_marked_blocks || content == UserContent::AppPage;
        may_differ
            .then(|| Self::find_apart_from(self.holder, Some(content)))
            .flatten()
            .unwrap_or(self)
    }

    fn find_apart_from(holder: Span<'a>, content: Option<UserContent>) -> Option<Self> {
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
            let entries = list.elements().chain((!list.is_array()).then_some(list));
            let (mut for_user, for_model): (Vec<_>, Vec<_>) =
                entries.partition(|&entry| match kind {
                    Kind::Tool => is_marked_for_user(entry),
                    _ => kind == Kind::Resource && content == Some(UserContent::AppPage),
                });
            found.has_marked_blocks |= !for_user.is_empty();
            if content.is_some() {
                found.parts.claim(for_user.iter().copied());
                found.for_user.extend(for_user.drain(..).map(|entry| (kind, entry)));
            }
            // The model's own blocks come first, so that a page starts with them.
            for entry in for_model.into_iter().chain(for_user) {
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
        Self {
            holder,
            value,
            kind,
            parts: Parts::default(),
            media: Vec::new(),
            for_user: Vec::new(),
            structured: None,
            has_marked_blocks: false,
        }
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
}
