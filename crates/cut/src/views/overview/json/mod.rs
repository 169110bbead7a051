//! The overview of JSON: breadth before depth.
//!
//! Every value has a *weight*, which is its parent's times a factor that [`fields`] gives a member
//! and [`items`] gives an item. A *sketch* holds the values that weigh at least some threshold, and
//! more of a string the heavier it is. [`sketch`] searches for the lowest threshold that fits.

mod cuts;
mod fields;
mod items;
mod leaves;
mod profile;
mod role;
mod strings;
mod value;
mod writer;

use std::ops::Range;

use weir_json::{Node, Tree};

use self::value::{Value, Weigher};
pub(crate) use self::writer::Sketch;
use self::writer::Writer;
use crate::hints::Keywords;
use crate::layout::{Layout, LayoutOptions, Part, Shape};
use crate::text::Width;

/// The base 2 logarithms of the thresholds that are searched, and the steps of that search.
const THRESHOLDS: Range<f32> = -24.0..12.0;
const SEARCH_STEPS: usize = 18;

#[derive(Clone, Copy)]
pub(crate) struct SketchInput<'a> {
    pub(crate) tree: Tree<'a>,
    /// JSON Lines have no root.
    pub(crate) root: Option<Node>,
    /// The pointer to the root.
    pub(crate) path: &'a str,
    pub(crate) main: &'a Part,
    /// The most entries of `main` to show.
    pub(crate) max_entries: usize,
    /// The indices of items of `main` that are worth showing wherever they are, in order.
    pub(crate) featured: &'a [usize],
    pub(crate) keywords: &'a Keywords,
    /// The most bytes that the JSON and its cuts may take, counted in `width`.
    pub(crate) room: usize,
    pub(crate) width: Width,
    /// A notice will list the cuts. Otherwise every gap has a mark in the JSON itself.
    pub(crate) has_notice: bool,
}

/// The fullest sketch that fits, unless there is no room for any.
pub(crate) fn sketch(input: SketchInput<'_>) -> Option<Sketch> {
    let weigher = Weigher::new(input);
    let root = weigher.root();
    let first = fullest(&weigher, &root)?;
    // An overview of a string may end early, and the room that it leaves can go to the others.
    if first.has_ended_early { fullest(&weigher, &root).or(Some(first)) } else { Some(first) }
}

fn fullest<'a>(weigher: &Weigher<'a>, root: &Value<'a>) -> Option<Sketch> {
    let Range { start: mut too_low, end: mut fitting } = THRESHOLDS;
    for _ in 0..SEARCH_STEPS {
        let middle = f32::midpoint(too_low, fitting);
        if Writer::new(weigher, middle.exp2()).fits(root) {
            fitting = middle;
        } else {
            too_low = middle;
        }
    }
    Writer::new(weigher, fitting.exp2()).write(root)
}

/// A sketch of `source` that needs no notice, if `source` is JSON or JSON Lines.
pub(super) fn standalone_sketch(
    source: &[u8],
    keywords: &Keywords,
    room: usize,
    width: Width,
) -> Option<Sketch> {
    let layout = Layout::survey(source, &LayoutOptions { page_bytes: room, ..<_>::default() });
    let main = &layout.main;
    if main.shape == Shape::Text {
        return None;
    }

    sketch(SketchInput {
        tree: Tree::new(source, &layout.index),
        root: layout.root,
        path: "",
        main,
        max_entries: usize::MAX,
        featured: &[],
        keywords,
        room,
        width,
        has_notice: false,
    })
}
