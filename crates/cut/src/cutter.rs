//! Picks the right kind of page for a result, a cursor or a query.

use weir_policy::{Cap, ViewName};

use crate::cursor::{Cursor, Paging};
use crate::hints::{Hints, Keywords};
use crate::interrupt::Interrupt;
use crate::layout::{Layout, Shape};
use crate::notice::NoticeParts;
use crate::page::{Draft, Frame};
use crate::pager::Pager;
use crate::query::{self, Answer, ModelAnswer, Parts};
use crate::request::{BadQuery, Query};
use crate::views::overview::has_known_kind;

/// Cuts pages of one size from one result.
#[derive(Clone, Copy, Debug)]
pub struct Cutter<'a>(Pager<'a>);

impl<'a> Cutter<'a> {
    /// `layout` must be the survey of this very `source`.
    pub fn new(source: &'a [u8], layout: &'a Layout, cap: Cap) -> Self {
        Self(Pager {
            source,
            layout,
            cap,
            keywords: Keywords::none(),
            interrupt: Interrupt::never(),
        })
    }

    /// The page that stands in for the result.
    pub fn first(&self, view: ViewName) -> Draft {
        let Layout { main, root, .. } = self.0.layout;
        if view == ViewName::Overview && main.shape != Shape::Text {
            return self.0.json_overview(*root, "", main);
        }
        match *root {
            Some(root) if !main.is(root) => self.0.document_page(root, "", main, view),
            _ if main.shape == Shape::Text => self.0.first_text_page(main, view),
            _ => self.0.entries_page(&Cursor::at_start(main), view),
        }
    }

    /// The first page in the view `overview`, aimed by `hints`.
    pub fn overview(&self, hints: &Hints) -> Draft {
        Cutter(Pager { keywords: &Keywords::new(hints), ..self.0 }).first(ViewName::Overview)
    }

    /// A notice alone, for a text whose first `sent` bytes have gone out already.
    pub fn after(&self, sent: usize) -> Draft {
        self.0.notice_after(sent)
    }

    /// A notice of at most `room` bytes, for a result that a turn has no room to show any of.
    pub fn placeholder(&self, room: usize) -> Draft {
        let size = self.0.source.len();
        let shown =
            format!("Not shown ({size} bytes): this turn's results are too large together.");
        let next = Cursor::at_start(&self.0.layout.main);
        let draft = Draft::text(Vec::new(), NoticeParts::new(shown, true, &[]), next);
        Draft { frame: Frame::Placeholder(room), ..draft }
    }

    /// The page that starts at `cursor`.
    pub fn resume(&self, cursor: &Cursor) -> Draft {
        match &cursor.paging {
            Paging::Text { end } => self.0.text_page(cursor, *end),
            Paging::Entries => self.0.entries_page(cursor, ViewName::Auto),
            Paging::Matches(search) => query::matches_page(self.0, cursor, search),
            Paging::Items(selection) => query::items_page(self.0, cursor, selection),
            Paging::Outline => query::outline_page(self.0, cursor),
            Paging::Derived(query) => query::derived_page(self.0, cursor, query),
            // Only a damaged store can hold a cursor whose counts cannot be made again.
            Paging::Counts { .. } => query::counts_page(self.0, cursor)
                .unwrap_or_else(|| self.resume(&Cursor::new(&cursor.part, cursor.part.end()))),
        }
    }

    /// The first page of the answer to `query`, or if that is empty the page at `cursor`. `None` means
    /// that `interrupt` was set.
    pub fn read(
        &self,
        cursor: &Cursor,
        query: &Query,
        interrupt: &Interrupt,
    ) -> Option<Result<Draft, BadQuery>> {
        let cutter = Cutter(Pager { interrupt, ..self.0 });
        let draft = if query.is_empty() { Ok(cutter.resume(cursor)) } else { cutter.answer(query) };
        (!interrupt.is_set()).then_some(draft)
    }

    /// Whether [`Self::read`] would give a list of items. Finding that out searches nothing.
    pub fn lists_items(&self, cursor: &Cursor, query: &Query) -> bool {
        query::lists_items(self.0, cursor, query)
    }

    /// Whether the result is JSON, or a text of a kind that the overview knows.
    pub fn has_known_shape(&self) -> bool {
        let Pager { layout, source, .. } = self.0;
        layout.main.shape != Shape::Text
            || layout.main.as_text(source).to_str().is_none_or(|it| has_known_kind(&it))
    }

    /// Fails for an `ask` that [`Self::parts`] would refuse. Finding that out reads little of the result.
    pub fn check_ask(&self, query: &Query) -> Result<(), BadQuery> {
        query::check_ask(self.0, query)
    }

    /// What a model gets to read for the `ask` in `query`, in at most `room` bytes. If that is not all,
    /// the question and the `hints` choose the parts.
    pub fn parts(&self, query: &Query, hints: &Hints, room: usize) -> Result<Parts, BadQuery> {
        query::parts(self.0, query, hints, room)
    }

    /// The page for a model's `answer`, with what it cites copied from the result. `usage` is a clause
    /// for the notice.
    pub fn answer_page(&self, answer: &ModelAnswer, usage: &str) -> Draft {
        query::answer_page(self.0, answer, usage)
    }

    /// The first page of the answer to `query`.
    pub fn answer(&self, query: &Query) -> Result<Draft, BadQuery> {
        let mut draft = match query::answer(self.0, query)? {
            Answer::Page(draft) => draft,
            Answer::At(cursor) => self.resume(&cursor),
        };
        draft.next.queried = true;
        Ok(draft)
    }
}
