//! Answers that are computed from a part: the items of a table or of wrapped JSON, and SQL.
//!
//! Nothing of an answer is stored. Each page computes it again, and keeps only its own rows. In the
//! cursor, `at.index` counts the rows already shown and `at.offset` those of the whole answer.

mod sql;
mod table_items;
mod window;
mod wrapped_json;

use weir_json::Position;

use self::window::Window;
use super::select::select;
use crate::cursor::{Cursor, Paging};
use crate::layout::{Part, Shape};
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
    // A statement that ran for the first page may yet run out of memory for a later one.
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
    let body = body.as_deref();
    let window = Window::new(pager, cursor);

    // JSON that is stored as text with nothing around it is text by the policy's choice.
    let is_bare =
        |json: &str| text.as_deref().is_some_and(|it| it.trim().len() == json.trim().len());
    let is_wrapped = |json: &&str| part.shape == Shape::String || !is_bare(json);
    let json = body.map(|body| body.strip_prefix("Output: ").unwrap_or(body)).filter(is_wrapped);
    let wrapped = json.and_then(|it| Some((it, wrapped_json::survey(it, pager.max_bytes())?)));
    // In a result that is JSON, `select` has led to `part` already.
    let path = query.select.as_deref().filter(|_| pager.layout.main.shape == Shape::Text);
    let (holder, items) = match (&wrapped, path) {
        (Some((json, layout)), _) => {
            let inner = Pager { source: json.as_bytes(), layout, ..pager };
            let selected = path.map(|path| select(inner, path)).transpose()?;
            (inner, selected.map_or_else(|| layout.main.clone(), |(part, _)| part))
        }
        (None, Some(_)) => return Ok(None),
        (None, None) => (pager, part.clone()),
    };

    let body = body.filter(|_| wrapped.is_none());
    let table = match body {
        Some(body) => Table::in_text(body),
        None => holder.layout.root.and_then(|root| Table::in_json(holder.tree(), root, &items)),
    };
    if query.sql.is_some() {
        let json = (!items.is_text()).then(|| (holder.tree(), &items));
        return sql::answer(pager, part, (table.as_ref(), json), query, window).map(Some);
    }
    match table.filter(|_| table_items::may_answer(holder, &items, query)) {
        Some(table) => {
            let source = body.map_or(holder.source, str::as_bytes);
            table_items::answer(&table, source, query, pager.interrupt, window).map(Some)
        }
        None if wrapped.is_none() || (items.is_text() && part.shape == Shape::String) => Ok(None),
        None => wrapped_json::answer(holder, &items, query, window).map(Some),
    }
}
