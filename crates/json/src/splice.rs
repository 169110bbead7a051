//! Changes some of a JSON value, and keeps the spelling of the rest.

use std::ops::Range;

use crate::span::Span;

/// A range of bytes, and the text that replaces them.
pub type Edit = (Range<usize>, String);

/// `text` as a JSON string.
pub fn quoted(text: &str) -> String {
    serde_json::to_string(text).expect("any text is a JSON string")
}

/// An array of values that are JSON already.
pub fn array<T: AsRef<str>>(elements: impl IntoIterator<Item = T>) -> String {
    enclosed('[', elements, ']')
}

pub fn object<T: AsRef<str>>(members: impl IntoIterator<Item = T>) -> String {
    enclosed('{', members, '}')
}

fn enclosed<T: AsRef<str>>(open: char, parts: impl IntoIterator<Item = T>, close: char) -> String {
    let mut json = String::from(open);
    for (index, part) in parts.into_iter().enumerate() {
        json.extend([if index == 0 { "" } else { "," }, part.as_ref()]);
    }
    json.push(close);
    json
}

/// `original` with each named member set to the given JSON, or removed where none is given. A member
/// keeps its place, and a new one comes last.
pub fn with_members(original: Span<'_>, changes: &[(&str, Option<&str>)]) -> String {
    let mut unused: Vec<_> = changes.to_vec();
    let mut members = Vec::new();
    for member in original.members() {
        let value = if changes.iter().any(|(name, _)| member.name == *name) {
            // A second member of the same name would undo the change, so it goes.
            let first = unused.iter().position(|(name, _)| member.name == *name);
            first.and_then(|at| unused.remove(at).1)
        } else {
            Some(member.value.raw())
        };
        members.extend(value.map(|value| format!("{}:{value}", member.key)));
    }
    members.extend(
        unused.iter().filter_map(|&(name, value)| Some(format!("{}:{}", quoted(name), value?))),
    );
    object(members)
}

/// `outer` with `json` in place of the value `inner` inside it.
pub fn replaced(outer: Span<'_>, inner: Span<'_>, json: &str) -> String {
    let (text, start) = (outer.raw(), outer.range().start);
    [&text[..inner.range().start - start], json, &text[inner.range().end - start..]].concat()
}

/// The edit that sets one member of `object` to `json`, and leaves every other byte alone.
pub fn set_member(object: Span<'_>, name: &str, json: &str) -> Edit {
    if let Some(member) = object.members().filter(|member| member.name == name).last() {
        return (member.value.range(), json.to_owned());
    }
    let end = object.range().end - 1;
    let comma = if object.members().next().is_some() { "," } else { "" };
    (end..end, format!("{comma}{}:{json}", quoted(name)))
}

/// `source` with each range replaced. The ranges must not overlap.
pub fn edited(source: &[u8], mut edits: Vec<Edit>) -> Vec<u8> {
    edits.sort_by_key(|(range, _)| range.start);
    let size =
        edits.iter().fold(source.len(), |size, (range, text)| size + text.len() - range.len());
    let (mut edited, mut copied) = (Vec::with_capacity(size), 0);
    for (range, text) in edits {
        edited.extend_from_slice(&source[copied..range.start]);
        edited.extend_from_slice(text.as_bytes());
        copied = range.end;
    }
    edited.extend_from_slice(&source[copied..]);
    edited
}

/// `object` without the members of these `names`.
pub fn without(object: Span<'_>, names: &[&str]) -> String {
    with_members(object, &names.iter().map(|&name| (name, None)).collect::<Vec<_>>())
}
