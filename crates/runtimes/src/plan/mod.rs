//! What wiring or unwiring a runtime would write, worked out before anything is written.

mod planner;
mod settings;

use std::fs::DirBuilder;
use std::os::unix::fs::DirBuilderExt;
use std::path::PathBuf;

use serde_json::Value;

pub(crate) use self::planner::Planner;
use crate::disk::{self, Write};
use crate::{Error, Fault};

#[derive(Debug, Default)]
pub struct Plan {
    /// The runtime's files that change. Weir's record is not among them.
    pub files: Vec<FileChange>,
    /// What the wiring leaves uncovered, or what the user has yet to do.
    pub notes: Vec<String>,
    /// The user's settings that defeat the wiring.
    pub faults: Vec<Fault>,
    /// The state directory, if the wiring needs it and it is missing.
    pub(crate) state_dir: Option<PathBuf>,
    writes: Vec<Write>,
    /// The folders to remove afterwards, if they are empty.
    folders: Vec<PathBuf>,
}

#[derive(Debug)]
pub struct FileChange {
    pub path: PathBuf,
    pub action: FileAction,
    pub steps: Vec<Step>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileAction {
    Create,
    Change,
    Remove,
}

/// An entry that goes into a file or comes out of it.
#[derive(Debug)]
pub struct Step {
    /// The entry's keys, joined by dots. A file that Weir owns has none.
    pub key: Option<String>,
    pub purpose: String,
    pub removes: bool,
    /// What Weir writes at the key.
    pub value: Option<Value>,
}

impl Plan {
    pub fn commit(&self) -> Result<(), Error> {
        if let Some(path) = &self.state_dir {
            let created = DirBuilder::new().recursive(true).mode(0o700).create(path);
            created.map_err(Error::io("create", path))?;
        }
        let committed = disk::commit(&self.writes);
        disk::remove_empty(&self.folders);
        committed
    }

    /// Adds a write to one of the runtime's files, unless it would change nothing.
    fn push(&mut self, write: Write, steps: Vec<Step>) {
        if !write.is_needed() {
            return;
        }
        let action = match (&write.before, &write.after) {
            (None, _) => FileAction::Create,
            (_, None) => FileAction::Remove,
            _ => FileAction::Change,
        };
        self.files.push(FileChange { path: write.path.clone(), action, steps });
        self.writes.push(write);
    }
}
