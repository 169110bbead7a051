//! A file's tree, with the position of every key and value.

use std::fmt;

use serde::de::{Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};
use serde::ser::{self, Serialize, Serializer};
use serde_saphyr::{Location, Spanned};

use crate::MAX_INTEGER;
use crate::diagnostic::Span;

pub(crate) struct Node {
    pub(crate) value: Value,
    pub(crate) span: Span,
}

pub(crate) enum Value {
    Null,
    Bool(bool),
    Integer(i64),
    /// An integer above 2^53, which no type may read: its neighbour would have the same digest.
    Inexact,
    Fraction(f64),
    Text(String),
    List(Vec<Node>),
    Mapping(Vec<Entry>),
}

pub(crate) struct Entry {
    pub(crate) key: String,
    pub(crate) key_span: Span,
    pub(crate) value: Node,
}

impl Value {
    fn integer(value: impl TryInto<i64>) -> Self {
        let exact = value.try_into().ok().filter(|value| value.unsigned_abs() <= MAX_INTEGER);
        exact.map_or(Self::Inexact, Self::Integer)
    }
}

impl From<Location> for Span {
    fn from(location: Location) -> Self {
        let at_least_one = |n| usize::try_from(n).unwrap_or(1).max(1);
        Self {
            line: at_least_one(location.line()),
            column: at_least_one(location.column()),
            width: usize::try_from(location.span().len()).unwrap_or(0),
        }
    }
}

impl<'de> Deserialize<'de> for Node {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let Spanned { value, defined, .. } = Spanned::deserialize(deserializer)?;
        Ok(Self { value, span: defined.into() })
    }
}

impl<'de> Deserialize<'de> for Value {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(ValueVisitor)
    }
}

struct ValueVisitor;

impl<'de> Visitor<'de> for ValueVisitor {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a value that JSON can hold")
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_none<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_bool<E>(self, value: bool) -> Result<Value, E> {
        Ok(Value::Bool(value))
    }

    fn visit_i64<E>(self, value: i64) -> Result<Value, E> {
        Ok(Value::integer(value))
    }

    fn visit_u64<E>(self, value: u64) -> Result<Value, E> {
        Ok(Value::integer(value))
    }

    fn visit_i128<E>(self, value: i128) -> Result<Value, E> {
        Ok(Value::integer(value))
    }

    fn visit_u128<E>(self, value: u128) -> Result<Value, E> {
        Ok(Value::integer(value))
    }

    /// Canonical JSON writes `100.0` as `100`. They share a digest, so they must share a meaning.
    #[expect(
        clippy::cast_possible_truncation,
        reason = "the value is whole, and saturates to `Inexact`"
    )]
    fn visit_f64<E>(self, value: f64) -> Result<Value, E> {
        Ok(if value.fract() == 0.0 { Value::integer(value as i64) } else { Value::Fraction(value) })
    }

    fn visit_str<E>(self, value: &str) -> Result<Value, E> {
        Ok(Value::Text(value.to_owned()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut seq: A) -> Result<Value, A::Error> {
        std::iter::from_fn(|| seq.next_element().transpose())
            .collect::<Result<_, _>>()
            .map(Value::List)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Value, A::Error> {
        let mut entries = Vec::new();
        while let Some((key, mut value)) = map.next_entry::<Spanned<String>, Node>()? {
            let key_span = key.defined.into();
            if matches!(value.value, Value::Null) {
                // An omitted value has no text of its own to point at.
                value.span = key_span;
            }
            entries.push(Entry { key: key.value, key_span, value });
        }
        Ok(Value::Mapping(entries))
    }
}

impl Serialize for Node {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match &self.value {
            Value::Null => serializer.serialize_unit(),
            Value::Bool(value) => value.serialize(serializer),
            Value::Integer(value) => value.serialize(serializer),
            Value::Inexact => Err(ser::Error::custom("an integer is above 2^53")),
            Value::Fraction(value) => value.serialize(serializer),
            Value::Text(value) => value.serialize(serializer),
            Value::List(items) => items.serialize(serializer),
            Value::Mapping(entries) => {
                serializer.collect_map(entries.iter().map(|entry| (&entry.key, &entry.value)))
            }
        }
    }
}
