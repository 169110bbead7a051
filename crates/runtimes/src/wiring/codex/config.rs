//! Codex's `config.toml`, whose project layer overrides the user's.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::wiring::{Context, Wiring};
use crate::{Error, Scope};

/// The user's own `config.toml` files that apply in the wired scope.
pub(super) struct Config {
    /// The file that Weir's entries go in.
    pub(super) wired: PathBuf,
    /// The settings of that file and of the one that it overrides, strongest first.
    layers: Vec<Value>,
}

impl Config {
    pub(super) fn read(context: &Context<'_>, codex_home: &Path) -> Result<Self, Error> {
        let project =
            (context.scope == Scope::Project).then(|| context.host.project.join(".codex"));
        let folders = project.into_iter().chain([codex_home.to_owned()]);
        let paths: Vec<_> = folders.map(|folder| folder.join("config.toml")).collect();
        let layers = paths.iter().map(|path| context.settings(path)).collect::<Result<_, _>>()?;
        Ok(Self { wired: paths[0].clone(), layers })
    }

    /// The value in force.
    pub(super) fn find(&self, keys: &[&str]) -> Option<&Value> {
        self.layers.iter().find_map(|own| keys.iter().try_fold(own, |value, key| value.get(key)))
    }

    pub(super) fn list(&self, keys: &[&str]) -> &[Value] {
        self.find(keys).and_then(Value::as_array).map_or(&[], Vec::as_slice)
    }

    /// Adds to a list. A project's list replaces the user's, so it has to repeat those entries.
    pub(super) fn append(&self, wiring: &mut Wiring, keys: &[&str], entry: &str, purpose: &str) {
        let mut file = wiring.file(&self.wired);
        for inherited in self.list(keys) {
            file.append(keys, inherited.clone(), "keeps an entry of your user-wide list");
        }
        file.append(keys, entry, purpose);
    }
}

pub(super) fn utf8(path: &Path) -> Result<&str, Error> {
    path.to_str().ok_or_else(|| Error::unusable(path, "config.toml can hold only a UTF-8 path"))
}
