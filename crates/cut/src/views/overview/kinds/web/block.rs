//! A piece of a web page that is shown whole or not at all.

use std::ops::Range;

/// A longer URL is never shown.
pub(super) const MAX_URL_BYTES: usize = 300;

#[derive(Debug, Default)]
pub(super) struct Block {
    pub(super) role: Role,
    /// One row of the page, or several for a block of code.
    pub(super) text: String,
    pub(super) targets: Vec<Target>,
    pub(super) addresses: String,
    /// The offsets of the markup that the block stands for.
    pub(super) span: Range<usize>,
    /// The page's main content starts here, so any text before this block is secondary.
    pub(super) starts_main: bool,
}

/// A link's URL or a text's ref, which is shown only for the best matches or if there is room to spare.
#[derive(Clone, Debug)]
pub(super) struct Target {
    /// A range of the block's text.
    pub(super) label: Range<usize>,
    /// The offset in the block's text at which the address goes.
    pub(super) end: usize,
    /// A range of the block's addresses.
    pub(super) address: Range<usize>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Role {
    /// The page's title or address.
    Title,
    /// A heading of this level, from 1.
    Heading(u8),
    /// The start of a region, such as a menu or a form.
    Landmark,
    /// A message that the reader may not expect, such as an error or a dialog.
    Alert,
    /// The fields and buttons of a form.
    Controls,
    HeaderRow,
    Row,
    #[default]
    Text,
    /// Text that adds little, such as the parts of a list item that has a name.
    Secondary,
    Menu,
}

impl Block {
    pub(super) fn add_target(&mut self, label: Range<usize>, end: usize, address: &str) {
        let start = self.addresses.len();
        self.addresses += address;
        self.targets.push(Target { label, end, address: start..self.addresses.len() });
    }

    /// Gives the block to `sink` if it has any text, and empties it.
    pub(super) fn flush(&mut self, sink: &mut dyn FnMut(&Self)) {
        self.text.truncate(self.text.trim_end_matches([' ', '\n', '|']).len());
        if !self.text.is_empty() {
            sink(self);
            self.starts_main = false;
        }
        self.text.clear();
        self.targets.clear();
        self.addresses.clear();
    }

    /// Separates what comes next from the cell before it.
    pub(super) fn start_cell(&mut self) {
        if !self.text.is_empty() {
            self.start_word();
            self.text.push_str("| ");
        }
    }

    pub(super) fn start_word(&mut self) {
        if !matches!(self.text.as_bytes().last(), None | Some(b' ')) {
            self.text.push(' ');
        }
    }

    pub(super) fn heap_bytes(&self) -> usize {
        self.text.len() + size_of_val(&*self.targets) + self.addresses.len()
    }
}

/// Splits `text` within `limit` bytes: after a sentence if one ends late enough, or else after a word.
pub(super) fn split_text(text: &str, limit: usize) -> (&str, &str) {
    if text.len() <= limit {
        return (text, "");
    }
    let head = &text[..text.ceil_char_boundary(limit)];
    let sentence = head.rfind(". ").map(|at| at + 2).filter(|&end| end > limit / 2);
    let word = || head.rfind([' ', '\n']).map(|at| at + 1);
    text.split_at(sentence.or_else(word).unwrap_or(head.len()))
}
