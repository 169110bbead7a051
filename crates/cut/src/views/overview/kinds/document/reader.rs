//! Groups a document's lines into blocks in one pass, and keeps a bounded number of them.

use std::borrow::Cow;
use std::rc::Rc;

use rustc_hash::{FxBuildHasher, FxHashSet};

use super::blocks::{Block, Document, Mentions, Section};
use super::definition::{is_statement, split_word};
use super::role::{Content, Role};
use crate::hints::{KeywordScan, KeywordSet, Keywords};
use crate::text::window::Window;
use crate::text::words::{for_each_word, mix};
use crate::views::overview::source::{Line, Source};

/// A block ends at a blank line from this size on, and at any line from three times this size.
const BLOCK_BYTES: usize = 300;

/// Every block is kept up to this many. Four times as many may be kept for a rare keyword.
const MAX_BLOCKS: usize = 12_000;

/// A longer section is kept or dropped in parts of this many blocks.
const MAX_SECTION_BLOCKS: usize = 256;

const MAX_NESTING: usize = 8;

/// Repetition and logic are measured in this many bytes at the start.
const MAX_COMPARED_BYTES: usize = 1 << 19;

pub(super) fn read<'a>(
    source: &Source<'a>,
    keywords: &Keywords,
    roles: impl Iterator<Item = (Line<'a>, Role<'a>)>,
) -> Document<'a> {
    let mut reader = Reader {
        source: *source,
        keywords,
        scan: KeywordScan::new(keywords, source.raw_body().as_bytes()),
        document: Document {
            blocks: Vec::new(),
            in_blocks: Mentions::NONE,
            in_titles: Mentions::NONE,
        },
        section: None,
        open: None,
        undecided: 0,
        is_wanted: false,
        follows_blank: false,
        compared_bytes: 0,
        seen_pairs: FxHashSet::with_capacity_and_hasher(
            source.raw_body().len().min(MAX_COMPARED_BYTES) / 20,
            FxBuildHasher,
        ),
    };
    roles.for_each(|(line, role)| reader.add(line, role));
    reader.end_block();
    reader.document
}

struct Reader<'a, 'k> {
    source: Source<'a>,
    keywords: &'k Keywords,
    scan: KeywordScan<'k>,
    document: Document<'a>,
    section: Option<Rc<Section<'a>>>,
    open: Option<Block<'a>>,
    /// The blocks from this index on may still be dropped, unless one of them `is_wanted`.
    undecided: usize,
    is_wanted: bool,
    follows_blank: bool,
    /// How much of the open block is within [`MAX_COMPARED_BYTES`].
    compared_bytes: usize,
    /// A hash of each word with the one before it.
    seen_pairs: FxHashSet<u64>,
}

impl<'a> Reader<'a, '_> {
    fn add(&mut self, line: Line<'a>, role: Role<'a>) {
        let is_blank = matches!(role, Role::Blank);
        let content = match role {
            Role::Title { name, depth } => {
                self.open_section(line, name, depth);
                Content::Main
            }
            Role::Outdent(depth) => {
                if self.leave_sections(depth) {
                    self.end_block();
                }
                Content::Main
            }
            Role::Content(content) => content,
            Role::Blank => self.open.as_ref().map_or(Content::Main, |block| block.content),
        };
        if let Some(block) = self.open.as_mut().filter(|_| content == Content::Main && !is_blank)
            && block.is_short_comment()
        {
            block.content = Content::Main;
        }
        let may_end = self.follows_blank && !is_blank;
        let limit = if may_end { BLOCK_BYTES } else { 3 * BLOCK_BYTES };
        let continues = self.open.as_ref().is_some_and(|it| it.content == content);
        if self.open.as_ref().is_some_and(|it| !continues || it.bytes >= limit) {
            self.end_block();
        }
        let block = self.open.get_or_insert_with(|| Block {
            first: line,
            lines: 0,
            bytes: 0,
            content,
            continues,
            section: self.section.clone(),
            keywords: KeywordSet::default(),
            pairs: 0,
            new_pairs: 0,
            statements: 0,
        });
        block.lines += 1;
        block.bytes += line.raw.len() + 1;
        if line.start + line.raw.len() < MAX_COMPARED_BYTES {
            block.statements +=
                usize::from(is_statement(split_word(line.text.trim_ascii_start()).0));
            self.compared_bytes = block.bytes;
        }
        self.follows_blank = is_blank;
    }

    fn open_section(&mut self, title: Line<'a>, name: Cow<'a, str>, depth: usize) {
        self.end_block();
        self.leave_sections(depth);
        let is_too_deep = |section: &Rc<Section<'_>>| section.and_outer().count() >= MAX_NESTING;
        let parent = self.section.take();
        let parent =
            parent.and_then(|it| if is_too_deep(&it) { it.parent.clone() } else { Some(it) });
        let (mut keywords, mut is_keyword) = (KeywordSet::default(), false);
        self.keywords.find(name.as_bytes(), &mut |keyword, at| {
            keywords.insert(keyword);
            // A keyword may have lost an ending of up to three letters.
            is_keyword |= at.start == 0 && at.end + 3 >= name.len();
        });
        self.section = Some(Rc::new(Section { title, name, keywords, is_keyword, parent, depth }));

        // The comments and attributes directly above a title are part of its section.
        let above = self.document.blocks[self.undecided..].iter_mut().rev().take_while(|block| {
            !self.follows_blank && matches!(block.content, Content::Comment | Content::Attribute)
        });
        let adopted = above.map(|block| block.section.clone_from(&self.section)).count();
        self.keep_or_drop(self.document.blocks.len() - adopted);
        self.is_wanted |= self.document.in_titles.add(keywords);
    }

    /// Ends the sections at `depth` or deeper, and says whether there were any.
    fn leave_sections(&mut self, depth: usize) -> bool {
        let mut has_left = false;
        while let Some(section) = self.section.take_if(|section| section.depth >= depth) {
            self.section.clone_from(&section.parent);
            has_left = true;
        }
        has_left
    }

    fn end_block(&mut self) {
        let Some(mut block) = self.open.take() else { return };
        let (text, compared) = (
            self.source.raw_from(block.first, block.bytes),
            std::mem::take(&mut self.compared_bytes),
        );
        block.keywords = self.scan.set_in(text);
        if self.source.is_numbered() {
            let lines = self.source.lines_from(block.first);
            let end = block.first.start + compared;
            lines
                .take_while(|line| line.start < end)
                .for_each(|line| self.count_pairs(line.text.as_bytes(), &mut block));
        } else {
            self.count_pairs(&text[..compared.min(text.len())], &mut block);
        }
        self.is_wanted |= self.document.in_blocks.add(block.keywords);
        if self.document.blocks.len() - self.undecided >= MAX_SECTION_BLOCKS {
            self.keep_or_drop(self.document.blocks.len());
        }
        self.document.blocks.push(block);
    }

    /// Counts each word of `text` with the one before it in its line. Words with digits are mostly
    /// ids, and are left out.
    fn count_pairs(&mut self, text: &[u8], block: &mut Block<'_>) {
        let mut before = 0;
        for_each_word(
            text,
            |window, _| separators(window),
            |word| {
                before = if word.starts_line { 0 } else { before };
                if !word.has_digits {
                    let pair = mix(std::mem::replace(&mut before, word.hash), word.hash);
                    block.pairs += 1;
                    block.new_pairs += usize::from(self.seen_pairs.insert(pair));
                }
            },
        );
    }

    /// Decides on the blocks before the index `end`.
    fn keep_or_drop(&mut self, end: usize) {
        let limit = if std::mem::take(&mut self.is_wanted) { 4 * MAX_BLOCKS } else { MAX_BLOCKS };
        if self.undecided < limit {
            self.undecided = end;
        } else {
            self.document.blocks.drain(self.undecided..end);
        }
    }
}

/// Where `window` holds white space, or punctuation other than an underscore.
fn separators(window: &Window) -> u64 {
    window.between(b' ', b'/')
        | window.between(b':', b'@')
        | window.between(b'{', b'~')
        | window.any_of(b"\t\n\r\x0c[\\]^`")
}
