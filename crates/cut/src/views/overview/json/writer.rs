//! Writes the values that reach a threshold, with a mark or a cut for each gap.

use std::ops::Range;

use weir_json::ValueKind;

use super::cuts::{Cuts, Step};
use super::role::Role;
use super::strings;
use super::value::{Children, Value, Weigher};
use crate::notice::numbered;
use crate::page::Cut;
use crate::text::{Text, Width};
use crate::views::overview::paths::counted;

/// The bytes of a string that only just reaches the threshold, and of such a name or message.
const STRING_BYTES: f32 = 72.0;
const NAME_BYTES: f32 = 130.0;

/// A string is not clipped to save fewer bytes than this.
const MIN_SAVING: usize = 16;

/// An overview of a string that leaves this many bytes of its room has ended early.
const MIN_SPARED_BYTES: usize = 400;

/// The cuts may take this fraction of the room, apart from the main part's.
const CUTS_SHARE: usize = 10;

#[derive(Default)]
pub(crate) struct Sketch {
    pub(crate) json: Vec<u8>,
    pub(crate) cuts: Vec<Cut>,
    /// The marks among the elements of arrays in `json`, each with one comma.
    pub(crate) marks: Vec<Range<usize>>,
    /// The entries of the main part that are shown, or its bytes if it is a string.
    pub(crate) shown: usize,
    /// The main part's items that report a failure, shown or not.
    pub(crate) failures: usize,
    /// Something in the main part is left out.
    pub(crate) is_main_cut: bool,
    /// The overview of some string took much less than its room.
    pub(super) has_ended_early: bool,
    /// The bounds in the source of each value that is shown, with the threshold that hides it.
    pub(crate) values: Vec<(Range<usize>, f32)>,
}

pub(super) struct Writer<'w, 'a> {
    weigher: &'w Weigher<'a>,
    threshold: f32,
    /// Only the size is wanted, so a long string is charged its room and is not shortened.
    is_trial: bool,
    sketch: Sketch,
    cuts: Cuts<'a>,
    /// The bytes that count against the room so far.
    used: usize,
    /// The way from the root to the current value.
    steps: Vec<Step<'a>>,
    /// The least weight from the root to the current value.
    least_weight: f32,
    gaps: usize,
}

impl<'w, 'a> Writer<'w, 'a> {
    pub(super) fn new(weigher: &'w Weigher<'a>, threshold: f32) -> Self {
        let (sketch, steps) = Default::default();
        let cuts = Cuts::new(weigher.input.path);
        let (is_trial, least_weight) = (false, f32::MAX);
        Self { weigher, threshold, is_trial, sketch, cuts, used: 0, steps, least_weight, gaps: 0 }
    }

    pub(super) fn fits(self, root: &Value<'a>) -> bool {
        Self { is_trial: true, ..self }.write(root).is_some()
    }

    /// The sketch, unless it is too large.
    pub(super) fn write(mut self, root: &Value<'a>) -> Option<Sketch> {
        let input = &self.weigher.input;
        self.value(root)?;
        let left = input.room.checked_sub(self.used)?;

        self.sketch.cuts =
            self.cuts.finish(if input.has_notice { (input.room / CUTS_SHARE).max(120) } else { 0 });
        // A trial only estimates the counts of a string, so the last cuts may have to go after all.
        while self.sketch.cuts.iter().map(Cut::len).sum::<usize>() > left {
            self.sketch.cuts.pop().filter(|_| !self.is_trial && !self.sketch.cuts.is_empty())?;
        }
        Some(self.sketch)
    }

    fn push(&mut self, json: &[u8]) -> Option<()> {
        self.charge(self.cost(json))?;
        if !self.is_trial {
            self.sketch.json.extend_from_slice(json);
        }
        Some(())
    }

    fn charge(&mut self, bytes: usize) -> Option<()> {
        self.used += bytes;
        (self.used <= self.weigher.input.room).then_some(())
    }

    fn cost(&self, json: &[u8]) -> usize {
        match self.weigher.input.width {
            Width::Decoded => json.len(),
            Width::Escaped => json.len() + memchr::memchr3_iter(b'"', b'\\', b'\n', json).count(),
        }
    }

    fn value(&mut self, value: &Value<'a>) -> Option<()> {
        let (tree, node, gaps) = (self.weigher.input.tree, value.entry.value, self.gaps);
        if !self.is_trial && !self.weigher.input.has_notice {
            self.sketch.values.push((node.start..node.end, self.least_weight));
        }
        match tree.kind(node) {
            _ if self.weigher.is_json_lines(value) => self.container(value, b"", b"\n", b""),
            ValueKind::Array => self.container(value, b"[", b",", b"]"),
            ValueKind::Object => self.container(value, b"{", b",", b"}"),
            ValueKind::String => self.string(value),
            ValueKind::Scalar => self.push(tree.raw(node)),
        }?;
        self.sketch.is_main_cut |= self.gaps > gaps && self.weigher.is_main(value);
        Some(())
    }

    fn container(
        &mut self,
        parent: &Value<'a>,
        open: &[u8],
        comma: &[u8],
        close: &[u8],
    ) -> Option<()> {
        let (children, total) = (self.weigher.children(parent), parent.entry.value.children);
        let (is_main, is_object) = (self.weigher.is_main(parent), open == b"{");
        let has_notice = self.weigher.input.has_notice;
        // The items of the main part are counted by programs, so no mark stands among them.
        let has_marks = !(is_object || (has_notice && is_main));
        let threshold = self.threshold;
        let (mut shown, mut next) = (0, 0);
        self.push(open)?;
        for child in children.reaching(threshold) {
            let index = child.entry.at.index;
            self.push(if shown == 0 { b"" } else { comma })?;
            if has_marks {
                self.mark(next..index, b"", comma)?;
            }
            self.child(child, !children.is_record && total > 1)?;
            (shown, next) = (shown + 1, index + 1);
        }
        let comma = if shown == 0 { b"" } else { comma };
        if has_marks {
            self.mark(next..total, comma, b"")?;
        } else if !has_notice && shown < total {
            self.push(comma)?;
            self.push(format!("\"[…]\":{}", total - shown).as_bytes())?;
        }
        if is_main {
            (self.sketch.shown, self.sketch.failures) = (shown, children.failures);
        }
        if shown < total {
            self.gaps += 1;
            if has_notice {
                self.note_cut(parent, children, shown, is_object);
            }
        }
        self.push(close)
    }

    fn child(&mut self, child: &Value<'a>, is_item: bool) -> Option<()> {
        if !child.entry.key.is_empty() {
            self.push(child.entry.key)?;
            self.push(b":")?;
        }
        let outer_weight = self.least_weight;
        self.least_weight = outer_weight.min(child.weight);
        self.steps.push(match child.entry.key {
            _ if is_item => Step::AnyItem,
            [] => Step::Element(child.entry.at.index),
            key => Step::Member(key),
        });
        self.value(child)?;
        self.steps.pop();
        self.least_weight = outer_weight;
        Some(())
    }

    fn mark(&mut self, gap: Range<usize>, before: &[u8], after: &[u8]) -> Option<()> {
        if !gap.is_empty() {
            let start = self.sketch.json.len();
            // JSON within text may be mended or fenced, and then no query reads a range of its items.
            let items = if self.weigher.input.has_notice {
                numbered("item", gap.start, gap.len())
            } else {
                counted(gap.len(), "item", "items")
            };
            let mark = format!("\"[… {items}]\"");
            self.push(&[before, mark.as_bytes(), after].concat())?;
            self.sketch.marks.push(start..self.sketch.json.len());
        }
        Some(())
    }

    fn note_cut(
        &mut self,
        parent: &Value<'a>,
        children: &Children<'a>,
        shown: usize,
        is_object: bool,
    ) {
        let total = parent.entry.value.children;
        if self.weigher.is_main(parent) {
            let indices: Vec<_> =
                children.reaching(self.threshold).map(|it| it.entry.at.index).collect();
            return self.cuts.main(&self.weigher.input.main.path, &indices, total, !is_object);
        }
        if !(is_object && children.is_record) {
            return self.cuts.count(&self.steps, shown, total);
        }
        let hidden = children.values.iter().filter(|child| child.weight < self.threshold);
        self.cuts.count_members(&self.steps, (shown, total), hidden.map(|it| it.entry.key));
    }

    fn string(&mut self, value: &Value<'a>) -> Option<()> {
        let input = &self.weigher.input;
        let (raw, escaped) =
            (input.tree.raw(value.entry.value), input.tree.escaped(value.entry.value));
        // A string this short is never clipped.
        let room = if raw.len() <= MIN_SAVING { 0 } else { self.string_room(value) };
        let is_main = self.weigher.is_main(value);
        let mark = strings::binary_mark(escaped).filter(|_| value.role() != Role::Cursor);
        if mark.is_none() && raw.len() <= room + MIN_SAVING {
            self.sketch.shown = if is_main { input.main.total } else { self.sketch.shown };
            return self.push(raw);
        }

        self.gaps += 1;
        let complete = value.complete_overview.get().filter(|json| room >= json.len());
        let measured = |json: Vec<u8>| (Text::Escaped(&json[1..json.len() - 1]).measure().0, json);
        let (shown, json) = match (mark, complete) {
            (Some(mark), _) => (0, mark.into_bytes()),
            (None, Some(complete)) => measured(complete.to_vec()),
            (None, None) if self.is_trial => {
                self.charge(room)?;
                (room, Vec::new())
            }
            (None, None) => {
                let json = self.shortened(escaped, room);
                if room >= MIN_SPARED_BYTES + json.len() && json.len() * 4 <= room * 3 {
                    self.sketch.has_ended_early |=
                        value.complete_overview.set(json.as_slice().into()).is_ok();
                }
                measured(json)
            }
        };
        if is_main {
            self.sketch.shown = shown;
        }
        if input.has_notice {
            let total =
                if self.is_trial { escaped.len() } else { Text::Escaped(escaped).measure().0 };
            self.cuts.count(&self.steps, shown, total);
        }
        self.push(&json)
    }

    /// The string `escaped` at a cost of at most `room`.
    fn shortened(&self, escaped: &[u8], room: usize) -> Vec<u8> {
        let shorten = |room| strings::shortened(escaped, room, &self.weigher.input);
        if self.weigher.input.width == Width::Decoded {
            return shorten(room);
        }
        // Escaping a string again adds a little as a rule, and doubles it at worst.
        Some(shorten(room * 7 / 8))
            .filter(|json| self.cost(json) <= room)
            .unwrap_or_else(|| shorten(room / 2))
    }

    #[expect(
        clippy::cast_possible_truncation,
        clippy::cast_sign_loss,
        reason = "the cast saturates"
    )]
    fn string_room(&self, value: &Value<'_>) -> usize {
        let is_name = matches!(value.role(), Role::Name | Role::Message | Role::Error);
        let bytes = if is_name { NAME_BYTES } else { STRING_BYTES };
        ((bytes * (value.weight / self.threshold).powi(2)) as usize)
            .min(2 * self.weigher.input.room)
    }
}
