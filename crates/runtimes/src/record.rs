//! What `weir init` did to one runtime in one scope, kept for the next run and for undoing it.

use std::collections::BTreeMap;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use weir_hash::sha256;

use crate::edit::Edit;
use crate::{Error, Invocation, disk};

#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Record {
    pub(crate) invocation: Option<Invocation>,
    /// The project that was wired. The user's scope has none.
    pub(crate) project: Option<PathBuf>,
    pub(crate) settings: BTreeMap<PathBuf, FileRecord>,
    /// The files that Weir owns.
    pub(crate) owned: Vec<PathBuf>,
    /// The folders that Weir made.
    pub(crate) folders: Vec<PathBuf>,
    /// Where this record was found, if the project has moved since it was wired.
    #[serde(skip)]
    pub(crate) former_file: Option<PathBuf>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct FileRecord {
    pub(crate) created: bool,
    pub(crate) edits: Vec<Edit>,
    pub(crate) original: Option<Original>,
}

/// A file's own text, kept only if taking the edits out would space it differently.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Original {
    /// The digest of the text that taking the edits out gives, while nothing else has changed.
    pub(crate) reverted: String,
    pub(crate) text: String,
}

impl Record {
    /// The record at `path`, or an empty one.
    pub(crate) fn load(path: &Path) -> Result<Self, Error> {
        let Some(text) = disk::read(path)? else { return Ok(Self::default()) };
        serde_json::from_str(&text).map_err(|error| {
            Error::unusable(path, format!("Weir's record is damaged ({error}); delete it"))
        })
    }

    pub(crate) fn edits(&self, file: &Path) -> &[Edit] {
        self.settings.get(file).map_or(&[], |file| &file.edits)
    }
}

pub(crate) fn digest(bytes: impl AsRef<[u8]>) -> String {
    hex::encode(&sha256(bytes)[..8])
}

/// Stands for `path` in the name of a file.
pub(crate) fn path_digest(path: &Path) -> String {
    digest(path.as_os_str().as_bytes())
}
