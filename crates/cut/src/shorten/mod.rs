//! Fits a JSON value into a given room.
//!
//! The room pays both for the JSON that is kept and for the entries in the notice that list what
//! was not, so a page can never be pushed over its cap by its own notice.

mod object;

use weir_json::{Entry, Index, Node, Position, Tree, ValueKind, pointer};
use weir_policy::ViewName;

use crate::hints::Keywords;
use crate::layout::Part;
use crate::page::Cut;
use crate::text::{Text, Width, is_data_url, quoted};
use crate::views::{self, ViewInput};

/// What is left of a value, or of a run of entries.
#[derive(Debug, Default)]
pub(crate) struct Fragment {
    /// Empty if the value was left out.
    pub(crate) json: Vec<u8>,
    pub(crate) cuts: Vec<Cut>,
    /// How much of the main part is shown, if the value holds that part.
    pub(crate) progress: Option<Progress>,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Progress {
    pub(crate) shown: usize,
    /// Where the next page starts, unless the part has ended.
    pub(crate) next: Option<Position>,
    /// The run's only entry was shortened or left out.
    pub(crate) truncated: bool,
}

impl Fragment {
    fn cost(&self) -> usize {
        self.json.len() + self.cuts.iter().map(|cut| Cut::room(&cut.path, cut.total)).sum::<usize>()
    }

    pub(crate) fn note_cut(&mut self, path: &str, shown: usize, total: usize) {
        self.cuts.insert(0, Cut::new(path, shown, total));
    }

    fn enclosed(mut self, open: u8, close: u8) -> Self {
        self.json.insert(0, open);
        self.json.push(close);
        self
    }

    /// Adds what is left of `entry` to a run.
    fn push(&mut self, entry: &Entry<'_>, value: Self, separator: u8) {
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

#[derive(Clone, Copy, Debug)]
pub(crate) struct RunLimits {
    pub(crate) room: usize,
    pub(crate) entries: usize,
    pub(crate) separator: u8,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Shortener<'a> {
    pub(crate) tree: Tree<'a>,
    /// The fields that each entry of a run is reduced to, if any: each name, plain and quoted.
    pub(crate) only: &'a [(&'a str, String)],
    /// How to shorten a string.
    pub(crate) view: ViewName,
    pub(crate) keywords: &'a Keywords,
    /// The main part and its cap on entries, where the value being fitted holds it.
    pub(crate) main: Option<(&'a Part, usize)>,
}

impl Shortener<'_> {
    fn holds_main(&self, node: Node) -> bool {
        self.main.is_some_and(|(main, _)| main.is_within(node))
    }

    /// The cap on entries, if `node` is the main part.
    fn main_cap(&self, node: Node) -> Option<usize> {
        self.main.filter(|(main, _)| main.is(node)).map(|(_, cap)| cap)
    }

    fn whole(&self, node: Node, room: usize) -> Option<Fragment> {
        let mut fragment = Fragment::default();
        self.tree.copy(node, room, &mut fragment.json).then_some(fragment)
    }

    /// As much of `node` as costs at most `room`.
    pub(crate) fn fit(&self, node: Node, path: &str, room: usize) -> Fragment {
        let main = self.main.filter(|_| self.holds_main(node));
        if main.is_none_or(|(main, cap)| main.total <= cap)
            && let Some(whole) = self.whole(node, room)
        {
            let progress = main.map(|(main, _)| Progress { shown: main.total, ..<_>::default() });
            return Fragment { progress, ..whole };
        }

        let kind = self.tree.kind(node);
        let is_container = matches!(kind, ValueKind::Array | ValueKind::Object);
        let bound = if is_container { node.children } else { node.len() };
        let Some(inside) = room.checked_sub(Cut::room(path, bound) + 2) else {
            return Fragment::default();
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

    fn string(&self, node: Node, path: &str, room: usize) -> Fragment {
        let text = Text::Escaped(self.tree.escaped(node));
        let total = match self.main {
            Some((main, _)) if self.holds_main(node) => main.total,
            _ => text.measure().0,
        };
        if is_data_url(text.raw()) {
            return left_out(path, total);
        }

        let input = ViewInput { text, room, width: Width::Escaped, keywords: self.keywords };
        let excerpt = views::choose(self.view, input).excerpt(input);
        let json = match excerpt.prefix_end {
            // A prefix keeps the source's own escapes.
            Some(end) => [b"\"", &text.raw()[..end.offset], b"\""].concat(),
            None => quoted(&String::from_utf8_lossy(&excerpt.content)).into_bytes(),
        };
        let (shown, next) = (excerpt.content.len(), excerpt.prefix_end.or(Some(<_>::default())));
        let mut fragment = Fragment { json, ..Fragment::default() };
        fragment.note_cut(path, shown, total);
        fragment.progress =
            self.holds_main(node).then_some(Progress { shown, next, truncated: false });
        fragment
    }

    /// A leading run of the children of `node`.
    fn leading(&self, node: Node, path: &str, room: usize) -> Fragment {
        let cap = self.main_cap(node);
        let limits = RunLimits { room, entries: cap.unwrap_or(usize::MAX), separator: b',' };
        let (mut fragment, progress) = self.run(self.tree.children(node), path, limits);
        if progress.shown < node.children {
            fragment.note_cut(path, progress.shown, node.children);
        }
        fragment.progress = cap.map(|_| progress);
        fragment
    }

    /// Takes whole entries while they fit. Only a first entry is ever shortened, so each run gets
    /// past at least one, and an entry that could fit on a page of its own is given that page.
    pub(crate) fn run<'e>(
        &self,
        entries: impl Iterator<Item = Entry<'e>>,
        path: &str,
        limits: RunLimits,
    ) -> (Fragment, Progress) {
        let (mut run, mut shown, mut truncated) = (Fragment::default(), 0, false);
        for entry in entries {
            let stop = Progress { shown, next: Some(entry.at), truncated };
            if truncated || shown == limits.entries {
                return (run, stop);
            }
            let used = run.json.len() + usize::from(shown > 0) + entry.key_room();
            let room = limits.room.saturating_sub(used);
            let value = match self.whole_entry(&entry, room) {
                Some(whole) => whole,
                None if shown > 0 => return (run, stop),
                None => {
                    truncated = true;
                    self.oversized(&entry, path, room)
                }
            };
            shown += usize::from(!value.json.is_empty());
            run.push(&entry, value, limits.separator);
        }
        (run, Progress { shown, next: None, truncated })
    }

    fn whole_entry(&self, entry: &Entry<'_>, room: usize) -> Option<Fragment> {
        if self.only.is_empty() {
            return self.whole(entry.value, room);
        }
        let mut object = Fragment::default();
        for field in self.chosen_fields(entry.value) {
            let value = self.whole(field.value, room.checked_sub(object.json.len())?)?;
            object.push(&field, value, b',');
        }
        Some(object.enclosed(b'{', b'}')).filter(|object| object.json.len() <= room)
    }

    fn oversized(&self, entry: &Entry<'_>, path: &str, room: usize) -> Fragment {
        if room == 0 {
            return Fragment::default();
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

fn left_out(path: &str, total: usize) -> Fragment {
    Fragment { cuts: vec![Cut::new(path, 0, total)], ..Fragment::default() }
}
