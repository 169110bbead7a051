//! Values that must never reach a message, and the places they are read from.

use std::env::{self, VarError};
use std::path::Path;
use std::{fmt, fs};

use http::HeaderValue;
use serde::de::value::MapAccessDeserializer;
use serde::de::{self, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use weir_settings::{Diagnostic, Place};

use super::path::FilePath;

pub(super) enum Secret {
    Inline(String),
    Env(String),
    File(FilePath),
}

impl Secret {
    pub(super) fn file(&self) -> Option<&FilePath> {
        if let Self::File(path) = self { Some(path) } else { None }
    }

    /// Reads the value, which is written at `place`, in the form that a header would carry it.
    pub(super) fn read(&self, dir: &Path, place: Place<'_>) -> Result<HeaderValue, Diagnostic> {
        let (source, text) = match self {
            Self::Inline(text) => ("this value".to_owned(), Ok(text.clone())),
            Self::Env(name) => (format!("the environment variable `{name}`"), read_env(name)),
            Self::File(path) => {
                let path = path.resolve(dir);
                (
                    format!("the file {}", path.display()),
                    fs::read_to_string(path).map_err(|error| error.to_string()),
                )
            }
        };
        let refuse = |message: String| place.secret_error(message);
        let text = text.map_err(|why| {
            refuse(format!("cannot read {source}: {why}; provide it before Weir starts"))
        })?;

        // Editors add a byte order mark and a final newline, and HTTP drops spaces around a value anyway.
        let text = text.trim_start_matches('\u{feff}').trim_ascii();
        if text.is_empty() {
            return Err(refuse(format!("{source} is empty; give it a value")));
        }
        let mut value = HeaderValue::from_str(text).map_err(|_| {
            refuse(format!("{source} has a line break or another character that a header cannot hold; make it one line of ASCII"))
        })?;
        value.set_sensitive(true);
        Ok(value)
    }
}

fn read_env(name: &str) -> Result<String, String> {
    // `VarError`'s own text would include the value.
    env::var(name).map_err(|error| match error {
        VarError::NotPresent => "it is not set".to_owned(),
        VarError::NotUnicode(_) => "it is not UTF-8".to_owned(),
    })
}

impl<'de> Deserialize<'de> for Secret {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(SecretVisitor)
    }
}

struct SecretVisitor;

impl<'de> Visitor<'de> for SecretVisitor {
    type Value = Secret;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("quoted text, `{env: NAME}` or `{file: PATH}`")
    }

    fn visit_str<E>(self, text: &str) -> Result<Secret, E> {
        Ok(Secret::Inline(text.to_owned()))
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Secret, A::Error> {
        #[derive(Deserialize)]
        #[serde(deny_unknown_fields)]
        struct Reference {
            env: Option<String>,
            file: Option<FilePath>,
        }

        match Reference::deserialize(MapAccessDeserializer::new(map))? {
            Reference { env: Some(name), file: None } if is_variable_name(&name) => {
                Ok(Secret::Env(name))
            }
            // The error does not quote the text, which may be the secret itself.
            Reference { env: Some(_), file: None } => Err(de::Error::custom(
                "`env` takes the name of a variable; write it without `$` or spaces",
            )),
            Reference { env: None, file: Some(path) } => Ok(Secret::File(path)),
            _ => Err(de::Error::custom("this value has one source; give either `env` or `file`")),
        }
    }
}

fn is_variable_name(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|b| b.is_ascii_alphanumeric() || b"_-.".contains(&b))
}
