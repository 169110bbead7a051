//! Validates JSON and finds where its values end, without building any of them.

use memchr::memchr;
use serde::{Deserialize, Serialize};

use crate::block::{Block, Block64, offsets};
use crate::escape::unescape;

/// Deeper JSON is refused, which bounds every recursion over a scanned source.
const MAX_DEPTH: usize = 128;

/// A value shorter than this is cheaper to scan again than to index.
pub(crate) const SMALL: usize = 1024;

/// The bounds of a value in the source.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Node {
    pub start: usize,
    pub end: usize,
    /// The number of elements or members.
    pub children: usize,
}

impl Node {
    #[expect(clippy::len_without_is_empty, reason = "no JSON value is empty")]
    pub fn len(self) -> usize {
        self.end - self.start
    }
}

/// The large values that a scan met, so that going down a level does not scan them again.
#[derive(Clone, Debug, Default)]
pub struct Index(Vec<Node>);

impl Index {
    /// Indexes the inside of `node`.
    pub fn of(source: &[u8], node: Node) -> Self {
        let mut scanner = Scanner::indexing(source, node.len());
        scanner.value(node.start, 0);
        scanner.into_index()
    }

    /// The value that starts at `start`, if it is one of the large ones.
    pub(crate) fn known(&self, start: usize) -> Option<Node> {
        self.0.binary_search_by_key(&start, |node| node.start).ok().map(|found| self.0[found])
    }

    /// The value that starts at `start`.
    #[inline]
    pub(crate) fn node(&self, source: &[u8], start: usize) -> Option<Node> {
        let end = short_string_end(source, start);
        end.map(|end| Node { start, end, children: 0 }).or_else(|| self.find_or_scan(source, start))
    }

    fn find_or_scan(&self, source: &[u8], start: usize) -> Option<Node> {
        let known = (source.len() - start >= SMALL).then(|| self.known(start)).flatten();
        known.or_else(|| Scanner::new(source, usize::MAX).value(start, 0))
    }
}

#[derive(Debug)]
pub struct Scanned {
    /// The document, or the first record of JSON Lines.
    pub root: Node,
    pub records: usize,
    pub index: Index,
    /// The fewest underscores after `_weir` that make a key which the source lacks, for a notice.
    /// None if the source has all 32 such keys.
    pub underscores: Option<usize>,
}

/// Accepts one array or object, or several that each stand on a line of their own.
pub fn scan(source: &[u8]) -> Option<Scanned> {
    let mut scanner = Scanner::indexing(source, source.len());
    let bom = if source.starts_with("\u{feff}".as_bytes()) { 3 } else { 0 };
    let root = scanner.container(skip_space(source, bom))?;

    let has_newline = |start, end| memchr(b'\n', &source[start..end]).is_some();
    let (mut last, mut records) = (root, 1);
    loop {
        let start = skip_space(source, last.end);
        let is_last = start == source.len();
        if !(is_last && records == 1) && has_newline(last.start, last.end) {
            return None;
        } else if is_last {
            break;
        } else if !has_newline(last.end, start) {
            return None;
        }
        (last, records) = (scanner.container(start)?, records + 1);
    }

    let underscores = Some(scanner.notice_keys.trailing_ones() as usize).filter(|&n| n < 32);
    Some(Scanned { root, records, underscores, index: scanner.into_index() })
}

#[inline]
pub(crate) fn skip_space(source: &[u8], mut at: usize) -> usize {
    while let Some(&byte @ ..=b' ') = source.get(at)
        && matches!(byte, b' ' | b'\n' | b'\r' | b'\t')
    {
        at += 1;
    }
    at
}

/// The end of the string whose opening quote is at `start`.
#[inline(always)]
#[expect(clippy::inline_always, reason = "a call costs as much as scanning a short string")]
pub(crate) fn string_end(source: &[u8], start: usize) -> Option<usize> {
    // Most strings have no escape, and end within a few vectors.
    let mut at = start + 1;
    loop {
        // The padding of a last block is control codes, so the loop ends where the source does.
        let stops = Block::<1>::new(source.get(at..)?).string_stops();
        if stops == 0 {
            at += Block::<1>::LEN;
            continue;
        }
        at += stops.trailing_zeros() as usize;
        let is_closed = *source.get(at)? == b'"';
        return if is_closed { Some(at + 1) } else { escaped_string_end(source, at) };
    }
}

/// The end of a string at `start` that is short and has no escape, as most values are.
#[inline]
fn short_string_end(source: &[u8], start: usize) -> Option<usize> {
    let inside = source.get(start..)?.strip_prefix(b"\"")?;
    let stop = offsets(Block::<2>::new(inside).string_stops()).next()?;
    (*inside.get(stop)? == b'"').then_some(start + stop + 2)
}

#[inline(never)]
fn escaped_string_end(source: &[u8], mut at: usize) -> Option<usize> {
    // One, if the block before ended in the backslash of an escape.
    let mut carried = 0;
    loop {
        let block = Block64::new(&source[at..]);
        let (quotes, backslashes) = (block.equal(b'"'), block.equal(b'\\'));
        let openers = opening_escapes(backslashes & !carried);
        let escaped = openers << 1 | carried;
        let ends = quotes & !escaped;
        let inside = through_first(ends);
        let unusual = escaped & inside & !(quotes | backslashes | block.equal(b'n'));
        if block.controls() & inside != 0
            || !offsets(unusual).all(|offset| completes_escape(&source[at + offset..]))
        {
            return None;
        }
        if ends != 0 {
            return Some(at + 1 + ends.trailing_zeros() as usize);
        }
        (at, carried) = (at + Block64::LEN, openers >> (Block64::LEN - 1));
    }
}

/// The bits up to and including the lowest that is set, or all if none is.
fn through_first(mask: u64) -> u64 {
    mask ^ mask.wrapping_sub(1)
}

/// Those of `backslashes` that are not themselves escaped by the one before.
fn opening_escapes(mut backslashes: u64) -> u64 {
    while let second @ 1.. = backslashes & (backslashes << 1) {
        backslashes ^= second & second.wrapping_neg();
    }
    backslashes
}

fn completes_escape(after_backslash: &[u8]) -> bool {
    match after_backslash {
        [b'u', hex @ ..] => hex.get(..4).is_some_and(|hex| hex.iter().all(u8::is_ascii_hexdigit)),
        [letter, ..] => matches!(letter, b'"' | b'\\' | b'/' | b'b' | b'f' | b'n' | b'r' | b't'),
        [] => false,
    }
}

fn number_end(source: &[u8], start: usize) -> Option<usize> {
    let digits = |from: usize| {
        let count = source.get(from..)?.iter().take_while(|byte| byte.is_ascii_digit()).count();
        (count > 0).then_some(from + count)
    };
    let mut at = start + usize::from(source[start] == b'-');
    at = if source.get(at) == Some(&b'0') { at + 1 } else { digits(at)? };
    if source.get(at) == Some(&b'.') {
        at = digits(at + 1)?;
    }
    if let Some(b'e' | b'E') = source.get(at) {
        at = digits(at + 1 + usize::from(matches!(source.get(at + 1), Some(b'+' | b'-'))))?;
    }
    Some(at)
}

struct Scanner<'a> {
    source: &'a [u8],
    /// Values of this length and more go into the index.
    threshold: usize,
    large: Vec<Node>,
    last_large_string: Option<Node>,
    /// Bit `n` is set if the source has the key `_weir` with `n` more underscores.
    notice_keys: u32,
}

impl<'a> Scanner<'a> {
    fn new(source: &'a [u8], threshold: usize) -> Self {
        Self { source, threshold, large: Vec::new(), last_large_string: None, notice_keys: 0 }
    }

    /// Keeps at most 1,024 values for each level of nesting, however long the text.
    fn indexing(source: &'a [u8], len: usize) -> Self {
        Self::new(source, (len / 1024).max(SMALL))
    }

    fn into_index(mut self) -> Index {
        self.large.sort_unstable_by_key(|node| node.start);
        Index(self.large)
    }

    fn container(&mut self, start: usize) -> Option<Node> {
        matches!(self.source.get(start)?, b'[' | b'{').then(|| self.value(start, 0))?
    }

    #[inline(always)]
    #[expect(clippy::inline_always, reason = "a call costs as much as scanning a short value")]
    fn value(&mut self, start: usize, depth: usize) -> Option<Node> {
        let word = |word: &[u8]| self.source[start..].starts_with(word).then(|| start + word.len());
        let (end, children) = match self.source.get(start)? {
            b'"' => (self.string(start)?, 0),
            b'[' => self.children(start, b']', depth)?,
            b'{' => self.children(start, b'}', depth)?,
            b't' => (word(b"true")?, 0),
            b'f' => (word(b"false")?, 0),
            b'n' => (word(b"null")?, 0),
            _ => (number_end(self.source, start)?, 0),
        };
        let node = Node { start, end, children };
        if node.len() >= self.threshold {
            self.large.push(node);
            if self.source[start] == b'"' {
                self.last_large_string = Some(node);
            }
        }
        Some(node)
    }

    /// MCP servers send a payload twice, and comparing the second copy is quicker than scanning it.
    #[inline(always)]
    #[expect(clippy::inline_always, reason = "a call costs as much as scanning a short string")]
    fn string(&self, start: usize) -> Option<usize> {
        if let Some(earlier) = &self.last_large_string
            && self.source[start..].starts_with(&self.source[earlier.start..earlier.end])
        {
            return Some(start + earlier.len());
        }
        string_end(self.source, start)
    }

    /// The end of the container at `start`, and how many children it has.
    fn children(&mut self, start: usize, close: u8, depth: usize) -> Option<(usize, usize)> {
        if depth == MAX_DEPTH {
            return None;
        }
        let mut at = skip_space(self.source, start + 1);
        if *self.source.get(at)? == close {
            return Some((at + 1, 0));
        }
        let mut count = 0;
        loop {
            if close == b'}' {
                at = self.key(at)?;
            }
            at = skip_space(self.source, self.value(at, depth + 1)?.end);
            count += 1;
            match *self.source.get(at)? {
                b',' => at = skip_space(self.source, at + 1),
                byte if byte == close => return Some((at + 1, count)),
                _ => return None,
            }
        }
    }

    /// Passes a key and its colon, and returns where the value starts.
    fn key(&mut self, start: usize) -> Option<usize> {
        if *self.source.get(start)? != b'"' {
            return None;
        }
        let end = string_end(self.source, start)?;
        if let key @ [b'_' | b'\\', ..] = &self.source[start + 1..end - 1] {
            self.note_key(key);
        }
        let colon = skip_space(self.source, end);
        (*self.source.get(colon)? == b':').then(|| skip_space(self.source, colon + 1))
    }

    #[cold]
    fn note_key(&mut self, key: &[u8]) {
        const LONGEST_SPELLING: usize = 6 * ("_weir".len() + u32::BITS as usize);
        if key.len() <= LONGEST_SPELLING
            && let Some(rest) = unescape(key).strip_prefix(b"_weir")
            && rest.len() < u32::BITS as usize
            && rest.iter().all(|&byte| byte == b'_')
        {
            self.notice_keys |= 1 << rest.len();
        }
    }
}
