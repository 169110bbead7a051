//! Divides a part of a result into the units that a model can cite, numbered as a query would read them.

use std::borrow::Cow;
use std::ops::Range;

use serde::{Deserialize, Serialize};
use weir_json::{Position, Tree};

use crate::layout::Part;
use crate::pager::{Pager, has_long_lines};
use crate::text::{Text, Width};

/// The most bytes in a unit of a text whose lines are too long to cite.
const PASSAGE_BYTES: usize = 400;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Numbering {
    /// From 1, as in the query `lines`.
    Lines,
    /// From 0, as in the query `items`.
    Items,
    /// From 1. The query `bytes` reads a passage.
    Passages,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Unit {
    pub(super) number: usize,
    /// Where the unit is in the source.
    pub(super) span: Range<usize>,
}

pub(super) struct Units<'a> {
    tree: Tree<'a>,
    pub(super) part: &'a Part,
    pub(super) numbering: Numbering,
}

impl Numbering {
    pub(super) fn plural(self) -> &'static str {
        match self {
            Self::Lines => "lines",
            Self::Items => "items",
            Self::Passages => "passages",
        }
    }
}

impl<'a> Units<'a> {
    pub(super) fn of(pager: Pager<'a>, part: &'a Part) -> Self {
        let numbering = match part {
            _ if part.has_items() => Numbering::Items,
            _ if has_long_lines(part) => Numbering::Passages,
            _ => Numbering::Lines,
        };
        Self { tree: pager.tree(), part, numbering }
    }

    /// Every unit but the empty lines, in order.
    pub(super) fn iter(&self) -> Box<dyn Iterator<Item = Unit> + 'a> {
        if self.numbering == Numbering::Items {
            let entries = self.part.entries(self.tree, Position::default());
            return Box::new(
                entries.map(|it| Unit { number: it.at.index, span: it.value.start..it.value.end }),
            );
        }
        let (text, base) = (self.text(), self.part.start);
        let next = if self.numbering == Numbering::Lines { Text::line_at } else { passage_at };
        let spans = std::iter::successors(next(text, 0), move |&(_, start)| next(text, start));
        let unit = move |(number, (span, _)): (_, (Range<usize>, _))| Unit {
            number,
            span: base + span.start..base + span.end,
        };
        Box::new((1..).zip(spans).map(unit).filter(|unit| !unit.span.is_empty()))
    }

    pub(super) fn text(&self) -> Text<'a> {
        self.part.as_text(self.tree.source())
    }

    /// The unit as the source spells it, which is never shorter than its content.
    pub(super) fn raw(&self, unit: &Unit) -> &'a [u8] {
        self.tree.source().get(unit.span.clone()).unwrap_or_default()
    }

    /// The unit on one line of at most `room` bytes, and whether it had to be clipped.
    pub(super) fn content(&self, unit: &Unit, room: usize) -> (String, bool) {
        let raw = self.raw(unit);
        let text = if matches!(self.text(), Text::Escaped(_)) {
            Text::Escaped(raw)
        } else {
            Text::Plain(raw)
        };
        let is_clipped = text.prefix(room, Width::Decoded).0 < raw.len();
        let end = text
            .prefix(
                room.saturating_sub(if is_clipped { '…'.len_utf8() } else { 0 }),
                Width::Decoded,
            )
            .0;
        let mut bytes = Vec::new();
        text.slice(0..end).decode_into(&mut bytes);
        // Only a damaged source is not UTF-8, and a replacement character would take more room.
        let mut content: Cow<'_, str> = bytes.utf8_chunks().map(|chunk| chunk.valid()).collect();
        if self.numbering == Numbering::Items {
            content = content.lines().map(str::trim_ascii).collect();
        }
        (one_line(content.trim_end_matches('\r')) + if is_clipped { "…" } else { "" }, is_clipped)
    }

    /// The unit's first and last byte, as the query `bytes` counts them.
    pub(super) fn bytes(&self, unit: &Unit) -> (usize, usize) {
        let decoded = |end: usize| {
            self.text()
                .slice(0..end.clamp(self.part.start, self.part.end) - self.part.start)
                .decoded_len()
        };
        (decoded(unit.span.start), decoded(unit.span.end).saturating_sub(1))
    }
}

/// As [`Text::line_at`], for a passage. It ends after a space, if there is one in its second half.
fn passage_at(text: Text<'_>, start: usize) -> Option<(Range<usize>, usize)> {
    let rest = text.slice(start..text.raw().len());
    let mut length = Some(rest.prefix(PASSAGE_BYTES, Width::Decoded).0).filter(|&it| it > 0)?;
    if length < rest.raw().len() {
        let space = memchr::memrchr(b' ', &rest.raw()[length / 2..length]);
        length = space.map_or(length, |at| length / 2 + at + 1);
    }
    Some((start..start + length, start + length))
}

/// `text` without anything that could start a new line, and so pass for a part or for a mark of Weir's.
pub(super) fn one_line(text: &str) -> String {
    text.replace(
        |c: char| (c.is_control() && c != '\t') || matches!(c, '\u{2028}' | '\u{2029}'),
        " ",
    )
}
