//! Settings that are one word out of a fixed set.

use std::borrow::Cow;
use std::fmt;
use std::str::FromStr;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use weir_settings::printable;

/// A word that a setting does not know.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("unknown {setting} `{}`; write `{}`", printable(.found), .known.join("` or `"))]
pub struct UnknownKeyword {
    setting: &'static str,
    found: String,
    known: &'static [&'static str],
}

/// Defines an enum whose variants are read in any case and written in lower case. The JSON
/// Schema names it after the enum, unless `schema` gives another name.
macro_rules! keywords {
    ($(#[$doc:meta])* $vis:vis enum $name:ident as $setting:literal $(, schema $schema:literal)? {
        $($(#[$variant_doc:meta])* $variant:ident = $word:literal,)+
    }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        $vis enum $name {
            $($(#[$variant_doc])* $variant,)+
        }

        impl $name {
            /// The keyword as a policy spells it.
            $vis fn as_str(self) -> &'static str {
                match self {
                    $(Self::$variant => $word,)+
                }
            }
        }

        impl FromStr for $name {
            type Err = UnknownKeyword;

            fn from_str(text: &str) -> Result<Self, UnknownKeyword> {
                match text.trim().to_ascii_lowercase().as_str() {
                    $($word => Ok(Self::$variant),)+
                    _ => Err(UnknownKeyword { setting: $setting, found: text.to_owned(), known: &[$($word),+] }),
                }
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(self.as_str())
            }
        }

        impl Serialize for $name {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.serialize_str(self.as_str())
            }
        }

        impl<'de> Deserialize<'de> for $name {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                String::deserialize(deserializer)?.parse().map_err(de::Error::custom)
            }
        }

        impl JsonSchema for $name {
            fn schema_name() -> Cow<'static, str> {
                [$($schema,)? stringify!($name)][0].into()
            }

            fn json_schema(_: &mut SchemaGenerator) -> Schema {
                json_schema!({"type": "string", "enum": [$($word),+]})
            }
        }
    };
}

keywords! {
    /// How far a policy is applied.
    pub enum Mode as "mode" {
        /// Results are only counted.
        Off = "off",
        /// Decisions are recorded, but no result is changed or stored.
        Observe = "observe",
        /// Results are held to their caps.
        Enforce = "enforce",
    }
}

keywords! {
    /// Which part of a result its first page shows.
    pub enum ViewName as "view", schema "View" {
        /// The content decides.
        Auto = "auto",
        /// An exact prefix.
        Head = "head",
        /// An exact suffix.
        Tail = "tail",
        /// The lines that explain the outcome.
        Evidence = "evidence",
        /// The best page for a model: what the kind of result and the hints call for.
        Overview = "overview",
    }
}

impl ViewName {
    /// Whether the view cuts a result as text, even if the result is JSON.
    pub fn reads_as_text(self) -> bool {
        matches!(self, Self::Head | Self::Tail | Self::Evidence)
    }
}

keywords! {
    pub(crate) enum Kind as "kind" {
        ToolResultBudget = "fak/tool-result-budget",
    }
}

keywords! {
    pub(crate) enum Unshapable as "strategy" {
        MicroContext = "micro_context",
    }
}

keywords! {
    /// What a contract's argument counts.
    pub enum Dimension as "dimension" {
        /// Rows, hits or other items.
        Items = "items",
        /// Bytes or characters.
        Bytes = "bytes",
        /// Lines of text.
        Lines = "lines",
    }
}

keywords! {
    /// How the tasks of a plan may relate.
    pub enum Strategy as "strategy" {
        /// No task depends on another.
        Parallel = "parallel",
        /// Tasks run one at a time.
        Sequential = "sequential",
        /// Tasks run as their dependencies allow.
        Hybrid = "hybrid",
    }
}

keywords! {
    /// Which tokens a sub-agent is charged.
    pub(crate) enum Count as "count" {
        /// Output tokens only.
        Output = "output",
        /// Input and output tokens.
        Total = "total",
    }
}
