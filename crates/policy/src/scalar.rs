//! Values that check themselves as they are read, so that an error points at the value.

use std::fmt;
use std::time::Duration;

use jiff::civil::Date;
use schemars::JsonSchema;
use serde::de::{self, Deserialize, Deserializer, Visitor};
use weir_settings::ByteSize;

use crate::MIN_CAP_BYTES;

/// A semantic version whose major is 1.
#[derive(Debug, JsonSchema)]
#[schemars(inline, extend("pattern" = r"^1\.[0-9]+\.[0-9]+([-+].+)?$"))]
pub(crate) struct Version(pub(crate) String);

impl<'de> Deserialize<'de> for Version {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        // `1.0` is a number to YAML, and quoting it would only lead to the next error.
        let text = String::deserialize(deserializer).unwrap_or_default();
        match semver::Version::parse(&text).map(|version| version.major) {
            Ok(1) => Ok(Self(text)),
            Ok(major) => Err(de::Error::custom(format_args!(
                "this version of Weir reads format 1, not {major}; write a version that starts with `1.`"
            ))),
            Err(_) => Err(de::Error::custom(
                "this is not a semantic version; write three numbers, such as `1.0.0`",
            )),
        }
    }
}

/// A size of at least 1 KiB.
#[derive(Clone, Copy, Debug, serde::Deserialize, JsonSchema)]
#[serde(try_from = "ByteSize")]
#[schemars(inline, extend("minimum" = MIN_CAP_BYTES))]
pub(crate) struct ByteCap(pub(crate) u64);

impl TryFrom<ByteSize> for ByteCap {
    type Error = String;

    fn try_from(size: ByteSize) -> Result<Self, String> {
        if size.0 < MIN_CAP_BYTES {
            return Err(format!(
                "a cap of {size} is too small; write at least `{}`",
                ByteSize(MIN_CAP_BYTES)
            ));
        }
        Ok(Self(size.0))
    }
}

/// A whole number.
#[derive(Clone, Copy, Debug, JsonSchema)]
#[schemars(inline, extend("minimum" = MIN))]
pub(crate) struct AtLeast<const MIN: u64>(pub(crate) u64);

impl<'de, const MIN: u64> Deserialize<'de> for AtLeast<MIN> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Count;

        impl Visitor<'_> for Count {
            type Value = u64;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a whole number without quotes or separators")
            }

            fn visit_u64<E>(self, count: u64) -> Result<u64, E> {
                Ok(count)
            }
        }

        match deserializer.deserialize_u64(Count)? {
            count if count < MIN => {
                Err(de::Error::custom(format_args!("{count} is too few; write at least {MIN}")))
            }
            count => Ok(Self(count)),
        }
    }
}

/// A JSON pointer (RFC 6901).
#[derive(Debug, serde::Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(inline, extend("format" = "json-pointer"))]
pub(crate) struct Pointer(pub(crate) String);

impl TryFrom<String> for Pointer {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        if !text.is_empty() && !text.starts_with('/') {
            Err(format!(
                "`{text}` is not a JSON pointer; put `/` before each key, as in `/data/results`"
            ))
        } else if text.split('~').skip(1).any(|rest| !rest.starts_with(['0', '1'])) {
            Err(format!(
                "`{text}` is not a JSON pointer; write `~0` for a tilde and `~1` for a slash in a key"
            ))
        } else {
            Ok(Self(text))
        }
    }
}

/// A date, as YYYY-MM-DD.
#[derive(Debug, serde::Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(inline, with = "String", extend("format" = "date"))]
pub(crate) struct IsoDate(pub(crate) Date);

impl TryFrom<String> for IsoDate {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        // jiff would also take a time of day, and drop it.
        let date = text.parse().ok().filter(|date: &Date| date.to_string() == text);
        date.map(Self).ok_or_else(|| {
            format!("`{text}` is not a date; write a day that exists, as YYYY-MM-DD")
        })
    }
}

/// A number of seconds above zero.
#[derive(Clone, Copy, Debug, serde::Deserialize, JsonSchema)]
#[serde(try_from = "f64")]
#[schemars(inline, with = "f64", extend("exclusiveMinimum" = 0))]
pub(crate) struct Seconds(pub(crate) Duration);

impl TryFrom<f64> for Seconds {
    type Error = &'static str;

    fn try_from(seconds: f64) -> Result<Self, Self::Error> {
        let duration =
            Duration::try_from_secs_f64(seconds).ok().filter(|duration| !duration.is_zero());
        duration.map(Self).ok_or("this is no length of time; write a number of seconds above 0")
    }
}

/// A percentage.
#[derive(Clone, Copy, Debug, serde::Deserialize, JsonSchema)]
#[serde(try_from = "f64")]
#[schemars(inline, extend("minimum" = 0, "maximum" = 100))]
pub(crate) struct Percent(pub(crate) f64);

impl TryFrom<f64> for Percent {
    type Error = &'static str;

    fn try_from(percent: f64) -> Result<Self, Self::Error> {
        (0.0..=100.0)
            .contains(&percent)
            .then_some(Self(percent))
            .ok_or("this is no percentage; write a number from 0 to 100")
    }
}
