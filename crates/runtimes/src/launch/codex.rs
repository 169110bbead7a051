//! Codex, in which `-c KEY=VALUE` outranks every file.

use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use toml_edit::{Array, InlineTable, Value as Toml};

use super::route::{Api, Route, Routes};
use super::settings::{parse_settings, read_settings};
use super::{Agent, Proxy, Redirect};
use crate::Error;

const CHATGPT: Api = Api { origin: "https://chatgpt.com", base_path: "/backend-api/codex" };
const CONFIG_FLAG: &[&str] = &["-c", "--config"];
const WRITABLE_ROOTS: &str = "sandbox_workspace_write.writable_roots";

#[derive(Debug)]
pub(super) struct Codex {
    /// The key that holds the base URL, and its route.
    base_url: Option<(String, Route)>,
    sandbox: Sandbox,
}

/// Where the config says what a command may write to.
#[derive(Debug)]
enum Sandbox {
    /// In a list, which an override replaces.
    WritableRoots(Array),
    /// In the user's permission profile of this name, which an override adds to.
    Profile(String),
}

impl Sandbox {
    fn of(config: &Config) -> Self {
        if let Some(name) = config.text("default_permissions").filter(|it| !it.starts_with(':')) {
            return Self::Profile(name.to_owned());
        }
        let roots = config.get(WRITABLE_ROOTS).and_then(Value::as_array).into_iter().flatten();
        Self::WritableRoots(roots.filter_map(Value::as_str).collect())
    }

    /// The override that lets commands write to `dir`.
    fn allowing(&self, dir: &str) -> String {
        match self {
            Self::WritableRoots(roots) => {
                let mut roots = roots.clone();
                roots.push(dir);
                format!("{WRITABLE_ROOTS}={roots}")
            }
            Self::Profile(name) => {
                format!(
                    "permissions.{name}.filesystem={}",
                    InlineTable::from_iter([(dir, "write")])
                )
            }
        }
    }
}

impl Codex {
    pub(super) fn new(agent: &Agent, routes: &mut Routes) -> Result<Self, Error> {
        let home = agent.host.codex_home();
        let config = Config::read(agent, &home)?;
        let sandbox = Sandbox::of(&config);

        let provider = config.text("model_provider").unwrap_or("openai");
        let is_built_in = provider == "openai";
        let key = if is_built_in {
            "openai_base_url".to_owned()
        } else {
            format!("model_providers.{provider}.base_url")
        };
        let own = config.text(&key);
        if agent.has_flag(&["--oss"]) || (!is_built_in && own.is_none()) {
            // An override's key is split at every dot, so it cannot name a provider whose id has one.
            let remedy = "define it under [model_providers], with a base_url and no dot in its id";
            routes.skip(
                "Codex's config gives its provider no base URL that Weir can replace",
                remedy,
            );
            return Ok(Self { base_url: None, sandbox });
        }
        let route = if own.is_none() && !routes.is_forced() && uses_chatgpt(agent, &home)? {
            routes.add(CHATGPT, &key, None)
        } else {
            routes.add(Api::OPENAI, &key, own.or(agent.var("OPENAI_BASE_URL")))
        };
        Ok(Self { base_url: Some((key, route)), sandbox })
    }
}

impl Redirect for Codex {
    fn apply(
        &mut self,
        agent: &Agent,
        proxy: Proxy<'_>,
        command: &mut Command,
    ) -> Result<(), Error> {
        // The last override of a key wins, and the end of the line may belong to another command.
        let after_overrides = agent.uses(CONFIG_FLAG).last().map_or(0, |used| used.args.end);
        let (before, after) = agent.args.split_at(after_overrides);
        command.args(before);
        if let Some((key, route)) = &self.base_url {
            command.args(["-c", &format!("{key}={}", Toml::from(route.url(proxy)))]);
            // A read is charged to its result's allowance, so `weir read` has to write.
            command.args(["-c", &self.sandbox.allowing(&proxy.state_dir.to_string_lossy())]);
        }
        command.args(after);
        Ok(())
    }
}

/// Codex's layers of config, the weakest first. A project's own file cannot choose a provider.
struct Config(Vec<Value>);

impl Config {
    fn read(agent: &Agent, home: &Path) -> Result<Self, Error> {
        let user = !agent.has_flag(&["--ignore-user-config"]);
        let profile = agent.uses(&["-p", "--profile"]).last();
        let files = [
            Some("/etc/codex/config.toml".into()),
            user.then(|| home.join("config.toml")),
            profile.map(|used| home.join(format!("{}.config.toml", used.value))),
        ];
        let files = files.iter().flatten().map(|file: &PathBuf| read_settings(file));
        let overrides = agent.uses(CONFIG_FLAG).filter_map(|used| parse_override(used.value));
        files.chain(overrides.map(Ok)).collect::<Result<_, _>>().map(Self)
    }

    fn get(&self, key: &str) -> Option<&Value> {
        let mut layers = self.0.iter().rev();
        layers.find_map(|layer| key.split('.').try_fold(layer, |table, name| table.get(name)))
    }

    fn text(&self, key: &str) -> Option<&str> {
        self.get(key)?.as_str().filter(|text| !text.is_empty())
    }
}

/// Codex takes a value that is not TOML for a string.
fn parse_override(assignment: &str) -> Option<Value> {
    let (key, value) = assignment.split_once('=')?;
    let value = value.trim().parse().unwrap_or_else(|_| Toml::from(value.trim()));
    parse_settings(&format!("{key}={value}"), "override.toml").ok()
}

/// Whether Codex signs in with an account rather than an API key. A sign-in that is not in
/// `auth.json` is in the keyring or is still to come, and is usually an account's.
fn uses_chatgpt(agent: &Agent, home: &Path) -> Result<bool, Error> {
    let auth = read_settings(&home.join("auth.json"))?;
    let has_key = match auth["auth_mode"].as_str() {
        Some(mode) => mode.eq_ignore_ascii_case("apikey"),
        None if auth.get("OPENAI_API_KEY").is_none() && auth.get("tokens").is_none() => {
            agent.var("OPENAI_API_KEY").is_some()
        }
        None => auth["OPENAI_API_KEY"].is_string(),
    };
    Ok(!has_key && agent.var("CODEX_API_KEY").is_none())
}
