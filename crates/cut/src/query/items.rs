//! Items that are picked by range or pattern, and perhaps reduced to some of their fields.

use regex::bytes::Regex;
use weir_json::escape::unescape;
use weir_json::{Entry, Node, Position, Tree, ValueKind};

use super::pattern;
use crate::cursor::{Cursor, Paging, Selection};
use crate::layout::Part;
use crate::notice::{located, numbered};
use crate::page::Draft;
use crate::pager::Pager;

/// A larger item is searched only as the source spells it, since the other forms take a copy.
const LARGEST_TO_COPY: usize = 1024 * 1024;

/// The entries of `part` that `selection` picks, from `at` on.
pub(super) fn selected<'a>(
    selection: &Selection,
    tree: Tree<'a>,
    part: &Part,
    at: Position,
) -> impl Iterator<Item = Entry<'a>> + use<'a> {
    let regex = selection.pattern.as_deref().map(pattern::compile);
    part.entries(tree, at)
        .take(selection.until.saturating_sub(at.index))
        .filter(move |entry| regex.as_ref().is_none_or(|regex| matches(tree, entry, regex)))
}

pub(crate) fn items_page(pager: Pager<'_>, cursor: &Cursor, selection: &Selection) -> Draft {
    let Cursor { part, at, .. } = cursor;
    let entries = || selected(selection, pager.tree(), part, *at);
    let total = selection.total.unwrap_or_else(|| match selection.pattern {
        Some(_) => entries().count(),
        None => selection.until - at.index,
    });
    let (mut draft, shown) = pager.selection_page(cursor, entries(), total, &selection.fields);
    draft.next.paging = Paging::Items(Selection { total: Some(total), ..selection.clone() });

    let (noun, place) = (part.noun(), located(&part.path));
    let sentence = match &selection.pattern {
        None => format!("Showing {} of {}{place}.", numbered(noun, at.index, shown), part.total),
        Some(_) if total > 0 => {
            format!("Showing {shown} of the {total} {noun}s{place} that match.")
        }
        Some(pattern) => {
            let around = [&pager.source[..part.start], &pager.source[part.end..]];
            let regex = pattern::compile(pattern);
            let is_outside = around.iter().any(|bytes| regex.is_match(bytes));
            let hint = if is_outside { " Something outside them does: use select." } else { "" };
            format!("No match among the {noun}s{place}.{hint}")
        }
    };
    draft.introduced(&sentence)
}

/// A model searches for what it has read: the compact form of an item, or the text of a string.
fn matches(tree: Tree<'_>, entry: &Entry<'_>, regex: &Regex) -> bool {
    if regex.is_match(tree.raw(entry.value)) {
        return true;
    }
    let mut compact = Vec::new();
    entry.push_key(&mut compact);
    entry.key.len() + entry.value.len() <= LARGEST_TO_COPY
        && ((!entry.key.is_empty() && regex.is_match(&entry.name()))
            || (tree.copy(entry.value, LARGEST_TO_COPY, &mut compact) && regex.is_match(&compact))
            || any_string_matches(tree, entry.value, regex))
}

fn any_string_matches(tree: Tree<'_>, node: Node, regex: &Regex) -> bool {
    match tree.kind(node) {
        ValueKind::String => regex.is_match(&unescape(tree.escaped(node))),
        _ => tree.children(node).any(|child| any_string_matches(tree, child.value, regex)),
    }
}
