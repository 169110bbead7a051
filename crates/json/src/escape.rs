//! Reads the inside of a JSON string in place.
//!
//! `serde_json` would need the whole string in memory, and refuses the lone surrogates that tools
//! do send.

use std::borrow::Cow;
use std::ops::Range;

use memchr::{memchr, memrchr_iter};

use crate::block::{Block64, find_near, offsets};

/// A stretch with no escape in it, or one escape.
#[derive(Clone, Copy, Debug)]
pub enum Segment<'a> {
    Literal(&'a [u8]),
    /// A surrogate pair is one escape, and a lone surrogate stands for U+FFFD.
    Escape {
        stands_for: char,
        source_len: usize,
    },
}

impl Segment<'_> {
    pub fn source_len(self) -> usize {
        match self {
            Self::Literal(bytes) => bytes.len(),
            Self::Escape { source_len, .. } => source_len,
        }
    }

    pub fn decoded_len(self) -> usize {
        match self {
            Self::Literal(bytes) => bytes.len(),
            Self::Escape { stands_for, .. } => stands_for.len_utf8(),
        }
    }

    pub fn is_newline(self) -> bool {
        matches!(self, Self::Escape { stands_for: '\n', .. })
    }

    #[inline]
    pub fn push_to(self, out: &mut Vec<u8>) {
        match self {
            Self::Literal(bytes) => out.extend_from_slice(bytes),
            Self::Escape { stands_for, .. } => {
                out.extend_from_slice(stands_for.encode_utf8(&mut [0; 4]).as_bytes());
            }
        }
    }
}

/// The [`Segment`]s between the quotes of a valid JSON string.
#[derive(Debug)]
pub struct Segments<'a>(pub &'a [u8]);

impl<'a> Iterator for Segments<'a> {
    type Item = Segment<'a>;

    #[inline]
    fn next(&mut self) -> Option<Segment<'a>> {
        let segment = match self.0 {
            [] => return None,
            [b'\\', ..] => {
                let (stands_for, source_len) = escape(self.0)?;
                Segment::Escape { stands_for, source_len }
            }
            rest => {
                Segment::Literal(&rest[..find_near::<4>(b'\\', b'\\', rest).unwrap_or(rest.len())])
            }
        };
        self.0 = &self.0[segment.source_len()..];
        Some(segment)
    }
}

/// What the escape at the start of `bytes` stands for, and its length.
#[inline]
fn escape(bytes: &[u8]) -> Option<(char, usize)> {
    // A table spares the jump that a `match` would make.
    const MEANINGS: [u8; 32] = {
        let mut meanings = [0; 32];
        meanings[b'n' as usize % 32] = b'\n';
        meanings[b'r' as usize % 32] = b'\r';
        meanings[b't' as usize % 32] = b'\t';
        meanings[b'b' as usize % 32] = 0x08;
        meanings[b'f' as usize % 32] = 0x0c;
        meanings
    };
    match *bytes.get(1)? {
        b'u' => unicode_escape(bytes),
        letter @ b'a'.. => Some((MEANINGS[usize::from(letter) % 32].into(), 2)),
        itself => Some((itself.into(), 2)),
    }
}

#[cold]
fn unicode_escape(bytes: &[u8]) -> Option<(char, usize)> {
    let units = [code_unit(bytes)?, code_unit(&bytes[6..]).unwrap_or(0)];
    Some(match char::decode_utf16(units).next()? {
        Ok(character) => (character, 6 * character.len_utf16()),
        Err(_) => (char::REPLACEMENT_CHARACTER, 6),
    })
}

fn code_unit(bytes: &[u8]) -> Option<u16> {
    let digits = bytes.strip_prefix(b"\\u")?.get(..4)?;
    let push = |unit: u32, &digit| Some(unit << 4 | char::from(digit).to_digit(16)?);
    u16::try_from(digits.iter().try_fold(0, push)?).ok()
}

/// The bounds of the last escape that stands for a newline.
pub fn last_newline(escaped: &[u8]) -> Option<Range<usize>> {
    memrchr_iter(b'\\', escaped).find_map(|at| {
        let ('\n', len) = escape(&escaped[at..])? else { return None };
        // After an odd number of backslashes, this one is itself escaped.
        let before = escaped[..at].iter().rev().take_while(|&&byte| byte == b'\\').count();
        before.is_multiple_of(2).then_some(at..at + len)
    })
}

/// As [`unescape`], for text that is known to be UTF-8 and need not be checked again.
pub(crate) fn unescape_str(escaped: &str) -> Cow<'_, str> {
    if memchr(b'\\', escaped.as_bytes()).is_none() {
        return Cow::Borrowed(escaped);
    }
    let (bytes, mut out, mut copied) =
        (escaped.as_bytes(), String::with_capacity(escaped.len()), 0);
    for start in (0..bytes.len()).step_by(Block64::LEN) {
        for at in offsets(Block64::new(&bytes[start..]).equal(b'\\')).map(|offset| start + offset) {
            // A backslash may be the end of the escape before it.
            if at >= copied
                && let Some((stands_for, source_len)) = escape(&bytes[at..])
            {
                out.push_str(&escaped[copied..at]);
                out.push(stands_for);
                copied = at + source_len;
            }
        }
    }
    out.push_str(&escaped[copied..]);
    Cow::Owned(out)
}

/// What the inside of a JSON string stands for.
pub fn unescape(escaped: &[u8]) -> Cow<'_, [u8]> {
    if memchr(b'\\', escaped).is_none() {
        return Cow::Borrowed(escaped);
    }
    let mut out = Vec::with_capacity(escaped.len());
    Segments(escaped).for_each(|segment| segment.push_to(&mut out));
    Cow::Owned(out)
}

/// The length of `text` inside a JSON string.
pub fn escaped_len(text: &str) -> usize {
    let width = |byte| match byte {
        b'"' | b'\\' | b'\n' | b'\r' | b'\t' | 0x08 | 0x0c => 2,
        0..0x20 => 6,
        _ => 1,
    };
    text.bytes().map(width).sum()
}
