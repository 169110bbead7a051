//! Text, whether it stands alone or inside a JSON string, and its exact pages.

mod colour;
mod pages;

use std::ops::Range;

use memchr::{memchr, memchr_iter, memrchr};
pub(crate) use weir_json::escape::unescape;
use weir_json::escape::{self, Run, Runs};

pub(crate) use self::colour::{ESC, colourless, strip_colours};
pub(crate) use self::pages::{exact_page, first_page, notice_after};

/// A text that is decoded only where it is read. Every offset counts source bytes.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Text<'a> {
    Plain(&'a [u8]),
    /// What stands between the quotes of a valid JSON string.
    Escaped(&'a [u8]),
}

/// Which size a room is a limit on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Width {
    /// The text as a reader gets it.
    Decoded,
    /// The text as the source spells it.
    Source,
}

impl<'a> Text<'a> {
    pub(crate) fn raw(self) -> &'a [u8] {
        let (Self::Plain(bytes) | Self::Escaped(bytes)) = self;
        bytes
    }

    pub(crate) fn slice(self, range: Range<usize>) -> Self {
        match self {
            Self::Plain(bytes) => Self::Plain(&bytes[range]),
            Self::Escaped(bytes) => Self::Escaped(&bytes[range]),
        }
    }

    pub(crate) fn decode_into(self, out: &mut Vec<u8>) {
        match self {
            Self::Plain(bytes) => out.extend_from_slice(bytes),
            Self::Escaped(bytes) => Runs::new(bytes).for_each(|run| run.push_to(out)),
        }
    }

    /// Its decoded bytes and its lines. A last line needs no newline to count.
    pub(crate) fn measure(self) -> (usize, usize) {
        match self {
            Self::Plain(bytes) => {
                let open = bytes.last().is_some_and(|&byte| byte != b'\n');
                (bytes.len(), memchr_iter(b'\n', bytes).count() + usize::from(open))
            }
            Self::Escaped(bytes) => {
                let (mut size, mut breaks, mut open) = (0, 0, false);
                for run in Runs::new(bytes) {
                    size += run.decoded_len();
                    open = !run.is_newline();
                    breaks += usize::from(!open);
                }
                (size, breaks + usize::from(open))
            }
        }
    }

    /// The bounds of the first newline at or after `from`.
    fn next_break(self, from: usize) -> Option<Range<usize>> {
        match self {
            Self::Plain(bytes) => memchr(b'\n', &bytes[from..]).map(|at| from + at..from + at + 1),
            Self::Escaped(bytes) => {
                let mut end = from;
                Runs::new(&bytes[from..]).find_map(|run| {
                    end += run.source_len();
                    run.is_newline().then(|| end - run.source_len()..end)
                })
            }
        }
    }

    /// The bounds of the last newline that ends at or before `until`.
    fn previous_break(self, until: usize) -> Option<Range<usize>> {
        match self {
            Self::Plain(bytes) => memrchr(b'\n', &bytes[..until]).map(|at| at..at + 1),
            Self::Escaped(bytes) => escape::last_newline(&bytes[..until]),
        }
    }

    /// The line that starts at `start`, without its newline, and the start of the next.
    pub(crate) fn line_at(self, start: usize) -> Option<(Range<usize>, usize)> {
        let end = self.raw().len();
        (start < end).then(|| {
            let newline = self.next_break(start).unwrap_or(end..end);
            (start..newline.start, newline.end)
        })
    }

    /// The start of the line that holds the offset `at`.
    pub(crate) fn line_start(self, at: usize) -> usize {
        self.previous_break(at).map_or(0, |newline| newline.end)
    }

    /// The start of the line before the one that starts at `start`.
    pub(crate) fn line_before(self, start: usize) -> Option<usize> {
        self.previous_break(start).map(|newline| self.line_start(newline.start))
    }

    /// The offset that lies `count` lines after `from`, or else the end.
    pub(crate) fn skip_lines(self, from: usize, count: usize) -> usize {
        (0..count)
            .try_fold(from, |at, _| self.next_break(at).map(|newline| newline.end))
            .unwrap_or(self.raw().len())
    }

    /// The end of the longest prefix within `room`: at a line's end if there is one, and never
    /// inside a character, an escape or a surrogate pair.
    pub(crate) fn head(self, room: usize, width: Width) -> usize {
        match self.prefix(room, width) {
            (end, _) if end == self.raw().len() => end,
            (end, line_end) => line_end.unwrap_or(end),
        }
    }

    /// The end of the last whole character within `room`, and of the last whole line.
    pub(crate) fn prefix(self, room: usize, width: Width) -> (usize, Option<usize>) {
        let bytes = self.raw();
        if let Self::Plain(_) = self {
            let end = floor_char(bytes, room);
            return (end, memrchr(b'\n', &bytes[..end]).map(|at| at + 1));
        }
        // No escape is wider than six times what it stands for, and none is wider than twelve.
        let window = &bytes[..bytes.len().min(room.saturating_mul(6).saturating_add(24))];
        let (mut end, mut left, mut line_end) = (0, room, None);
        for run in Runs::new(window) {
            let cost = if width == Width::Source { run.source_len() } else { run.decoded_len() };
            if cost > left {
                end += if let Run::Literal(literal) = run { floor_char(literal, left) } else { 0 };
                break;
            }
            (end, left) = (end + run.source_len(), left - cost);
            line_end = if run.is_newline() { Some(end) } else { line_end };
        }
        (end, line_end)
    }
}

fn is_continuation(byte: u8) -> bool {
    byte & 0xc0 == 0x80
}

/// The last boundary between characters at or before `at`.
pub(crate) fn floor_char(bytes: &[u8], at: usize) -> usize {
    if at >= bytes.len() {
        return bytes.len();
    }
    (at.saturating_sub(3)..=at).rev().find(|&at| !is_continuation(bytes[at])).unwrap_or(at)
}

/// The first boundary between characters at or after `at`.
pub(crate) fn ceil_char(bytes: &[u8], at: usize) -> usize {
    at + bytes[at..].iter().take(3).take_while(|&&byte| is_continuation(byte)).count()
}
