//! Writes some of a tree's names as rows of text, and counts the others.

use std::fmt::Write;

use super::tree::{Node, TOP};
use crate::sort;

/// Stands for the folder that all paths start with.
pub(super) const ROOT_MARK: &str = "…";

/// The ways to write a tree, from the plainest to the shortest.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Style {
    /// A row for each file, with its whole path.
    Files,
    /// A row for each folder, with its whole path.
    Folders,
    /// Small folders are in braces within their parent's row, and the root is said once.
    Nested,
    /// Only the largest folders have rows.
    Dense,
}

pub(super) struct Row {
    /// The first line of the source that the row stands for.
    pub(super) line: usize,
    pub(super) text: String,
}

/// How much of a node and of what is below it the rows name.
#[derive(Clone, Copy, Default)]
pub(super) struct Named {
    /// 0 if the node is left out, or else how many names it and those below it have.
    pub(super) names: usize,
    /// The entries of a folder that are named, or are within a folder that is.
    pub(super) entries: usize,
}

pub(super) struct RowWriter<'t> {
    pub(super) nodes: &'t [Node<'t>],
    pub(super) root: usize,
    /// The rows start with [`ROOT_MARK`] in place of the root's path.
    pub(super) abbreviates: bool,
    pub(super) separator: char,
    pub(super) style: Style,
    /// What is said of a node in brackets after its name, if anything.
    pub(super) caption: &'t dyn Fn(usize) -> &'t str,
    pub(super) named: Vec<Named>,
    /// The folders that keep a row with their whole path, in any style.
    pub(super) spelled_out: &'t [usize],
    /// Whether the page names a file already.
    pub(super) is_shown: &'t dyn Fn(&Node<'_>) -> bool,
}

impl RowWriter<'_> {
    pub(super) fn rows(&self) -> Vec<Row> {
        let mut rows = Vec::new();
        self.write_row(self.root, &mut rows);
        sort::ascending(&mut rows, |row| row.line);
        rows
    }

    fn write_row(&self, id: usize, rows: &mut Vec<Row>) {
        let (node, at, mut text) = (&self.nodes[id], rows.len(), String::with_capacity(256));
        let is_whole = matches!(self.style, Style::Files | Style::Folders)
            || self.spelled_out.contains(&id)
            || !self.abbreviates;
        if !is_whole {
            text += ROOT_MARK;
            text.push(self.separator);
        }
        push_path(
            &mut text,
            self.nodes,
            id,
            if is_whole { TOP } else { self.root },
            self.separator,
        );
        if id != self.root {
            text.extend([" (", (self.caption)(id), ")"]);
        }
        text += if text.is_empty() { "" } else { ": " };
        let heading = text.len();
        self.write_contents(id, &mut text, rows);
        if text.len() > heading {
            rows.insert(at, Row { line: node.span.as_ref().map_or(1, |span| *span.start()), text });
        }
    }

    /// Writes the names in the folder `id`, but for those that get rows of their own, and counts them.
    fn write_contents(&self, id: usize, text: &mut String, rows: &mut Vec<Row>) -> usize {
        let mut items = 0;
        for &child in self.nodes[id].children.iter().filter(|&&it| self.named[it].names > 0) {
            let (node, start) = (&self.nodes[child], text.len());
            if self.named[child].names > 1 && self.has_row(child) {
                self.write_row(child, rows);
            } else if node.entries == 0 && (self.is_shown)(node) {
            } else if let Some(line) = node.line.filter(|_| self.style == Style::Files) {
                let text = path(self.nodes, child, self.separator) + " " + (self.caption)(child);
                rows.push(Row { line: line.number, text });
            } else {
                text.extend((items > 0).then_some(' '));
                if self.write_item(child, text, rows) {
                    items += 1;
                } else {
                    text.truncate(start);
                }
            }
        }
        if let unnamed @ 1.. = self.unnamed(id) {
            text.extend((items > 0).then_some(' '));
            let _ = write!(text, "+{unnamed} more");
            items += 1;
        }
        items
    }

    /// Writes a name with what is below it, and says whether that leaves anything to say.
    fn write_item(&self, id: usize, text: &mut String, rows: &mut Vec<Row>) -> bool {
        let (node, is_closed) = (&self.nodes[id], self.named[id].names == 1);
        let quote = node.name.bytes().any(|byte| byte == b' ').then_some('\'');
        text.extend(quote);
        *text += &node.name;
        text.extend(quote);
        text.extend(node.is_folder.then_some(self.separator));
        if is_closed || self.unnamed(id) > 0 {
            let caption = (self.caption)(id);
            if !caption.is_empty() {
                text.extend(["(", caption, ")"]);
            }
        }
        if is_closed {
            return true;
        }
        let brace = text.len();
        text.push('{');
        match self.write_contents(id, text, rows) {
            0 => return false,
            // The caption has counted what is left.
            1 if self.unnamed(id) > 0 => text.truncate(brace),
            1 => _ = text.remove(brace),
            _ => text.push('}'),
        }
        true
    }

    fn has_row(&self, id: usize) -> bool {
        let most_nested = match self.style {
            Style::Files | Style::Folders => 0,
            Style::Nested => 16,
            Style::Dense => 150,
        };
        self.named[id].names > most_nested || self.spelled_out.contains(&id)
    }

    fn unnamed(&self, id: usize) -> usize {
        self.nodes[id].entries - self.named[id].entries
    }
}

/// The whole path of the node `id`. A folder's ends with `separator`.
pub(super) fn path(nodes: &[Node<'_>], id: usize, separator: char) -> String {
    let mut path = String::new();
    push_path(&mut path, nodes, id, TOP, separator);
    path
}

/// Appends the path of the node `id` below its ancestor `base`.
fn push_path(text: &mut String, nodes: &[Node<'_>], id: usize, base: usize, separator: char) {
    if id != base {
        push_path(text, nodes, nodes[id].parent, base, separator);
        *text += &nodes[id].name;
        text.extend(nodes[id].is_folder.then_some(separator));
    }
}
