//! YAML. Its sections are Kubernetes objects, or else its outer keys and named items.

use super::Syntax;
use super::role::{Content, Role, split_indent};
use super::scores::Reading;
use crate::views::overview::source::{Line, Source};

/// The keys under which Kubernetes keeps its own records.
const BOOKKEEPING: &[&str] = &["managedFields", "kubectl.kubernetes.io/last-applied-configuration"];

/// The lines of an object that are searched for its kind and name.
const MAX_HEADER_LINES: usize = 400;

pub(crate) struct Yaml;

impl Syntax for Yaml {
    const NAME: &str = "YAML";
    const READING: Reading = Reading::AnyPart;

    fn detects(source: &Source<'_>) -> bool {
        let (mut lines, mut entries, mut parents, mut strays) = (0, 0, 0, 0);
        let mut scalar_indent = None;
        for line in source.lines().take(400) {
            let (indent, text) = split_indent(line.text);
            let is_text = scalar_indent.is_some_and(|outer| indent > outer);
            if is_text || text.is_empty() || text.starts_with('#') || text == "---" {
                continue;
            }
            let entry = Entry::of(line.text);
            scalar_indent = entry.filter(|it| it.value.starts_with(['|', '>'])).map(|it| it.indent);
            lines += 1;
            entries += usize::from(entry.is_some() || (indent > 0 && text.starts_with("- ")));
            parents += usize::from(entry.is_some_and(|it| it.value.is_empty()));
            strays += usize::from(entry.is_none() && indent == 0 && !text.starts_with("- "));
        }
        parents >= 2 && strays <= 3 && entries * 10 >= lines * 7
    }

    fn roles<'a>(source: &Source<'a>) -> impl Iterator<Item = (Line<'a>, Role<'a>)> {
        let mut scanner =
            Scanner { source: *source, nested: None, object_indent: None, starts_document: true };
        source.lines().map(move |line| (line, scanner.role(line)))
    }
}

/// A line of the form `key: value` or `- key: value`.
#[derive(Clone, Copy)]
struct Entry<'a> {
    /// The column of the key.
    indent: usize,
    starts_item: bool,
    key: &'a str,
    value: &'a str,
}

impl<'a> Entry<'a> {
    fn of(line: &'a str) -> Option<Self> {
        let (indent, text) = split_indent(line);
        Self::at(indent, text)
    }

    /// `text` is what follows the `indent` of a line.
    #[inline]
    fn at(indent: usize, text: &'a str) -> Option<Self> {
        let item = text.strip_prefix("- ");
        let (text, starts_item) = (item.unwrap_or(text), item.is_some());
        let (key, rest) =
            text.split_at(text.bytes().position(|it| it == b' ').unwrap_or(text.len()));
        let key = key.strip_suffix(':').filter(|key| !key.is_empty())?;
        let is_quoted = matches!(key.as_bytes(), [b'"' | b'\'', ..] | [.., b'"' | b'\'']);
        let key = if is_quoted { key.trim_matches(['"', '\'']) } else { key };
        let indent = indent + if starts_item { 2 } else { 0 };
        (!matches!(rest.as_bytes(), [.., b',' | b';'])).then(|| Self {
            indent,
            starts_item,
            key,
            value: rest.trim_ascii(),
        })
    }
}

struct Scanner<'a> {
    source: Source<'a>,
    /// The lines that are indented further than this are a value with no structure of interest.
    nested: Option<(usize, Content)>,
    /// The column of the keys of the Kubernetes object that is being read.
    object_indent: Option<usize>,
    starts_document: bool,
}

impl<'a> Scanner<'a> {
    fn role(&mut self, line: Line<'a>) -> Role<'a> {
        let (indent, text) = split_indent(line.text);
        if text.is_empty() {
            return Role::Blank;
        }
        let column = indent + usize::from(text.starts_with("- "));
        self.nested.take_if(|(outer, _)| column <= *outer);
        if let Some((_, content)) = self.nested {
            return Role::Content(content);
        }
        if text.starts_with('#') {
            return Role::Content(Content::Comment);
        }
        let banner = Role::file_banner(text);
        if banner.is_some() || text == "---" {
            (self.starts_document, self.object_indent) = (true, None);
            return banner.unwrap_or(Role::Content(Content::Attribute));
        }
        let Some(entry) = Entry::at(indent, text) else { return Role::MAIN };
        if BOOKKEEPING.contains(&entry.key) {
            self.nested = Some((entry.indent, Content::Boilerplate));
            return Role::MAIN;
        }
        self.nested = entry.value.starts_with(['|', '>']).then_some((entry.indent, Content::Main));
        self.object_indent.take_if(|object| entry.indent < *object);

        let starts_document = std::mem::take(&mut self.starts_document);
        let is_outer = self.object_indent.is_none_or(|object| entry.indent == object);
        if (starts_document || entry.starts_item)
            && is_outer
            && let Some(name) = self.object_name(line, entry)
        {
            self.object_indent = Some(entry.indent);
            return Role::Title { name: name.into(), depth: 2 * entry.indent + 1 };
        }
        // An item lies between its list's key and its own keys, even where the list is not indented.
        let depth = 2 * entry.indent + 2 - usize::from(entry.starts_item);
        match entry {
            _ if self.object_indent.is_some() || entry.indent > 6 => Role::MAIN,
            Entry { starts_item: true, key: "name" | "id", value, .. } => Role::title(value, depth),
            Entry { starts_item: false, key, value: "", indent: 0..=2 } => Role::title(key, depth),
            _ => Role::Outdent(depth),
        }
    }

    /// `Kind/name`, if the mapping that starts with `first` on `line` is a Kubernetes object.
    fn object_name(&self, line: Line<'a>, first: Entry<'a>) -> Option<String> {
        if !matches!(first.key, "apiVersion" | "kind") {
            return None;
        }
        let lines = self.source.lines_from(line).skip(1);
        let others = lines.take(MAX_HEADER_LINES).take_while(|line| line.text != "---");
        let others = others.filter_map(|line| Entry::of(line.text)).take_while(|entry| {
            entry.indent > first.indent || (entry.indent == first.indent && !entry.starts_item)
        });
        let (mut kind, mut parent) = (None, "");
        for entry in std::iter::once(first).chain(others) {
            match (entry.indent - first.indent, entry.key) {
                (0, "kind") => kind = Some(entry.value),
                (0, "items") => return None,
                (0, key) => parent = key,
                (2, "name") if parent == "metadata" && !entry.starts_item => {
                    let start = |text: &'a str, bytes| &text[..text.floor_char_boundary(bytes)];
                    return Some([start(kind?, 40), "/", start(entry.value, 60)].concat());
                }
                _ => {}
            }
        }
        None
    }
}
