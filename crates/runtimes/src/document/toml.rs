//! Reads and rewrites a TOML file, and keeps its comments and its order.

use serde_json::{Map, Value};
use toml_edit::{Array, ArrayOfTables, DocumentMut, InlineTable, Item, Table, TableLike};

use super::{ArrayEdit, SyntaxError, array_edits};

type Members = Map<String, Value>;

pub(super) fn parse(text: &str) -> Result<Value, SyntaxError> {
    let document = text
        .parse::<DocumentMut>()
        .map_err(|error| (error.span().unwrap_or_default(), error.message().to_owned()))?;
    Ok(read_table(document.as_table()))
}

fn read_table(table: &dyn TableLike) -> Value {
    let read = |item: &Item| match item {
        Item::None => Value::Null,
        Item::Value(value) => read_value(value),
        Item::Table(table) => read_table(table),
        Item::ArrayOfTables(tables) => tables.iter().map(|table| read_table(table)).collect(),
    };
    table.iter().map(|(key, item)| (key, read(item))).collect()
}

fn read_value(value: &toml_edit::Value) -> Value {
    match value {
        toml_edit::Value::String(text) => text.value().as_str().into(),
        toml_edit::Value::Integer(number) => (*number.value()).into(),
        toml_edit::Value::Float(number) => (*number.value()).into(),
        toml_edit::Value::Boolean(flag) => (*flag.value()).into(),
        toml_edit::Value::Datetime(time) => time.value().to_string().into(),
        toml_edit::Value::Array(items) => items.iter().map(read_value).collect(),
        toml_edit::Value::InlineTable(table) => read_table(table),
    }
}

pub(super) fn rewrite(text: &str, old: &Value, new: &Value) -> Option<String> {
    let mut document = text.parse::<DocumentMut>().ok()?;
    update_table(document.as_table_mut(), old.as_object()?, new.as_object()?, item)?;
    let rewritten = document.to_string();
    // `toml_edit` ends every line with a line feed alone.
    let is_crlf = text.split_once('\n').is_some_and(|(line, _)| line.ends_with('\r'));
    Some(if is_crlf { rewritten.replace("\r\n", "\n").replace('\n', "\r\n") } else { rewritten })
}

/// `spell` writes a new member in the style that `table` allows.
fn update_table(
    table: &mut dyn TableLike,
    old: &Members,
    new: &Members,
    spell: fn(&Value) -> Option<Item>,
) -> Option<()> {
    for key in old.keys().filter(|key| !new.contains_key(*key)) {
        table.remove(key);
    }
    for (key, value) in new {
        match old.get(key) {
            None => drop(table.insert(key, spell(value)?)),
            Some(was) if was != value => update_item(table.get_mut(key)?, was, value)?,
            Some(_) => {}
        }
    }
    Some(())
}

fn update_item(slot: &mut Item, old: &Value, new: &Value) -> Option<()> {
    match (slot, old, new) {
        (Item::Value(value), ..) => update_value(value, old, new),
        (Item::Table(table), Value::Object(old), Value::Object(new)) => {
            // A table with no header of its own would vanish with its last member.
            table.set_implicit(table.is_implicit() && !new.is_empty());
            update_table(table, old, new, item)
        }
        (Item::ArrayOfTables(tables), Value::Array(old), Value::Array(new)) if !new.is_empty() => {
            update_tables(tables, old, new)
        }
        (slot, ..) => item(new).map(|item| *slot = item),
    }
}

fn update_tables(tables: &mut ArrayOfTables, old: &[Value], new: &[Value]) -> Option<()> {
    let mut list: Vec<Table> = std::mem::take(tables).into_iter().collect();
    for edit in array_edits(old, new) {
        match edit {
            ArrayEdit::Insert(index, value) => list.insert(index, table(value.as_object()?)?),
            ArrayEdit::Remove(index) => drop(list.remove(index)),
            ArrayEdit::Update(index, old, new) => {
                update_table(&mut list[index], old.as_object()?, new.as_object()?, item)?;
            }
        }
    }
    tables.extend(list);
    Some(())
}

fn update_value(slot: &mut toml_edit::Value, old: &Value, new: &Value) -> Option<()> {
    match (slot, old, new) {
        (toml_edit::Value::InlineTable(table), Value::Object(old), Value::Object(new)) => {
            update_table(table, old, new, |value| inline(value).map(Item::Value))
        }
        (toml_edit::Value::Array(array), Value::Array(old), Value::Array(new)) => {
            update_array(array, old, new)
        }
        (slot, ..) => {
            let decor = slot.decor().clone();
            *slot = inline(new)?;
            *slot.decor_mut() = decor;
            Some(())
        }
    }
}

fn update_array(array: &mut Array, old: &[Value], new: &[Value]) -> Option<()> {
    // The first element of an array on one line has no space before it, wherever it moves.
    let respace_first = |array: &mut Array, from: &str| {
        let Some(decor) = array.get_mut(0).map(toml_edit::Value::decor_mut) else { return };
        if decor.prefix().and_then(|prefix| prefix.as_str()) == Some(from) {
            *decor = toml_edit::Decor::default();
        }
    };
    for edit in array_edits(old, new) {
        match edit {
            ArrayEdit::Insert(index, value) => {
                respace_first(array, "");
                array.insert_formatted(index, inline(value)?);
            }
            ArrayEdit::Remove(index) => {
                array.remove(index);
                if index == 0 {
                    respace_first(array, " ");
                }
            }
            ArrayEdit::Update(index, old, new) => update_value(array.get_mut(index)?, old, new)?,
        }
    }
    Some(())
}

/// `value` with a header for each table in it. TOML has no null.
fn item(value: &Value) -> Option<Item> {
    match value {
        Value::Object(members) => table(members).map(Item::Table),
        Value::Array(items) if !items.is_empty() && items.iter().all(Value::is_object) => {
            let tables = items.iter().map(|item| table(item.as_object()?));
            tables.collect::<Option<_>>().map(Item::ArrayOfTables)
        }
        _ => inline(value).map(Item::Value),
    }
}

fn table(members: &Members) -> Option<Table> {
    let items = members.iter().map(|(key, value)| Some((key, item(value)?)));
    let mut table: Table = items.collect::<Option<_>>()?;
    table.set_implicit(!members.is_empty());
    Some(table)
}

fn inline(value: &Value) -> Option<toml_edit::Value> {
    Some(match value {
        Value::Null => return None,
        Value::Bool(flag) => (*flag).into(),
        Value::Number(number) => {
            number.as_i64().map(Into::into).or_else(|| number.as_f64().map(Into::into))?
        }
        Value::String(text) => text.into(),
        Value::Array(items) => items.iter().map(inline).collect::<Option<Array>>()?.into(),
        Value::Object(members) => {
            let values = members.iter().map(|(key, value)| Some((key, inline(value)?)));
            values.collect::<Option<InlineTable>>()?.into()
        }
    })
}
