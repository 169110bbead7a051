//! Lines that match a pattern, numbered and with their context, as `grep -n -C 2` shows them.

use std::collections::VecDeque;

use regex::bytes::Regex;
use weir_json::{Index, Node, Position, Tree, ValueKind, pointer};

use super::line::{excerpt, matching, opening, readable};
use super::pattern;
use crate::cursor::{Cursor, Paging, Search};
use crate::notice::located;
use crate::page::Draft;
use crate::pager::Pager;
use crate::text::{Text, floor_char};

const CONTEXT: usize = 2;

pub(crate) fn matches_page(pager: Pager<'_>, cursor: &Cursor, search: &Search) -> Draft {
    let mut page = MatchList {
        regex: pattern::compile(&search.pattern),
        room: pager.text_room(),
        counting: search.total.is_none(),
        content: String::new(),
        shown: 0,
        found: 0,
        resume: None,
    };
    let mut scan = |label: Option<&str>, start: usize, text: Text<'_>| {
        let from = search.rest.start.saturating_sub(start).min(text.raw().len());
        let to = search.rest.end.saturating_sub(start).clamp(from, text.raw().len());
        let index = if search.rest.start >= start { cursor.at.index } else { 0 };
        page.scan(label, text.slice(from..to), Position { offset: start + from, index });
    };
    match pager.layout.root.filter(|_| search.everywhere) {
        Some(root) => {
            let index = Index::of(pager.source, root);
            for_each_string(Tree::new(pager.source, &index), root, "", &mut scan);
        }
        None => scan(None, cursor.part.start, cursor.part.as_text(pager.source)),
    }

    let MatchList { content, shown, found, resume, .. } = page;
    let (seen, total) = (search.seen + shown, search.total.unwrap_or(found));
    let range = format!("{}-{seen}", search.seen + 1);
    let place = located(&cursor.part.path);
    let place = if search.everywhere { " in the string values" } else { &place };
    let sentence = match (total, shown) {
        (0, _) => format!("No match{place}. Case matters unless the pattern starts with (?i)."),
        (_, 0) => format!("No more matches{place}."),
        _ => {
            format!("Showing matching lines {range} of {total}{place}, each as NUMBER:TEXT.")
        }
    };
    let end = search.rest.end;
    let at = resume.unwrap_or(Position { offset: end.min(pager.source.len()), index: 0 });
    let search = Search { rest: at.offset..end, seen, total: Some(total), ..search.clone() };
    let next = Cursor { paging: Paging::Matches(search), ..cursor.moved_to(at) };
    Draft::text(content.into_bytes(), pager.notice(&cursor.part, sentence, resume.is_some()), next)
}

/// Takes the pointer, the offset and the inside of a string value.
type Visitor<'a> = dyn FnMut(Option<&str>, usize, Text<'_>) + 'a;

fn for_each_string(tree: Tree<'_>, node: Node, path: &str, visit: &mut Visitor<'_>) {
    if tree.kind(node) == ValueKind::String {
        return visit(Some(path), node.start + 1, Text::Escaped(tree.escaped(node)));
    }
    for child in tree.children(node).filter(|child| tree.kind(child.value) != ValueKind::Scalar) {
        let exact = (child.key.len() < 256).then(|| pointer::child(path, &child));
        let path = exact.unwrap_or_else(|| format!("{path}/…"));
        for_each_string(tree, child.value, &path, visit);
    }
}

/// A page of matches as it fills.
struct MatchList {
    regex: Regex,
    room: usize,
    /// Go on past a full page, to count the matches.
    counting: bool,
    content: String,
    shown: usize,
    found: usize,
    /// Where the next page starts, once this one is full.
    resume: Option<Position>,
}

impl MatchList {
    /// Adds the matches in `text`, which starts at `start` and is introduced by its `label`.
    fn scan(&mut self, label: Option<&str>, text: Text<'_>, start: Position) {
        let mut before: VecDeque<(Position, Text<'_>)> = VecDeque::new();
        let (mut offset, mut index) = (0, start.index);
        let (mut after, mut last_shown) = (0, None);
        while offset < text.raw().len() && (self.counting || self.resume.is_none()) {
            let end = text.skip_lines(offset, 1);
            let (at, line) =
                (Position { offset: start.offset + offset, index }, text.slice(offset..end));
            (offset, index) = (end, index + 1);

            let Some(matching) = matching(line, &self.regex) else {
                if after > 0 && self.push(&self.context(at, line)) {
                    (after, last_shown) = (after - 1, Some(at.index));
                } else {
                    after = 0;
                    before.drain(..(before.len() + 1).saturating_sub(CONTEXT));
                    before.push_back((at, line));
                }
                continue;
            };
            self.found += 1;
            if self.resume.is_some() {
                continue;
            }

            let first = before.front().map_or(at, |&(at, _)| at);
            let mut block = match (label.map(str::as_bytes), last_shown) {
                (Some(path), None) => format!("In {}:\n", readable(&path[..floor_char(path, 80)])),
                (_, Some(last)) if last + 1 < first.index => "--\n".to_owned(),
                _ => String::new(),
            };
            block.extend(before.drain(..).map(|(at, line)| self.context(at, line)));
            let matched =
                format!("{}:{}\n", at.index + 1, excerpt(&matching, &self.regex, self.room));
            if self.push(&(block + &matched)) || (self.shown == 0 && self.push(&matched)) {
                self.shown += 1;
                (after, last_shown) = (CONTEXT, Some(at.index));
            } else {
                (after, self.resume) = (0, Some(first));
            }
        }
    }

    fn push(&mut self, text: &str) -> bool {
        let fits = self.content.len() + text.len() <= self.room;
        if fits {
            self.content.push_str(text);
        }
        fits
    }

    fn context(&self, at: Position, line: Text<'_>) -> String {
        format!("{}-{}\n", at.index + 1, opening(line, self.room))
    }
}
