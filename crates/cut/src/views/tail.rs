//! An exact suffix of a plain text that exceeds the room, from the start of a line if one fits.

use super::{Excerpt, View, ViewInput};
use crate::layout::Part;
use crate::notice::extent;
use crate::text::{Text, ceil_char};

pub(super) struct Tail;

impl View for Tail {
    fn excerpt(&self, ViewInput { text, room, .. }: ViewInput<'_>) -> Excerpt {
        let (bytes, earliest) = (text.raw(), text.raw().len() - room);
        let newline = memchr::memchr(b'\n', &bytes[earliest - 1..bytes.len() - 1]);
        let tail = &bytes[newline.map_or_else(|| ceil_char(bytes, earliest), |at| earliest + at)..];
        Excerpt {
            content: tail.to_vec(),
            lines: Text::Plain(tail).measure().1,
            prefix_end: None,
            kind: None,
        }
    }

    fn describe(&self, excerpt: &Excerpt, part: &Part) -> String {
        format!("the end: {}", extent(part, part.lines - excerpt.lines, &excerpt.content))
    }
}
