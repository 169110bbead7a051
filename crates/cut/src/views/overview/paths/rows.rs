//! Writes some of a tree's names as rows of text, and counts the others.

use std::fmt::Write;

use super::tree::{Node, TOP};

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

pub(super) struct RowWriter<'t> {
    pub(super) nodes: &'t [Node<'t>],
    pub(super) root: usize,
    pub(super) separator: char,
    pub(super) style: Style,
    /// What is said of a node in brackets after its name, if anything.
    pub(super) caption: fn(&Node<'_>) -> String,
    /// For each node: 0 if it is left out, or else how many names it and those below it have.
    pub(super) names: Vec<usize>,
    /// The folders that keep a row with their whole path, in any style.
    pub(super) spelled_out: &'t [usize],
    /// Whether the page names a file already.
    pub(super) is_shown: &'t dyn Fn(&Node<'_>) -> bool,
}

impl RowWriter<'_> {
    pub(super) fn rows(&self) -> Vec<Row> {
        let mut rows = Vec::new();
        self.write_row(self.root, &mut rows);
        rows.sort_by_key(|row| row.line);
        rows
    }

    fn write_row(&self, id: usize, rows: &mut Vec<Row>) {
        let (node, at) = (&self.nodes[id], rows.len());
        let contents = self.contents(id, rows);
        let contents = contents.join(" ");
        if contents.is_empty() {
            return;
        }
        let is_whole = matches!(self.style, Style::Files | Style::Folders)
            || self.spelled_out.contains(&id)
            || !abbreviates(&path(self.nodes, self.root, TOP, self.separator));
        let mut text = if is_whole {
            path(self.nodes, id, TOP, self.separator)
        } else {
            format!(
                "{ROOT_MARK}{}{}",
                self.separator,
                path(self.nodes, id, self.root, self.separator)
            )
        };
        if id != self.root {
            let _ = write!(text, " ({})", (self.caption)(node));
        }
        text = if text.is_empty() { contents } else { format!("{text}: {contents}") };
        rows.insert(at, Row { line: node.span.as_ref().map_or(1, |span| *span.start()), text });
    }

    /// The names in the folder `id`, but for those that get rows of their own.
    fn contents(&self, id: usize, rows: &mut Vec<Row>) -> Vec<String> {
        let mut items = Vec::new();
        for child in self.named_children(id) {
            let node = &self.nodes[child];
            if self.names[child] > 1 && self.has_row(child) {
                self.write_row(child, rows);
            } else if node.entries == 0 && (self.is_shown)(node) {
            } else if let Some(line) = node.line.filter(|_| self.style == Style::Files) {
                let path = path(self.nodes, child, TOP, self.separator);
                let text = format!("{path} {}", (self.caption)(node));
                rows.push(Row { line: line.number, text });
            } else {
                items.extend(self.item(child, rows));
            }
        }
        items.extend(Some(self.unnamed(id)).filter(|&it| it > 0).map(|it| format!("+{it} more")));
        items
    }

    fn item(&self, id: usize, rows: &mut Vec<Row>) -> Option<String> {
        let node = &self.nodes[id];
        let mut item = if node.name.contains(' ') {
            format!("'{}'", node.name)
        } else {
            node.name.to_string()
        };
        item.extend(node.is_folder.then_some(self.separator));
        if self.names[id] == 1 || self.unnamed(id) > 0 {
            let caption = (self.caption)(node);
            if !caption.is_empty() {
                let _ = write!(item, "({caption})");
            }
        }
        if self.names[id] == 1 {
            return Some(item);
        }
        match &self.contents(id, rows)[..] {
            [] => None,
            // The caption has counted what is left.
            [_] if self.unnamed(id) > 0 => Some(item),
            [only] => Some(item + only),
            several => Some(format!("{item}{{{}}}", several.join(" "))),
        }
    }

    fn has_row(&self, id: usize) -> bool {
        let most_nested = match self.style {
            Style::Files | Style::Folders => 0,
            Style::Nested => 16,
            Style::Dense => 150,
        };
        self.names[id] > most_nested || self.spelled_out.contains(&id)
    }

    fn named_children(&self, id: usize) -> impl Iterator<Item = usize> {
        self.nodes[id].children.iter().copied().filter(|&child| self.names[child] > 0)
    }

    /// How many entries of the folder `id` are neither named nor within a folder that is.
    fn unnamed(&self, id: usize) -> usize {
        let named = self.named_children(id).map(|child| &self.nodes[child]);
        self.nodes[id].entries
            - named.map(|node| node.entries + usize::from(node.line.is_some())).sum::<usize>()
    }
}

/// Whether a root with this path is long enough to be worth [`ROOT_MARK`].
pub(super) fn abbreviates(root: &str) -> bool {
    root.len() > 10
}

/// The path of the node `id` below its ancestor `base`. A folder's ends with `separator`.
pub(super) fn path(nodes: &[Node<'_>], id: usize, base: usize, separator: char) -> String {
    if id == base {
        return String::new();
    }
    let mut path = path(nodes, nodes[id].parent, base, separator) + &nodes[id].name;
    path.extend(nodes[id].is_folder.then_some(separator));
    path
}
