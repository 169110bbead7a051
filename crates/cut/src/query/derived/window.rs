//! Keeps the entries of a computed answer that one page can show, and makes that page.

use std::ops::ControlFlow;

use weir_json::Position;

use crate::cursor::Cursor;
use crate::layout::{Layout, LayoutOptions, Part};
use crate::page::{Draft, Frame};
use crate::pager::Pager;

/// A page takes no further entry after this many bytes, whatever its cap.
const MAX_PAGE_BYTES: usize = 4 << 20;

pub(super) struct Window<'a> {
    pager: Pager<'a>,
    cursor: &'a Cursor,
    /// The kept entries as JSON, each followed by a comma.
    json: String,
    kept: usize,
    seen: usize,
}

impl<'a> Window<'a> {
    pub(super) fn new(pager: Pager<'a>, cursor: &'a Cursor) -> Self {
        Self { pager, cursor, json: String::new(), kept: 0, seen: 0 }
    }

    /// Whether the page may show the next entry. The first page counts the others as well.
    pub(super) fn wants_next(&self) -> bool {
        let has_room = self.json.len() <= self.pager.max_bytes().min(MAX_PAGE_BYTES);
        self.seen >= self.cursor.at.index && has_room
    }

    /// Takes the next entry of the answer, and says whether any later one matters.
    pub(super) fn push(&mut self, entry: impl FnOnce() -> String) -> ControlFlow<()> {
        if self.wants_next() {
            self.json.extend([&entry(), ","]);
            self.kept += 1;
        } else if self.kept > 0 && self.cursor.at.index > 0 {
            return ControlFlow::Break(());
        }
        self.seen += 1;
        ControlFlow::Continue(())
    }

    /// The page of an answer whose entries are objects.
    pub(super) fn rows_page(self) -> Draft {
        let (first, total) = (self.cursor.at.index, self.total());
        let page = self.page(['[', ']']);
        let shown = page.items.unwrap_or_default();
        let after = if first == 0 { String::new() } else { format!(", after the first {first}") };
        page.introduced(&match total {
            0 => "The answer has no rows.".to_owned(),
            _ => format!("Showing {shown} of the answer's {total} rows{after}."),
        })
    }

    /// The page of an answer whose entries are the members of one object.
    pub(super) fn members_page(self, summary: &str) -> Draft {
        self.page(['{', '}']).introduced(summary)
    }

    /// A page with no entries, for an answer that could not be computed again.
    pub(super) fn failure_page(self, cause: &str) -> Draft {
        let cause = cause.split(". ").next().unwrap_or_default();
        let cause = &cause[..cause.floor_char_boundary(100)];
        let mut page = self.page(['[', ']']);
        page.notice.shown = format!("The answer could not be continued: {cause}.");
        page
    }

    fn total(&self) -> usize {
        if self.cursor.at.index > 0 { self.cursor.at.offset } else { self.seen }
    }

    fn page(mut self, [open, close]: [char; 2]) -> Draft {
        let (first, total) = (self.cursor.at.index, self.total());
        self.json.pop();
        self.json.insert(0, open);
        self.json.push(close);
        let source = self.json.as_bytes();
        let options = LayoutOptions { items_at: Some(""), ..LayoutOptions::default() };
        let layout = Layout::survey(source, &options);
        let pager = Pager { source, layout: &layout, ..self.pager };

        // The kept entries are numbered as in the whole answer, which a cut's path then refers to.
        let part = Part { total: first + self.kept, ..layout.main.clone() };
        let start = Position { offset: 0, index: first };
        let entries = part.entries(pager.tree(), start).take(self.kept);
        let entries = entries.filter(|_| !part.is_text());
        let (mut page, _) =
            pager.selection_page(&Cursor::new(&part, start), entries, total, &[], "");

        let next = if part.is_text() { total } else { page.next.at.index };
        let is_cut = matches!(&page.frame, Frame::Json(_, counts) if !counts.cuts.is_empty());
        page.notice.more = next < total;
        page.notice.queries.clear();
        page.notice.shown = match (is_cut, page.notice.more) {
            (true, _) => " A row is shortened; sql's substr() reads the rest of a value.",
            (false, false) if total > 0 => " The answer ends here.",
            (false, _) => "",
        }
        .into();
        page.next = self.cursor.moved_to(Position { offset: total, index: next });
        page
    }
}
