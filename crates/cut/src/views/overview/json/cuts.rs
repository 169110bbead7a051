//! Sums up for the notice what a sketch leaves out, saying each thing once.

use std::fmt::Write;
use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use weir_json::escape::unescape;
use weir_json::pointer;

use super::leaves::unquoted;
use crate::page::Cut;
use crate::sort;

/// The most places that are tracked, and the most names of missing members at each.
const MAX_PLACES: usize = 64;
const MAX_NAMES: usize = 48;

/// A step from a container to a value in it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Step<'a> {
    AnyItem,
    Element(usize),
    /// The key as the source spells it.
    Member(&'a [u8]),
}

/// The places that were shortened, by pointers in which `*` stands for any item.
pub(super) struct Cuts<'a> {
    /// The pointer to the root.
    root: &'a str,
    main: Option<Cut>,
    places: Vec<Place<'a>>,
    by_steps: FxHashMap<Vec<Step<'a>>, usize>,
}

struct Place<'a> {
    cut: Cut,
    /// Members that some or all of the records here lack, such as `user.id`.
    missing: Vec<String>,
    /// The key of each of those, after a hash of the steps to its record.
    missing_keys: FxHashSet<(u64, &'a [u8])>,
    is_record: bool,
}

impl<'a> Cuts<'a> {
    pub(super) fn new(root: &'a str) -> Self {
        Self { root, main: None, places: Vec::new(), by_steps: FxHashMap::default() }
    }

    /// Notes that the main part shows the entries at `indices`, of `total`.
    pub(super) fn main(&mut self, path: &str, indices: &[usize], total: usize, is_array: bool) {
        let mut cut = Cut::new(path, indices.len(), total);
        if is_array {
            let mut ranges = String::new();
            for run in indices.chunk_by(|a, b| a + 1 == *b) {
                let _ = match run {
                    [first, .., last] => write!(ranges, "{first}-{last},"),
                    _ => write!(ranges, "{},", run[0]),
                };
            }
            ranges.pop();
            cut.details.insert("items", ranges);
        }
        self.main = Some(cut);
    }

    /// Adds `shown` of `total` items, members or bytes to the counts at `steps`.
    pub(super) fn count(&mut self, steps: &[Step<'a>], shown: usize, total: usize) {
        if let Some(Place { cut, .. }) = self.place(steps) {
            (cut.shown, cut.total) = (cut.shown + shown, cut.total + total);
        }
    }

    /// Counts the members of the record at `steps` for the item around it, and notes the `hidden` keys.
    pub(super) fn count_members(
        &mut self,
        steps: &[Step<'a>],
        (shown, total): (usize, usize),
        hidden: impl Iterator<Item = &'a [u8]>,
    ) {
        let members = steps.iter().rev().take_while(|it| matches!(it, Step::Member(_))).count();
        let (item, within) = steps.split_at(steps.len() - members);
        let Some(place) = self.place(item) else { return };
        (place.cut.shown, place.cut.total) = (place.cut.shown + shown, place.cut.total + total);
        let record = FxBuildHasher.hash_one(within);
        for key in hidden.map(unquoted) {
            place.is_record = true;
            if place.missing.len() < MAX_NAMES && place.missing_keys.insert((record, key)) {
                let key = String::from_utf8_lossy(&key[..key.len().min(80)]);
                let record = to_pointer("", within);
                let name = record.split('/').skip(1).chain([&*key]).collect::<Vec<_>>().join(".");
                place.missing.extend((!place.missing.contains(&name)).then_some(name));
            }
        }
    }

    /// The main part's cut, and as many others as take about `room`: records first, since only
    /// the notice tells of their gaps.
    pub(super) fn finish(mut self, room: usize) -> Vec<Cut> {
        self.places.sort_by_key(|place| (!place.is_record, place.cut.path.matches('/').count()));
        let mut left = room;
        let others =
            self.places.into_iter().filter_map(|Place { mut cut, missing, is_record, .. }| {
                if is_record {
                    cut.details.insert("omitted", name_list(missing, left / 2));
                }
                left = left.checked_sub(cut.len())?;
                Some(cut)
            });
        self.main.into_iter().chain(others).collect()
    }

    fn place(&mut self, steps: &[Step<'a>]) -> Option<&mut Place<'a>> {
        if let Some(&index) = self.by_steps.get(steps) {
            return self.places.get_mut(index);
        }
        if self.places.len() == MAX_PLACES {
            return None;
        }
        self.by_steps.insert(steps.to_vec(), self.places.len());
        let cut = Cut::new(&to_pointer(self.root, steps), 0, 0);
        let (missing, missing_keys) = Default::default();
        self.places.push(Place { cut, missing, missing_keys, is_record: false });
        self.places.last_mut()
    }
}

fn to_pointer(root: &str, steps: &[Step<'_>]) -> String {
    steps.iter().fold(root.to_owned(), |parent, step| match step {
        Step::AnyItem => parent + "/*",
        Step::Element(index) => format!("{parent}/{index}"),
        Step::Member(key) => {
            pointer::member(&parent, &String::from_utf8_lossy(&unescape(unquoted(key))))
        }
    })
}

/// The outermost `names` that fit in `room`, with an ellipsis for any others.
fn name_list(mut names: Vec<String>, room: usize) -> String {
    let is_partial = names.len() == MAX_NAMES;
    sort::ascending(&mut names, |name| name.matches('.').count());
    let (mut kept, mut left) = (Vec::<&str>::new(), room);
    for name in &names {
        let is_implied =
            |outer: &&str| name.strip_prefix(outer).is_some_and(|it| it.starts_with('.'));
        if kept.iter().any(is_implied) {
            continue;
        }
        let Some(rest) = left.checked_sub(name.len() + 1) else {
            kept.push("…");
            return kept.join(",");
        };
        left = rest;
        kept.push(name);
    }
    kept.extend(is_partial.then_some("…"));
    kept.join(",")
}
