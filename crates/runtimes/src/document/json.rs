//! JSON with comments and trailing commas.

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{
    CstArray, CstContainerNode, CstInputValue, CstLeafNode, CstNode, CstObject, CstRootNode,
};
use serde_json::{Map, Value};

use super::{ArrayEdit, SyntaxError, array_edits};

/// The parser's defaults take much that no runtime does, such as a missing comma.
const OPTIONS: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_trailing_commas: true,
    allow_loose_object_property_names: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

pub(super) fn parse(text: &str) -> Result<Value, SyntaxError> {
    let root = CstRootNode::parse(text, &OPTIONS)
        .map_err(|error| (error.range().start..error.range().end, error.kind().to_string()))?;
    match root.to_serde_value() {
        None => Ok(Value::Object(Map::new())),
        Some(object @ Value::Object(_)) => Ok(object),
        Some(_) => Err((0..0, "the settings must be an object".into())),
    }
}

pub(super) fn rewrite(text: &str, old: &Value, new: &Value) -> Option<String> {
    let root = CstRootNode::parse(text, &OPTIONS).ok()?;
    update_object(&root.object_value_or_create()?, old.as_object()?, new.as_object()?)?;
    Some(root.to_string())
}

fn update(node: CstNode, old: &Value, new: &Value) -> Option<()> {
    match (old, new) {
        (Value::Object(old), Value::Object(new)) => update_object(&node.as_object()?, old, new),
        (Value::Array(old), Value::Array(new)) => update_array(&node.as_array()?, old, new),
        _ => replace(node, input(new)).map(drop),
    }
}

fn update_object(
    object: &CstObject,
    old: &Map<String, Value>,
    new: &Map<String, Value>,
) -> Option<()> {
    let named = |key: &str| {
        let mut properties = object.properties();
        properties.retain(|property| property.decoded_name().as_deref() == Some(key));
        properties
    };
    for (key, value) in new {
        match old.get(key) {
            None => drop(object.append(key, input(value))),
            // Of two properties with one name, the last counts.
            Some(was) if was != value => update(named(key).pop()?.value()?, was, value)?,
            Some(_) => {}
        }
    }
    for property in old.keys().filter(|key| !new.contains_key(*key)).flat_map(|key| named(key)) {
        property.remove();
    }
    Some(())
}

fn update_array(array: &CstArray, old: &[Value], new: &[Value]) -> Option<()> {
    let element = |index| array.elements().into_iter().nth(index);
    let is_inline = !array.children().iter().any(CstNode::is_newline);
    let is_padded = array.child_at_index(1).is_some_and(|node| node.is_whitespace());
    for edit in array_edits(old, new) {
        match edit {
            ArrayEdit::Insert(index, value) => drop(array.insert(index, input(value))),
            ArrayEdit::Remove(index) => element(index)?.remove(),
            ArrayEdit::Update(index, old, new) => update(element(index)?, old, new)?,
        }
    }
    if is_inline && !array.children().iter().any(CstNode::is_newline) {
        tidy_spaces(array, is_padded);
    }
    Some(())
}

/// Edits of an array on one line leave runs of spaces, and a space after a bracket that had none.
fn tidy_spaces(array: &CstArray, is_padded: bool) {
    for pair in array.children().windows(2) {
        let follows_bracket = pair[0].token_char() == Some('[');
        if let Some(space) = pair[1].as_whitespace() {
            let is_surplus = pair[0].is_whitespace() || (follows_bracket && !is_padded);
            if is_surplus {
                space.set_value(String::new());
            } else if pair[0].is_comma() {
                space.set_value(" ".into());
            }
        }
    }
}

fn replace(node: CstNode, value: CstInputValue) -> Option<CstNode> {
    match node {
        CstNode::Container(CstContainerNode::Array(node)) => node.replace_with(value),
        CstNode::Container(CstContainerNode::Object(node)) => node.replace_with(value),
        CstNode::Leaf(CstLeafNode::BooleanLit(node)) => node.replace_with(value),
        CstNode::Leaf(CstLeafNode::NullKeyword(node)) => node.replace_with(value),
        CstNode::Leaf(CstLeafNode::NumberLit(node)) => node.replace_with(value),
        CstNode::Leaf(CstLeafNode::StringLit(node)) => node.replace_with(value),
        _ => None,
    }
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => CstInputValue::Bool(*flag),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(members) => CstInputValue::Object(
            members.iter().map(|(key, value)| (key.clone(), input(value))).collect(),
        ),
    }
}
