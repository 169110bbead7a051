//! A large string at any place in a result is bounded in what goes on, and is stored.

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

use crate::formats::{CAP, Format, samples};

/// Names that mean something somewhere in a result, and one that means nothing.
const NAMES: [&str; 24] = [
    "_meta",
    "annotations",
    "blob",
    "cache_control",
    "citations",
    "content",
    "context",
    "data",
    "error",
    "file_data",
    "image_url",
    "mimeType",
    "name",
    "novel",
    "outcome",
    "output",
    "parts",
    "resource",
    "source",
    "text",
    "title",
    "toolResult",
    "uri",
    "url",
];

/// A result is paired with its call by these members of its holder, or is no result without them.
const IDENTITY: [&str; 7] =
    ["/call_id", "/id", "/role", "/toolUseId", "/tool_call_id", "/tool_use_id", "/type"];

#[derive(Clone, Debug)]
enum Change {
    Replace,
    /// Adds a member of this name to an object, or an element to an array.
    Add(&'static str),
    /// Makes the string the name of a new member, or of an object's first.
    Name {
        renames: bool,
    },
}

/// Just over the largest allowance, which is that of `_meta`.
fn large() -> String {
    "The river rose. ".repeat(1100)
}

fn pointers(value: &Value, pointer: &str) -> Vec<String> {
    let children: Vec<_> = match value {
        Value::Array(items) => {
            items.iter().enumerate().map(|(at, it)| (at.to_string(), it)).collect()
        }
        Value::Object(members) => members.iter().map(|(name, it)| (name.clone(), it)).collect(),
        _ => Vec::new(),
    };
    let below =
        children.into_iter().flat_map(|(step, it)| pointers(it, &format!("{pointer}/{step}")));
    below.chain([pointer.to_owned()]).collect()
}

/// Puts `value` at `pointer`, and checks what becomes of it.
fn check(format: Format, mut holder: Value, pointer: &str, change: &Change, value: Value) {
    if IDENTITY.contains(&pointer) {
        return;
    }
    let (before, is_root) = (holder.to_string().len(), pointer.is_empty());
    match (change, holder.pointer_mut(pointer).expect("the pointer is the sample's")) {
        (Change::Add(name), Value::Object(members)) => {
            members.insert((*name).to_owned(), value);
        }
        (Change::Name { renames }, Value::Object(members)) => {
            let first = members.keys().next().filter(|_| *renames && !is_root).cloned();
            let value = first.and_then(|first| members.remove(&first));
            members.insert(large(), value.unwrap_or(json!(1)));
        }
        (Change::Add(_), Value::Array(items)) => items.push(value),
        _ if is_root => return,
        (_, place) => *place = value,
    }

    let place = format!("{format:?} {pointer} {change:?}");
    let held = format.hold(&holder).expect(&place);
    assert!(held.forwarded.len() <= before + CAP, "{place}: {} bytes go on", held.forwarded.len());
    assert!(serde_json::from_str::<Value>(&held.forwarded).is_ok(), "{place}: {}", held.forwarded);
    assert!(held.stored.contains(&large()), "{place}: the string is lost");
}

#[test]
fn a_large_string_is_bounded_as_each_value_and_in_each_container() {
    for (format, holder) in samples() {
        let held = format.hold(&holder).unwrap();
        assert!(held.readable < 200, "{holder}");
        for pointer in pointers(&holder, "") {
            for change in [Change::Replace, Change::Add("novel"), Change::Name { renames: true }] {
                check(format, holder.clone(), &pointer, &change, large().into());
            }
        }
    }
}

fn changes() -> impl Strategy<Value = Change> {
    prop_oneof![
        1 => Just(Change::Replace),
        4 => select(&NAMES[..]).prop_map(Change::Add),
        1 => any::<bool>().prop_map(|renames| Change::Name { renames }),
    ]
}

proptest! {
    #![proptest_config(Config {
        cases: 400,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn a_large_string_is_bounded_at_any_place_and_depth(
        (format, holder) in select(samples()),
        place: Index,
        change in changes(),
        wrappers in prop::collection::vec(prop::option::of(select(&NAMES[..])), 0..4),
    ) {
        let pointer = place.get(&pointers(&holder, "")).clone();
        let wrap = |value, name: Option<&str>| match name {
            Some(name) => Value::Object([(name.to_owned(), value)].into_iter().collect()),
            None => Value::Array(vec![value]),
        };
        check(format, holder, &pointer, &change, wrappers.into_iter().fold(large().into(), wrap));
    }
}
