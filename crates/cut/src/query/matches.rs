//! Lines that match a pattern, numbered and with their context, as `grep -n -C 2` shows them.

use std::collections::VecDeque;
use std::ops::Range;

use regex::bytes::Regex;
use serde::{Deserialize, Serialize};

use super::line::{excerpt, matching, opening, readable};
use super::pattern;
use crate::cursor::{Cursor, Position, Walk};
use crate::cutter::Cutter;
use crate::json;
use crate::notice::{Gist, located};
use crate::page::{Draft, Frame, TEXT_NOTICE_ROOM};
use crate::text::{Text, floor_char};

const CONTEXT: usize = 2;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Search {
    pattern: String,
    /// What is still to be searched, as offsets in the source.
    rest: Range<usize>,
    /// Search every string of the document, and not only the cursor's part.
    everywhere: bool,
    /// The matches on earlier pages, and in all once the first page has counted them.
    seen: usize,
    total: Option<usize>,
}

impl Search {
    pub(super) fn new(pattern: String, rest: Range<usize>, everywhere: bool) -> Self {
        Self {
            pattern,
            rest: if everywhere { 0..usize::MAX } else { rest },
            everywhere,
            seen: 0,
            total: None,
        }
    }
}

pub(crate) fn matches_page(cutter: &Cutter<'_>, cursor: &Cursor, search: &Search) -> Draft {
    let mut page = Listing {
        regex: pattern::compile(&search.pattern),
        room: cutter.budget.bytes - TEXT_NOTICE_ROOM,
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
    match cutter.outline.root.filter(|_| search.everywhere) {
        Some(root) => json::for_each_string(cutter.source, root, &mut |path, start, text| {
            scan(Some(path), start, text);
        }),
        None => scan(None, cursor.part.start, cursor.part.as_text(cutter.source)),
    }

    let Listing { content, shown, found, resume, .. } = page;
    let (seen, total) = (search.seen + shown, search.total.unwrap_or(found));
    let place = if search.everywhere {
        " in the string values".to_owned()
    } else {
        located(&cursor.part.path)
    };
    let said = match (total, shown) {
        (0, _) => format!("No match{place}. Case matters unless the pattern starts with (?i)."),
        (_, 0) => format!("No more matches{place}."),
        _ => format!(
            "Showing matching lines {}-{seen} of {total}{place}, each as NUMBER:TEXT.",
            search.seen + 1
        ),
    };
    let at =
        resume.unwrap_or(Position { offset: search.rest.end.min(cutter.source.len()), index: 0 });
    let search =
        Search { rest: at.offset..search.rest.end, seen, total: Some(total), ..search.clone() };
    Draft {
        content: content.into_bytes(),
        frame: Frame::Text,
        gist: Gist {
            shown: said,
            more: resume.is_some(),
            restarts: false,
            queries: cutter.queries_for(&cursor.part),
        },
        next: Cursor { walk: Walk::Matches(search), ..cursor.moved_to(at) },
        items: None,
    }
}

/// A page of matches in the making.
struct Listing {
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

impl Listing {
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
            let mut block = match (label, last_shown) {
                (Some(path), None) => format!(
                    "In {}:\n",
                    readable(&path.as_bytes()[..floor_char(path.as_bytes(), 80)])
                ),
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
