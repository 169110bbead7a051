//! Items that are picked by range or pattern, and perhaps reduced to some of their fields.

use regex::bytes::Regex;
use serde::{Deserialize, Serialize};

use super::pattern;
use crate::cursor::{Cursor, Position, Walk};
use crate::cutter::Cutter;
use crate::json::{self, Entry, Node, Tree, ValueKind};
use crate::notice::{located, span};
use crate::outline::Part;
use crate::page::Draft;
use crate::text::unescape;

/// A larger item is searched only as the source spells it, since the other forms take a copy.
const LARGEST_TO_COPY: usize = 1024 * 1024;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Selection {
    pattern: Option<String>,
    /// The index after the last item in range.
    until: usize,
    fields: Vec<String>,
    /// How many items it holds, once the first page has counted them.
    total: Option<usize>,
}

impl Selection {
    pub(super) fn new(pattern: Option<String>, until: usize, fields: Vec<String>) -> Self {
        Self { pattern, until, fields, total: None }
    }

    /// Its entries of `part`, from `at` on.
    pub(super) fn entries<'a>(
        &self,
        tree: Tree<'a>,
        part: &Part,
        at: Position,
    ) -> impl Iterator<Item = Entry<'a>> + use<'a> {
        let regex = self.pattern.as_deref().map(pattern::compile);
        part.entries(tree, at)
            .take(self.until.saturating_sub(at.index))
            .filter(move |entry| regex.as_ref().is_none_or(|regex| matches(tree, entry, regex)))
    }
}

pub(crate) fn items_page(cutter: &Cutter<'_>, cursor: &Cursor, selection: &Selection) -> Draft {
    let Cursor { part, at, .. } = cursor;
    let entries = || selection.entries(cutter.tree(), part, *at);
    let total = selection.total.unwrap_or_else(|| match selection.pattern {
        Some(_) => entries().count(),
        None => selection.until - at.index,
    });
    let (mut draft, shown) = json::answer_page(cutter, cursor, entries(), total, &selection.fields);
    draft.next.walk = Walk::Items(Selection { total: Some(total), ..selection.clone() });

    let (noun, place) = (part.noun(), located(&part.path));
    let said = match &selection.pattern {
        None => format!("Showing {} of {}{place}.", span(noun, at.index, shown), part.total),
        Some(_) if total > 0 => {
            format!("Showing {shown} of the {total} {noun}s{place} that match.")
        }
        Some(pattern) => {
            let around = [&cutter.source[..part.start], &cutter.source[part.end..]];
            let regex = pattern::compile(pattern);
            let hint = if around.iter().any(|bytes| regex.is_match(bytes)) {
                " Something outside them does: use select."
            } else {
                ""
            };
            format!("No match among the {noun}s{place}.{hint}")
        }
    };
    draft.gist.shown.insert_str(0, &said);
    draft
}

/// A model searches for what it has read: the compact form of an item, or the text of a string.
fn matches(tree: Tree<'_>, entry: &Entry<'_>, regex: &Regex) -> bool {
    let Node { start, end, .. } = entry.value;
    if regex.is_match(&tree.source()[start..end]) {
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
        ValueKind::Scalar => false,
        ValueKind::Array | ValueKind::Object => {
            tree.children(node).any(|child| any_string_matches(tree, child.value, regex))
        }
    }
}
