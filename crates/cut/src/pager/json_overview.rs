//! The overview of a JSON result.

use std::fmt::Write;

use weir_json::{Index, Node, Tree, ValueKind};
use weir_policy::ViewName;

use super::Pager;
use crate::cursor::Cursor;
use crate::layout::{Part, Shape};
use crate::notice::located;
use crate::page::{Draft, Frame, NoticeCounts};
use crate::text::Width;
use crate::views::overview::json::{Sketch, SketchInput, sketch};

impl Pager<'_> {
    /// `root` is at `path` and holds `main`, or is `main`. JSON Lines have no root.
    pub(crate) fn json_overview(self, root: Option<Node>, path: &str, main: &Part) -> Draft {
        let exact_page = || match root {
            Some(root) if !main.is(root) => self.document_page(root, path, main, ViewName::Head),
            _ => self.entries_page(&Cursor::at_start(main), ViewName::Head),
        };
        let (room, max_entries) = (self.json_room(main), self.max_entries(main));
        let may_fit = root.is_none_or(|root| self.tree().size(root, room).is_some());
        if let Some(whole) = may_fit.then(exact_page).filter(Draft::is_whole) {
            return whole;
        }

        // A stored layout has no index, and without one each level would scan all below it again.
        let unindexed = root.filter(|&root| !self.tree().knows(root));
        let index = unindexed.map(|root| Index::of(self.source, root));
        let tree = Tree::new(self.source, index.as_ref().unwrap_or(&self.layout.index));
        let (keywords, width, has_notice) = (self.keywords, Width::Decoded, true);
        let input =
            SketchInput { tree, root, path, main, max_entries, keywords, room, width, has_notice };
        let shape = match root.map(|root| tree.kind(root)) {
            None => Shape::JsonLines,
            Some(ValueKind::Array) => Shape::Array,
            Some(_) => Shape::Object,
        };
        let sketch = sketch(input).filter(|it| it.shown > 0 || main.is_text() || main.total == 0);
        sketch.map_or_else(exact_page, |sketch| self.sketch_draft(sketch, shape, main))
    }

    fn sketch_draft(self, sketch: Sketch, shape: Shape, main: &Part) -> Draft {
        let mut notice = self.notice(main, self.describe_sketch(&sketch, main), sketch.is_main_cut);
        notice.restarts = true;
        if !main.is_text() || main.path != self.layout.main.path {
            notice.queries.retain(|(name, _)| *name != "select");
            notice.queries.truncate(2);
            notice.queries.insert(0, ("select", "POINTER"));
        }
        let Sketch { json: mut content, cuts, mut marks, shown, is_main_cut, .. } = sketch;
        if shape != Shape::JsonLines {
            // The page's own brackets take the place of the root's.
            content.pop();
            content.remove(0);
            marks = marks.into_iter().map(|mark| mark.start - 1..mark.end - 1).collect();
        }
        let (underscores, total) = (self.layout.underscores, main.total);
        let frame = Frame::Json(shape, NoticeCounts { underscores, shown, total, cuts, marks });
        let next = if is_main_cut { Cursor::at_start(main) } else { Cursor::new(main, main.end()) };
        Draft { content, frame, notice, next, items: main.has_items().then_some(shown) }
    }

    fn describe_sketch(self, sketch: &Sketch, main: &Part) -> String {
        let noun = if main.is_text() { "byte" } else { main.noun() };
        let (shown, total, place) = (sketch.shown, main.total, located(&main.path));
        let mut sentence = format!("Showing an overview: {shown} of {total} {noun}s{place}");
        if sketch.cuts.iter().any(|cut| cut.path != main.path) {
            sentence += ", shortened";
        }
        if sketch.failures > 0 {
            let _ = write!(sentence, "; failures: {}", sketch.failures);
        }
        sentence += ".";
        if self.layout.own_cursor && *main == self.layout.main && shown < total {
            sentence += " Read the others first: the result's own cursor skips them.";
        }
        sentence
    }
}
