//! Answers that are computed from a part, and paged as a JSON array of objects.

use crate::cursor::Cursor;
use crate::layout::Part;
use crate::page::Draft;
use crate::pager::Pager;
use crate::request::{BadQuery, Query};

/// The first page of the answer, or `None` if `query` is about the part as it stands.
#[expect(clippy::unnecessary_wraps, reason = "no query is derived yet")]
pub(super) fn answer(_: Pager<'_>, _: &Part, _: &Query) -> Result<Option<Draft>, BadQuery> {
    Ok(None)
}

pub(crate) fn derived_page(pager: Pager<'_>, cursor: &Cursor, _: &Query) -> Draft {
    pager.text_page(cursor, cursor.at.offset)
}
