//! Tokenizes HTML in constant memory. The tokenizer's own emitters copy every script and attribute.

use std::convert::Infallible;
use std::ops::Range;

use html5gum::{Emitter, Error, Reader, State, Tokenizer};

use crate::text::window::find_any;

const MAX_NAME_BYTES: usize = 24;
const MAX_VALUE_BYTES: usize = 512;

/// The attributes that are kept.
#[derive(Clone, Copy)]
pub(super) enum Attribute {
    Alt,
    Class,
    Content,
    Href,
    Id,
    Name,
    Role,
}

#[derive(Default)]
pub(super) struct Tag {
    pub(super) name: Vec<u8>,
    pub(super) is_end: bool,
    pub(super) is_self_closing: bool,
    pub(super) span: Range<usize>,
    values: [Vec<u8>; 7],
}

impl Tag {
    /// The start of the attribute's value, which is empty if the tag lacks it.
    pub(super) fn get(&self, attribute: Attribute) -> &[u8] {
        &self.values[attribute as usize]
    }
}

pub(super) trait TokenSink {
    fn tag(&mut self, tag: &Tag);

    /// Takes a piece of text that ends at the offset `end`. It may start or end within a character.
    fn text(&mut self, text: &[u8], end: usize);
}

/// Gives `sink` the tokens of `html` from the offset `start` on.
pub(super) fn tokenize(html: &str, start: usize, sink: &mut impl TokenSink) {
    let (tag, last_start_tag, attribute_name) = Default::default();
    let emitter = BoundedEmitter { sink, position: start, tag, last_start_tag, attribute_name };
    let Ok(()) = Tokenizer::new_with_emitter(Input(&html.as_bytes()[start..]), emitter).finish();
}

/// The tokenizer's own reader searches without vectors, which makes a page a tenth slower.
struct Input<'a>(&'a [u8]);

impl Reader for Input<'_> {
    type Error = Infallible;

    #[inline]
    fn read_byte(&mut self) -> Result<Option<u8>, Infallible> {
        Ok(self.0.split_off_first().copied())
    }

    fn try_read_string(&mut self, text: &[u8], case_sensitive: bool) -> Result<bool, Infallible> {
        let is_next = self.0.get(..text.len()).is_some_and(|next| {
            if case_sensitive { next == text } else { next.eq_ignore_ascii_case(text) }
        });
        Ok(is_next && self.0.split_off(..text.len()).is_some())
    }

    /// One of `stops` alone, or else the bytes up to the next.
    #[inline]
    fn read_until<'b>(
        &'b mut self,
        stops: &[u8],
        _: &'b mut [u8; 4],
    ) -> Result<Option<&'b [u8]>, Infallible> {
        let len = find_any(stops, self.0).unwrap_or(self.0.len());
        Ok(self.0.split_off(..len.max(1)))
    }
}

struct BoundedEmitter<'a, S> {
    sink: &'a mut S,
    position: usize,
    tag: Tag,
    last_start_tag: Vec<u8>,
    attribute_name: Vec<u8>,
}

impl<S> BoundedEmitter<'_, S> {
    fn init_tag(&mut self, is_end: bool) {
        self.tag.name.clear();
        self.tag.values.iter_mut().for_each(Vec::clear);
        (self.tag.is_end, self.tag.is_self_closing) = (is_end, false);
    }
}

fn append(buffer: &mut Vec<u8>, bytes: &[u8], limit: usize) {
    buffer.extend_from_slice(&bytes[..bytes.len().min(limit - buffer.len())]);
}

impl<S: TokenSink> Emitter for BoundedEmitter<'_, S> {
    type Token = Infallible;

    fn move_position(&mut self, offset: isize) {
        self.position = self.position.saturating_add_signed(offset);
    }

    fn emit_string(&mut self, text: &[u8]) {
        self.sink.text(text, self.position);
    }

    fn start_open_tag(&mut self) {
        self.tag.span.start = self.position.saturating_sub(1);
    }

    fn init_start_tag(&mut self) {
        self.init_tag(false);
    }

    fn init_end_tag(&mut self) {
        self.init_tag(true);
    }

    fn push_tag_name(&mut self, name: &[u8]) {
        append(&mut self.tag.name, name, MAX_NAME_BYTES);
    }

    fn set_self_closing(&mut self) {
        self.tag.is_self_closing = true;
    }

    fn init_attribute(&mut self) {
        self.attribute_name.clear();
    }

    fn push_attribute_name(&mut self, name: &[u8]) {
        append(&mut self.attribute_name, name, MAX_NAME_BYTES);
    }

    fn push_attribute_value(&mut self, value: &[u8]) {
        let attribute = match &self.attribute_name[..] {
            b"alt" => Attribute::Alt,
            b"class" => Attribute::Class,
            b"content" => Attribute::Content,
            b"href" => Attribute::Href,
            b"id" => Attribute::Id,
            b"name" => Attribute::Name,
            b"role" => Attribute::Role,
            _ => return,
        };
        append(&mut self.tag.values[attribute as usize], value, MAX_VALUE_BYTES);
    }

    fn emit_current_tag(&mut self) -> Option<State> {
        self.tag.span.end = self.position;
        self.sink.tag(&self.tag);
        // XHTML may close a script as `<script/>`.
        if self.tag.is_end || self.tag.is_self_closing {
            return None;
        }
        let state = html5gum::naive_next_state(&self.tag.name)?;
        self.last_start_tag.clone_from(&self.tag.name);
        Some(state)
    }

    fn current_is_appropriate_end_tag_token(&mut self) -> bool {
        self.tag.is_end && self.tag.name == self.last_start_tag
    }

    fn should_emit_errors(&mut self) -> bool {
        false
    }

    fn pop_token(&mut self) -> Option<Infallible> {
        None
    }

    fn set_last_start_tag(&mut self, _: Option<&[u8]>) {}
    fn emit_eof(&mut self) {}
    fn emit_error(&mut self, _: Error) {}
    fn init_comment(&mut self) {}
    fn push_comment(&mut self, _: &[u8]) {}
    fn emit_current_comment(&mut self) {}
    fn init_doctype(&mut self) {}
    fn push_doctype_name(&mut self, _: &[u8]) {}
    fn set_force_quirks(&mut self) {}
    fn set_doctype_public_identifier(&mut self, _: &[u8]) {}
    fn set_doctype_system_identifier(&mut self, _: &[u8]) {}
    fn push_doctype_public_identifier(&mut self, _: &[u8]) {}
    fn push_doctype_system_identifier(&mut self, _: &[u8]) {}
    fn emit_current_doctype(&mut self) {}
    fn init_processing_instruction(&mut self) {}
    fn push_processing_instruction_target(&mut self, _: &[u8]) {}
    fn push_processing_instruction_data(&mut self, _: &[u8]) {}
    fn emit_current_processing_instruction(&mut self) {}
}
