//! `OpenCode`, which has a base URL for each provider, and whose inline config outranks its files.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::Command;

use serde_json::Value;

use super::route::{Api, Route, Routes};
use super::settings::{parse_settings, read_settings, set_member};
use super::{Agent, Proxy, Redirect};
use crate::Error;
use crate::locations::opencode_files;

const INLINE_CONFIG: &str = "OPENCODE_CONFIG_CONTENT";

/// A provider that needs no base URL in the config.
struct BuiltIn {
    id: &'static str,
    api: Api,
    base_url_variable: Option<&'static str>,
    key_variables: &'static [&'static str],
}

const BUILT_IN: [BuiltIn; 3] = [
    BuiltIn {
        id: "anthropic",
        api: Api { base_path: "/v1", ..Api::ANTHROPIC },
        base_url_variable: Some("ANTHROPIC_BASE_URL"),
        key_variables: &["ANTHROPIC_API_KEY"],
    },
    BuiltIn {
        id: "openai",
        api: Api::OPENAI,
        base_url_variable: Some("OPENAI_BASE_URL"),
        key_variables: &["OPENAI_API_KEY"],
    },
    BuiltIn {
        id: "google",
        api: Api { base_path: "/v1beta", ..Api::GEMINI },
        base_url_variable: None,
        key_variables: &["GOOGLE_GENERATIVE_AI_API_KEY", "GEMINI_API_KEY", "GOOGLE_API_KEY"],
    },
];

#[derive(Debug)]
pub(super) struct OpenCode {
    inline: Value,
    providers: Vec<(String, Route)>,
}

impl OpenCode {
    pub(super) fn new(agent: &Agent, routes: &mut Routes) -> Result<Self, Error> {
        let inline = parse_settings(agent.var(INLINE_CONFIG).unwrap_or_default(), INLINE_CONFIG)?;
        let mut providers = Vec::new();
        for (id, own) in providers_in_use(agent, &inline)? {
            let built_in = BUILT_IN.iter().find(|it| it.id == id);
            let own = own.map(|url| substitute(&url, agent)).filter(|url| !url.is_empty());
            let own = own.as_deref().or_else(|| agent.var(built_in?.base_url_variable?));
            // The SDK adds the version to this one URL by itself.
            let own = own.filter(|url| url.trim_end_matches('/') != Api::ANTHROPIC.origin);
            let is_known = own.map_or(built_in.is_some(), |url| !url.contains('{'));
            let setting = format!("provider.{id}.options.baseURL");
            if is_known || routes.is_forced() {
                let route = routes.add(built_in.map_or(Api::OPENAI, |it| it.api), &setting, own);
                providers.push((id, route));
            } else {
                let reason = format!("Weir does not know the URL of OpenCode's provider {id}");
                routes.skip(&reason, &format!("write it in {setting}"));
            }
        }
        Ok(Self { inline, providers })
    }
}

impl Redirect for OpenCode {
    fn apply(
        &mut self,
        agent: &Agent,
        proxy: Proxy<'_>,
        command: &mut Command,
    ) -> Result<(), Error> {
        for (id, route) in &self.providers {
            set_member(
                &mut self.inline,
                &["provider", id, "options", "baseURL"],
                &route.url(proxy),
            );
        }
        if !self.providers.is_empty() {
            command.env(INLINE_CONFIG, self.inline.to_string());
        }
        command.args(&agent.args);
        Ok(())
    }
}

/// Each provider that has a key or a config, with the base URL in its config. A base URL for any other
/// would make `OpenCode` offer that provider's models.
fn providers_in_use(
    agent: &Agent,
    inline: &Value,
) -> Result<BTreeMap<String, Option<String>>, Error> {
    let has_key = |it: &&BuiltIn| it.key_variables.iter().any(|key| agent.var(key).is_some());
    let auth = agent.host.data_home().join("opencode/auth.json");
    let auth = read_settings(&auth)?;
    let with_keys = BUILT_IN.iter().filter(has_key).map(|it| it.id);
    let mut providers: BTreeMap<_, _> =
        with_keys.chain(members(&auth).map(|(id, _)| id)).map(|id| (id.to_owned(), None)).collect();

    let files: Result<Vec<_>, _> = config_files(agent).iter().map(|it| read_settings(it)).collect();
    for config in files?.iter().chain([inline]) {
        for (id, provider) in members(&config["provider"]) {
            let url = providers.entry(id.to_owned()).or_default();
            let own = provider["options"]["baseURL"].as_str().map(str::to_owned);
            *url = own.or(url.take()).or_else(|| provider["api"].as_str().map(str::to_owned));
        }
    }
    Ok(providers)
}

/// The config files, the weakest first.
fn config_files(agent: &Agent) -> Vec<PathBuf> {
    let named = |variable| agent.host.path_variable(variable);
    let global = agent.host.opencode_global_folder();
    let mut project: Vec<_> = agent.host.project.ancestors().collect();
    if agent.var("OPENCODE_DISABLE_PROJECT_CONFIG").is_some() {
        project.clear();
    } else if let Some(root) = project.iter().position(|dir| dir.join(".git").exists()) {
        project.truncate(root + 1);
    }

    let mut files = vec![global.join("config.json")];
    files.extend(opencode_files(&global).into_iter().chain(named("OPENCODE_CONFIG")));
    files.extend(project.iter().rev().flat_map(|dir| opencode_files(dir)));
    let own_dirs = project.into_iter().chain([&*agent.host.home]).map(|dir| dir.join(".opencode"));
    files.extend(own_dirs.chain(named("OPENCODE_CONFIG_DIR")).flat_map(|dir| opencode_files(&dir)));
    files
}

fn members(object: &Value) -> impl Iterator<Item = (&str, &Value)> {
    object.as_object().into_iter().flatten().map(|(name, value)| (name.as_str(), value))
}

/// `text` with each `{env:NAME}` replaced.
fn substitute(mut text: &str, agent: &Agent) -> String {
    let mut done = String::new();
    while let Some((before, rest)) = text.split_once("{env:")
        && let Some((name, after)) = rest.split_once('}')
    {
        done.extend([before, agent.var(name).unwrap_or_default()]);
        text = after;
    }
    done + text
}
