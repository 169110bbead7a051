//! The terms in which a runtime's module declares its wiring.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::change::{Change, Operation};

/// All that Weir needs of one runtime in one scope.
#[derive(Debug, Default)]
pub(crate) struct Wiring {
    pub(crate) settings: BTreeMap<PathBuf, Vec<Change>>,
    pub(crate) owned: Vec<OwnedFile>,
    /// The state directory, if it has to exist before the runtime starts. Undoing leaves it.
    pub(crate) state_dir: Option<PathBuf>,
    /// What the wiring leaves uncovered, or what the user has yet to do.
    pub(crate) notes: Vec<String>,
    /// The user's settings that defeat the wiring.
    pub(crate) faults: Vec<Fault>,
}

/// Something that keeps Weir from working.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault {
    pub problem: String,
    pub remedy: String,
}

/// A file that Weir writes whole, such as a script or a plugin.
#[derive(Debug)]
pub(crate) struct OwnedFile {
    pub(crate) path: PathBuf,
    pub(crate) text: String,
    pub(crate) purpose: String,
}

impl Wiring {
    /// The changes to a JSON or TOML file, which is created only if one of them needs it.
    pub(crate) fn file(&mut self, path: impl Into<PathBuf>) -> Changes<'_> {
        Changes(self.settings.entry(path.into()).or_default())
    }

    /// Declares a file of Weir's own. Its name should hold `weir`. It is executable if it starts with `#!`.
    pub(crate) fn own(&mut self, path: PathBuf, text: String, purpose: &str) {
        self.owned.push(OwnedFile { path, text, purpose: purpose.into() });
    }

    pub(crate) fn note(&mut self, note: impl Into<String>) {
        self.notes.push(note.into());
    }

    pub(crate) fn fault(&mut self, problem: impl Into<String>, remedy: impl Into<String>) {
        self.faults.push(Fault { problem: problem.into(), remedy: remedy.into() });
    }
}

/// Adds changes to one file.
#[derive(Debug)]
pub(crate) struct Changes<'a>(&'a mut Vec<Change>);

impl Changes<'_> {
    pub(crate) fn set_if_absent(&mut self, keys: &[&str], value: impl Into<Value>, purpose: &str) {
        self.push(keys, Operation::SetIfAbsent(value.into()), purpose);
    }

    pub(crate) fn replace(&mut self, keys: &[&str], value: impl Into<Value>, purpose: &str) {
        self.push(keys, Operation::Replace(value.into()), purpose);
    }

    pub(crate) fn append(&mut self, keys: &[&str], value: impl Into<Value>, purpose: &str) {
        self.push(keys, Operation::Append(value.into()), purpose);
    }

    /// Adds `hooks` to the runtime's `event`, which it fires when the user sends a request.
    pub(super) fn append_request_hook(&mut self, event: &str, hooks: &Value) {
        self.append(&["hooks", event], json!({"hooks": hooks}), "aims overviews at your request");
    }

    /// `weir_mcp` is `context.command("mcp")`, with any further flags.
    pub(crate) fn wrap_servers(&mut self, keys: &[&str], weir_mcp: Vec<String>) {
        self.push(keys, Operation::WrapServers(weir_mcp), "runs this server behind `weir mcp`");
    }

    fn push(&mut self, keys: &[&str], operation: Operation, purpose: &str) {
        let keys = keys.iter().map(|&key| key.to_owned()).collect();
        self.0.push(Change { keys, operation, purpose: purpose.into() });
    }
}
