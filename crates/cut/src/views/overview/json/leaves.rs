//! Goes through the strings and scalars of a value in one pass, however deep they lie.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use crate::text::window::find_either;

/// Deeper leaves share the paths of those at this depth.
const MAX_DEPTH: usize = 8;

/// A hash of the keys from an item down to a value. It is the same in every item of a list.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct FieldPath(u64);

impl FieldPath {
    pub(super) fn member(self, key: &[u8]) -> Self {
        Self(self.0.rotate_left(17) ^ FxBuildHasher.hash_one(key))
    }
}

#[derive(Clone, Copy)]
pub(super) struct Leaf<'a> {
    pub(super) path: FieldPath,
    /// The nearest key above the leaf, without its quotes.
    pub(super) key: &'a [u8],
    /// The value as the source spells it, without its quotes.
    pub(super) text: &'a [u8],
}

pub(super) struct Leaves<'a> {
    rest: &'a [u8],
    /// The path and the key of the next leaf, and of each container around it.
    current: (FieldPath, &'a [u8]),
    parents: [(FieldPath, &'a [u8]); MAX_DEPTH],
    depth: usize,
    /// The value is a row, whose cells are told apart by their places.
    is_row: bool,
}

impl<'a> Leaves<'a> {
    /// `json` is one valid value, which stands at `path` under `key`.
    pub(super) fn new(json: &'a [u8], path: FieldPath, key: &'a [u8]) -> Self {
        let current = (path, key);
        Self { rest: json, current, parents: [current; MAX_DEPTH], depth: 0, is_row: false }
    }

    pub(super) fn of_item(json: &'a [u8]) -> Self {
        Self { is_row: json.starts_with(b"["), ..Self::new(json, FieldPath::default(), b"") }
    }

    fn parent(&mut self) -> &mut (FieldPath, &'a [u8]) {
        &mut self.parents[self.depth.min(MAX_DEPTH - 1)]
    }

    fn leaf(&self, text: &'a [u8]) -> Leaf<'a> {
        Leaf { path: self.current.0, key: self.current.1, text }
    }

    #[inline]
    fn take_string(&mut self) -> Option<&'a [u8]> {
        let (rest, mut end) = (self.rest, 1);
        loop {
            end += find_either(b'"', b'\\', rest, end)?;
            if rest[end] == b'"' {
                self.rest = rest[end + 1..].trim_ascii_start();
                return Some(&rest[1..end]);
            }
            end += 2;
        }
    }
}

impl<'a> Iterator for Leaves<'a> {
    type Item = Leaf<'a>;

    #[inline]
    fn next(&mut self) -> Option<Leaf<'a>> {
        loop {
            match *self.rest.first()? {
                b'"' => {
                    let text = self.take_string()?;
                    if !self.rest.starts_with(b":") {
                        return Some(self.leaf(text));
                    }
                    self.current = (self.parent().0.member(text), text);
                }
                b'{' | b'[' => {
                    self.depth += 1;
                    *self.parent() = self.current;
                }
                b'}' | b']' => {
                    self.current = *self.parent();
                    self.depth = self.depth.saturating_sub(1);
                }
                b',' if self.is_row && self.depth == 1 => {
                    self.current.0.0 = self.current.0.0.wrapping_add(1);
                }
                b',' | ..=b' ' => {}
                _ => {
                    let is_end = |byte: &u8| matches!(byte, b',' | b'}' | b']' | ..=b' ');
                    let len = self.rest.iter().position(is_end).unwrap_or(self.rest.len());
                    let text;
                    (text, self.rest) = self.rest.split_at(len);
                    return Some(self.leaf(text));
                }
            }
            self.rest = &self.rest[1..];
        }
    }
}

/// `json` without the quotes around it, if it is a string or a key.
pub(super) fn unquoted(json: &[u8]) -> &[u8] {
    if let [b'"', inside @ .., b'"'] = json { inside } else { json }
}
