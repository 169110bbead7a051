//! The overview of a JSON result.

use std::fmt::Write;

use weir_json::escape::escaped_len;
use weir_json::{Index, Node, Tree, ValueKind};
use weir_policy::ViewName;

use super::Pager;
use crate::cursor::Cursor;
use crate::layout::{Part, Shape};
use crate::notice::located;
use crate::page::{Draft, Frame, NoticeCounts};
use crate::table::{ColumnStats, Table};
use crate::text::Width;
use crate::views::overview::json::{Sketch, SketchInput, sketch};

/// The columns of a table whose least and greatest numbers bring their rows onto the page.
const FEATURED_COLUMNS: usize = 8;

impl Pager<'_> {
    /// `root` is at `path` and holds `main`, or is `main`. JSON Lines have no root.
    pub(crate) fn json_overview(self, root: Option<Node>, path: &str, main: &Part) -> Draft {
        let exact_page = || match root {
            Some(root) if !main.is(root) => self.document_page(root, path, main, ViewName::Head),
            _ => self.entries_page(&Cursor::at_start(main), ViewName::Head),
        };
        let (space, max_entries) = (self.json_room(main), self.max_entries(main));
        let may_fit = root.is_none_or(|root| self.tree().size(root, space).is_some());
        if let Some(whole) = may_fit.then(exact_page).filter(Draft::is_whole) {
            return whole;
        }

        // A stored layout has no index, and without one each level would scan all below it again.
        let unindexed = root.filter(|&root| !self.tree().knows(root));
        let index = unindexed.map(|root| Index::of(self.source, root));
        let tree = Tree::new(self.source, index.as_ref().unwrap_or(&self.layout.index));
        let (keywords, width, has_notice) = (self.keywords, Width::Decoded, true);
        let table = self
            .layout
            .root
            .and_then(|root| Table::in_json(tree, root, main))
            .filter(|_| main.has_items());
        let (columns, featured) = table.map(|table| describe_columns(&table, space / 4)).unzip();
        let space = space.saturating_sub(
            columns.as_ref().map_or(0, |it| escaped_len(it) + r#","columns":"""#.len()),
        );
        let featured = featured.as_deref().unwrap_or_default();
        let input = SketchInput {
            tree,
            root,
            path,
            main,
            max_entries,
            featured,
            keywords,
            room: space,
            width,
            has_notice,
        };
        let shape = match root.map(|root| tree.kind(root)) {
            None => Shape::JsonLines,
            Some(ValueKind::Array) => Shape::Array,
            Some(_) => Shape::Object,
        };
        let sketch = sketch(input).filter(|it| it.shown > 0 || main.is_text() || main.total == 0);
        let Some(mut sketch) = sketch else { return exact_page() };
        if let Some((cut, columns)) =
            sketch.cuts.first_mut().filter(|cut| cut.path == main.path).zip(columns)
        {
            cut.details.insert("columns", columns);
        }
        self.sketch_draft(sketch, shape, main)
    }

    fn sketch_draft(self, sketch: Sketch, shape: Shape, main: &Part) -> Draft {
        let mut notice = self.notice(main, self.describe_sketch(&sketch, main), sketch.is_main_cut);
        notice.restarts = true;
        if !main.is_text() || main.path != self.layout.main.path {
            notice.queries.retain(|(name, _)| *name != "select");
            notice.queries.truncate(2);
            let place = usize::from(main.has_items()).min(notice.queries.len());
            notice.queries.insert(place, ("select", "POINTER"));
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
        Draft {
            frame,
            items: main.has_items().then_some(shown),
            ..Draft::text(content, notice, next)
        }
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

/// What the columns of `table` hold, in at most `room`, and the rows with their extremes.
fn describe_columns(table: &Table<'_>, room: usize) -> (String, Vec<usize>) {
    let mut stats = vec![ColumnStats::default(); table.columns().len()];
    let (mut rows, mut index) = (table.rows(), 0);
    while let Some(row) = rows.next_row() {
        stats.iter_mut().zip(row.cells()).for_each(|(stats, cell)| stats.add(cell, index));
        index += 1;
    }
    let mut left = room;
    let summaries = table.columns().iter().zip(&stats).map_while(|(name, stats)| {
        let summary = format!("{name}: {stats}");
        left = left.checked_sub(escaped_len(&summary) + 2)?;
        Some(summary)
    });
    let mut extremes: Vec<_> =
        stats.iter().take(FEATURED_COLUMNS).flat_map(ColumnStats::extreme_rows).collect();
    extremes.sort_unstable();
    (summaries.collect::<Vec<_>>().join("; "), extremes)
}
