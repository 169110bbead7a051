//! Sums up for the notice what a sketch leaves out, saying each thing once.

use std::fmt::Write;

use rustc_hash::FxHashMap;

use crate::page::Cut;

/// The most places that are tracked, and the most names of missing members at each.
const MAX_PLACES: usize = 64;
const MAX_NAMES: usize = 48;

/// The places that were shortened, by pointers in which `*` stands for any item.
#[derive(Default)]
pub(super) struct Cuts {
    main: Option<Cut>,
    places: Vec<Place>,
    by_path: FxHashMap<String, usize>,
}

struct Place {
    cut: Cut,
    /// Members that some or all of the records here lack, such as `user.id`.
    missing: Vec<String>,
    is_record: bool,
}

impl Cuts {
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

    /// Adds `shown` of `total` items, members or bytes to the counts at `path`.
    pub(super) fn count(&mut self, path: &str, shown: usize, total: usize) {
        if let Some(Place { cut, .. }) = self.place(path) {
            (cut.shown, cut.total) = (cut.shown + shown, cut.total + total);
        }
    }

    /// Notes that a record at `path` lacks the member `name`.
    pub(super) fn missing(&mut self, path: &str, name: impl FnOnce() -> String) {
        let Some(place) = self.place(path) else { return };
        place.is_record = true;
        if place.missing.len() < MAX_NAMES {
            let name = name();
            if !place.missing.contains(&name) {
                place.missing.push(name);
            }
        }
    }

    /// The main part's cut, and as many others as take about `room`: records first, since only
    /// the notice tells of their gaps.
    pub(super) fn finish(mut self, room: usize) -> Vec<Cut> {
        self.places.sort_by_key(|place| (!place.is_record, place.cut.path.matches('/').count()));
        let mut left = room;
        let others = self.places.into_iter().filter_map(|Place { mut cut, missing, is_record }| {
            if is_record {
                cut.details.insert("omitted", name_list(missing, left / 2));
            }
            left = left.checked_sub(cut.len())?;
            Some(cut)
        });
        self.main.into_iter().chain(others).collect()
    }

    fn place(&mut self, path: &str) -> Option<&mut Place> {
        if !self.by_path.contains_key(path) && self.places.len() < MAX_PLACES {
            self.by_path.insert(path.to_owned(), self.places.len());
            self.places.push(Place {
                cut: Cut::new(path, 0, 0),
                missing: Vec::new(),
                is_record: false,
            });
        }
        self.places.get_mut(*self.by_path.get(path)?)
    }
}

/// The outermost `names` that fit in `room`, with an ellipsis for any others.
fn name_list(mut names: Vec<String>, room: usize) -> String {
    let is_partial = names.len() == MAX_NAMES;
    names.sort_by_key(|name| name.matches('.').count());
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
