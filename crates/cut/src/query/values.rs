//! The values in a JSON document that a search matches, each with its pointer. They stand in for what a
//! page of items cannot show: a match outside the items, or deep in an item that is too large.

use weir_json::{Entry, Node, Tree, ValueKind, pointer};

use super::line::Searched;
use super::pattern::Pattern;
use crate::layout::Part;
use crate::text::{Text, quoted};

/// A value up to this size is shown whole. Of a longer string, windows on the matches are shown.
const MAX_VALUE_BYTES: usize = 600;
const MAX_WINDOWS: usize = 8;
const MAX_KEY_BYTES: usize = 256;

pub(super) struct MatchingValues<'a> {
    tree: Tree<'a>,
    pattern: &'a Pattern,
    room: usize,
    /// Objects such as `{"path":"/a","value":1}`, separated by commas and within the room.
    pub(super) json: String,
    shown: usize,
    pub(super) total: usize,
}

impl<'a> MatchingValues<'a> {
    /// Searches `node`, which is at `path`, but for the part `except`.
    pub(super) fn find(
        (tree, pattern): (Tree<'a>, &'a Pattern),
        (node, path): (Node, &str),
        except: Option<&Part>,
        room: usize,
    ) -> Self {
        let mut values = Self { tree, pattern, room, json: String::new(), shown: 0, total: 0 };
        values.visit(node, path, false, except);
        values
    }

    /// How many values match, and how many of them are listed, for a notice.
    pub(super) fn count(&self) -> String {
        match (self.shown, self.total) {
            (1, 1) => "1 value".to_owned(),
            (shown, total) if shown == total => format!("{total} values"),
            (shown, total) => format!("{shown} of {total} values"),
        }
    }

    fn visit(&mut self, node: Node, path: &str, is_named: bool, except: Option<&Part>) {
        if except.is_some_and(|part| part.is(node)) {
            return;
        }
        let found = match self.tree.kind(node) {
            ValueKind::String => Searched::string(self.tree.escaped(node), self.pattern),
            ValueKind::Scalar => Searched::line(Text::Plain(self.tree.raw(node)), self.pattern),
            ValueKind::Array | ValueKind::Object => None,
        };
        if is_named || found.is_some() {
            self.total += 1;
            self.shown += usize::from(self.shown + 1 == self.total && self.list(node, path, found));
        }
        let pattern = self.pattern;
        for child in self.tree.children(node).take_while(|_| !pattern.is_interrupted()) {
            if child.key.len() < MAX_KEY_BYTES {
                self.visit(child.value, &pointer::child(path, &child), self.names(&child), except);
            } else {
                self.visit(child.value, &format!("{path}/…"), false, except);
            }
        }
    }

    /// Whether the pattern matches the key of `member`, alone or with the simple value after it.
    fn names(&self, member: &Entry<'_>) -> bool {
        let Entry { key, value, .. } = *member;
        let with_value = |colon: &[u8]| [key, colon, self.tree.raw(value)].concat();
        let is_simple = value.children == 0 && value.len() <= MAX_VALUE_BYTES;
        !key.is_empty()
            && (self.pattern.is_match(&member.name())
                || (is_simple
                    && [&b":"[..], b": "].iter().any(|it| self.pattern.is_match(&with_value(it)))))
    }

    fn list(&mut self, node: Node, path: &str, found: Option<Searched<'_>>) -> bool {
        let (widest, mut whole) = (MAX_VALUE_BYTES.min(self.room / 2), Vec::new());
        if self.tree.copy(node, widest, &mut whole) {
            return self.push(path, &format!(r#","value":{}"#, String::from_utf8_lossy(&whole)));
        }
        let Some(found) = found else { return self.push(path, "") };
        let pattern = self.pattern;
        let windows = found.windows(pattern, 0, widest).take(MAX_WINDOWS);
        let listed = windows.take_while(|window| {
            let bytes = window.bytes(0).map(|range| format!(r#","bytes":"{range}""#));
            self.push(
                path,
                &format!(r#"{},"value":{}"#, bytes.unwrap_or_default(), quoted(&window.text)),
            )
        });
        listed.count() > 0
    }

    fn push(&mut self, path: &str, members: &str) -> bool {
        let comma = if self.json.is_empty() { "" } else { "," };
        let object = format!(r#"{comma}{{"path":{}{members}}}"#, quoted(path));
        let fits = self.json.len() + object.len() <= self.room;
        self.json.extend(fits.then_some(object));
        fits
    }
}
