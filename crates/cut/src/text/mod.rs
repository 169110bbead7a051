//! Text, whether it stands alone or inside a JSON string.

mod colour;
pub(crate) mod window;
pub(crate) mod words;

use std::borrow::Cow;
use std::ops::Range;

use memchr::{memchr, memchr_iter, memrchr};
use weir_json::Position;
use weir_json::escape::{self, Segment, Segments};

pub(crate) use self::colour::{ESC, colourless, is_colourless, strip_colours};

/// A text that is decoded only where it is read. Every offset counts source bytes.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Text<'a> {
    Plain(&'a [u8]),
    /// What stands between the quotes of a valid JSON string.
    Escaped(&'a [u8]),
}

/// How the bytes of a text are counted against a room.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Width {
    /// Decoded, as a text page holds them.
    Decoded,
    /// With their escapes, as a JSON string holds them.
    Escaped,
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
            Self::Escaped(bytes) => Segments(bytes).for_each(|segment| segment.push_to(out)),
        }
    }

    /// The whole text, unless it is a JSON string too large to decode in memory, or is damaged.
    pub(crate) fn to_str(self) -> Option<Cow<'a, str>> {
        const MAX_DECODED_BYTES: usize = 16 << 20;
        match self {
            Self::Plain(bytes) => simdutf8::basic::from_utf8(bytes).ok().map(Cow::Borrowed),
            Self::Escaped(bytes) if bytes.len() > MAX_DECODED_BYTES => None,
            Self::Escaped(bytes) => {
                let mut decoded = Vec::with_capacity(bytes.len());
                self.decode_into(&mut decoded);
                String::from_utf8(decoded).ok().map(Cow::Owned)
            }
        }
    }

    /// Counts the decoded bytes and the lines. A last line needs no newline to count.
    pub(crate) fn measure(self) -> (usize, usize) {
        match self {
            Self::Plain(bytes) => {
                let open = bytes.last().is_some_and(|&byte| byte != b'\n');
                (bytes.len(), memchr_iter(b'\n', bytes).count() + usize::from(open))
            }
            Self::Escaped(bytes) => {
                let (mut size, mut breaks, mut open) = (0, 0, false);
                for segment in Segments(bytes) {
                    size += segment.decoded_len();
                    open = !segment.is_newline();
                    breaks += usize::from(!open);
                }
                (size, breaks + usize::from(open))
            }
        }
    }

    pub(crate) fn decoded_len(self) -> usize {
        match self {
            Self::Plain(bytes) => bytes.len(),
            Self::Escaped(bytes) => Segments(bytes).map(Segment::decoded_len).sum(),
        }
    }

    /// The bounds of the character that holds the decoded byte `at`.
    pub(crate) fn character_at(self, at: usize) -> Range<usize> {
        let start = self.prefix(at, Width::Decoded).0;
        let rest = self.slice(start..self.raw().len());
        let width = (1..=4).map(|room| rest.prefix(room, Width::Decoded).0).find(|&end| end > 0);
        start..start + width.unwrap_or_default()
    }

    /// Whether the text ends with a newline.
    pub(crate) fn ends_line(self) -> bool {
        match self {
            Self::Plain(bytes) => bytes.ends_with(b"\n"),
            // Only a text that ends like the escape of a newline is worth a search.
            Self::Escaped(bytes) => {
                matches!(bytes, [.., b'\\', b'n'] | [.., b'0', b'0', b'0', b'a' | b'A'])
                    && self.line_start(bytes.len()) == bytes.len()
            }
        }
    }

    /// The bounds of the first newline at or after `from`.
    fn next_break(self, from: usize) -> Option<Range<usize>> {
        match self {
            Self::Plain(bytes) => memchr(b'\n', &bytes[from..]).map(|at| from + at..from + at + 1),
            Self::Escaped(bytes) => {
                let mut end = from;
                Segments(&bytes[from..]).find_map(|segment| {
                    end += segment.source_len();
                    segment.is_newline().then(|| end - segment.source_len()..end)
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

    /// The longest prefix within `room`, decoded, and its end: at a line's end if there is one, and
    /// never inside a character, an escape or a surrogate pair. A line that no room holds must be
    /// split anyway, so it starts at once if the lines before it would leave the room half empty.
    pub(crate) fn head(self, room: usize, width: Width) -> (Vec<u8>, Position) {
        let (end, line_end) = self.prefix(room, width);
        let len = self.raw().len();
        let is_wasteful = |at: usize| {
            let overflows =
                |(taken, line_end): (usize, Option<_>)| line_end.is_none() && at + taken < len;
            self.slice(0..at).decoded_len() < self.slice(at..end).decoded_len()
                && overflows(self.slice(at..len).prefix(room, width))
        };
        let offset = line_end.filter(|&at| end < len && !is_wasteful(at)).unwrap_or(end);
        let mut content = Vec::new();
        self.slice(0..offset).decode_into(&mut content);
        let index = memchr_iter(b'\n', &content).count();
        (content, Position { offset, index })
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
        for segment in Segments(window) {
            let cost =
                if width == Width::Escaped { segment.source_len() } else { segment.decoded_len() };
            if cost > left {
                end += if let Segment::Literal(literal) = segment {
                    floor_char(literal, left)
                } else {
                    0
                };
                break;
            }
            (end, left) = (end + segment.source_len(), left - cost);
            line_end = if segment.is_newline() { Some(end) } else { line_end };
        }
        (end, line_end)
    }
}

/// `text` as a JSON string.
pub(crate) fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

/// Part of a data URL is of no use to anyone, and a client may try to decode it.
pub(crate) fn is_data_url(string: &[u8]) -> bool {
    let header = string.iter().take(256).take_while(|&&byte| byte != b',' && byte != b' ').count();
    string.get(..5).is_some_and(|scheme| scheme.eq_ignore_ascii_case(b"data:"))
        && string.get(header) == Some(&b',')
}

/// Whether `line` is a lone tag such as `<untrusted_context>`, which no document format starts with.
pub(crate) fn is_wrapper_tag(line: &str) -> bool {
    let Some(tag) = line.strip_prefix('<').and_then(|rest| rest.strip_suffix('>')) else {
        return false;
    };
    let name = tag.trim_start_matches('/').split(' ').next().unwrap_or_default();
    let is_plain = name.bytes().all(|byte| byte.is_ascii_lowercase() || b"_-".contains(&byte));
    let is_known =
        ["content", "error", "file", "output", "result", "stderr", "stdout"].contains(&name);
    is_plain && !tag.contains('<') && (is_known || name.trim_matches('-').contains(['_', '-']))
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
