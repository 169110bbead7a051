//! A page of the lines that match a pattern, in one text or in every string of a document.

use weir_json::{Index, Node, Position, Tree, ValueKind, pointer};

use super::match_list::{Haystack, MatchList};
use super::pattern::Pattern;
use super::values::MatchingValues;
use crate::cursor::{Cursor, Paging, Search};
use crate::interrupt::Interrupt;
use crate::notice::{NoticeParts, located, numbered};
use crate::page::Draft;
use crate::pager::Pager;
use crate::text::Text;

const DEFAULT_CONTEXT: usize = 2;

pub(crate) fn matches_page(pager: Pager<'_>, cursor: &Cursor, search: &Search) -> Draft {
    let (pattern, space) = (Pattern::new(&search.pattern, pager.interrupt), pager.text_room());
    let context = search.context.unwrap_or(DEFAULT_CONTEXT);
    let mut page = MatchList::new(&pattern, space, context, search.total.is_none());
    let mut scan = |label: Option<&str>, start: usize, text: Text<'_>| {
        let from = search.rest.start.saturating_sub(start).min(text.raw().len());
        let to = search.rest.end.saturating_sub(start).clamp(from, text.raw().len());
        let is_resumed = search.rest.start >= start;
        let (index, within) = if is_resumed { (cursor.at.index, search.within) } else { (0, 0) };
        page.scan(&Haystack { label, text, start, range: from..to, index, within });
    };
    let root = pager.layout.root.filter(|_| search.everywhere);
    let index = root.map(|root| Index::of(pager.source, root)).unwrap_or_default();
    let tree = Tree::new(pager.source, &index);
    match root {
        Some(root) => for_each_string(tree, root, "", pager.interrupt, &mut scan),
        None => scan(None, cursor.part.start, cursor.part.as_text(pager.source)),
    }

    let end = search.rest.end;
    let finish = Position { offset: end.min(pager.source.len()), index: 0 };
    let (at, within) = page.resume.unwrap_or((finish, 0));
    let next = Search {
        rest: at.offset..end,
        within,
        // A line whose matches go on is on the next page too.
        seen: search.seen + page.shown - usize::from(within > 0),
        total: search.total.or(Some(page.found)),
        repeats: search.repeats + page.repeats,
        uncounted: search.uncounted || page.uncounted,
        ..search.clone()
    };
    let place = located(&cursor.part.path);
    let place = if search.everywhere { " in the string values" } else { &place };
    let mut sentence = describe(&next, search.seen, page.shown, place);

    if let Some(root) = root.filter(|_| next.total == Some(0)) {
        let others = MatchingValues::find((tree, &pattern), (root, ""), Some(&cursor.part), space);
        if others.total > 0 {
            sentence = format!("No match{place}. Showing {} by key or number.", others.count());
            page.content = others.json;
        }
    }
    let more = page.resume.is_some();
    let notice = if page.shown > 0 && cursor.part.path == pager.layout.main.path {
        let range = if page.has_windows { "bytes" } else { "lines" };
        NoticeParts::new(sentence, more, &[range, "search"])
    } else {
        pager.notice(&cursor.part, sentence, more)
    };
    let next = Cursor { paging: Paging::Matches(next), ..cursor.moved_to(at) };
    Draft::text(page.content.into_bytes(), notice, next)
}

/// Says how many matches there are, and which lines a page shows after the `seen` on earlier pages.
fn describe(next: &Search, seen: usize, shown: usize, place: &str) -> String {
    let lines = next.total.unwrap_or_default();
    if lines == 0 {
        return format!("No match{place}. Case matters unless the pattern starts with (?i).");
    }
    let count = match lines + next.repeats {
        1 => "1 match".to_owned(),
        matches if next.uncounted => format!("Over {matches} matches"),
        matches => format!("{matches} matches"),
    };
    if shown == 0 {
        return format!("No more matches{place}: {count} in all.");
    }
    let range = numbered("matching line", seen + 1, shown);
    let rest = if next.within > 0 { " More matches in the same line follow." } else { "" };
    format!("{count} in all{place}. Showing {range} of {lines}, each as NUMBER:TEXT.{rest}")
}

/// Takes the pointer, the offset and the inside of a string value.
type Visitor<'a> = dyn FnMut(Option<&str>, usize, Text<'_>) + 'a;

fn for_each_string(
    tree: Tree<'_>,
    node: Node,
    path: &str,
    interrupt: &Interrupt,
    visit: &mut Visitor<'_>,
) {
    if tree.kind(node) == ValueKind::String {
        return visit(Some(path), node.start + 1, Text::Escaped(tree.escaped(node)));
    }
    let children = tree.children(node).take_while(|_| !interrupt.is_set());
    for child in children.filter(|child| tree.kind(child.value) != ValueKind::Scalar) {
        let exact = (child.key.len() < 256).then(|| pointer::child(path, &child));
        let path = exact.unwrap_or_else(|| format!("{path}/…"));
        for_each_string(tree, child.value, &path, interrupt, visit);
    }
}
