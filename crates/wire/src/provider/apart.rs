//! What stays apart from a result's page, and the text that is left to cut.

use std::borrow::Cow;

use weir_json::Span;
use weir_json::splice::{array, quoted};

use super::tool_result::{Apart, ToolResult};
use crate::block_text::BlockText;
use crate::blocks::Block;
use crate::fields::{elements, has_type, is_true};
use crate::reminders::{MAX_SPACING_BYTES, Reminders, split_reminders};

/// The most that an `encrypted_content` block may have besides its ciphertext.
const MAX_ENVELOPE_BYTES: usize = 512;

/// Small encrypted blocks weigh next to nothing as media, so any past this many count as text.
const MAX_KEPT_BLOCKS: usize = 64;

impl<'a> ToolResult<'a> {
    /// Notes a `block` that has been read whole, if its type means something to the provider.
    pub(super) fn note_typed_block(&mut self, block: Span<'a>) {
        let is_kept = if is_browser_state(block) {
            !self.typed.iter().copied().any(is_browser_state)
        } else {
            ciphertext(block).is_some()
        };
        if is_kept && self.typed.len() < MAX_KEPT_BLOCKS {
            self.typed.push(block);
        }
    }

    /// The typed blocks that stay as they are. Those with ciphertext are media.
    pub(super) fn typed_blocks(&self, keep_media: bool) -> impl Iterator<Item = Span<'a>> {
        self.typed.iter().copied().filter(move |&block| match self.apart {
            Apart::Media => false,
            apart if is_browser_state(block) => apart != Apart::ActiveTab,
            _ => keep_media,
        })
    }

    /// The size of the `browser_state` that stays whole. No cap counts it, so the caller must bound it.
    pub fn browser_state_bytes(&self) -> usize {
        self.typed_blocks(false).map(Span::compact_len).sum()
    }

    pub(super) fn encrypted_bytes(&self) -> usize {
        self.typed_blocks(true).filter_map(ciphertext).map(|data| data.raw().len() * 3 / 4).sum()
    }

    /// What stands for a `browser_state` that is too large to stay: the same with its active tab alone.
    pub(super) fn reduced_browser_state(&self) -> Option<String> {
        let mut typed = self.typed.iter().copied().filter(|_| self.apart == Apart::ActiveTab);
        let state = typed.find(|&block| is_browser_state(block))?;
        let active = elements(state.get("tabs")).find(|tab| is_true(tab.get("active")))?;
        let [id, title, url] = ["tab_id", "title", "url"].map(|name| {
            let text = active.get(name).and_then(Span::as_str).unwrap_or_default();
            quoted(&text[..text.floor_char_boundary(512)])
        });
        let tab = format!(r#"{{"tab_id":{id},"title":{title},"url":{url},"active":true}}"#);
        Some(format!(r#"{{"type":"browser_state","tabs":{}}}"#, array([tab])))
    }

    /// The reminders at the result's end, as far as they fit in `room` bytes.
    pub fn reminders(&self, room: usize) -> Reminders {
        Reminders::within(&self.split_text().1, room)
    }

    /// The blocks that a page is cut from.
    pub(super) fn text_blocks(&self) -> Vec<Block<'_>> {
        if self.apart == Apart::Reminders { self.split_text().0 } else { self.untyped_blocks() }
    }

    fn untyped_blocks(&self) -> Vec<Block<'_>> {
        let is_typed = |block: &Block<'_>| {
            self.typed_blocks(true).any(|it| it.range() == block.source.range())
        };
        self.parts.blocks.iter().filter(|block| !is_typed(block)).map(Block::borrowed).collect()
    }

    /// The blocks without the final reminders, and those from the last to the first. Reminders may
    /// end a block or be blocks of their own.
    fn split_text(&self) -> (Vec<Block<'_>>, Vec<&str>) {
        let (mut blocks, mut reminders) = (self.untyped_blocks(), Vec::new());
        let extras = blocks.split_off(blocks.len() - self.parts.extras.len());
        while let Some(last) = blocks.last_mut()
            && let BlockText::Ready(Cow::Borrowed(text)) = last.text
        {
            let (rest, found) = split_reminders(text);
            last.text = BlockText::Ready(rest.into());
            let is_spacing = rest.len() <= MAX_SPACING_BYTES && rest.trim().is_empty();
            let is_all_reminders = !found.is_empty() && is_spacing && last.label.is_none();
            reminders.extend(found);
            if !is_all_reminders {
                break;
            }
            blocks.pop();
        }
        blocks.extend(extras);
        (blocks, reminders)
    }
}

fn is_browser_state(block: Span<'_>) -> bool {
    has_type(block, "browser_state")
}

/// The data of an `encrypted_content` block, which only the provider can read, and only whole.
fn ciphertext(block: Span<'_>) -> Option<Span<'_>> {
    let data = block.get("encrypted_content").filter(|_| has_type(block, "encrypted_content"))?;
    let is_opaque = data.as_str()?.bytes().all(|byte| byte.is_ascii_graphic());
    (is_opaque && block.compact_len() <= data.raw().len() + MAX_ENVELOPE_BYTES).then_some(data)
}
