//! Items that are picked by range or pattern, and perhaps reduced to some of their fields.

use weir_json::escape::unescape;
use weir_json::{Entry, Index, Node, Position, Tree, ValueKind, pointer};

use super::pattern::Pattern;
use super::values::MatchingValues;
use crate::cursor::{Cursor, Paging, Selection};
use crate::interrupt::Interrupt;
use crate::layout::Part;
use crate::notice::{located, numbered};
use crate::page::{Draft, MATCHES_FRAME};
use crate::pager::Pager;
use crate::shorten::Progress;

/// A larger item is searched only as the source spells it, since the other forms take a copy.
const LARGEST_TO_COPY: usize = 1024 * 1024;

/// A longer key would make a pointer that no page has room for.
const LONGEST_KEY: usize = 256;

/// Picks the entries of a selection.
pub(super) struct Selector<'a> {
    pattern: Option<Pattern>,
    until: usize,
    interrupt: &'a Interrupt,
}

impl<'a> Selector<'a> {
    pub(super) fn new(selection: &Selection, interrupt: &'a Interrupt) -> Self {
        let pattern = selection.pattern.as_deref().map(|it| Pattern::new(it, interrupt));
        Self { pattern, until: selection.until, interrupt }
    }

    /// The selected entries of `part`, from `at` on.
    pub(super) fn entries(
        &'a self,
        tree: Tree<'a>,
        part: &Part,
        at: Position,
    ) -> impl Iterator<Item = Entry<'a>> + use<'a> {
        part.entries(tree, at)
            .take(self.until.saturating_sub(at.index))
            .take_while(|_| !self.interrupt.is_set())
            .filter(move |entry| self.pattern.as_ref().is_none_or(|it| matches(tree, entry, it)))
    }
}

pub(crate) fn items_page(pager: Pager<'_>, cursor: &Cursor, selection: &Selection) -> Draft {
    let Cursor { part, at, .. } = cursor;
    let selector = Selector::new(selection, pager.interrupt);
    let entries = || selector.entries(pager.tree(), part, *at);
    let total = selection.total.unwrap_or_else(|| match selection.pattern {
        Some(_) => entries().count(),
        None => selection.until - at.index,
    });
    let cut = |matches: &str| {
        let mut page = pager.selection_page(cursor, entries(), total, &selection.fields, matches);
        page.0.next.paging = Paging::Items(Selection { total: Some(total), ..selection.clone() });
        page
    };
    let (draft, Progress { shown, truncated, .. }) = cut("");
    let (noun, place) = (part.noun(), located(&part.path));
    let Some(pattern) = &selector.pattern else {
        let range = numbered(noun, at.index, shown);
        return draft.introduced(&format!("Showing {range} of {}{place}.", part.total));
    };
    let describe = |shown| match total {
        0 => format!("No match among the {noun}s{place}."),
        _ => format!("Showing {shown} of the {total} {noun}s{place} that match."),
    };

    if let Some(item) = entries().next().filter(|item| truncated && item.key.len() < LONGEST_KEY) {
        // The item is alone on its page and shortened, so the page may lack what matched.
        let (index, path) =
            (Index::of(pager.source, item.value), pointer::child(&part.path, &item));
        let search = (Tree::new(pager.source, &index), pattern);
        let inside =
            MatchingValues::find(search, (item.value, &path), None, pager.run_room(part) / 2);
        if !inside.json.is_empty() {
            let (draft, progress) = cut(&inside.json);
            let sentence = describe(progress.shown);
            return draft.introduced(&format!("{sentence} See matches ({}).", inside.count()));
        }
    }

    let is_all = *part == pager.layout.main && at.index == 0 && selection.until == part.total;
    let looks_outside = selection.total.is_none() && (total == 0 || is_all);
    let Some(root) = pager.layout.root.filter(|&root| looks_outside && !part.is(root)) else {
        return draft.introduced(&describe(shown));
    };
    let index = Index::of(pager.source, root);
    let space = pager.run_room(part) / if total == 0 { 1 } else { 3 };
    let search = (Tree::new(pager.source, &index), pattern);
    let outside =
        MatchingValues::find(search, (root, ""), Some(part), space.saturating_sub(MATCHES_FRAME));
    if outside.total == 0 {
        return draft.introduced(&describe(shown));
    }
    // The matches outside must not cost an item its wholeness.
    let (draft, shown, advice) = match cut(&outside.json) {
        (_, Progress { truncated: true, .. }) => (draft, shown, "use select".to_owned()),
        (draft, progress) => (draft, progress.shown, format!("see matches ({})", outside.count())),
    };
    let too = if total == 0 { "" } else { " too" };
    draft.introduced(&format!("{} Something outside them does{too}: {advice}.", describe(shown)))
}

/// A model searches for what it has read: the compact form of an item, or the text of a string.
fn matches(tree: Tree<'_>, entry: &Entry<'_>, pattern: &Pattern) -> bool {
    if pattern.is_match(tree.raw(entry.value)) {
        return true;
    }
    let mut compact = Vec::new();
    entry.push_key(&mut compact);
    entry.key.len() + entry.value.len() <= LARGEST_TO_COPY
        && ((!entry.key.is_empty() && pattern.is_match(&entry.name()))
            || (tree.copy(entry.value, LARGEST_TO_COPY, &mut compact)
                && pattern.is_match(&compact))
            || any_string_matches(tree, entry.value, pattern))
}

fn any_string_matches(tree: Tree<'_>, node: Node, pattern: &Pattern) -> bool {
    match tree.kind(node) {
        ValueKind::String => pattern.is_match(&unescape(tree.escaped(node))),
        _ => tree.children(node).any(|child| any_string_matches(tree, child.value, pattern)),
    }
}
