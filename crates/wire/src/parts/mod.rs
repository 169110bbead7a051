//! Sorts a result into text, media and protocol, by exclusion.
//!
//! A format's reader claims the values that it knows. [`Parts::finish`] then walks the whole result,
//! and whatever nobody claimed is an *extra*, which counts as text beyond a small allowance.

mod extras;
mod media;

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use weir_json::splice::{self, array, object};
use weir_json::{Document, Span};

use self::media::Data;
pub(crate) use self::media::MAX_LINK_BYTES;
use crate::blocks::{self, Block};

/// A longer URI or role is an extra, and no label.
pub(crate) const MAX_LABEL_BYTES: usize = 2048;

/// A longer name of a member is text itself.
pub(crate) const MAX_NAME_BYTES: usize = 128;

/// Media with less data than this, or only a link, weighs next to nothing against `media.bytes`.
const SMALL_MEDIA_BYTES: usize = 256;

/// Small media past this many blocks counts as text.
const MAX_SMALL_MEDIA: usize = 100;

/// This much text in base64, in all, is left as the media that it poses as.
const ENCODED_TEXT_ALLOWANCE: usize = 1024;

/// The framing that any result may have, besides four bytes for each byte of its text.
const FRAMING_ALLOWANCE: usize = 32 * 1024;

/// Values are known by their offsets in the message.
#[derive(Debug, Default)]
pub(crate) struct Parts<'a> {
    pub(crate) blocks: Vec<Block<'a>>,
    /// The JSON pointers of the extras that count.
    pub(crate) extras: Vec<String>,
    /// The size of the framing, if there is too much of it to be only framing.
    pub(crate) padding: usize,
    claimed: BTreeSet<usize>,
    /// The values that may not stay beside a page, each with any JSON that takes its place.
    removed: BTreeMap<usize, Option<&'static str>>,
    small_media: usize,
    encoded_text: usize,
}

impl<'a> Parts<'a> {
    /// Marks `values` as known, with all that they hold.
    pub(crate) fn claim<'s>(&mut self, values: impl IntoIterator<Item = Span<'s>>) {
        self.claimed.extend(values.into_iter().map(|value| value.range().start));
    }

    /// Marks `container` as known, but none of its members.
    pub(crate) fn enter(&mut self, container: Span<'_>) {
        if container.is_object() || container.is_array() {
            // No value starts at a closing bracket.
            self.claimed.insert(container.range().end - 1);
        }
    }

    pub(crate) fn read(&mut self, value: Span<'a>) {
        self.read_labelled(value, None);
    }

    pub(crate) fn read_labelled(&mut self, value: Span<'a>, label: Option<Span<'a>>) {
        self.push(Block::of(value), label);
    }

    fn push(&mut self, block: Block<'a>, label: Option<Span<'a>>) {
        let label = label.filter(|it| it.is_string() && it.raw().len() <= MAX_LABEL_BYTES);
        self.claim(label.into_iter().chain([block.source]));
        self.blocks.push(Block { label: label.and_then(Span::as_str), ..block });
    }

    /// Whether `entry`, which claims to be media with this `data`, is media. If not, it is read as text.
    pub(crate) fn read_media(
        &mut self,
        entry: Span<'a>,
        data: Option<Span<'a>>,
        media_type: Option<Span<'a>>,
        label: Option<Span<'a>>,
    ) -> bool {
        let data = data.filter(|data| data.is_string());
        let size = match data.map(|data| (data, Data::of(data, media_type))) {
            None | Some((_, Data::Link)) => Some(0),
            Some((data, Data::Binary)) => Some(data.raw().len()),
            Some((_, Data::Unknown)) => None,
            Some((source, Data::Text(text))) => {
                self.encoded_text += text.len();
                if self.encoded_text > ENCODED_TEXT_ALLOWANCE {
                    self.push(Block::with_text(source, text), label);
                    self.removed.insert(entry.range().start, None);
                    return false;
                }
                Some(0)
            }
        };
        let is_media = size.is_some_and(|size| {
            self.small_media += usize::from(size < SMALL_MEDIA_BYTES);
            size >= SMALL_MEDIA_BYTES || self.small_media <= MAX_SMALL_MEDIA
        });
        if is_media {
            self.enter(entry);
            self.claim(data);
        } else {
            self.read(entry);
            self.removed.insert(entry.range().start, None);
        }
        is_media
    }

    /// Reads the extras in `holder`. `protocol` names the members that the format itself defines.
    pub(crate) fn finish(&mut self, holder: Span<'a>, protocol: &[&str]) {
        let (extras, framing) = extras::find(holder, &self.claimed, protocol);
        for extra in extras {
            self.removed.insert(extra.value.range().start, extra.stand_in);
            self.blocks.push(extra.block());
            self.extras.push(extra.pointer);
        }
        let excess = framing.saturating_sub(FRAMING_ALLOWANCE);
        if excess > 0 && excess > 4 * blocks::readable_bytes(&self.blocks) {
            self.padding = framing;
        }
    }

    pub(crate) fn readable_bytes(&self) -> usize {
        blocks::readable_bytes(&self.blocks) + self.padding
    }

    /// The decoded size of a media `entry` whose base64 is `data`, and of whatever else
    /// stays with it beyond the usual fields.
    pub(crate) fn media_bytes(&self, entry: Span<'_>, data: Option<Span<'_>>) -> usize {
        const USUAL_FIELDS: usize = 256;
        let data = data.and_then(|data| self.keep(data)).unwrap_or_default();
        data.trim_matches(['"', '=']).len() * 3 / 4
            + self.kept(entry).len().saturating_sub(data.len() + USUAL_FIELDS)
    }

    /// Whether [`Self::kept`] changes `value`.
    pub(crate) fn strips(&self, value: Span<'_>) -> bool {
        let range = value.range();
        self.removed.range(range.start + 1..range.end).next().is_some()
    }

    /// `value` as it may stay beside a page: without what has become text.
    pub(crate) fn kept<'s>(&self, value: Span<'s>) -> Cow<'s, str> {
        if !self.strips(value) {
            return value.raw().into();
        }
        if value.is_array() {
            return array(value.elements().filter_map(|element| self.keep(element))).into();
        }
        let members = value.members();
        object(members.filter_map(|it| Some(format!("{}:{}", it.key, self.keep(it.value)?)))).into()
    }

    /// [`Self::kept`], unless `value` itself may not stay.
    pub(crate) fn keep<'s>(&self, value: Span<'s>) -> Option<Cow<'s, str>> {
        match self.removed.get(&value.range().start) {
            Some(stand_in) => stand_in.map(Cow::Borrowed),
            None => Some(self.kept(value)),
        }
    }

    /// [`splice::with_members`] on what is kept of `object`.
    pub(crate) fn with_members(
        &self,
        object: Span<'_>,
        changes: &[(&str, Option<&str>)],
    ) -> String {
        if !self.strips(object) {
            return splice::with_members(object, changes);
        }
        let kept = self.kept(object);
        let kept = Document::parse(kept.as_bytes()).expect("an object less some members is JSON");
        splice::with_members(kept.root(), changes)
    }
}
