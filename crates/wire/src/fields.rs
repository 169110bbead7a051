//! Lenient readers for the members of a message. A member of the wrong type counts as absent.

use std::borrow::Cow;

use weir_json::Span;

/// The elements of a list. A lone object counts as a list of one, as it does for Gemini and JSON-RPC.
pub(crate) fn each(list: Option<Span<'_>>) -> impl Iterator<Item = Span<'_>> + Clone {
    list.into_iter().flat_map(|list| list.elements().chain(list.is_object().then_some(list)))
}

pub(crate) fn elements(array: Option<Span<'_>>) -> impl Iterator<Item = Span<'_>> {
    array.into_iter().flat_map(Span::elements)
}

pub(crate) fn is_true(value: Option<Span<'_>>) -> bool {
    value.is_some_and(|value| value.raw() == "true")
}

pub(crate) fn has_type(object: Span<'_>, name: &str) -> bool {
    object.get("type").is_some_and(|kind| kind.is(name))
}

/// The member `name`, if it is a string and not empty.
pub(crate) fn text<'a>(object: Span<'a>, name: &str) -> Option<Cow<'a, str>> {
    object.get(name)?.as_str().filter(|text| !text.is_empty())
}

/// Gemini takes each key in either of two spellings.
pub(crate) fn either<'a>(object: Span<'a>, camel: &str, snake: &str) -> Option<Span<'a>> {
    object.get(camel).or_else(|| object.get(snake))
}

/// The value in an object of exactly one member.
pub(crate) fn only_member(object: Span<'_>) -> Option<Span<'_>> {
    let mut members = object.members();
    members.next().filter(|_| members.next().is_none()).map(|only| only.value)
}
