//! Reads the places in which an agent may have a base URL.

use std::path::Path;

use serde_json::Value;

use crate::document::Document;
use crate::{Error, disk};

/// A JSON or TOML file as plain data. A missing file is an empty table.
pub(super) fn read_settings(path: &Path) -> Result<Value, Error> {
    let text = if path.exists() { disk::read(path)? } else { None };
    parse_settings(&text.unwrap_or_default(), path)
}

/// `place` names the text in an error, and ends in `.toml` if the text is TOML.
pub(super) fn parse_settings(text: &str, place: impl AsRef<Path>) -> Result<Value, Error> {
    Ok(Document::parse(place.as_ref(), text.to_owned())?.value().clone())
}

/// Sets the member at `path`, and makes an object of whatever is in the way.
pub(super) fn set_member(root: &mut Value, path: &[&str], value: &str) {
    let member = path.iter().fold(root, |parent, &name| {
        if !parent.is_object() {
            *parent = Value::Object(serde_json::Map::new());
        }
        &mut parent[name]
    });
    *member = value.into();
}

/// The value of `name` in a `.env` file. The agent's own parser skips a line that it cannot read.
pub(super) fn dotenv_var(file: &Path, name: &str) -> Option<String> {
    let text = disk::read(file).ok()??;
    let entries = dotenvy::from_read_iter(text.trim_start_matches('\u{feff}').as_bytes()).flatten();
    entries.filter(|(key, value)| key == name && !value.is_empty()).last().map(|(_, value)| value)
}
