//! What a runtime's module declares its wiring from.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::document::Document;
use crate::edit::Editor;
use crate::record::Record;
use crate::{Error, Host, Invocation, Runtime, Scope, disk};

#[derive(Debug)]
pub(crate) struct Context<'a> {
    pub(crate) host: &'a Host,
    pub(crate) runtime: Runtime,
    pub(crate) scope: Scope,
    pub(crate) invocation: &'a Invocation,
    /// The records of both scopes.
    pub(crate) records: &'a [Record],
}

impl Context<'_> {
    /// The words of `WEIR hook RUNTIME` and its flags. `invocation::shell_line` quotes them.
    pub(crate) fn hook(&self) -> Vec<String> {
        self.invocation.hook(self.runtime)
    }

    /// The words of `WEIR COMMAND` and its flags, which always name the policy.
    pub(crate) fn command(&self, command: &str) -> Vec<String> {
        self.invocation.command(command, self.runtime)
    }

    /// The state directory that the wired commands write to.
    pub(crate) fn state_dir(&self) -> PathBuf {
        let named = self.invocation.state_dir.as_ref();
        named.map_or_else(|| self.host.state_dir.clone(), PathBuf::from)
    }

    /// The user's own settings in a file, without Weir's entries. A missing file is an empty object.
    pub(crate) fn settings(&self, path: &Path) -> Result<Value, Error> {
        let document = Document::parse(path, disk::read(path)?.unwrap_or_default())?;
        let without = |settings, record: &Record| Editor::without(&settings, record.edits(path));
        let settings = document.value().clone();
        Ok(self
            .records
            .iter()
            .fold(settings, |settings, record| without(settings, record).settings))
    }
}
