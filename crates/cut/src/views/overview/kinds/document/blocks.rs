//! A document as blocks of lines, each of one sort of content within one section.

use std::borrow::Cow;
use std::rc::Rc;

use super::role::Content;
use crate::hints::{KeywordSet, Keywords};
use crate::views::overview::source::Line;

/// A comment that is no longer than this stays with the code around it.
const SHORT_COMMENT_BYTES: usize = 240;

/// A keyword is rare until more pieces than this have it.
const MAX_MENTIONS: usize = 48;

pub(super) struct Section<'a> {
    pub(super) title: Line<'a>,
    pub(super) name: Cow<'a, str>,
    pub(super) keywords: KeywordSet,
    /// One keyword is the whole of the name.
    pub(super) is_keyword: bool,
    pub(super) parent: Option<Rc<Section<'a>>>,
    pub(super) depth: usize,
}

impl Section<'_> {
    /// This section, then each one around it.
    pub(super) fn and_outer(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |section| section.parent.as_deref())
    }
}

pub(super) struct Block<'a> {
    pub(super) first: Line<'a>,
    pub(super) lines: usize,
    pub(super) bytes: usize,
    pub(super) content: Content,
    /// The block before has the same sort of content, and ended only for its size.
    pub(super) continues: bool,
    pub(super) section: Option<Rc<Section<'a>>>,
    pub(super) keywords: KeywordSet,
    /// The pairs of adjacent words in the block, and how many of them no earlier block has.
    pub(super) pairs: usize,
    pub(super) new_pairs: usize,
    /// The lines that branch, loop, return or raise.
    pub(super) statements: usize,
}

impl<'a> Block<'a> {
    pub(super) fn shares_section(&self, other: &Self) -> bool {
        self.section.as_ref().map(Rc::as_ptr) == other.section.as_ref().map(Rc::as_ptr)
    }

    pub(super) fn is_short_comment(&self) -> bool {
        self.content == Content::Comment && self.bytes <= SHORT_COMMENT_BYTES && !self.continues
    }

    /// The section whose title is the first line of this block.
    pub(super) fn opens(&self) -> Option<&Section<'a>> {
        self.section.as_deref().filter(|section| section.title.number == self.first.number)
    }
}

/// How many of some pieces have each keyword.
pub(super) struct Mentions {
    pub(super) pieces: usize,
    pub(super) by_keyword: [usize; Keywords::MAX],
}

impl Mentions {
    pub(super) const NONE: Self = Self { pieces: 0, by_keyword: [0; Keywords::MAX] };

    /// Counts a piece, and says whether it has a keyword that is still rare.
    pub(super) fn add(&mut self, keywords: KeywordSet) -> bool {
        self.pieces += 1;
        keywords.iter().for_each(|keyword| self.by_keyword[keyword] += 1);
        keywords.iter().any(|keyword| self.by_keyword[keyword] <= MAX_MENTIONS)
    }
}

pub(super) struct Document<'a> {
    pub(super) blocks: Vec<Block<'a>>,
    pub(super) in_blocks: Mentions,
    pub(super) in_titles: Mentions,
}
