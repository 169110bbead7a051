//! Pages of text.

use weir_json::Position;
use weir_policy::ViewName;

use super::{Pager, has_long_lines, queries_for};
use crate::cursor::Cursor;
use crate::layout::Part;
use crate::notice::{NoticeParts, extent, located, numbered};
use crate::page::{Draft, Frame, OVERVIEW_NOTICE_ROOM};
use crate::text::{Text, Width};
use crate::views::{self, ViewInput};

impl Pager<'_> {
    pub(crate) fn first_text_page(self, part: &Part, name: ViewName) -> Draft {
        if part.total <= self.text_room() {
            return self.text_page(&Cursor::at_start(part), part.end().offset);
        }
        let (frame, room) = match name {
            ViewName::Overview => (Frame::Overview, self.max_bytes() - OVERVIEW_NOTICE_ROOM),
            _ => (Frame::Text, self.text_room()),
        };
        let (text, keywords) = (part.as_text(self.source), self.keywords);
        let input = ViewInput { text, room, width: Width::Decoded, keywords };
        let view = views::choose(name, input);
        let excerpt = view.excerpt(input);

        let split = match excerpt.prefix_end {
            Some(_) => self.split_extent(part, Position::default(), &excerpt.content),
            None if name == ViewName::Tail => {
                let offset = part.total - excerpt.content.len();
                let at = Position { offset, index: part.lines - excerpt.lines };
                self.split_extent(part, at, &excerpt.content).map(|it| format!("the end: {it}"))
            }
            None => None,
        };
        let shown = format!("Showing {}.", split.unwrap_or_else(|| view.describe(&excerpt, part)));
        let restarts = excerpt.prefix_end.is_none();
        let mut notice =
            if let Some(kind) = excerpt.kind.filter(|_| part.path == self.layout.main.path) {
                NoticeParts::new(shown, true, queries_for(kind, part))
            } else if restarts && !matches!(name, ViewName::Overview | ViewName::Tail) {
                // The evidence view shows a log, with the ranges of lines that it leaves out.
                NoticeParts::new(shown, true, &["search", "lines"])
            } else {
                self.notice(part, shown, true)
            };
        notice.restarts = restarts;
        let next = Cursor::new(part, excerpt.prefix_end.unwrap_or_default());
        Draft { frame, ..Draft::text(excerpt.content, notice, next) }
    }

    /// The exact page from `cursor`, which may run as far as the offset `end`.
    pub(crate) fn text_page(self, cursor: &Cursor, end: usize) -> Draft {
        let Cursor { part, at, .. } = cursor;
        let rest = part.as_text(self.source).slice(at.offset..end);
        let (content, taken) = rest.head(self.text_room(), Width::Decoded);
        let next = Position { offset: at.offset + taken.offset, index: at.index + taken.index };
        let more = next.offset < end;
        let ending = match (more, end == part.end().offset) {
            (true, _) => "",
            (false, true) => " This is the end.",
            (false, false) => " The range ends here.",
        };
        let split = self.split_extent(part, *at, &content);
        let extent = split.unwrap_or_else(|| extent(part, at.index, &content));
        let shown = format!("Showing {extent}.{ending}");
        // The first page has named the queries for this kind, and detecting it would double a page's cost.
        let notice = if at.offset > 0 && part.path == self.layout.main.path {
            let range = if has_long_lines(part) { "bytes" } else { "lines" };
            NoticeParts::new(shown, more, &["search", "about", range])
        } else {
            self.notice(part, shown, more)
        };
        Draft::text(content, notice, cursor.moved_to(next))
    }

    /// Says which bytes the exact `content` from `at` is, if it starts or ends inside a line.
    fn split_extent(self, part: &Part, at: Position, content: &[u8]) -> Option<String> {
        let before = part.as_text(self.source).slice(0..at.offset);
        let (size, lines) = Text::Plain(content).measure();
        let starts_inside = at.offset > 0 && !before.ends_line();
        if size == 0 || (!starts_inside && content.ends_with(b"\n")) {
            return None;
        }
        let first = before.decoded_len();
        (starts_inside || first + size < part.total).then(|| {
            let (last, lines) = (first + size - 1, numbered("line", at.index + 1, lines));
            format!("bytes {first}-{last} of {}{}, in {lines}", part.total, located(&part.path))
        })
    }

    pub(crate) fn notice_after(self, sent: usize) -> Draft {
        let part = &self.layout.main;
        let offset = sent.min(part.total);
        let index = memchr::memchr_iter(b'\n', &part.as_text(self.source).raw()[..offset]).count();
        let shown = format!("The stream stops here, after {offset} of {} bytes.", part.total);
        let notice = self.notice(part, shown, offset < part.total);
        let next = Cursor::new(part, Position { offset, index });
        Draft { frame: Frame::Notice, ..Draft::text(Vec::new(), notice, next) }
    }
}
