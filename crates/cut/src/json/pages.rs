//! The two kinds of JSON page: a document in its own shape, and a run of its main part.

use super::doc::Kind;
use super::scan::Node;
use super::shorten::{Kept, Progress, RunLimits, Shortener};
use crate::cursor::{Cursor, Position};
use crate::cutter::Cutter;
use crate::notice::{Gist, located, span};
use crate::outline::{Part, Shape};
use crate::page::{Container, Cut, Draft, Frame, Tally};

/// `root`, which is at `path`, with its fields around the start of its `main` part.
pub(crate) fn shaped_page(cutter: &Cutter<'_>, root: Node, path: &str, main: &Part) -> Draft {
    let doc = cutter.doc();
    let shortener = Shortener { doc, main: Some((main, entry_cap(cutter, main))) };
    let mut kept = shortener.fit(root, path, content_room(cutter, main));
    // The page's own brackets take the place of the root's.
    kept.json.pop();
    kept.json.drain(..kept.json.len().min(1));

    let unshown = Progress { shown: 0, next: (main.total > 0).then(Position::default) };
    let progress = kept.progress.unwrap_or(unshown);
    let container =
        if doc.kind(root) == Kind::Array { Container::Array } else { Container::Object };
    draft(cutter, &Cursor::through(main.clone(), Position::default()), container, kept, progress)
}

/// The items or members from `cursor` on.
pub(crate) fn entries_page(cutter: &Cutter<'_>, cursor: &Cursor) -> Draft {
    let part = &cursor.part;
    let (container, separator) = match part.shape {
        Shape::Object => (Container::Object, b','),
        Shape::JsonLines => (Container::Lines, b'\n'),
        _ => (Container::Array, b','),
    };
    let room = content_room(cutter, part);
    let own_cut = Some(Cut::room(&part.path, part.total)).filter(|&cost| cost < room / 2);
    let limits = RunLimits {
        room: room - own_cut.unwrap_or(0),
        entries: entry_cap(cutter, part),
        separator,
    };

    let doc = cutter.doc();
    let entries = doc.entries(part, cursor.at);
    let (mut kept, progress) = Shortener { doc, main: None }.run(entries, &part.path, limits);
    if progress.shown < part.total && own_cut.is_some() {
        kept.note_cut(&part.path, progress.shown, part.total);
    }
    draft(cutter, cursor, container, kept, progress)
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
    let Progress { shown, next } = progress;
    let extent = match part.shape {
        Shape::Text | Shape::String => format!("{shown} of {} bytes", part.total),
        Shape::Object => format!("{} of {}", span("member", at.index, shown), part.total),
        Shape::Array | Shape::JsonLines => {
            format!("{} of {}", span("item", at.index, shown), part.total)
        }
    };
    let ending = if next.is_some() { "" } else { " This is the end." };
    let gist = Gist {
        shown: format!("Showing {extent}{}.{ending}", located(&part.path)),
        more: next.is_some(),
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
