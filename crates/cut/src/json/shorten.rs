//! Fits a JSON value into a given room.
//!
//! The room pays both for the JSON that is kept and for the entries in the notice that list what
//! was not, so a page can never be pushed over its cap by its own notice.

use weir_json::{Entry, Index, Node, Tree, ValueKind, pointer};

use crate::cursor::Position;
use crate::cutter::ViewName;
use crate::evidence;
use crate::outline::Part;
use crate::page::Cut;
use crate::text::{Text, Width};

/// In less room than this, the markers of the gaps would crowd out the lines.
const LEAST_FOR_EVIDENCE: usize = 200;

/// What is left of a value, or of a run of entries.
#[derive(Debug, Default)]
pub(super) struct Kept {
    /// Empty if the value was left out.
    pub(super) json: Vec<u8>,
    pub(super) cuts: Vec<Cut>,
    /// How far this got through the main part, if it holds it.
    pub(super) progress: Option<Progress>,
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Progress {
    pub(super) shown: usize,
    /// Where to go on, unless that was all.
    pub(super) next: Option<Position>,
    /// The one entry that this got past was shortened or left out.
    pub(super) squeezed: bool,
}

impl Progress {
    pub(super) fn new(shown: usize, next: Option<Position>) -> Self {
        Self { shown, next, squeezed: false }
    }
}

impl Kept {
    pub(super) fn cost(&self) -> usize {
        self.json.len() + self.cuts.iter().map(|cut| Cut::room(&cut.path, cut.total)).sum::<usize>()
    }

    pub(super) fn note_cut(&mut self, path: &str, shown: usize, total: usize) {
        self.cuts.insert(0, Cut { path: path.to_owned(), shown, total });
    }

    pub(super) fn enclosed(mut self, open: u8, close: u8) -> Self {
        self.json.insert(0, open);
        self.json.push(close);
        self
    }

    /// Adds what is left of `entry` to a run.
    pub(super) fn push(&mut self, entry: &Entry<'_>, value: Self, separator: u8) {
        if !value.json.is_empty() {
            if !self.json.is_empty() {
                self.json.push(separator);
            }
            entry.push_key(&mut self.json);
            self.json.extend(value.json);
        }
        self.cuts.extend(value.cuts);
        self.progress = self.progress.or(value.progress);
    }
}

/// The limits on a run of entries.
#[derive(Clone, Copy, Debug)]
pub(super) struct RunLimits {
    pub(super) room: usize,
    pub(super) entries: usize,
    pub(super) separator: u8,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Shortener<'a> {
    pub(super) tree: Tree<'a>,
    /// The fields that each entry of a run is reduced to, if any: each name, and that as a key.
    pub(super) only: &'a [(&'a str, String)],
    /// How to shorten a string.
    pub(super) view: ViewName,
    /// The main part and its cap on entries, where the value being fitted holds it.
    pub(super) main: Option<(&'a Part, usize)>,
}

impl Shortener<'_> {
    pub(super) fn holds_main(&self, node: Node) -> bool {
        self.main.is_some_and(|(main, _)| node.start < main.start && main.end < node.end)
    }

    /// The cap on entries, if `node` is the main part.
    pub(super) fn main_cap(&self, node: Node) -> Option<usize> {
        self.main.filter(|(main, _)| main.start == node.start + 1).map(|(_, cap)| cap)
    }

    pub(super) fn whole(&self, node: Node, room: usize) -> Option<Kept> {
        let mut kept = Kept::default();
        self.tree.copy(node, room, &mut kept.json).then_some(kept)
    }

    /// As much of `node` as costs at most `room`.
    pub(super) fn fit(&self, node: Node, path: &str, room: usize) -> Kept {
        if let Some(mut kept) = self.whole(node, room) {
            match self.main.filter(|_| self.holds_main(node)) {
                None => return kept,
                Some((main, cap)) if main.total <= cap => {
                    kept.progress = Some(Progress::new(main.total, None));
                    return kept;
                }
                Some(_) => {}
            }
        }

        let kind = self.tree.kind(node);
        let bound = if matches!(kind, ValueKind::Array | ValueKind::Object) {
            node.children
        } else {
            node.len()
        };
        let Some(inside) = room.checked_sub(Cut::room(path, bound) + 2) else {
            return Kept::default();
        };
        match kind {
            ValueKind::String => self.string(node, path, inside),
            ValueKind::Array if self.holds_main(node) && self.main_cap(node).is_none() => {
                self.fields(node, path, inside).enclosed(b'[', b']')
            }
            ValueKind::Array => self.leading(node, path, inside).enclosed(b'[', b']'),
            ValueKind::Object if self.main_cap(node).is_some() => {
                self.leading(node, path, inside).enclosed(b'{', b'}')
            }
            ValueKind::Object => self.fields(node, path, inside).enclosed(b'{', b'}'),
            ValueKind::Scalar => left_out(path, node.len()),
        }
    }

    fn string(&self, node: Node, path: &str, room: usize) -> Kept {
        let text = Text::Escaped(self.tree.escaped(node));
        let total = match self.main {
            Some((main, _)) if self.holds_main(node) => main.total,
            _ => text.measure().0,
        };
        if is_data_url(text.raw()) {
            return left_out(path, total);
        }

        let (json, shown, next) =
            if room >= LEAST_FOR_EVIDENCE && crate::cutter::picks_evidence(self.view, text) {
                let content = evidence::select(text, room, Width::Source).content;
                (
                    serde_json::Value::from(content.as_str()).to_string().into_bytes(),
                    content.len(),
                    Position::default(),
                )
            } else {
                let prefix = text.slice(0..text.head(room, Width::Source));
                let mut decoded = Vec::new();
                prefix.decode_into(&mut decoded);
                let index = memchr::memchr_iter(b'\n', &decoded).count();
                (
                    [b"\"", prefix.raw(), b"\""].concat(),
                    decoded.len(),
                    Position { offset: prefix.raw().len(), index },
                )
            };
        let mut kept = Kept { json, ..Kept::default() };
        kept.note_cut(path, shown, total);
        kept.progress = self.holds_main(node).then_some(Progress::new(shown, Some(next)));
        kept
    }

    /// A leading run of the children of `node`.
    fn leading(&self, node: Node, path: &str, room: usize) -> Kept {
        let cap = self.main_cap(node);
        let limits = RunLimits { room, entries: cap.unwrap_or(usize::MAX), separator: b',' };
        let (mut kept, progress) = self.run(self.tree.children(node), path, limits);
        if progress.shown < node.children {
            kept.note_cut(path, progress.shown, node.children);
        }
        kept.progress = cap.map(|_| progress);
        kept
    }

    /// Takes whole entries while they fit. Only a first entry is ever shortened, so each run gets
    /// past at least one, and an entry that could fit on a page of its own is given that page.
    pub(super) fn run<'e>(
        &self,
        entries: impl Iterator<Item = Entry<'e>>,
        path: &str,
        limits: RunLimits,
    ) -> (Kept, Progress) {
        let (mut run, mut shown, mut squeezed) = (Kept::default(), 0, false);
        for entry in entries {
            let stop = Progress { shown, next: Some(entry.at), squeezed };
            if squeezed || shown == limits.entries {
                return (run, stop);
            }
            let used = run.json.len() + usize::from(shown > 0) + entry.key_room();
            let room = limits.room.saturating_sub(used);
            let value = match self.whole_entry(&entry, room) {
                Some(whole) => whole,
                None if shown > 0 => return (run, stop),
                None => {
                    squeezed = true;
                    self.oversized(&entry, path, room)
                }
            };
            shown += usize::from(!value.json.is_empty());
            run.push(&entry, value, limits.separator);
        }
        (run, Progress { shown, next: None, squeezed })
    }

    fn whole_entry(&self, entry: &Entry<'_>, room: usize) -> Option<Kept> {
        if self.only.is_empty() {
            return self.whole(entry.value, room);
        }
        let mut object = Kept::default();
        for field in self.chosen_fields(entry.value) {
            object.push(
                &field,
                self.whole(field.value, room.checked_sub(object.json.len())?)?,
                b',',
            );
        }
        Some(object.enclosed(b'{', b'}')).filter(|object| object.json.len() <= room)
    }

    fn oversized(&self, entry: &Entry<'_>, path: &str, room: usize) -> Kept {
        if room == 0 {
            return Kept::default();
        }
        let path = pointer::child(path, entry);
        if !self.only.is_empty() {
            return self.reduced(entry.value, &path, room);
        }
        if self.tree.knows(entry.value) {
            return self.fit(entry.value, &path, room);
        }
        let index = Index::of(self.tree.source(), entry.value);
        let tree = Tree::new(self.tree.source(), &index);
        Shortener { tree, ..*self }.fit(entry.value, &path, room)
    }
}

fn left_out(path: &str, total: usize) -> Kept {
    let mut kept = Kept::default();
    kept.note_cut(path, 0, total);
    kept
}

/// Part of a data URL is of no use to anyone, and a client may try to decode it.
fn is_data_url(string: &[u8]) -> bool {
    let header = string.iter().take(256).take_while(|&&byte| byte != b',' && byte != b' ').count();
    string.get(..5).is_some_and(|scheme| scheme.eq_ignore_ascii_case(b"data:"))
        && string.get(header) == Some(&b',')
}
