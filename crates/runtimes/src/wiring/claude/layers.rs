//! Claude Code's settings files, of which a project's override the user's.

use std::path::{Path, PathBuf};

use serde::de::IgnoredAny;
use serde_json::Value;
use weir_settings::display_path;

use super::prefix;
use crate::wiring::{Context, Wiring};
use crate::{Error, Scope, disk};

/// The wired file and those that it overrides, strongest first, without Weir's entries.
pub(super) struct Layers(Vec<(PathBuf, Value)>);

impl Layers {
    pub(super) fn read(context: &Context<'_>, folder: &Path) -> Result<Self, Error> {
        let mut paths = match context.scope {
            Scope::User => Vec::new(),
            Scope::Project => context.host.claude_project_files().to_vec(),
        };
        paths.push(folder.join("settings.json"));
        let files = paths.into_iter().map(|path| context.settings(&path).map(|own| (path, own)));
        files.collect::<Result<_, _>>().map(Self)
    }

    /// The project's files as they are, if they override the wired one. A broken one is passed
    /// over, since it is no reason to refuse the user's wiring.
    fn overriding(context: &Context<'_>) -> Self {
        let as_written = Context { records: &[], ..*context };
        let paths = context.host.claude_project_files().into_iter();
        let files = paths.filter_map(|path| as_written.settings(&path).ok().map(|all| (path, all)));
        Self(if context.scope == Scope::User { files.collect() } else { Vec::new() })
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
                format!("Claude Code ignores all of {}", display_path(self.wired())),
                "remove its comments and trailing commas",
            );
        }

        let overriding = Self::overriding(context);
        let disabled = overriding.find("/disableAllHooks").or(self.find("/disableAllHooks"));
        if let Some((path, Value::Bool(true))) = disabled {
            let path = display_path(path);
            let problem = format!("`disableAllHooks` in {path} turns off Weir's hooks");
            wiring.fault(problem, "remove that setting");
        }
        if let Some((path, Value::String(own))) = overriding.find(prefix::POINTER)
            && !prefix::is_weirs(own)
        {
            let problem = format!("the shell prefix in {} overrides Weir's", display_path(path));
            wiring.fault(problem, "run `weir init claude --project`, which chains the two");
        }
        Ok(())
    }
}
