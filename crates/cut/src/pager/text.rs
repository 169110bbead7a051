//! Pages of text.

use weir_json::Position;
use weir_policy::ViewName;

use super::Pager;
use crate::cursor::Cursor;
use crate::notice::{NoticeParts, extent};
use crate::page::{Draft, Frame};
use crate::text::Width;
use crate::views::{self, ViewInput};

impl Pager<'_> {
    pub(crate) fn first_text_page(self, view: ViewName) -> Draft {
        let (part, room) = (&self.layout.main, self.text_room());
        if part.total <= room {
            return self.text_page(&Cursor::at_start(part), part.end().offset);
        }
        let (text, keywords) = (part.as_text(self.source), self.keywords);
        let input = ViewInput { text, room, width: Width::Decoded, keywords };
        let view = views::choose(view, input);
        let excerpt = view.excerpt(input);
        let shown = format!("Showing {}.", view.describe(&excerpt, part));
        let restarts = excerpt.prefix_end.is_none();
        let notice = NoticeParts { restarts, ..self.notice(part, shown, true) };
        let next = Cursor::new(part, excerpt.prefix_end.unwrap_or_default());
        Draft::text(excerpt.content, notice, next)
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
        let shown = format!("Showing {}.{ending}", extent(part, at.index, &content));
        Draft::text(content, self.notice(part, shown, more), cursor.moved_to(next))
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
