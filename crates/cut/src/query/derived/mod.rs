//! Answers that are computed from a part: the rows of a table as items, and SQL.
//!
//! Nothing of an answer is stored. Each page computes it again, and keeps only its own rows. In the
//! cursor, `at.index` counts the rows already shown and `at.offset` those of the whole answer.

mod sql;
mod table_items;
mod window;

use weir_json::Position;

use self::window::Window;
use crate::cursor::{Cursor, Paging};
use crate::layout::Part;
use crate::page::Draft;
use crate::pager::Pager;
use crate::request::{BadQuery, Query};
use crate::table::Table;
use crate::views::overview::Source;

/// The first page of the answer, or `None` if `query` is about the part as it stands.
pub(super) fn answer(
    pager: Pager<'_>,
    part: &Part,
    query: &Query,
) -> Result<Option<Draft>, BadQuery> {
    if query.sql.is_none() && !table_items::may_answer(pager, part, query) {
        return Ok(None);
    }
    let paging = Paging::Derived(Box::new(query.clone()));
    let cursor = Cursor { part: part.clone(), paging, at: Position::default(), queried: true };
    compute(pager, &cursor, query)
}

pub(crate) fn derived_page(pager: Pager<'_>, cursor: &Cursor, query: &Query) -> Draft {
    if cursor.at.index >= cursor.at.offset {
        return Window::new(pager, cursor).rows_page();
    }
    // A statement that ran for the first page may yet run out of time for a later one.
    let cause = match compute(pager, cursor, query) {
        Ok(Some(page)) => return page,
        Ok(None) => "the result is no table".to_owned(),
        Err(error) => error.to_string(),
    };
    Window::new(pager, cursor).failure_page(&cause)
}

fn compute(pager: Pager<'_>, cursor: &Cursor, query: &Query) -> Result<Option<Draft>, BadQuery> {
    let part = &cursor.part;
    let text = part.is_text().then(|| part.as_text(pager.source).to_str()).flatten();
    let body = text.as_deref().map(|text| Source::new(text).body());
    let table = match &body {
        Some(body) => Table::in_text(body),
        None => pager.layout.root.and_then(|root| Table::in_json(pager.tree(), root, part)),
    };
    let window = Window::new(pager, cursor);
    match (&query.sql, table) {
        (Some(_), table) => sql::answer(pager, part, table.as_ref(), query, window).map(Some),
        (None, Some(table)) => {
            let source = body.as_deref().map_or(pager.source, str::as_bytes);
            table_items::answer(&table, source, query, window).map(Some)
        }
        (None, None) => Ok(None),
    }
}
