//! What a read will be charged in, as far as that shows before any work.

use super::Query;
use super::select::select;
use crate::cursor::{Cursor, Paging};
use crate::pager::Pager;

/// Whether the answer to `query`, or without one the page at `cursor`, is a list of items.
pub(crate) fn lists_items(pager: Pager<'_>, cursor: &Cursor, query: &Query) -> bool {
    if query.is_empty() {
        return match &cursor.paging {
            Paging::Entries | Paging::Items(_) => cursor.part.has_items(),
            Paging::Derived(query) => lists_items(pager, cursor, query),
            _ => false,
        };
    }
    let has_any = |names: &[&str]| query.parts().any(|(name, _)| names.contains(&name));
    if has_any(&["count_by", "lines", "bytes", "outline", "about", "ask"]) {
        return false;
    }
    has_any(&["sql"])
        || match query.select.as_deref() {
            Some(path) => select(pager, path).is_ok_and(|(part, _)| part.has_items()),
            // A text has items if it is a table.
            None if pager.layout.main.is_text() => has_any(&["items", "fields"]),
            None => pager.layout.main.has_items(),
        }
}
