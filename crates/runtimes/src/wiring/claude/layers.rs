//! Claude Code's settings files, of which a project's override the user's.

use std::path::{Path, PathBuf};

use serde::de::IgnoredAny;
use serde_json::Value;

use super::prefix;
use crate::error::display;
use crate::wiring::{Context, Wiring};
use crate::{Error, Host, Scope, disk};

/// The wired file and those that it overrides, strongest first, without Weir's entries.
pub(super) struct Layers(Vec<(PathBuf, Value)>);

impl Layers {
    pub(super) fn read(context: &Context<'_>, folder: &Path) -> Result<Self, Error> {
        let mut paths = match context.scope {
            Scope::User => Vec::new(),
            Scope::Project => project_files(context.host).to_vec(),
        };
        paths.push(folder.join("settings.json"));
        let files = paths.into_iter().map(|path| context.settings(&path).map(|own| (path, own)));
        files.collect::<Result<_, _>>().map(Self)
    }

    /// The file that Weir's entries go in. A project's is the local one, since they name paths of
    /// this machine.
    pub(super) fn wired(&self) -> &Path {
        &self.0[0].0
    }

    /// The value in force at a JSON pointer, and its file.
    pub(super) fn find(&self, pointer: &str) -> Option<(&Path, &Value)> {
        self.0.iter().find_map(|(path, own)| Some((path.as_path(), own.pointer(pointer)?)))
    }

    /// Reports the settings that defeat the wiring.
    pub(super) fn find_faults(
        &self,
        wiring: &mut Wiring,
        context: &Context<'_>,
    ) -> Result<(), Error> {
        let text = disk::read(self.wired())?.unwrap_or_default();
        let json = text.trim_start_matches('\u{feff}');
        if !json.trim().is_empty() && serde_json::from_str::<IgnoredAny>(json).is_err() {
            wiring.fault(
                format!("Claude Code ignores all of {}", display(self.wired())),
                "remove its comments and trailing commas",
            );
        }

        // A project's broken file is no reason to refuse the user's wiring.
        let project = project_files(context.host).into_iter().filter(|path| path != self.wired());
        let overriding = project.filter(|_| context.scope == Scope::User);
        let overriding = overriding.filter_map(|path| Some((context.settings(&path).ok()?, path)));
        let overriding = Self(overriding.map(|(own, path)| (path, own)).collect());
        let disabled = overriding.find("/disableAllHooks").or(self.find("/disableAllHooks"));
        if let Some((path, Value::Bool(true))) = disabled {
            let path = display(path);
            let problem = format!("`disableAllHooks` in {path} turns off Weir's hooks");
            wiring.fault(problem, "remove that setting");
        }
        let is_project_wired = Scope::ALL
            .iter()
            .zip(context.records)
            .any(|(&scope, record)| scope == Scope::Project && record.invocation.is_some());
        if let Some((path, _)) = overriding.find(&format!("/env/{}", prefix::VARIABLE))
            && !is_project_wired
        {
            let problem = format!("the shell prefix in {} overrides Weir's", display(path));
            wiring.fault(problem, "run `weir init claude --project`, which chains the two");
        }
        Ok(())
    }
}

fn project_files(host: &Host) -> [PathBuf; 2] {
    ["settings.local.json", "settings.json"].map(|name| host.project.join(".claude").join(name))
}
