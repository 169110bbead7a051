//! The tree of weighed values, which grows only where a sketch goes.

use std::cell::{Cell, OnceCell};
use std::ops::Range;
use std::rc::Rc;

use weir_json::{Entry, Node, Position, ValueKind};

use super::SketchInput;
use super::fields::{self, Record};
use super::items::{LARGE_DECAY, List, MAIN_DECAY, MINOR_DECAY, Picks};
use super::leaves::{FieldPath, unquoted};
use super::profile::Profile;
use super::role::Role;

/// An object with more members is a map, whatever they are.
const MAX_RECORD_MEMBERS: usize = 200;

/// An array within an array is a row if it has at most this many cells. A row keeps them all.
const MAX_ROW_CELLS: usize = 64;

/// So is any array this short, in which a mark would save little.
const SHORT_ARRAY_BYTES: usize = 120;

/// The items that all lists together may pick by their places, which bounds the tree's memory.
const TOTAL_QUOTA: usize = 1 << 16;

pub(super) struct Value<'a> {
    pub(super) entry: Entry<'a>,
    pub(super) weight: f32,
    /// The overview of a string that had no more to say.
    pub(super) complete_overview: OnceCell<Box<[u8]>>,
    role: OnceCell<Role>,
    place: Place,
    children: OnceCell<Box<Children<'a>>>,
}

#[derive(Clone, Default)]
struct Place {
    profile: Rc<Profile>,
    path: FieldPath,
    depth: u8,
    /// The length of the longest list that the value is in.
    peers: usize,
    is_element: bool,
    is_example: bool,
    is_relevant: bool,
}

/// Those of a container's entries that a sketch may show, in the source's order.
pub(super) struct Children<'a> {
    pub(super) values: Vec<Value<'a>>,
    /// The container is a record or a row, and not a list of like items.
    pub(super) is_record: bool,
    pub(super) failures: usize,
}

pub(super) struct Weigher<'a> {
    pub(super) input: SketchInput<'a>,
    quota_left: Cell<usize>,
}

impl<'a> Value<'a> {
    fn new(entry: Entry<'a>, weight: f32, place: Place) -> Self {
        let (complete_overview, role, children) = Default::default();
        Self { entry, weight, complete_overview, role, place, children }
    }

    pub(super) fn role(&self) -> Role {
        *self.role.get_or_init(|| Role::of(unquoted(self.entry.key)))
    }
}

impl<'a> Children<'a> {
    pub(super) fn reaching(&self, threshold: f32) -> impl Iterator<Item = &Value<'a>> {
        self.values.iter().filter(move |value| value.weight >= threshold)
    }
}

impl<'a> Weigher<'a> {
    pub(super) fn new(input: SketchInput<'a>) -> Self {
        Self { input, quota_left: Cell::new(TOTAL_QUOTA) }
    }

    /// The root of JSON Lines spans all their records.
    pub(super) fn root(&self) -> Value<'a> {
        let SketchInput { root, main, .. } = self.input;
        let value = root.unwrap_or(Node { start: main.start, end: main.end, children: main.total });
        let entry = Entry { at: Position::default(), key: &[], value };
        Value::new(entry, 1.0, Place::default())
    }

    pub(super) fn is_json_lines(&self, value: &Value<'_>) -> bool {
        self.input.root.is_none() && value.place.depth == 0
    }

    pub(super) fn is_main(&self, value: &Value<'_>) -> bool {
        match self.input.root {
            Some(_) => self.input.main.is(value.entry.value),
            None => value.place.depth == 0,
        }
    }

    pub(super) fn children<'v>(&self, parent: &'v Value<'a>) -> &'v Children<'a> {
        parent.children.get_or_init(|| {
            let (tree, node) = (self.input.tree, parent.entry.value);
            let inside = node.start + 1..node.end - 1;
            let members = || tree.children(node);
            let is_object = |member: Entry<'_>| tree.kind(member.value) == ValueKind::Object;
            let is_row = || {
                let may_be = (parent.place.is_element && node.children <= MAX_ROW_CELLS)
                    || node.len() <= SHORT_ARRAY_BYTES;
                may_be && !self.is_main(parent) && !members().any(is_object)
            };
            Box::new(match tree.kind(node) {
                _ if self.is_json_lines(parent) => self.items(parent, node.start..node.end, false),
                ValueKind::Object
                    if node.children > MAX_RECORD_MEMBERS
                        || (node.children >= 6 && members().all(is_object)) =>
                {
                    self.items(parent, inside, true)
                }
                ValueKind::Object => self.members(parent),
                _ if is_row() => {
                    let cell = |entry| {
                        self.child(
                            parent,
                            entry,
                            1.0,
                            Place { is_element: false, ..parent.place.clone() },
                        )
                    };
                    Children { values: members().map(cell).collect(), is_record: true, failures: 0 }
                }
                _ => self.items(parent, inside, false),
            })
        })
    }

    fn members(&self, parent: &Value<'a>) -> Children<'a> {
        let (node, place, main) = (parent.entry.value, &parent.place, self.input.main);
        let members: Vec<_> = self.input.tree.children(node).collect();
        let record = Record {
            profile: &place.profile,
            path: place.path,
            bytes: node.len(),
            holds_main: main.is_within(node) && !main.is(node),
            peers: place.peers,
            is_example: place.is_example,
            is_relevant: place.is_relevant || place.depth == 0,
        };
        let factors = fields::factors(&self.input, record, &members);
        let values = members.into_iter().zip(factors).map(|(entry, factor)| {
            let path = place.path.member(unquoted(entry.key));
            let place = Place { path, is_element: false, ..place.clone() };
            self.child(parent, entry, factor, place)
        });
        Children { values: values.collect(), is_record: true, failures: 0 }
    }

    fn items(&self, parent: &Value<'a>, bounds: Range<usize>, is_map: bool) -> Children<'a> {
        let SketchInput { tree, main, keywords, room, max_entries, .. } = self.input;
        let is_main = self.is_main(parent);
        // The more of the result a list is, the more its breadth counts.
        let decay = match (main.end - main.start) / bounds.len().max(1) {
            _ if parent.place.peers > 5 => MINOR_DECAY,
            0..4 if (main.start..main.end).contains(&bounds.start) => MAIN_DECAY,
            0..16 => LARGE_DECAY,
            _ => MINOR_DECAY,
        };
        let quota = (room / 4).min(self.quota_left.get() / 4).max(4);
        let (len, is_json_lines) = (parent.entry.value.children, self.is_json_lines(parent));
        let featured = if is_main { self.input.featured } else { &[] };
        let most = if is_main { max_entries.min(2 * quota) } else { 2 * quota };
        let list = List { tree, bounds, len, is_map, is_json_lines, decay, quota, most, featured };
        let Picks { items: picks, profile, failures } = list.pick(keywords);
        self.quota_left.update(|left| left.saturating_sub(picks.len()));

        let profile = Rc::new(profile);
        let values = picks.into_iter().map(|pick| {
            let place = Place {
                profile: Rc::clone(&profile),
                peers: len.max(parent.place.peers),
                is_element: !is_map,
                is_example: pick.entry.at.index == 0 && decay < LARGE_DECAY,
                is_relevant: pick.is_relevant,
                path: FieldPath::default(),
                depth: 0,
            };
            self.child(parent, pick.entry, pick.factor, place)
        });
        Children { values: values.collect(), is_record: false, failures }
    }

    fn child(&self, parent: &Value<'a>, entry: Entry<'a>, factor: f32, place: Place) -> Value<'a> {
        let depth = parent.place.depth.saturating_add(1);
        let is_scalar = self.input.tree.kind(entry.value) == ValueKind::Scalar;
        let unclippable = entry.key.len() + if is_scalar { entry.value.len() } else { 0 };
        let weight = match depth {
            _ if unclippable > self.input.room / 2 => 0.0,
            // A long chain of containers would otherwise be shown whole or not at all.
            12.. => parent.weight * factor * 0.9,
            _ => parent.weight * factor,
        };
        Value::new(entry, weight, Place { depth, ..place })
    }
}
