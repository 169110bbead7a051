//! How many items have each value of a field.

use std::cmp::Reverse;
use std::collections::HashMap;

use crate::cursor::{Cursor, Walk};
use crate::cutter::{Cutter, ViewName};
use crate::json::{self, ValueKind, pointer};
use crate::outline::Layout;
use crate::page::Draft;
use crate::text::unescape;

/// The most memory that the different values may take, each with the cost of its entry.
const LARGEST_TALLY: usize = 8 * 1024 * 1024;
const ENTRY_COST: usize = 64;

/// None if the values are too many to count.
pub(super) fn first_page(cutter: &Cutter<'_>, cursor: &Cursor) -> Option<Draft> {
    let (object, summary) = tally(cutter, cursor)?;
    let outline = Layout::of_members(&object)?;
    let counts = Cutter { source: &object, outline: &outline, ..*cutter };
    let mut draft = json::entries_page(
        &counts,
        &Cursor::through(outline.main.clone(), cursor.at),
        ViewName::Head,
    );
    draft.next = cursor.moved_to(draft.next.at);
    draft.gist.shown = summary;
    draft.gist.queries.clear();
    Some(draft)
}

/// Counts again, which is cheaper than storing every answer.
pub(crate) fn counts_page(cutter: &Cutter<'_>, cursor: &Cursor) -> Draft {
    // Only a damaged store can hold a cursor whose first page could not be made.
    first_page(cutter, cursor)
        .unwrap_or_else(|| cutter.resume(&Cursor::at_end(cursor.part.clone())))
}

/// The counts as a JSON object, the most common first, and a sentence about them.
fn tally(cutter: &Cutter<'_>, cursor: &Cursor) -> Option<(Vec<u8>, String)> {
    let Walk::Counts { selection, from, field } = &cursor.walk else { return None };
    let tree = cutter.tree();
    let mut counts: HashMap<Vec<u8>, usize> = HashMap::new();
    let (mut left, mut counted, mut lacking) = (LARGEST_TALLY, 0, 0);
    for item in selection.entries(tree, &cursor.part, *from) {
        let Some(value) = pointer::field(tree, item.value, field) else {
            lacking += 1;
            continue;
        };
        let mut name = Vec::new();
        tree.copy(value, LARGEST_TALLY, &mut name).then_some(())?;
        if tree.kind(value) == ValueKind::String {
            name = unescape(tree.escaped(value)).into_owned();
        }
        if !counts.contains_key(&name) {
            left = left.checked_sub(name.len() + ENTRY_COST)?;
        }
        *counts.entry(name).or_default() += 1;
        counted += 1;
    }

    let mut counts: Vec<_> =
        counts.into_iter().map(|(name, count)| (Reverse(count), name)).collect();
    counts.sort_unstable();
    let member = |(Reverse(count), name): &(Reverse<usize>, Vec<u8>)| {
        format!("{}:{count}", serde_json::Value::from(String::from_utf8_lossy(name)))
    };
    let object = format!("{{{}}}", counts.iter().map(member).collect::<Vec<_>>().join(","));
    let others =
        if lacking == 0 { String::new() } else { format!("; {lacking} more lack the field") };
    let summary = format!(
        "Counted {counted} items by value: {} different, the most common first{others}.",
        counts.len()
    );
    Some((object.into_bytes(), summary))
}
