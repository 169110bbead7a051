//! Pages of text: the first in its view, and exact stretches after it.

use memchr::{memchr, memchr_iter};

use super::{Text, Width, ceil_char};
use crate::cursor::{Cursor, Position};
use crate::cutter::{Cutter, ViewName};
use crate::evidence::{self, Evidence};
use crate::notice::{Gist, located, span};
use crate::outline::Part;
use crate::page::{Draft, Frame, TEXT_NOTICE_ROOM};

pub(crate) fn first_page(cutter: &Cutter<'_>, part: &Part, view: ViewName) -> Draft {
    let top = Cursor::through(part.clone(), Position::default());
    let text = part.as_text(cutter.source);
    let room = cutter.budget.bytes - TEXT_NOTICE_ROOM;
    let (content, shown) = if part.total <= room {
        return cutter.resume(&top);
    } else if view == ViewName::Tail {
        let content = tail(text.raw(), room);
        let (size, lines) = Text::Plain(content).measure();
        (content.to_vec(), format!("the end: {}", extent(part, part.lines - lines, lines, size)))
    } else if crate::cutter::picks_evidence(view, text) {
        let Evidence { content, lines } = evidence::select(text, room, Width::Decoded);
        let of = format!("{} ({} bytes in all)", part.lines, part.total);
        (content.into_bytes(), format!("the {lines} most telling lines of {of}"))
    } else {
        return cutter.resume(&top);
    };
    let gist = Gist {
        shown: format!("Showing {shown}."),
        more: true,
        restarts: true,
        queries: cutter.queries_for(part),
    };
    Draft { content, frame: Frame::Text, gist, next: top, items: None }
}

pub(crate) fn notice_after(cutter: &Cutter<'_>, part: &Part, sent: usize) -> Draft {
    let shown = part.as_text(cutter.source).slice(0..sent.min(part.total)).raw();
    let next = Position { offset: shown.len(), index: memchr_iter(b'\n', shown).count() };
    let gist = Gist {
        shown: format!("The stream stops here, after {} of {} bytes.", shown.len(), part.total),
        more: shown.len() < part.total,
        restarts: false,
        queries: cutter.queries_for(part),
    };
    Draft {
        content: Vec::new(),
        frame: Frame::Notice,
        gist,
        next: Cursor::through(part.clone(), next),
        items: None,
    }
}

/// The page from `cursor`, which may run as far as the offset `end`.
pub(crate) fn exact_page(cutter: &Cutter<'_>, cursor: &Cursor, end: usize) -> Draft {
    let Cursor { part, at, .. } = cursor;
    let rest = part.as_text(cutter.source).slice(at.offset..end);
    let taken = rest.head(cutter.budget.bytes - TEXT_NOTICE_ROOM, Width::Decoded);
    let mut content = Vec::new();
    rest.slice(0..taken).decode_into(&mut content);

    let next = Position {
        offset: at.offset + taken,
        index: at.index + memchr_iter(b'\n', &content).count(),
    };
    let more = next.offset < end;
    let (size, lines) = Text::Plain(&content).measure();
    let ending = match (more, end == part.end - part.start) {
        (true, _) => "",
        (false, true) => " This is the end.",
        (false, false) => " The range ends here.",
    };
    let shown = format!("Showing {}.{ending}", extent(part, at.index, lines, size));
    let gist = Gist { shown, more, restarts: false, queries: cutter.queries_for(part) };
    Draft { content, frame: Frame::Text, gist, next: cursor.moved_to(next), items: None }
}

/// The longest suffix within `room`, from the start of a line if it holds one.
fn tail(bytes: &[u8], room: usize) -> &[u8] {
    let earliest = bytes.len() - room;
    let line = memchr(b'\n', &bytes[earliest - 1..bytes.len() - 1]).map(|at| earliest + at);
    &bytes[line.unwrap_or_else(|| ceil_char(bytes, earliest))..]
}

fn extent(part: &Part, lines_before: usize, lines: usize, size: usize) -> String {
    let range = span("line", lines_before + 1, lines);
    format!("{range} of {}{} ({size} of {} bytes)", part.lines, located(&part.path), part.total)
}
