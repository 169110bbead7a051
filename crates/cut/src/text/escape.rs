//! Reads the inside of a JSON string in place.
//!
//! `serde_json` would need the whole string in memory, and refuses the lone surrogates that tools
//! do send.

use std::borrow::Cow;
use std::ops::Range;

use memchr::{memchr, memrchr_iter};

/// A stretch with no escape in it, or one escape.
#[derive(Clone, Copy, Debug)]
pub(super) enum Run<'a> {
    Literal(&'a [u8]),
    /// A surrogate pair is one escape, and a lone surrogate stands for U+FFFD.
    Escape {
        stands_for: char,
        source_len: usize,
    },
}

impl Run<'_> {
    pub(super) fn source_len(self) -> usize {
        match self {
            Self::Literal(bytes) => bytes.len(),
            Self::Escape { source_len, .. } => source_len,
        }
    }

    pub(super) fn decoded_len(self) -> usize {
        match self {
            Self::Literal(bytes) => bytes.len(),
            Self::Escape { stands_for, .. } => stands_for.len_utf8(),
        }
    }

    pub(super) fn is_newline(self) -> bool {
        matches!(self, Self::Escape { stands_for: '\n', .. })
    }

    pub(super) fn push_to(self, out: &mut Vec<u8>) {
        match self {
            Self::Literal(bytes) => out.extend_from_slice(bytes),
            Self::Escape { stands_for, .. } => {
                out.extend_from_slice(stands_for.encode_utf8(&mut [0; 4]).as_bytes());
            }
        }
    }
}

pub(super) struct Runs<'a>(&'a [u8]);

impl<'a> Runs<'a> {
    pub(super) fn new(escaped: &'a [u8]) -> Self {
        Self(escaped)
    }
}

impl<'a> Iterator for Runs<'a> {
    type Item = Run<'a>;

    #[inline]
    fn next(&mut self) -> Option<Run<'a>> {
        let run = match self.0 {
            [] => return None,
            [b'\\', ..] => {
                let (stands_for, source_len) = escape(self.0)?;
                Run::Escape { stands_for, source_len }
            }
            rest => Run::Literal(&rest[..memchr(b'\\', rest).unwrap_or(rest.len())]),
        };
        self.0 = &self.0[run.source_len()..];
        Some(run)
    }
}

#[inline]
fn escape(bytes: &[u8]) -> Option<(char, usize)> {
    let stands_for = match *bytes.get(1)? {
        b'n' => '\n',
        b'r' => '\r',
        b't' => '\t',
        b'b' => '\x08',
        b'f' => '\x0c',
        b'u' => {
            let units = [code_unit(bytes)?, code_unit(&bytes[6..]).unwrap_or(0)];
            return Some(match char::decode_utf16(units).next()? {
                Ok(character) => (character, 6 * character.len_utf16()),
                Err(_) => (char::REPLACEMENT_CHARACTER, 6),
            });
        }
        other => char::from(other),
    };
    Some((stands_for, 2))
}

fn code_unit(bytes: &[u8]) -> Option<u16> {
    let digits = bytes.strip_prefix(b"\\u")?.get(..4)?;
    let unit = digits
        .iter()
        .try_fold(0, |unit, &digit| Some(unit << 4 | char::from(digit).to_digit(16)?))?;
    u16::try_from(unit).ok()
}

/// The bounds of the last escape that stands for a newline.
pub(super) fn last_newline(escaped: &[u8]) -> Option<Range<usize>> {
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
    let (mut out, mut at) = (String::with_capacity(escaped.len()), 0);
    for run in Runs::new(escaped.as_bytes()) {
        match run {
            Run::Literal(literal) => out.push_str(&escaped[at..at + literal.len()]),
            Run::Escape { stands_for, .. } => out.push(stands_for),
        }
        at += run.source_len();
    }
    Cow::Owned(out)
}

/// What the inside of a JSON string stands for.
pub(crate) fn unescape(escaped: &[u8]) -> Cow<'_, [u8]> {
    if memchr(b'\\', escaped).is_none() {
        return Cow::Borrowed(escaped);
    }
    let mut out = Vec::with_capacity(escaped.len());
    let rest = unescape_by_words(escaped, &mut out);
    Runs::new(rest).for_each(|run| run.push_to(&mut out));
    Cow::Owned(out)
}

/// Decodes all but the last few bytes, which it returns. In a log, escapes are too close together
/// for calls into `memchr` and `memcpy` to pay, so this copies eight bytes and takes back the excess.
fn unescape_by_words<'a>(mut rest: &'a [u8], out: &mut Vec<u8>) -> &'a [u8] {
    const ONES: u64 = u64::MAX / 255;
    while let Some((chunk, after)) = rest.split_first_chunk::<8>() {
        out.extend_from_slice(chunk);
        let word = u64::from_le_bytes(*chunk) ^ (ONES * u64::from(b'\\'));
        let backslashes = word.wrapping_sub(ONES) & !word & (ONES << 7);
        if backslashes == 0 {
            rest = after;
            continue;
        }
        let literal = backslashes.trailing_zeros() as usize / 8;
        out.truncate(out.len() - chunk.len() + literal);
        let Some((stands_for, source_len)) = escape(&rest[literal..]) else { return &[] };
        if stands_for.is_ascii() {
            out.push(stands_for as u8);
        } else {
            Run::Escape { stands_for, source_len }.push_to(out);
        }
        rest = &rest[literal + source_len..];
    }
    rest
}
