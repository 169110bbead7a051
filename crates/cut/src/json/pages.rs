//! The two kinds of JSON page: a document in its own shape, and a run of its main part.

use super::doc::{Doc, Kind};
use super::scan::{Index, Node};
use super::shorten::{Kept, Progress, RunLimits, Shortener};
use crate::cursor::{Cursor, Position};
use crate::cutter::{Cutter, View};
use crate::notice::{Gist, located, span};
use crate::outline::{Part, Shape};
use crate::page::{Container, Cut, Draft, Frame, Tally};

/// `root`, which is at `path`, with its fields around the start of its `main` part.
pub(crate) fn shaped_page(
    cutter: &Cutter<'_>,
    root: Node,
    path: &str,
    main: &Part,
    view: View,
) -> Draft {
    // A stored outline has no index, and without one each level would scan all below it again.
    let index = (!cutter.doc().knows(root)).then(|| Index::of(cutter.source, root));
    let doc = index.as_ref().map_or(cutter.doc(), |index| Doc::new(cutter.source, index));
    let fit = |cap| {
        Shortener { doc, view, main: Some((main, cap)) }.fit(root, path, content_room(cutter, main))
    };

    let mut kept = fit(entry_cap(cutter, main));
    // An entry is shown once only, so one that the fields crowd out waits for the next page.
    if let Some(Progress { shown, squeezed: true, .. }) = kept.progress
        && (shown == 0 || first_fits_alone(cutter, doc, main))
    {
        kept = fit(0);
    }
    // The page's own brackets take the place of the root's.
    kept.json.pop();
    kept.json.drain(..kept.json.len().min(1));

    let unshown = Progress::new(0, (main.total > 0).then(Position::default));
    let progress = kept.progress.unwrap_or(unshown);
    let container =
        if doc.kind(root) == Kind::Array { Container::Array } else { Container::Object };
    draft(cutter, &Cursor::through(main.clone(), Position::default()), container, kept, progress)
}

/// The items or members from `cursor` on.
pub(crate) fn entries_page(cutter: &Cutter<'_>, cursor: &Cursor, view: View) -> Draft {
    let part = &cursor.part;
    let (container, separator) = match part.shape {
        Shape::Object => (Container::Object, b','),
        Shape::JsonLines => (Container::Lines, b'\n'),
        _ => (Container::Array, b','),
    };
    let limits =
        RunLimits { room: run_room(cutter, part), entries: entry_cap(cutter, part), separator };

    let doc = cutter.doc();
    let entries = doc.entries(part, cursor.at);
    let (mut kept, progress) = Shortener { doc, view, main: None }.run(entries, &part.path, limits);
    if progress.shown < part.total && own_cut_room(cutter, part).is_some() {
        kept.note_cut(&part.path, progress.shown, part.total);
    }
    draft(cutter, cursor, container, kept, progress)
}

fn first_fits_alone(cutter: &Cutter<'_>, doc: Doc<'_>, part: &Part) -> bool {
    doc.entries(part, Position::default()).next().is_some_and(|first| {
        doc.size(first.value, run_room(cutter, part).saturating_sub(first.key_room())).is_some()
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

fn draft(
    cutter: &Cutter<'_>,
    from: &Cursor,
    container: Container,
    kept: Kept,
    progress: Progress,
) -> Draft {
    let Cursor { part, at, .. } = from;
    let Progress { shown, next, squeezed } = progress;
    let noun = if part.shape == Shape::Object { "member" } else { "item" };
    let extent = if part.is_text() {
        format!("{shown} of {} bytes", part.total)
    } else {
        format!("{} of {}", span(noun, at.index, shown), part.total)
    };
    // A pointer can be too long for `cut` to list, so the note has to tell of the gap.
    let gap = if squeezed && shown == 0 {
        format!(" Skipped {noun} {}: too large for a page.", at.index)
    } else {
        String::new()
    };
    let ending = if next.is_some() { "" } else { " This is the end." };
    let gist = Gist {
        shown: format!("Showing {extent}{}.{gap}{ending}", located(&part.path)),
        more: next.is_some(),
        restarts: part.is_text() && shown > 0 && next == Some(Position::default()),
        ..Gist::default()
    };

    let end = Position {
        offset: part.end - part.start,
        index: if part.is_text() { part.lines } else { part.total },
    };
    let tally = Tally {
        underscores: cutter.outline.underscores,
        shown,
        total: part.total,
        cuts: kept.cuts,
    };
    Draft {
        content: kept.json,
        frame: Frame::Json(container, tally),
        gist,
        next: from.moved_to(next.unwrap_or(end)),
        items: part.has_items().then_some(shown),
    }
}
