//! Claude Code, in which the `env` of a settings file outranks the environment.

use std::env;
use std::io::Write;
use std::ops::Range;
use std::path::PathBuf;
use std::process::Command;

use serde_json::Value;
use tempfile::NamedTempFile;

use super::route::{Api, Route, Routes};
use super::settings::{parse_settings, read_settings, set_member};
use super::{Agent, Proxy, Redirect};
use crate::Error;

const BASE_URL: &str = "ANTHROPIC_BASE_URL";

/// Each of these sends Claude Code to a cloud's own API, where it ignores [`BASE_URL`].
const CLOUD_SWITCHES: [&str; 3] =
    ["CLAUDE_CODE_USE_BEDROCK", "CLAUDE_CODE_USE_VERTEX", "CLAUDE_CODE_USE_FOUNDRY"];

#[derive(Debug)]
pub(super) struct Claude {
    route: Option<Route>,
    /// What to pass as `--settings`, if a variable alone would be outranked.
    flag: Option<SettingsFlag>,
    file: Option<NamedTempFile>,
}

/// Claude Code reads only the last `--settings`, so Weir's has to include the user's.
#[derive(Debug, Default)]
struct SettingsFlag {
    settings: Value,
    args: Range<usize>,
}

impl Claude {
    pub(super) fn new(agent: &Agent, routes: &mut Routes) -> Result<Self, Error> {
        let flag = SettingsFlag::read(agent)?;
        if let Some(switch) = cloud_switch(agent, &flag.settings) {
            let reason = format!("{switch} sends Claude Code's requests to a cloud's own API");
            routes.skip(&reason, "point that API's base URL at a route of `weir serve`");
        }
        let state = read_settings(&agent.host.claude_state_file())?;
        let mut in_settings = base_url(&flag.settings);
        for (source, file) in settings_files(agent) {
            if in_settings.is_some() {
                break;
            }
            in_settings = base_url(&read_settings(&file)?);
            let may_follow = source == "user" || routes.is_forced() || is_trusted(agent, &state);
            if in_settings.is_some() && !may_follow {
                routes.skip_untrusted(&file, BASE_URL);
                return Ok(Self { route: None, flag: None, file: None });
            }
        }
        let in_settings = in_settings.or_else(|| base_url(&state));
        let own = in_settings.as_deref().or(agent.var(BASE_URL)).filter(|url| !url.is_empty());
        let route = Some(routes.add(Api::ANTHROPIC, BASE_URL, own));
        Ok(Self { route, flag: in_settings.map(|_| flag), file: None })
    }
}

impl SettingsFlag {
    fn read(agent: &Agent) -> Result<Self, Error> {
        let Some(used) = agent.uses(&["--settings"]).last() else {
            return Ok(Self::default());
        };
        let file = agent.host.project.join(used.value);
        let settings = if used.value.trim_start().starts_with('{') {
            parse_settings(used.value, "--settings")?
        } else if file.exists() {
            read_settings(&file)?
        } else {
            return Err(Error::unusable(&file, "there is no such file"));
        };
        Ok(Self { settings, args: used.args })
    }
}

impl Redirect for Claude {
    fn apply(
        &mut self,
        agent: &Agent,
        proxy: Proxy<'_>,
        command: &mut Command,
    ) -> Result<(), Error> {
        let mut args = agent.args.clone();
        if let Some(url) = self.route.as_ref().map(|route| route.url(proxy)) {
            command.env(BASE_URL, &url).envs(gateway_variables(agent));
            command.arg("--allowedTools=Bash(weir read:*)");
            if let Some(SettingsFlag { mut settings, args: replaced }) = self.flag.take() {
                set_member(&mut settings, &["env", BASE_URL], &url);
                // The user's settings may hold a key, which must not be on a command line.
                let file = NamedTempFile::with_suffix(".json")
                    .and_then(|mut file| write!(file, "{settings}").map(|()| file))
                    .map_err(Error::io("write to", &env::temp_dir()))?;
                let file = self.file.insert(file);
                args.splice(replaced, ["--settings".into(), file.path().into()]);
            }
        }
        command.args(args);
        Ok(())
    }
}

/// Behind any other base URL, Claude Code turns tool search off. The hint headers mark its side calls.
pub(super) fn gateway_variables(agent: &Agent) -> impl Iterator<Item = (&str, &str)> {
    [("ENABLE_TOOL_SEARCH", "true"), ("CLAUDE_CODE_GATEWAY_HINT_HEADERS", "1")]
        .into_iter()
        .filter(|(name, _)| agent.var(name).is_none())
}

/// The files in use with the names that `--setting-sources` gives them, the strongest first.
fn settings_files(agent: &Agent) -> impl Iterator<Item = (&str, PathBuf)> {
    let sources = agent.uses(&["--setting-sources"]).last().map(|used| used.value);
    let user = agent.host.claude_folder().join("settings.json");
    let [local, project] = agent.host.claude_project_files();
    // In the home directory, the project's file is the user's.
    let project = (project != user).then_some(("project", project));
    [Some(("local", local)), project, Some(("user", user))]
        .into_iter()
        .flatten()
        .filter(move |(name, _)| sources.is_none_or(|sources| sources.contains(name)))
}

/// The switch that is on, if any. `flag` has the settings on the command line.
fn cloud_switch(agent: &Agent, flag: &Value) -> Option<&'static str> {
    let files = settings_files(agent).filter_map(|(_, file)| read_settings(&file).ok());
    let files: Vec<_> = files.collect();
    CLOUD_SWITCHES.into_iter().find(|&name| {
        let in_settings = [flag].into_iter().chain(&files).find_map(|it| it["env"][name].as_str());
        let value = in_settings.or(agent.var(name)).unwrap_or_default();
        ["1", "true", "yes", "on"].iter().any(|on| value.eq_ignore_ascii_case(on))
    })
}

fn base_url(settings: &Value) -> Option<String> {
    settings["env"][BASE_URL].as_str().map(str::to_owned)
}

/// Whether Claude Code applies the project's settings without asking first.
fn is_trusted(agent: &Agent, state: &Value) -> bool {
    let mut folders = agent.host.project.ancestors().map(|dir| dir.to_string_lossy());
    agent.has_flag(&["-p", "--print"])
        || folders.any(|dir| state["projects"][&*dir]["hasTrustDialogAccepted"] == true)
}
