//! Paths in a config file.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use weir_policy::Policy;

/// A path that is relative to the config's directory, unless it is absolute.
#[derive(Deserialize)]
#[serde(try_from = "String")]
pub(super) struct FilePath(String);

impl FilePath {
    pub(super) fn resolve(&self, dir: &Path) -> PathBuf {
        dir.join(&self.0)
    }

    /// As [`Self::resolve`], but `builtin:NAME` stays as it is.
    pub(super) fn resolve_policy(&self, dir: &Path) -> PathBuf {
        let path = Path::new(&self.0);
        Policy::builtin_name(path).map_or_else(|| self.resolve(dir), |_| path.to_owned())
    }

    pub(super) fn is_dash(&self) -> bool {
        self.0 == "-"
    }
}

impl TryFrom<String> for FilePath {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        if text.trim().is_empty() {
            Err("this path is empty; fill it in, or remove the key")
        } else if text.starts_with("~/") {
            Err("Weir does not expand `~`; write the full path")
        } else {
            Ok(Self(text))
        }
    }
}
