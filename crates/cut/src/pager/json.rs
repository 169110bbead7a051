//! JSON pages: a document in its own shape, or a run of entries.

use weir_json::{Entry, Index, Node, Position, Tree, ValueKind};
use weir_policy::ViewName;

use super::Pager;
use crate::cursor::{Cursor, Paging};
use crate::layout::{Part, Shape};
use crate::notice::{located, numbered};
use crate::page::{Cut, Draft, Frame, MATCHES_FRAME, NoticeCounts};
use crate::shorten::{Fragment, Progress, RunLimits, Shortener};
use crate::text::quoted;

impl<'a> Pager<'a> {
    /// `root`, which is at `path`, with its fields around the start of its `main` part.
    pub(crate) fn document_page(
        self,
        root: Node,
        path: &str,
        main: &Part,
        view: ViewName,
    ) -> Draft {
        // A stored layout has no index, and without one each level would scan all below it again.
        let index = (!self.tree().knows(root)).then(|| Index::of(self.source, root));
        let tree = Tree::new(self.source, index.as_ref().unwrap_or(&self.layout.index));
        let space = self.json_room(main);
        let fit = |cap| {
            Shortener { tree, keywords: self.keywords, view, only: &[], main: Some((main, cap)) }
                .fit(root, path, space)
        };
        let first_fits_alone = || {
            let first = main.entries(tree, Position::default()).next()?;
            tree.size(first.value, self.run_room(main).saturating_sub(first.key_room()))
        };

        let mut fragment = fit(self.max_entries(main));
        // An entry is shown once only, so one that the fields crowd out waits for the next page.
        if let Some(Progress { shown, truncated: true, .. }) = fragment.progress
            && (shown == 0 || first_fits_alone().is_some())
        {
            fragment = fit(0);
        }
        // The page's own brackets take the place of the root's.
        fragment.json.pop();
        fragment.json.drain(..fragment.json.len().min(1));

        let unshown =
            Progress { next: (main.total > 0).then(Position::default), ..Progress::default() };
        let progress = fragment.progress.unwrap_or(unshown);
        let shape = if tree.kind(root) == ValueKind::Array { Shape::Array } else { Shape::Object };
        let top = Cursor::at_start(main);
        let draft = self.draft(&top, shape, fragment, progress, main.total);
        draft.introduced(&self.describe(&top, progress))
    }

    /// The items or members from `cursor` on.
    pub(crate) fn entries_page(self, cursor: &Cursor, view: ViewName) -> Draft {
        let (part, tree) = (&cursor.part, self.tree());
        let separator = if part.shape == Shape::JsonLines { b'\n' } else { b',' };
        let shortener = Shortener { tree, keywords: self.keywords, view, only: &[], main: None };
        let entries = part.entries(tree, cursor.at);
        let (mut run, progress) = shortener.run(entries, &part.path, self.limits(part, separator));
        if progress.shown < part.total && self.own_cut_room(part).is_some() {
            run.note_cut(&part.path, progress.shown, part.total);
        }
        let draft = self.draft(cursor, part.shape, run, progress, part.total);
        draft.introduced(&self.describe(cursor, progress))
    }

    /// A run of `entries`, which a query picked `total` of. The notice lists `matches`, unless they are empty.
    pub(crate) fn selection_page(
        self,
        cursor: &Cursor,
        entries: impl Iterator<Item = Entry<'a>>,
        total: usize,
        fields: &[String],
        matches: &str,
    ) -> (Draft, Progress) {
        let (part, tree) = (&cursor.part, self.tree());
        let shape = if part.has_items() { Shape::Array } else { Shape::Object };
        let only: Vec<_> = fields.iter().map(|name| (name.as_str(), quoted(name))).collect();
        let shortener = Shortener {
            tree,
            keywords: self.keywords,
            view: ViewName::Auto,
            only: &only,
            main: None,
        };
        let mut limits = self.limits(part, b',');
        limits.room -= if matches.is_empty() { 0 } else { matches.len() + MATCHES_FRAME };
        let (run, progress) = shortener.run(entries, &part.path, limits);
        let draft = self.draft(cursor, shape, run, progress, total);
        (Draft { matches: matches.into(), ..draft }, progress)
    }

    fn limits(self, part: &Part, separator: u8) -> RunLimits {
        RunLimits { room: self.run_room(part), entries: self.max_entries(part), separator }
    }

    pub(super) fn max_entries(self, part: &Part) -> usize {
        let items = usize::try_from(self.cap.items.max(1)).ok();
        items.filter(|_| part.has_items()).unwrap_or(usize::MAX)
    }

    pub(super) fn json_room(self, part: &Part) -> usize {
        self.max_bytes() - NoticeCounts::room(self.layout.underscores, part.total)
    }

    /// The room for the cut that names `part` itself, unless its pointer would crowd out the entries.
    fn own_cut_room(self, part: &Part) -> Option<usize> {
        Some(Cut::room(&part.path, part.total)).filter(|&cost| cost < self.json_room(part) / 2)
    }

    pub(crate) fn run_room(self, part: &Part) -> usize {
        self.json_room(part) - self.own_cut_room(part).unwrap_or(0)
    }

    /// Says which stretch of its part a page shows.
    fn describe(self, Cursor { part, at, .. }: &Cursor, progress: Progress) -> String {
        let extent = if part.is_text() {
            format!("{} of {} bytes", progress.shown, part.total)
        } else {
            format!("{} of {}", numbered(part.noun(), at.index, progress.shown), part.total)
        };
        let sentence = format!("Showing {extent}{}.", located(&part.path));
        let is_paginated = self.layout.own_cursor && *part == self.layout.main;
        let Some(next) = progress.next.filter(|_| is_paginated) else { return sentence };
        let rest = part.total - next.index;
        format!("{sentence} Read the other {rest} first: the result's own cursor skips them.")
    }

    fn draft(
        self,
        from: &Cursor,
        shape: Shape,
        Fragment { json, cuts, .. }: Fragment,
        Progress { shown, next, truncated }: Progress,
        total: usize,
    ) -> Draft {
        let Cursor { part, at, paging, .. } = from;
        let mut notice = self.notice(part, String::new(), next.is_some());
        notice.restarts = part.is_text() && shown > 0 && next == Some(Position::default());
        // A pointer can be too long for `cut` to list, so the note has to tell of the gap.
        if truncated && shown == 0 {
            notice.shown = format!(" Skipped {} {}: too large for a page.", part.noun(), at.index);
        }
        if cuts.iter().any(|cut| cut.path != part.path) {
            notice.shown += " Some values are shortened.";
            notice.queries.retain(|&(name, _)| name != "select");
            notice.queries.truncate(2);
            // Among many items, a query over all of them is likelier to help than one value.
            let place = usize::from(part.has_items() && shown > 1).min(notice.queries.len());
            notice.queries.insert(place, ("select", "A_PATH_IN_CUT"));
        } else if next.is_none() && total > 0 {
            let is_answer = matches!(paging, Paging::Items(_));
            notice.shown += if is_answer { " The answer ends here." } else { " This is the end." };
        }
        let (underscores, marks) = (self.layout.underscores, Vec::new());
        let counts = NoticeCounts { underscores, shown, total, cuts, marks };
        let next = from.moved_to(next.unwrap_or_else(|| part.end()));
        let items = part.has_items().then_some(shown);
        Draft { frame: Frame::Json(shape, counts), items, ..Draft::text(json, notice, next) }
    }
}
