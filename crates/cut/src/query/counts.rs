//! How many items have each value of a field.

use std::cmp::Reverse;
use std::collections::HashMap;

use weir_json::escape::unescape;
use weir_json::{Entry, Tree, ValueKind, pointer};
use weir_policy::ViewName;

use super::items::Selector;
use crate::cursor::{Cursor, Paging};
use crate::layout::{Layout, LayoutOptions, Shape};
use crate::page::Draft;
use crate::pager::Pager;
use crate::text::quoted;

/// The most memory that the different values may take, each with the cost of its entry.
const LARGEST_TALLY: usize = 8 * 1024 * 1024;
const ENTRY_COST: usize = 64;

/// None if the values are too many. Each page counts again, which is cheaper than storing answers.
pub(crate) fn counts_page(pager: Pager<'_>, cursor: &Cursor) -> Option<Draft> {
    let Paging::Counts { selection, from, field } = &cursor.paging else { return None };
    let tree = pager.tree();
    let selector = Selector::new(selection, pager.interrupt);
    let (members, summary) = tally(tree, selector.entries(tree, &cursor.part, *from), field)?;
    let object = format!("{{{}}}", members.join(",")).into_bytes();
    // The object is paged by its members, however large one of them is.
    let options = LayoutOptions { items_at: Some(""), ..LayoutOptions::default() };
    let layout =
        Some(Layout::survey(&object, &options)).filter(|l| l.main.shape == Shape::Object)?;
    let counts = Pager { source: &object, layout: &layout, ..pager };
    let mut draft = counts.entries_page(&Cursor::new(&layout.main, cursor.at), ViewName::Head);
    draft.next = cursor.moved_to(draft.next.at);
    draft.notice.shown = summary;
    draft.notice.queries.clear();
    Some(draft)
}

/// The counts as the members of a JSON object, the most common first, and a sentence about them.
pub(super) fn tally<'a>(
    tree: Tree<'a>,
    items: impl Iterator<Item = Entry<'a>>,
    field: &str,
) -> Option<(Vec<String>, String)> {
    let mut counts: HashMap<Vec<u8>, usize> = HashMap::new();
    let (mut left, mut counted, mut lacking) = (LARGEST_TALLY, 0, 0);
    for item in items {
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
        format!("{}:{count}", quoted(&String::from_utf8_lossy(name)))
    };
    let others =
        if lacking == 0 { String::new() } else { format!("; {lacking} more lack the field") };
    let different = counts.len();
    let summary = format!(
        "Counted {counted} items by value: {different} different, the most common first{others}."
    );
    Some((counts.iter().map(member).collect(), summary))
}
