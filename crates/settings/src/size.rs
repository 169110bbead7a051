//! Sizes in bytes, as people write them.

use std::borrow::Cow;
use std::fmt;
use std::str::FromStr;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::{self, Deserialize, Deserializer, Visitor};

use crate::MAX_INTEGER;
use crate::printable::printable;

/// Largest first, which is the order that display tries them in.
const UNITS: [(&str, u64); 7] = [
    ("GiB", 1 << 30),
    ("GB", 1_000_000_000),
    ("MiB", 1 << 20),
    ("MB", 1_000_000),
    ("KiB", 1 << 10),
    ("kB", 1000),
    ("B", 1),
];

/// A number of bytes: `16384`, `16KiB` or `1.5 mb`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ByteSize(pub u64);

/// Text that is not a [`ByteSize`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum InvalidSize {
    #[error("`{}` is not a size; write digits and a unit with no sign or separator, such as `16KiB` or `1.5MB`", printable(.0))]
    Malformed(String),
    /// The unit is unknown, or ambiguous as `K` is.
    #[error(
        "unknown unit `{0}`; use B, KiB, MiB or GiB (powers of 1024), or kB, MB or GB (powers of 1000)"
    )]
    Unit(String),
    #[error(
        "a size in bytes cannot have a fraction; write a whole number, or add a unit such as `KiB`"
    )]
    Fraction,
    #[error("this size is too large; write at most 2^53 bytes")]
    TooLarge,
}

impl FromStr for ByteSize {
    type Err = InvalidSize;

    fn from_str(text: &str) -> Result<Self, InvalidSize> {
        let trimmed = text.trim();
        let (number, unit) = trimmed.split_at(trimmed.trim_end_matches(char::is_alphabetic).len());
        let number = number.trim_end();
        let (whole, fraction) = number.split_once('.').unwrap_or((number, "0"));
        if [whole, fraction]
            .iter()
            .any(|part| part.is_empty() || !part.bytes().all(|b| b.is_ascii_digit()))
        {
            return Err(InvalidSize::Malformed(text.to_owned()));
        }
        let scale = match UNITS.iter().find(|(name, _)| name.eq_ignore_ascii_case(unit)) {
            Some(&(_, scale)) => scale,
            None if unit.is_empty() => 1,
            None => return Err(InvalidSize::Unit(unit.to_owned())),
        };
        if scale == 1 && number.contains('.') {
            return Err(InvalidSize::Fraction);
        }
        // Long multiplication from the last digit is exact for any length, and rounds down.
        let part = fraction
            .bytes()
            .rev()
            .fold(0, |carry, digit| (u64::from(digit - b'0') * scale + carry) / 10);
        let bytes =
            whole.parse::<u64>().ok().and_then(|whole| whole.checked_mul(scale)?.checked_add(part));
        bytes.filter(|&bytes| bytes <= MAX_INTEGER).map(Self).ok_or(InvalidSize::TooLarge)
    }
}

/// Writes the size exactly, in the largest unit that divides it.
impl fmt::Display for ByteSize {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let unit =
            UNITS.into_iter().find(|&(_, scale)| self.0 >= scale && self.0.is_multiple_of(scale));
        let (name, scale) = unit.unwrap_or(("B", 1));
        f.pad(&format!("{} {name}", self.0 / scale))
    }
}

impl<'de> Deserialize<'de> for ByteSize {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Size;

        impl Visitor<'_> for Size {
            type Value = ByteSize;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a size such as `16384` or `16KiB`")
            }

            fn visit_u64<E>(self, bytes: u64) -> Result<ByteSize, E> {
                Ok(ByteSize(bytes))
            }

            fn visit_str<E: de::Error>(self, text: &str) -> Result<ByteSize, E> {
                text.parse().map_err(E::custom)
            }
        }

        deserializer.deserialize_any(Size)
    }
}

impl JsonSchema for ByteSize {
    fn schema_name() -> Cow<'static, str> {
        "Size".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({
            "description": "Bytes, as an integer or with a unit: B, KiB, MiB, GiB, kB, MB or GB.",
            "type": ["integer", "string"],
            "minimum": 0,
            "maximum": MAX_INTEGER,
            "pattern": r"^[0-9]+( *[Bb]?|(\.[0-9]+)? *[KkMmGg][Ii]?[Bb])$",
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_units_in_any_case() {
        let cases = [
            ("0", 0),
            ("512 B", 512),
            ("16KiB", 16_384),
            (" 16 kib ", 16_384),
            ("16\u{a0}KB", 16_000),
            ("1.5MiB", 1_572_864),
            ("1.1KiB", 1126),
            ("4.35MB", 4_350_000),
            ("4GiB", 4 << 30),
        ];
        for (text, bytes) in cases {
            assert_eq!(text.parse(), Ok(ByteSize(bytes)), "{text}");
        }
    }

    #[test]
    fn refuses_to_guess() {
        for text in ["", "KiB", "-1", "1,5MiB", "16,384", "1.", "1.2.3kB"] {
            assert_eq!(text.parse::<ByteSize>(), Err(InvalidSize::Malformed(text.into())));
        }
        assert_eq!("16K".parse::<ByteSize>(), Err(InvalidSize::Unit("K".into())));
        assert_eq!("16.000".parse::<ByteSize>(), Err(InvalidSize::Fraction));
        assert_eq!("99999999999GiB".parse::<ByteSize>(), Err(InvalidSize::TooLarge));
    }

    #[test]
    fn displays_exactly() {
        for (bytes, text) in
            [(0, "0 B"), (1025, "1025 B"), (16_384, "16 KiB"), (2000, "2 kB"), (5 << 20, "5 MiB")]
        {
            assert_eq!(ByteSize(bytes).to_string(), text);
            assert_eq!(text.parse(), Ok(ByteSize(bytes)));
        }
    }
}
