//! Finds what no reader has claimed in a result.

use std::collections::BTreeSet;
use std::fmt::Write;

use weir_json::splice::quoted;
use weir_json::{Member, Span};

use super::MAX_NAME_BYTES;
use crate::blocks::Block;
use crate::fields::only_member;

/// The smallest extras of a result do not count, up to this size in all.
const ALLOWANCE: usize = 2 * 1024;

/// The same for the entries of MCP's `_meta`, which are meant for the client.
const META_ALLOWANCE: usize = 16 * 1024;

/// A member that the protocol defines is an extra if its value is longer than this.
const MAX_PROTOCOL_BYTES: usize = 128;

/// Serialisers write unset fields as `null`, `""` and the like. An object may have this many for free.
const MAX_UNSET_MEMBERS: usize = 8;

/// What takes the place of a member that a message cannot do without.
const STAND_INS: [(&str, &str); 10] = [
    ("code", "-32603"),
    ("filename", r#""file""#),
    ("jsonrpc", r#""2.0""#),
    ("mimeType", r#""application/octet-stream""#),
    ("mime_type", r#""application/octet-stream""#),
    ("name", r#""unknown""#),
    ("resultType", r#""complete""#),
    ("role", r#""user""#),
    ("tool_name", r#""unknown""#),
    ("uri", r#""weir:media""#),
];

/// A member or an element that is not known to be text, media or protocol.
pub(super) struct Extra<'a> {
    pub(super) pointer: String,
    pub(super) value: Span<'a>,
    pub(super) stand_in: Option<&'static str>,
    /// The member's name, or nothing for an element.
    name: String,
    is_meta: bool,
}

impl<'a> Extra<'a> {
    pub(super) fn block(&self) -> Block<'a> {
        if self.name.len() > MAX_NAME_BYTES {
            // The fingerprint covers this text, so it must not depend on a client's escapes.
            let value = self.value.as_str().map_or(self.value.raw().into(), |it| quoted(&it));
            return Block::with_text(self.value, format!("{{{}:{value}}}", quoted(&self.name)));
        }
        let text = only_member(self.value).and_then(|_| self.value.get("text"));
        Block { label: Some(self.pointer.clone().into()), ..Block::of(text.unwrap_or(self.value)) }
    }

    fn size(&self) -> usize {
        key_bytes(&self.name) + self.value.compact_len()
    }
}

/// The extras in `holder` that count, and the bytes of framing around the `claimed` values.
pub(super) fn find<'a>(
    holder: Span<'a>,
    claimed: &BTreeSet<usize>,
    protocol: &[&str],
) -> (Vec<Extra<'a>>, usize) {
    let mut walk =
        Walk { claimed, protocol, pointer: String::new(), extras: Vec::new(), framing: 0 };
    walk.container(holder, false);
    (beyond_allowance(walk.extras), walk.framing)
}

fn beyond_allowance(mut extras: Vec<Extra<'_>>) -> Vec<Extra<'_>> {
    let mut by_size: Vec<_> = extras.iter().map(Extra::size).zip(0..).collect();
    by_size.sort_unstable();
    let mut counts = vec![false; extras.len()];
    let (mut meta, mut other) = (0, 0);
    for (size, index) in by_size {
        let (total, allowance) = if extras[index].is_meta {
            (&mut meta, META_ALLOWANCE)
        } else {
            (&mut other, ALLOWANCE)
        };
        *total += size;
        counts[index] = *total > allowance;
    }
    let mut counts = counts.into_iter();
    extras.retain(|_| counts.next() == Some(true));
    extras
}

struct Walk<'w, 'a> {
    claimed: &'w BTreeSet<usize>,
    protocol: &'w [&'w str],
    pointer: String,
    extras: Vec<Extra<'a>>,
    framing: usize,
}

impl<'a> Walk<'_, 'a> {
    fn container(&mut self, container: Span<'a>, is_meta: bool) {
        let parent = self.pointer.len();
        for (index, element) in container.elements().enumerate() {
            let _ = write!(self.pointer, "/{index}");
            if self.descend(element, is_meta) {
                self.framing += "{},".len();
            } else {
                self.add(element, "", None, is_meta);
            }
            self.pointer.truncate(parent);
        }

        // Clients reorder members between turns, and a result must stay the same result.
        let members = container.sorted_members();
        let mut unset = 0;
        for (index, Member { name, value, .. }) in members.iter().enumerate() {
            let is_shadowed = members.get(index + 1).is_some_and(|next| next.name == *name);
            let is_protocol = !is_shadowed && self.protocol.contains(&&**name);
            self.pointer.extend(["/", &name.replace('~', "~0").replace('/', "~1")]);
            if self.descend(*value, is_meta) {
                self.framing += key_bytes(name);
            } else if is_protocol && name == "_meta" && value.is_object() && !is_meta {
                self.container(*value, true);
            } else if is_protocol && value.compact_len() <= MAX_PROTOCOL_BYTES {
                self.framing += key_bytes(name) + value.compact_len();
            } else if is_unset(name, *value) && unset < MAX_UNSET_MEMBERS {
                unset += 1;
                self.framing += key_bytes(name) + value.raw().len();
            } else {
                let stand_in = STAND_INS.iter().find(|(it, _)| it == name && !is_shadowed);
                self.add(*value, name, stand_in.map(|&(_, json)| json), is_meta);
            }
            self.pointer.truncate(parent);
        }
    }

    /// Whether `value` is claimed in whole or in part. The rest of a part is searched.
    fn descend(&mut self, value: Span<'a>, is_meta: bool) -> bool {
        let Some(&first) = self.claimed.range(value.range()).next() else { return false };
        if first != value.range().start {
            self.container(value, is_meta);
        }
        true
    }

    fn add(&mut self, value: Span<'a>, name: &str, stand_in: Option<&'static str>, is_meta: bool) {
        let (pointer, name) = (self.pointer.clone(), name.to_owned());
        self.extras.push(Extra { pointer, value, stand_in, name, is_meta });
    }
}

/// The size of a name in its quotes, however a client has escaped it. An element has no name.
fn key_bytes(name: &str) -> usize {
    if name.is_empty() { 0 } else { name.len() + 2 }
}

fn is_unset(name: &str, value: Span<'_>) -> bool {
    key_bytes(name) <= 32 && matches!(value.raw(), "null" | r#""""# | "false" | "0" | "[]" | "{}")
}
