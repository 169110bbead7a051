//! `items`, `fields` and `count_by` over the rows of a table, each row an object by column name.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::ops::{ControlFlow, Range};

use weir_json::{Position, ValueKind, pointer};

use super::window::Window;
use crate::interrupt::Interrupt;
use crate::layout::{Part, Shape};
use crate::page::Draft;
use crate::pager::Pager;
use crate::query::pattern::{self, Pattern};
use crate::query::range::range;
use crate::request::{BadQuery, Query};
use crate::table::{Cell, Row, Table, list_names};
use crate::text::quoted;

/// The most memory that the different values of a count may take, each with the cost of its entry.
const MAX_TALLY_BYTES: usize = 8 << 20;
const ENTRY_COST: usize = 64;

/// Whether `query` is one for a table or for wrapped JSON, and has no answer from `part` as text or as JSON.
pub(super) fn may_answer(pager: Pager<'_>, part: &Part, query: &Query) -> bool {
    let known = ["items", "fields", "count_by", "search", "select"];
    if !query.parts().all(|(name, _)| known.contains(&name)) {
        return false;
    }
    let has_names = query.fields.is_some() || query.count_by.is_some();
    if part.is_text() {
        let selects_in_text = query.select.is_some() && pager.layout.main.shape == Shape::Text;
        return has_names || query.items.is_some() || selects_in_text;
    }
    let tree = pager.tree();
    let entries = || part.entries(tree, Position::default()).map(|entry| entry.value);
    let names = || field_names(query).chain(query.count_by.as_deref().map(str::trim));
    // The elements of an array answer to their indices, which come before the names of columns.
    let is_known = |item| names().any(|name| pointer::field(tree, item, name).is_some());
    let is_holder = part.shape == Shape::Object && part.total <= 64;
    let first_row = entries().next().filter(|&row| tree.kind(row) == ValueKind::Array);
    has_names && if is_holder { !entries().any(is_known) } else { !first_row.is_none_or(is_known) }
}

/// `source` is what the spans of the table's rows refer to.
pub(super) fn answer(
    table: &Table<'_>,
    source: &[u8],
    query: &Query,
    interrupt: &Interrupt,
    mut window: Window<'_>,
) -> Result<Draft, BadQuery> {
    let selection = RowSelection::new(table, source, query, interrupt)?;
    if let Some(name) = query.count_by.as_deref().map(str::trim) {
        let column = selection.column("count_by", name)?;
        if query.fields.is_some() {
            let problem = "fields does not combine with count_by";
            return Err(selection.error(problem, &format!("count_by={name}")));
        }
        return counts(&selection, column, window);
    }
    let mut columns = Vec::new();
    for name in field_names(query) {
        let column = selection.column("fields", name)?;
        if !columns.contains(&column) {
            columns.push(column);
        }
    }
    if query.fields.is_some() && columns.is_empty() {
        selection.column("fields", "")?;
    }
    selection.for_each(|row| window.push(|| table.object(row, &columns)))?;
    Ok(window.rows_page())
}

fn counts(
    selection: &RowSelection<'_>,
    column: usize,
    mut window: Window<'_>,
) -> Result<Draft, BadQuery> {
    let mut counts: HashMap<String, usize> = HashMap::new();
    let mut bytes = 0;
    selection.for_each(|row| {
        let value = row.cell(column).text();
        if let Some(count) = counts.get_mut(value) {
            *count += 1;
        } else {
            bytes += value.len() + ENTRY_COST;
            counts.insert(value.to_owned(), 1);
        }
        if bytes > MAX_TALLY_BYTES { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    })?;
    if bytes > MAX_TALLY_BYTES {
        let problem = "That field has too many different values to count";
        return Err(selection.error(problem, "items=0-9"));
    }
    let (counted, different) = (counts.values().sum::<usize>(), counts.len());
    let mut counts: Vec<_> = counts.into_iter().map(|(value, n)| (Reverse(n), value)).collect();
    counts.sort_unstable();
    let _ = counts.iter().try_for_each(|(Reverse(count), value)| {
        window.push(|| format!("{}:{count}", quoted(value)))
    });
    Ok(window.members_page(&format!(
        "Counted {counted} items by value: {different} different, the most common first."
    )))
}

fn field_names(query: &Query) -> impl Iterator<Item = &str> {
    query.fields.iter().flat_map(|it| it.split(',')).map(str::trim).filter(|it| !it.is_empty())
}

/// The rows that `items` and `search` pick.
struct RowSelection<'a> {
    table: &'a Table<'a>,
    source: &'a [u8],
    query: &'a Query,
    indices: Range<usize>,
    pattern: Option<Pattern>,
    /// The pattern has a colon, so it may be meant for the row as an object.
    has_colon: bool,
    interrupt: &'a Interrupt,
}

impl<'a> RowSelection<'a> {
    fn new(
        table: &'a Table<'a>,
        source: &'a [u8],
        query: &'a Query,
        interrupt: &'a Interrupt,
    ) -> Result<Self, BadQuery> {
        let pattern = query.search.as_deref().map(pattern::accept).transpose()?;
        let has_colon = pattern.as_ref().is_some_and(|it| it.contains(':'));
        let pattern = pattern.map(|it| Pattern::new(&it, interrupt));
        let mut selection =
            Self { table, source, query, indices: 0..usize::MAX, pattern, has_colon, interrupt };
        if let Some(written) = &query.items {
            let bad = |problem: String| selection.error(&problem, "items=0-9");
            // The rows are counted only as far as the first that is asked for.
            let (first, last) = range(written, "items", 0, usize::MAX).unwrap_or((usize::MAX, 0));
            let mut rows = table.rows();
            let count = (0..=first)
                .take_while(|_| !interrupt.is_set() && rows.next_row().is_some())
                .count();
            range(written, "items", 0, count).map_err(bad)?;
            selection.indices = first..last + 1;
        }
        Ok(selection)
    }

    fn column(&self, query_name: &str, name: &str) -> Result<usize, BadQuery> {
        let columns = self.table.columns();
        columns.iter().position(|column| column == name).ok_or_else(|| {
            let names = list_names(columns.iter().map(String::as_str));
            let problem = format!("No item has the field {name:.64}. The columns are {names}");
            let first = columns.iter().find(|column| !column.contains(','));
            let example = first.map_or("items=0-9".into(), |first| format!("{query_name}={first}"));
            self.error(&problem, &example)
        })
    }

    fn for_each(&self, mut visit: impl FnMut(&Row) -> ControlFlow<()>) -> Result<(), BadQuery> {
        let mut rows = self.table.rows();
        for index in (0..self.indices.end).take_while(|_| !self.interrupt.is_set()) {
            let Some(row) = rows.next_row() else { break };
            if index < self.indices.start {
                continue;
            }
            row.check_size(index).map_err(|problem| self.error(&problem, "search=error"))?;
            if self.matches(row) && visit(row).is_break() {
                break;
            }
        }
        Ok(())
    }

    /// A model searches for what it has read: the row in the source, a cell, or the row as an object.
    fn matches(&self, row: &Row) -> bool {
        let Some(pattern) = &self.pattern else { return true };
        pattern.is_match(&self.source[row.span.clone()])
            || row.cells().filter_map(Cell::filled).any(|it| pattern.is_match(it.as_bytes()))
            || (self.has_colon && pattern.is_match(self.table.object(row, &[]).as_bytes()))
    }

    fn error(&self, problem: &str, example: &str) -> BadQuery {
        match &self.query.select {
            Some(path) => BadQuery::new(problem, format_args!("select={path}&{example}")),
            None => BadQuery::new(problem, example),
        }
    }
}
