//! Keeps a session's document short and quick to write, since each change rewrites all of it.

use std::ops::{Deref, DerefMut};
use std::sync::OnceLock;
use std::time::Duration;

use serde::ser::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::value::{RawValue, to_raw_value};

/// A value that keeps its JSON until it is next changed.
#[derive(Clone, Debug, Default)]
pub(crate) struct Memoized<T> {
    value: T,
    json: OnceLock<Box<RawValue>>,
}

impl<T> From<T> for Memoized<T> {
    fn from(value: T) -> Self {
        Self { value, json: OnceLock::new() }
    }
}

impl<T> Deref for Memoized<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

impl<T> DerefMut for Memoized<T> {
    fn deref_mut(&mut self) -> &mut T {
        self.json.take();
        &mut self.value
    }
}

impl<T: Serialize> Serialize for Memoized<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if let Some(json) = self.json.get() {
            return json.serialize(serializer);
        }
        let json = to_raw_value(&self.value).map_err(S::Error::custom)?;
        self.json.get_or_init(|| json).serialize(serializer)
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Memoized<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        T::deserialize(deserializer).map(Self::from)
    }
}

/// Whether a field can be left out, because every release reads a missing one as its default.
pub(crate) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// Writes `[secs, nanos]`, which serde reads as it does its own, longer form of a duration.
pub(crate) fn as_pair<S: Serializer>(time: &Duration, serializer: S) -> Result<S::Ok, S::Error> {
    (time.as_secs(), time.subsec_nanos()).serialize(serializer)
}

#[expect(clippy::ref_option, reason = "serde passes a reference to the field")]
pub(crate) fn as_optional_pair<S: Serializer>(
    time: &Option<Duration>,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    time.map(|time| (time.as_secs(), time.subsec_nanos())).serialize(serializer)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_change_reaches_the_json() {
        let mut list: Memoized<Vec<u8>> = serde_json::from_str("[1]").unwrap();
        assert_eq!(serde_json::to_string(&list).unwrap(), "[1]");
        list.push(2);
        assert_eq!(serde_json::to_string(&list).unwrap(), "[1,2]");
    }
}
