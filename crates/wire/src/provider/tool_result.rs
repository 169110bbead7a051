//! One tool result in a request, whatever its dialect.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};
use weir_json::Span;
use weir_json::splice::{Edit, replaced};

use super::members::{CALL_IDS, Media, PROTOCOL};
use crate::blocks;
use crate::parts::Parts;

/// Makes the JSON that replaces a result's payload. The arguments are those of [`ToolResult::edits`].
type WritePage = fn(&ToolResult<'_>, &str, bool) -> String;

/// What a result keeps out of its page. A stored form has this, since its result must be sent the
/// same way for ever.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Apart {
    /// Only media and tool references, as in the forms that were stored without this value.
    #[default]
    Media,
    /// Also typed blocks and every outcome of a shell, but of a `browser_state` only the active tab.
    ActiveTab,
    /// Also the whole `browser_state`.
    Blocks,
    /// Also the reminders at the result's end.
    Reminders,
}

#[derive(Debug)]
pub struct ToolResult<'a> {
    pub call_id: Option<Cow<'a, str>>,
    /// The tool's name, if the request gives it.
    pub tool: Option<String>,
    pub failed: bool,
    /// Whether a script made the call, so that no model reads the result. `None` if the request
    /// neither has the call nor says.
    pub for_script: Option<bool>,
    /// The result is a tool search's. See [`Self::tools_within`].
    pub loads_tools: bool,
    /// The members that a tool's definition needs in this dialect alone, each after a comma.
    pub(super) definition_members: &'static str,
    /// Decides what the result's text is, and how a page replaces it.
    pub apart: Apart,
    /// A hash of the conversation before the result, which stands in for a missing call id.
    pub(super) history: Option<[u8; 32]>,
    /// The value that a page replaces.
    pub(super) payload: Span<'a>,
    /// The object that has the payload and the call's id.
    holder: Span<'a>,
    /// The member that a page adds to a holder without a payload. `payload` is then the holder.
    missing_payload: Option<&'static str>,
    pub(super) write_page: WritePage,
    pub(super) parts: Parts<'a>,
    /// The blocks are always joined as text, and never arranged as JSON.
    pub(super) is_plain_text: bool,
    pub(super) media: Vec<Span<'a>>,
    /// The blocks that claim to be media, of which `media` has those that are.
    pub(super) declared_media: Vec<Span<'a>>,
    /// Blocks that tell the provider to load a tool, and so stay beside a page.
    pub(super) references: Vec<Span<'a>>,
    /// Blocks that are read whole, and that may stay beside a page for the sake of their type.
    pub(super) typed: Vec<Span<'a>>,
    /// A member of the holder that lists media beside the payload.
    pub(super) attachments: Option<Span<'a>>,
}

impl<'a> ToolResult<'a> {
    /// An empty result, for a dialect to fill.
    pub(super) fn new(payload: Span<'a>, write_page: WritePage) -> Self {
        Self {
            call_id: None,
            tool: None,
            failed: false,
            for_script: None,
            loads_tools: false,
            definition_members: "",
            apart: Apart::Blocks,
            history: None,
            payload,
            holder: payload,
            missing_payload: None,
            write_page,
            parts: Parts::default(),
            is_plain_text: false,
            media: Vec::new(),
            declared_media: Vec::new(),
            references: Vec::new(),
            typed: Vec::new(),
            attachments: None,
        }
    }

    /// The result of a `holder` that lacks the member `name`, but may have text elsewhere.
    pub(super) fn without_payload(holder: Span<'a>, name: &'static str, write: WritePage) -> Self {
        Self { missing_payload: Some(name), ..Self::new(holder, write) }
    }

    /// Reads a `block` that claims to be media.
    pub(super) fn read_media(&mut self, block: Span<'a>) {
        self.declared_media.push(block);
        let media = Media(block);
        let data = media.data().filter(|data| data.is_string()).or_else(|| media.link());
        if self.parts.read_media(block, data, media.media_type(), None) {
            media.sources().for_each(|source| self.parts.enter(source));
            self.media.push(block);
        }
    }

    /// Reads all that the dialect has left in `holder`. A holder with nothing to hold is no result.
    pub(super) fn finish(mut self, holder: Span<'a>) -> Option<Self> {
        let ids = CALL_IDS.into_iter().filter_map(|name| holder.get(name));
        let is_call_id = |id: &Span<'_>| self.call_id.as_deref().is_some_and(|own| id.is(own));
        // Any other id is a short one of the item itself.
        self.parts.claim(ids.filter(|id| is_call_id(id) || id.raw().len() <= 128));
        self.parts.finish(holder, &PROTOCOL);
        let is_empty = self.parts.blocks.is_empty() && self.media.is_empty();
        (self.missing_payload.is_none() || !is_empty).then_some(Self { holder, ..self })
    }

    /// The bytes that a model may read, apart from media.
    pub fn readable_bytes(&self) -> usize {
        blocks::readable_bytes(&self.text_blocks()) + self.parts.padding
    }

    /// The decoded size of the media.
    pub fn media_bytes(&self) -> usize {
        let size = |&entry| self.parts.media_bytes(entry, Media(entry).data());
        self.media.iter().map(size).sum::<usize>() + self.encrypted_bytes()
    }

    /// Everything readable, as one text. With `as_text` no part is wrapped in JSON.
    pub fn document(&self, as_text: bool) -> String {
        if as_text || self.is_plain_text {
            blocks::joined(&self.text_blocks())
        } else {
            blocks::arranged(&self.text_blocks(), false)
        }
    }

    /// The edits that put `page`, a JSON string, in the place of all that was readable.
    pub fn edits(&self, page: &str, keep_media: bool) -> impl Iterator<Item = Edit> + use<> {
        let payload = (self.write_page)(self, page, keep_media);
        let drops_attachments = self.attachments.filter(|_| !keep_media);
        if self.missing_payload.is_none() && !self.parts.strips(self.holder) {
            let dropped = drops_attachments.map(|parts| (parts.range(), "[]".to_owned()));
            return [(self.payload.range(), payload)].into_iter().chain(dropped);
        }
        let mut holds_payload = self
            .holder
            .members()
            .filter(|member| member.value.range().contains(&self.payload.range().start));
        let (name, payload) = match holds_payload.next() {
            Some(member) => (member.name, replaced(member.value, self.payload, &payload)),
            None => (self.missing_payload.unwrap_or_default().into(), payload),
        };
        let mut changes = vec![(&*name, Some(&*payload))];
        let dropped = drops_attachments
            .and_then(|list| self.holder.members().find(|it| it.value.range() == list.range()));
        changes.extend(dropped.as_ref().map(|member| (&*member.name, Some("[]"))));
        [(self.holder.range(), self.parts.with_members(self.holder, &changes))]
            .into_iter()
            .chain(None)
    }
}
