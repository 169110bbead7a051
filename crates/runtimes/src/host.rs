//! The user's folders and environment.

use std::collections::HashMap;
use std::ffi::OsString;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::{env, fmt};

/// Which of a runtime's settings are wired.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Scope {
    User,
    Project,
}

impl Scope {
    pub const ALL: [Self; 2] = [Self::User, Self::Project];
}

impl fmt::Display for Scope {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::User => "user",
            Self::Project => "project",
        })
    }
}

/// Everything that decides where a runtime's settings are.
#[derive(Clone, Debug)]
pub struct Host {
    pub(crate) home: PathBuf,
    /// The working directory, which [`Scope::Project`] wires.
    pub(crate) project: PathBuf,
    /// Where Weir keeps its state, unless a command names another directory.
    pub(crate) state_dir: PathBuf,
    variables: HashMap<OsString, OsString>,
}

impl Host {
    pub fn new(
        home: PathBuf,
        project: PathBuf,
        state_dir: PathBuf,
        variables: impl IntoIterator<Item = (OsString, OsString)>,
    ) -> Self {
        Self { home, project, state_dir, variables: variables.into_iter().collect() }
    }

    /// An environment variable. An empty one counts as unset.
    pub(crate) fn variable(&self, name: &str) -> Option<&OsString> {
        self.variables.get(&OsString::from(name)).filter(|value| !value.is_empty())
    }

    /// The absolute path that an environment variable names.
    pub(crate) fn path_variable(&self, name: &str) -> Option<PathBuf> {
        self.variable(name).map(|path| self.project.join(path).components().collect())
    }

    /// The folder that the variable `name` names, or else `default` in the home directory.
    pub(crate) fn folder(&self, name: &str, default: &str) -> PathBuf {
        self.path_variable(name).unwrap_or_else(|| self.home.join(default))
    }

    /// The program that a shell would run for `name`.
    pub fn which(&self, name: &str) -> Option<PathBuf> {
        let folders = env::split_paths(self.variable("PATH")?);
        folders.map(|folder| self.project.join(folder).join(name)).find(|path| is_executable(path))
    }
}

pub(crate) fn is_executable(path: &Path) -> bool {
    path.metadata().is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0)
}
