//! The blocks of a page that are kept. They share their buffers, because most are a few words long.

use std::ops::Range;

use super::block::{Block, Role, Target};

/// A [`Block`] that is kept.
pub(super) struct Entry {
    pub(super) role: Role,
    pub(super) span: Range<usize>,
    pub(super) starts_main: bool,
    /// Counts from 0 among all the blocks, kept or not.
    pub(super) number: usize,
    /// The index of the entry that explains this one: its table's header, or else its heading.
    pub(super) parent: Option<usize>,
    /// A range of [`Contents::texts`], which the block's addresses follow.
    text: Range<usize>,
    targets: Range<usize>,
}

#[derive(Default)]
pub(super) struct Contents {
    texts: String,
    targets: Vec<Target>,
}

impl Entry {
    pub(super) fn text_len(&self) -> usize {
        self.text.len()
    }

    pub(super) fn has_targets(&self) -> bool {
        !self.targets.is_empty()
    }
}

impl Contents {
    pub(super) fn keep(&mut self, block: &Block, number: usize, parent: Option<usize>) -> Entry {
        let text = self.texts.len()..self.texts.len() + block.text.len();
        let targets = self.targets.len()..self.targets.len() + block.targets.len();
        self.texts.extend([&*block.text, &block.addresses]);
        self.targets.extend_from_slice(&block.targets);
        let Block { role, starts_main, .. } = *block;
        Entry { role, span: block.span.clone(), starts_main, number, parent, text, targets }
    }

    pub(super) fn text(&self, entry: &Entry) -> &str {
        &self.texts[entry.text.clone()]
    }

    /// The text of `entry`, with the address of each target whose label is `wanted`.
    pub(super) fn with_targets(
        &self,
        entry: &Entry,
        mut wanted: impl FnMut(&str) -> bool,
    ) -> String {
        let (plain, addresses) = (self.text(entry), &self.texts[entry.text.end..]);
        let (mut text, mut copied) = (String::new(), 0);
        for Target { label, end, address } in &self.targets[entry.targets.clone()] {
            if let Some(before) = plain.get(copied..*end)
                && plain.get(label.clone()).is_some_and(&mut wanted)
            {
                text.extend([before, " (", &addresses[address.clone()], ")"]);
                copied = *end;
            }
        }
        text + &plain[copied..]
    }
}
