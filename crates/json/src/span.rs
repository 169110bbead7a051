//! JSON as places in its source, for callers that must find a value and respell nothing.

use std::borrow::Cow;
use std::ops::Range;

use crate::escape::unescape_str;
use crate::pointer;
use crate::scan::{Index, Node, Scanned, scan};
use crate::tree::{Tree, ValueKind};

/// One JSON array or object, scanned once.
#[derive(Debug)]
pub struct Document<'a> {
    source: &'a str,
    root: Node,
    index: Index,
}

#[derive(Clone, Copy, Debug)]
pub struct Span<'a> {
    document: &'a Document<'a>,
    node: Node,
}

#[derive(Clone, Debug)]
pub struct Member<'a> {
    /// The key, decoded.
    pub name: Cow<'a, str>,
    /// The key as the source spells it, with the quotes.
    pub key: &'a str,
    pub value: Span<'a>,
}

impl<'a> Document<'a> {
    /// None unless `source` is a valid array or object in UTF-8, nested at most 128 deep.
    pub fn parse(source: &'a [u8]) -> Option<Self> {
        let Scanned { root, index, .. } = scan(source).filter(|parsed| parsed.records == 1)?;
        Some(Self { source: simdutf8::basic::from_utf8(source).ok()?, root, index })
    }

    pub fn root(&self) -> Span<'_> {
        Span { document: self, node: self.root }
    }
}

impl<'a> Span<'a> {
    /// The value as the source spells it.
    pub fn raw(self) -> &'a str {
        &self.document.source[self.range()]
    }

    /// The value's bounds in the source.
    pub fn range(self) -> Range<usize> {
        self.node.start..self.node.end
    }

    pub fn is_array(self) -> bool {
        self.tree().kind(self.node) == ValueKind::Array
    }

    pub fn is_object(self) -> bool {
        self.tree().kind(self.node) == ValueKind::Object
    }

    pub fn is_string(self) -> bool {
        self.tree().kind(self.node) == ValueKind::String
    }

    /// The decoded text of a string. A lone surrogate becomes U+FFFD.
    pub fn as_str(self) -> Option<Cow<'a, str>> {
        self.is_string().then(|| decode(self.raw()))
    }

    /// Whether the value is the string `text`.
    pub fn is(self, text: &str) -> bool {
        self.node.len() <= 6 * text.len() + 2 && self.as_str().is_some_and(|own| own == text)
    }

    /// The member `name`, unless absent or null. Of two with that name the last counts, as in
    /// JavaScript, Python and Go.
    pub fn get(self, name: &str) -> Option<Self> {
        let members = self.tree().children(self.node).take_while(|_| self.is_object());
        let found = members.filter(|member| pointer::is_named(member, name)).last()?;
        Some(self.at(found.value)).filter(|value| value.raw() != "null")
    }

    /// The value at a JSON pointer.
    pub fn pointer(self, path: &str) -> Option<Self> {
        pointer::steps(path)?.try_fold(self, |value, step| {
            if value.is_array() {
                value.elements().nth(pointer::array_index(&step)?)
            } else {
                value.get(&step)
            }
        })
    }

    /// The elements of an array. Other values have none.
    pub fn elements(self) -> impl Iterator<Item = Self> + Clone {
        let children = self.tree().children(self.node).take_while(move |_| self.is_array());
        children.map(move |child| self.at(child.value))
    }

    /// The members of an object. Other values have none.
    pub fn members(self) -> impl Iterator<Item = Member<'a>> {
        self.tree().children(self.node).take_while(move |_| self.is_object()).map(move |member| {
            let key = str::from_utf8(member.key).unwrap_or(r#""""#);
            Member { name: decode(key), key, value: self.at(member.value) }
        })
    }

    /// The members of an object, in the order of their names. Of two with one name, the later stays later.
    pub fn sorted_members(self) -> Vec<Member<'a>> {
        let mut members: Vec<_> = self.members().collect();
        members.sort_by(|a, b| a.name.cmp(&b.name));
        members
    }

    /// The length of [`Self::compact`].
    pub fn compact_len(self) -> usize {
        self.tree().size(self.node, usize::MAX).unwrap_or(self.node.len())
    }

    /// The value's source without the whitespace between tokens.
    pub fn compact(self) -> Vec<u8> {
        let mut compact = Vec::with_capacity(self.node.len());
        self.tree().copy(self.node, usize::MAX, &mut compact);
        compact
    }

    fn tree(self) -> Tree<'a> {
        Tree::new(self.document.source.as_bytes(), &self.document.index)
    }

    fn at(self, node: Node) -> Self {
        Self { node, ..self }
    }
}

fn decode(quoted: &str) -> Cow<'_, str> {
    unescape_str(&quoted[1..quoted.len() - 1])
}
