//! A fresh home with a project in it.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use serde_json::Value;
use tempfile::TempDir;
use weir_runtimes::{Error, Host, Invocation, Plan, Runtime, Scope, Target};

pub(crate) const SETTINGS: &str = ".claude/settings.json";
pub(crate) const LOCAL_SETTINGS: &str = "project/.claude/settings.local.json";

pub(crate) struct Home {
    root: TempDir,
    pub(crate) runtime: Runtime,
    pub(crate) scope: Scope,
    pub(crate) project: &'static str,
    pub(crate) invocation: Invocation,
    pub(crate) variables: Vec<(&'static str, PathBuf)>,
}

impl Home {
    /// The path has a space and a quote. Its `weir` prints its arguments.
    pub(crate) fn new() -> Self {
        let root = TempDir::with_prefix("it's a home ").unwrap();
        let binary = root.path().join("bin/weir").to_str().unwrap().to_owned();
        let invocation = Invocation { binary, policy: None, state_dir: None };
        let (runtime, scope) = (Runtime::Claude, Scope::User);
        let home =
            Self { root, runtime, scope, project: "project", invocation, variables: Vec::new() };
        fs::create_dir(home.path("project")).unwrap();
        home.write_script("bin/weir", r#"printf '%s|' weir "$@""#);
        home
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.root.path().join(name)
    }

    pub(crate) fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
    }

    pub(crate) fn write_script(&self, name: &str, body: &str) {
        self.write(name, format!("#!/bin/sh\n{body}\n"));
        fs::set_permissions(self.path(name), fs::Permissions::from_mode(0o755)).unwrap();
    }

    pub(crate) fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub(crate) fn json(&self, name: &str) -> Value {
        serde_json::from_str(&self.read(name)).unwrap()
    }

    /// Changes a file as a runtime would, by writing all of it again.
    pub(crate) fn edit(&self, name: &str, change: impl FnOnce(&mut Value)) {
        let mut settings = self.json(name);
        change(&mut settings);
        self.write(name, format!("{settings:#}"));
    }

    /// Every folder, and every file with its text.
    pub(crate) fn tree(&self) -> BTreeMap<PathBuf, Option<String>> {
        fn visit(folder: &Path, tree: &mut BTreeMap<PathBuf, Option<String>>) {
            for path in fs::read_dir(folder).into_iter().flatten().map(|e| e.unwrap().path()) {
                visit(&path, tree);
                tree.insert(path.clone(), fs::read_to_string(path).ok());
            }
        }
        let mut tree = BTreeMap::new();
        visit(self.root.path(), &mut tree);
        tree
    }

    pub(crate) fn with<T>(&self, action: impl FnOnce(Target<'_>) -> T) -> T {
        let variables = self.variables.iter().map(|(name, value)| (name.into(), value.into()));
        let (project, state_dir) = (self.path(self.project), self.path(".local/state/weir"));
        let host = Host::new(self.root.path().to_owned(), project, state_dir, variables);
        action(Target::new(&host, self.runtime, self.scope))
    }

    pub(crate) fn plan(&self) -> Result<Plan, Error> {
        self.with(|target| target.wire(&self.invocation))
    }

    pub(crate) fn init(&self) -> Plan {
        let plan = self.plan().unwrap();
        plan.commit().unwrap();
        plan
    }

    pub(crate) fn undo(&self) {
        self.with(|target| target.unwire(&self.invocation)).unwrap().commit().unwrap();
    }

    pub(crate) fn problems(&self) -> Vec<String> {
        let checkup = self.with(|target| target.check()).unwrap().unwrap();
        checkup.faults.into_iter().map(|fault| fault.problem).collect()
    }
}
