//! The hash by which a tool result is known in every request that repeats it.

use weir_hash::{Update, memoized_sha256};
use weir_json::{Member, Span};

use super::content::{CACHE_MARKS, MAX_MARK_BYTES};
use super::members::Media;
use super::tool_result::ToolResult;
use crate::block_text::BlockText;
use crate::blocks::Block;
use crate::parts::{MAX_LABEL_BYTES, MAX_LINK_BYTES, Parts};

impl ToolResult<'_> {
    /// A hash of the call and the content. Stored forms are keyed by this hash, so its bytes must
    /// never change.
    pub fn fingerprint(&self) -> [u8; 32] {
        self.fingerprint_with(self.call(), &[])
    }

    /// A hash without the things that a client may edit, if the [fingerprint](Self::fingerprint) can
    /// cover any: the history that stands in for an id, and the cache marks of blocks that are read whole.
    pub fn stable_fingerprint(&self) -> Option<[u8; 32]> {
        let has_whole_block =
            self.payload.is_array() && self.parts.blocks.iter().any(|it| it.source.is_object());
        let id = self.call_id.as_deref().map(str::as_bytes);
        (id.is_none() || has_whole_block)
            .then(|| self.fingerprint_with(id.unwrap_or_default(), &CACHE_MARKS))
    }

    /// The fingerprint from when extras did not count, all declared media was media and a script was
    /// a reader like any other, if that differs. Forms that were stored then are keyed by it.
    pub fn earlier_fingerprint(&self) -> Option<[u8; 32]> {
        let Parts { blocks, extras, .. } = &self.parts;
        let declared = &self.declared_media;
        if extras.is_empty() && declared.len() == self.media.len() && self.for_script != Some(true)
        {
            return None;
        }
        let is_text = |block: &&Block<'_>| {
            let at = block.source.range().start;
            let next = declared.partition_point(|media| media.range().end <= at);
            !declared.get(next).is_some_and(|media| media.range().contains(&at))
        };
        let texts = || blocks[..blocks.len() - extras.len()].iter().filter(is_text);
        Some(memoized_sha256(&|hash| hash_content(self.call(), texts(), declared, &[], hash)))
    }

    fn call(&self) -> &[u8] {
        let history = self.history.as_ref().map(|hash| &hash[..]);
        self.call_id.as_deref().map(str::as_bytes).or(history).unwrap_or_default()
    }

    fn fingerprint_with(&self, call: &[u8], marks: &[&str]) -> [u8; 32] {
        memoized_sha256(&|hash| {
            hash_content(call, self.parts.blocks.iter(), &self.media, marks, hash);
            self.hash_surroundings(hash);
        })
    }

    /// Hashes what surrounds the text, where there is enough of it to change a decision. For an
    /// ordinary result this adds nothing.
    fn hash_surroundings(&self, hash: &mut dyn Update) {
        let Parts { blocks, extras, padding, .. } = &self.parts;
        let labels = || blocks.iter().filter_map(|block| block.label.as_deref());
        let excess = labels().map(str::len).sum::<usize>().saturating_sub(MAX_LABEL_BYTES);
        if excess > 0 && excess > blocks.iter().map(|block| block.text.len()).sum() {
            labels().for_each(|label| hash_text(label.as_bytes(), hash));
        }
        for pointer in extras {
            hash_text(pointer.as_bytes(), hash);
        }
        let links = self.media.iter().map(|&block| Media(block));
        let links =
            links.filter(|it| !it.data().is_some_and(Span::is_string)).filter_map(Media::link);
        for link in links.filter(|link| link.raw().len() > MAX_LINK_BYTES) {
            hash_value(link, hash);
        }
        if self.for_script == Some(true) {
            hash.update(b"script");
        }
        // No other result can take the page of a tool search, or give it one.
        if self.loads_tools {
            hash.update(b"tools");
        }
        // The exact size varies with the cache marks.
        if let Some(magnitude) = padding.checked_ilog2() {
            hash.update(&magnitude.to_le_bytes());
        }
    }
}

/// A block's short members with the names in `marks` are left out.
fn hash_content<'a>(
    call: &[u8],
    blocks: impl Iterator<Item = &'a Block<'a>>,
    media: &[Span<'_>],
    marks: &[&str],
    hash: &mut dyn Update,
) {
    hash_text(call, hash);
    for block in blocks {
        let write_text = |hash: &mut dyn Update| hash_text(block.text.as_bytes(), hash);
        match block.text {
            BlockText::Escaped(string, _) => {
                hash.update_derived(string.raw().as_bytes(), &write_text);
            }
            BlockText::Ready(_) if block.source.is_string() => write_text(hash),
            BlockText::Ready(_) => hash_without(block.source, marks, hash),
        }
    }
    for data in media.iter().filter_map(|&block| Media(block).data()) {
        if data.is_object() || data.is_array() {
            hash_value(data, hash);
        } else {
            hash_text(data.raw().as_bytes(), hash);
        }
    }
}

/// Hashes what `value` means, and not how a client happened to spell it.
pub(super) fn hash_value(value: Span<'_>, hash: &mut dyn Update) {
    hash_without(value, &[], hash);
}

fn hash_without(value: Span<'_>, marks: &[&str], hash: &mut dyn Update) {
    let is_mark =
        |it: &Member<'_>| marks.contains(&&*it.name) && it.value.raw().len() <= MAX_MARK_BYTES;
    let mut members = value.sorted_members();
    members.retain(|member| member.value.raw() != "null" && !is_mark(member));
    hash.update(&value.raw().as_bytes()[..1]);
    for member in members {
        hash_text(member.name.as_bytes(), hash);
        hash_value(member.value, hash);
    }
    value.elements().for_each(|element| hash_value(element, hash));
    let scalar = if value.is_object() || value.is_array() { "" } else { value.raw() };
    hash_text(value.as_str().as_deref().unwrap_or(scalar).as_bytes(), hash);
}

pub(super) fn hash_text(text: &[u8], hash: &mut dyn Update) {
    hash.update(&(text.len() as u64).to_le_bytes());
    hash.update(text);
}
