//! JSON pages: a document in its own shape, or a run of entries.

use std::fmt::Write;

use weir_json::{Entry, Index, Node, Tree, ValueKind};

use super::shorten::{Kept, Progress, RunLimits, Shortener};
use crate::cursor::{Cursor, Position, Walk};
use crate::cutter::{Cutter, ViewName};
use crate::notice::{Gist, located, span};
use crate::outline::{Part, Shape};
use crate::page::{Container, Cut, Draft, Frame, Tally};

/// `root`, which is at `path`, with its fields around the start of its `main` part.
pub(crate) fn shaped_page(
    cutter: &Cutter<'_>,
    root: Node,
    path: &str,
    main: &Part,
    view: ViewName,
) -> Draft {
    // A stored outline has no index, and without one each level would scan all below it again.
    let index = (!cutter.tree().knows(root)).then(|| Index::of(cutter.source, root));
    let tree = index.as_ref().map_or(cutter.tree(), |index| Tree::new(cutter.source, index));
    let fit = |cap| {
        Shortener { tree, view, only: &[], main: Some((main, cap)) }.fit(
            root,
            path,
            content_room(cutter, main),
        )
    };

    let mut kept = fit(entry_cap(cutter, main));
    // An entry is shown once only, so one that the fields crowd out waits for the next page.
    if let Some(Progress { shown, squeezed: true, .. }) = kept.progress
        && (shown == 0 || first_fits_alone(cutter, tree, main))
    {
        kept = fit(0);
    }
    // The page's own brackets take the place of the root's.
    kept.json.pop();
    kept.json.drain(..kept.json.len().min(1));

    let unshown = Progress::new(0, (main.total > 0).then(Position::default));
    let progress = kept.progress.unwrap_or(unshown);
    let container =
        if tree.kind(root) == ValueKind::Array { Container::Array } else { Container::Object };
    let top = Cursor::through(main.clone(), Position::default());
    described(cutter, &top, draft(cutter, &top, container, kept, progress, main.total), progress)
}

/// The items or members from `cursor` on.
pub(crate) fn entries_page(cutter: &Cutter<'_>, cursor: &Cursor, view: ViewName) -> Draft {
    let part = &cursor.part;
    let container = match part.shape {
        Shape::Object => Container::Object,
        Shape::JsonLines => Container::Lines,
        _ => Container::Array,
    };
    let tree = cutter.tree();
    let shortener = Shortener { tree, view, only: &[], main: None };
    let limits = run_limits(cutter, part, container);
    let (mut kept, progress) = shortener.run(part.entries(tree, cursor.at), &part.path, limits);
    if progress.shown < part.total && own_cut_room(cutter, part).is_some() {
        kept.note_cut(&part.path, progress.shown, part.total);
    }
    described(
        cutter,
        cursor,
        draft(cutter, cursor, container, kept, progress, part.total),
        progress,
    )
}

/// A run of `entries`, which a query picked `total` of, and how many it shows. The caller has yet to
/// say what they are.
pub(crate) fn answer_page<'a>(
    cutter: &Cutter<'a>,
    cursor: &Cursor,
    entries: impl Iterator<Item = Entry<'a>>,
    total: usize,
    fields: &[String],
) -> (Draft, usize) {
    let part = &cursor.part;
    let container = if part.has_items() { Container::Array } else { Container::Object };
    let only: Vec<_> = fields
        .iter()
        .map(|name| (name.as_str(), serde_json::Value::from(name.as_str()).to_string()))
        .collect();
    let shortener =
        Shortener { tree: cutter.tree(), view: ViewName::Auto, only: &only, main: None };
    let (kept, progress) = shortener.run(entries, &part.path, run_limits(cutter, part, container));
    (draft(cutter, cursor, container, kept, progress, total), progress.shown)
}

fn run_limits(cutter: &Cutter<'_>, part: &Part, container: Container) -> RunLimits {
    let separator = if container == Container::Lines { b'\n' } else { b',' };
    RunLimits { room: run_room(cutter, part), entries: entry_cap(cutter, part), separator }
}

fn first_fits_alone(cutter: &Cutter<'_>, tree: Tree<'_>, part: &Part) -> bool {
    part.entries(tree, Position::default()).next().is_some_and(|first| {
        tree.size(first.value, run_room(cutter, part).saturating_sub(first.key_room())).is_some()
    })
}

/// The room for the cut that names `part` itself, unless its pointer would crowd out the entries.
fn own_cut_room(cutter: &Cutter<'_>, part: &Part) -> Option<usize> {
    Some(Cut::room(&part.path, part.total)).filter(|&cost| cost < content_room(cutter, part) / 2)
}

fn run_room(cutter: &Cutter<'_>, part: &Part) -> usize {
    content_room(cutter, part) - own_cut_room(cutter, part).unwrap_or(0)
}

fn entry_cap(cutter: &Cutter<'_>, part: &Part) -> usize {
    if part.has_items() { cutter.budget.items } else { usize::MAX }
}

fn content_room(cutter: &Cutter<'_>, part: &Part) -> usize {
    cutter.budget.bytes - Tally::room(cutter.outline.underscores, part.total)
}

/// Says which stretch of its part a page shows.
fn described(cutter: &Cutter<'_>, from: &Cursor, mut draft: Draft, progress: Progress) -> Draft {
    let Cursor { part, at, .. } = from;
    let extent = if part.is_text() {
        format!("{} of {} bytes", progress.shown, part.total)
    } else {
        format!("{} of {}", span(part.noun(), at.index, progress.shown), part.total)
    };
    let mut said = format!("Showing {extent}{}.", located(&part.path));
    if let Some(next) =
        progress.next.filter(|_| cutter.outline.own_cursor && *part == cutter.outline.main)
    {
        let _ = write!(
            said,
            " Read the other {} first: the result's own cursor skips them.",
            part.total - next.index
        );
    }
    draft.gist.shown.insert_str(0, &said);
    draft
}

fn draft(
    cutter: &Cutter<'_>,
    from: &Cursor,
    container: Container,
    kept: Kept,
    progress: Progress,
    total: usize,
) -> Draft {
    let Cursor { part, at, .. } = from;
    let Progress { shown, next, squeezed } = progress;
    let mut said = String::new();
    // A pointer can be too long for `cut` to list, so the note has to tell of the gap.
    if squeezed && shown == 0 {
        let _ = write!(said, " Skipped {} {}: too large for a page.", part.noun(), at.index);
    }
    let shortened = kept.cuts.iter().any(|cut| cut.path != part.path);
    if shortened {
        said.push_str(" Some values are shortened.");
    } else if next.is_none() && total > 0 {
        let is_answer = matches!(from.walk, Walk::Items(_));
        said.push_str(if is_answer { " The answer ends here." } else { " This is the end." });
    }
    let mut queries = cutter.queries_for(part);
    if shortened {
        queries.truncate(2);
        queries.insert(0, ("select", "A_PATH_IN_CUT"));
    }
    let gist = Gist {
        shown: said,
        more: next.is_some(),
        restarts: part.is_text() && shown > 0 && next == Some(Position::default()),
        queries,
    };
    let tally = Tally { underscores: cutter.outline.underscores, shown, total, cuts: kept.cuts };
    Draft {
        content: kept.json,
        frame: Frame::Json(container, tally),
        gist,
        next: from.moved_to(next.unwrap_or_else(|| part.end())),
        items: part.has_items().then_some(shown),
    }
}
