//! Joins a snapshot's nodes into blocks: a heading, a row, a list item, or a run of text and controls.
//!
//! A control keeps its role, name, states and ref as the snapshot spells them. Containers, and text
//! that only repeats its parent's name, are left out.

use std::borrow::Cow;
use std::ops::Range;

use super::node::Node;
use crate::text::{colourless, is_colourless};
use crate::views::overview::clip::CLIP_MARK;
use crate::views::overview::kinds::web::block::{Block, MAX_URL_BYTES, Role, split_text};
use crate::views::overview::source::Source;

/// A block ends at the first node after this many bytes. A row or an item may take twice as many.
const BLOCK_BYTES: usize = 240;
const MAX_NAME_BYTES: usize = 240;

/// The bytes of a control's name that are shown if its parent's name has all of it.
const REPEATED_NAME_BYTES: usize = 32;

/// The lines of each section of a tool's report that count as alerts.
const REPORT_LINES: usize = 4;

const MAX_DEPTH: usize = 256;

/// Taking the colours out of a line copies it, so a longer line keeps them.
const MAX_COLOURED_LINE: usize = 1 << 20;

pub(super) fn parse(source: &Source<'_>, sink: &mut dyn FnMut(&Block)) {
    let (block, scopes, names) = Default::default();
    let mut parser = Parser { sink, block, scopes, names, line: 0..0, report_lines: 0, link: None };
    let indent =
        |text: &str| text.bytes().take_while(|byte| b" :0123456789".contains(byte)).count();
    let is_bare = is_colourless(source.raw_body().as_bytes());
    let mut lines = source.lines().peekable();
    while let Some(line) = lines.next() {
        parser.line = line.start..line.start + line.raw.len() + 1;
        let (text, next) =
            (if is_bare { line.text.into() } else { plain(line.text) }, lines.peek());
        match Node::parse(&text) {
            Some(node) => {
                parser
                    .node(node, || next.is_some_and(|next| indent(next.text) > indent(line.text)));
            }
            None => parser.other_line(text.trim()),
        }
    }
    parser.flush();
}

/// `line` without the colours that `grep` may have added.
pub(super) fn plain(line: &str) -> Cow<'_, str> {
    if line.len() > MAX_COLOURED_LINE {
        return line.into();
    }
    match colourless(line.as_bytes()) {
        Cow::Borrowed(_) => line.into(),
        Cow::Owned(bytes) => String::from_utf8_lossy(&bytes).into_owned().into(),
    }
}

/// What a node means for the nodes within it.
#[derive(Clone, Default)]
struct Scope {
    depth: usize,
    role: Role,
    /// The node is one block with all that it holds, as a row is.
    is_unit: bool,
    is_in_unit: bool,
    ends_block: bool,
    /// The nearest name at or above this node, in [`Parser::names`].
    name: Range<usize>,
}

struct Parser<'a> {
    sink: &'a mut dyn FnMut(&Block),
    block: Block,
    scopes: Vec<Scope>,
    names: String,
    line: Range<usize>,
    report_lines: usize,
    /// The label and the end of the latest link in the block, which a `/url` line may follow.
    link: Option<(Range<usize>, usize)>,
}

impl Parser<'_> {
    fn node(&mut self, node: Node<'_>, has_children: impl Fn() -> bool) {
        while let Some(closed) = self.scopes.pop_if(|scope| scope.depth >= node.depth) {
            if closed.ends_block {
                self.flush();
            }
        }
        let parent = self.scopes.last().cloned().unwrap_or_default();
        self.names.truncate(parent.name.end);
        let is_in_unit = parent.is_unit || parent.is_in_unit;
        let mut scope =
            Scope { depth: node.depth, is_unit: false, is_in_unit, ends_block: false, ..parent };
        if self.block.text.len() > BLOCK_BYTES << u8::from(is_in_unit) && node.role != "/url" {
            self.flush();
        }
        let text = if node.name.is_empty() { node.value } else { node.name };
        let is_repeat = text.len() <= MAX_NAME_BYTES * 2 && self.name(&scope).contains(text.trim());
        let is_named = self.write(node, &mut scope, is_repeat, has_children);
        if is_named && !is_repeat && !node.name.is_empty() {
            self.names.extend([node.name, node.value].map(|it| split_text(it, MAX_NAME_BYTES).0));
            scope.name = scope.name.end..self.names.len();
        }
        if self.scopes.len() < MAX_DEPTH {
            self.scopes.push(scope);
        }
    }

    /// Writes what `node` says, and returns whether that includes its name.
    fn write(
        &mut self,
        node: Node<'_>,
        scope: &mut Scope,
        is_repeat: bool,
        has_children: impl Fn() -> bool,
    ) -> bool {
        let is_menu = scope.role == Role::Menu;
        match node.role {
            "/url" => self.add_url(node.value),
            "LineBreak" | "InlineTextBox" | "ListMarker" | "separator" => {}
            "StaticText" | "text" => {
                self.node_text(scope.role, node, is_repeat);
                return false;
            }
            "RootWebArea" => {
                self.flush();
                self.text(Role::Title, [node.name, node.url().unwrap_or_default()], false);
                self.flush();
                return false;
            }
            "banner" | "navigation" | "contentinfo" | "complementary" | "menubar" | "main"
            | "search" | "form" | "region" | "iframe" | "Iframe" => {
                self.landmark(node, scope);
                return false;
            }
            "alert" | "alertdialog" | "dialog" if !node.value.is_empty() || has_children() => {
                self.open(scope, Role::Alert);
                self.control(Role::Alert, node, false);
            }
            "alert" | "alertdialog" | "dialog" => return false,
            "heading" if is_repeat && !node.name.is_empty() => {}
            "heading" if !is_menu && !scope.is_in_unit => {
                let level = node.level().unwrap_or(2).clamp(1, 6);
                self.open(scope, Role::Heading(level));
                scope.is_unit = true;
                self.text(scope.role, [&"######"[..level.into()], ""], false);
                self.node_text(scope.role, node, false);
            }
            "row" | "listitem" | "article" if !is_menu => {
                return self.item(node, scope, has_children);
            }
            "cell" | "gridcell" | "columnheader" | "rowheader" => {
                self.block.start_cell();
                // A table that lays out a page names each cell by all the text in it.
                if node.name.len() > MAX_NAME_BYTES && has_children() {
                    return false;
                }
                self.node_text(scope.role, node, false);
                if node.role == "columnheader" && self.block.role == Role::Row {
                    self.block.role = Role::HeaderRow;
                }
            }
            "definition" => {
                if !self.block.text.is_empty() && !self.block.text.ends_with(':') {
                    self.block.text.push(':');
                }
                self.node_text(scope.role, node, is_repeat);
            }
            "paragraph" | "blockquote" | "term" | "table" | "list"
                if !is_menu && !scope.is_in_unit =>
            {
                self.open(scope, scope.role);
                scope.ends_block = node.role != "term";
                self.node_text(scope.role, node, is_repeat);
                return false;
            }
            "textbox" | "searchbox" | "combobox" | "checkbox" | "radio" | "switch" | "slider"
            | "spinbutton" | "button" => {
                let is_field = node.role != "button" || self.block.text.is_empty();
                self.control(scope.role, node, is_repeat);
                let is_search = is_menu && node.role.ends_with("box") && node.role != "checkbox";
                if is_search || (scope.role == Role::Text && !scope.is_in_unit && is_field) {
                    self.block.role = Role::Controls;
                }
            }
            "link" | "tab" | "option" | "menuitem" | "menuitemcheckbox" | "menuitemradio"
            | "treeitem" | "listbox" | "DisclosureTriangle" => {
                self.control(scope.role, node, is_repeat);
            }
            _ if node.is_clickable() => self.control(scope.role, node, is_repeat),
            "img" | "image" if is_repeat => {}
            "img" | "image" => self.text(scope.role, ["image:", node.name], false),
            _ => self.node_text(scope.role, node, is_repeat),
        }
        true
    }

    fn landmark(&mut self, node: Node<'_>, scope: &mut Scope) {
        let role = match node.role {
            "main" => Role::Text,
            "search" | "form" | "region" | "iframe" | "Iframe" => scope.role,
            _ if node.name.to_ascii_lowercase().contains("pagina") => Role::Controls,
            _ => Role::Menu,
        };
        let is_nested = scope.role == Role::Menu && role == Role::Menu;
        self.open(scope, role);
        self.block.starts_main |= node.role == "main";
        self.control(if is_nested { role } else { Role::Landmark }, node, false);
        if !is_nested {
            self.flush();
        }
    }

    /// Starts a row, a list item or an article, and returns whether its name is written.
    fn item(&mut self, node: Node<'_>, scope: &mut Scope, has_children: impl Fn() -> bool) -> bool {
        let is_row = node.role == "row";
        if scope.is_in_unit && !is_row && self.block.text.len() < BLOCK_BYTES {
            self.node_text(scope.role, node, false);
            return true;
        }
        self.open(scope, if is_row { Role::Row } else { scope.role });
        scope.is_unit = node.role != "article";
        // A row's name is the text of its cells.
        if is_row && has_children() {
            self.node_text(scope.role, node, true);
            return false;
        }
        if is_row || node.name.is_empty() {
            self.node_text(scope.role, node, false);
        } else {
            self.control(scope.role, node, false);
            if scope.is_unit {
                self.open(scope, Role::Secondary);
            }
        }
        true
    }

    /// Gives the node of `scope` blocks of its own.
    fn open(&mut self, scope: &mut Scope, role: Role) {
        self.flush();
        (scope.role, scope.ends_block) = (role, true);
    }

    fn control(&mut self, role: Role, node: Node<'_>, is_repeat: bool) {
        // A heading's permalink.
        if matches!(role, Role::Heading(_)) && matches!(node.name, "¶" | "§" | "#") {
            self.link = None;
            return;
        }
        self.push(role, split_text(node.uid, MAX_NAME_BYTES).0);
        self.push(role, split_text(node.role, MAX_NAME_BYTES).0);
        let start = self.block.text.len();
        if !node.name.is_empty() {
            let limit = if is_repeat { REPEATED_NAME_BYTES } else { MAX_NAME_BYTES };
            let (name, rest) = split_text(node.name, limit);
            self.block.text.extend([
                " \"",
                name,
                if rest.is_empty() { "" } else { CLIP_MARK },
                "\"",
            ]);
        }
        let label = start..self.block.text.len();
        for attribute in node.useful_attributes().take(8) {
            let (attribute, rest) = split_text(attribute, MAX_NAME_BYTES);
            self.block.text.extend([" ", attribute, if rest.is_empty() { "" } else { CLIP_MARK }]);
        }
        self.link = Some((label, self.block.text.len()));
        if let Some(url) = node.url() {
            self.add_url(url);
        }
        if !node.value.is_empty() {
            self.block.text.push(':');
            self.text(role, [node.value, ""], false);
        }
    }

    /// Writes a node's text. Its ref is part of that if the node is a heading or reacts to a click.
    fn node_text(&mut self, role: Role, node: Node<'_>, is_repeat: bool) {
        let start = self.block.text.len();
        self.text(role, [node.name, node.value], is_repeat);
        let end = self.block.text.len();
        let is_needed = node.role == "heading" || node.is_clickable();
        let has_words = node.name.len() + node.value.len() > 2 && end > start;
        let reference = (is_needed || has_words).then(|| node.reference()).flatten();
        match reference.filter(|it| it.len() <= MAX_NAME_BYTES) {
            Some(reference) if is_needed => {
                self.push(role, "[");
                self.block.text.extend([reference, "]"]);
            }
            Some(reference) => self.block.add_target(start..end, end, reference),
            None => {}
        }
    }

    fn add_url(&mut self, url: &str) {
        if let Some((label, end)) = self.link.take().filter(|_| url.len() <= MAX_URL_BYTES) {
            self.block.add_target(label, end, url);
        }
        self.block.span.end = self.line.end;
    }

    fn text(&mut self, role: Role, texts: [&str; 2], is_repeat: bool) {
        for text in texts.into_iter().filter(|_| !is_repeat) {
            let mut rest = text.trim();
            while !rest.is_empty() {
                let piece;
                (piece, rest) = split_text(rest, BLOCK_BYTES * 2);
                self.push(role, piece);
                if !rest.is_empty() {
                    // A node's text is the last thing on its line.
                    self.line.start = self.line.end - rest.len() - 1;
                    self.block.span.end = self.line.start;
                    self.flush();
                }
            }
        }
    }

    /// A line of the tool's own report, or the rest of a name with a line break in it.
    fn other_line(&mut self, line: &str) {
        if line.starts_with("```") || line.starts_with("##") {
            self.flush();
            self.scopes.clear();
            self.report_lines = 0;
        }
        let key = line.trim_start_matches("- ").split(':').next().unwrap_or_default();
        if line.starts_with("```")
            || matches!(key, "" | "--" | "page" | "snapshot" | "Page Snapshot")
        {
            return;
        }
        if let Some(scope) = self.scopes.last() {
            return self.text(scope.role, [line, ""], false);
        }
        self.report_lines += usize::from(!line.starts_with("##"));
        let is_error = key.contains("ERROR") || key.contains("Error");
        let role = match key {
            "Page URL" | "Page Title" | "url" | "title" => Role::Title,
            _ if line.starts_with("##") && !key.contains("onsole") && !is_error => return,
            _ if is_error || self.report_lines <= REPORT_LINES => Role::Alert,
            _ => Role::Menu,
        };
        self.text(role, [line, ""], false);
        self.flush();
    }

    fn push(&mut self, role: Role, word: &str) {
        if self.block.text.is_empty() {
            (self.block.role, self.block.span.start) = (role, self.line.start);
        }
        if !word.starts_with([',', '.', ';', ')']) {
            self.block.start_word();
        }
        self.block.text += word;
        self.block.span.end = self.line.end;
    }

    fn name(&self, scope: &Scope) -> &str {
        self.names.get(scope.name.clone()).unwrap_or_default()
    }

    fn flush(&mut self) {
        self.link = None;
        self.block.flush(self.sink);
    }
}
