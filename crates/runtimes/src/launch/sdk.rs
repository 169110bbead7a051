//! Any program that takes its base URL from the variables of a provider's SDK.

use std::process::Command;

use super::route::{Api, Route, Routes};
use super::settings::dotenv_var;
use super::{Agent, Proxy, Redirect, claude};
use crate::Error;

/// Each API's variable, and the others that some frameworks read.
const VARIABLES: [(Api, &[&str]); 3] = [
    (Api::ANTHROPIC, &["ANTHROPIC_BASE_URL", "ANTHROPIC_API_BASE", "ANTHROPIC_API_URL"]),
    (Api::OPENAI, &["OPENAI_BASE_URL", "OPENAI_API_BASE"]),
    (Api::GEMINI, &["GOOGLE_GEMINI_BASE_URL"]),
];

/// The variables to set, each to the URL of a route.
#[derive(Debug)]
pub(super) struct Variables(pub(super) Vec<(&'static str, Route)>);

pub(super) fn variables(agent: &Agent, routes: &mut Routes) -> Variables {
    let (dotenv, mut variables) = (agent.host.project.join(".env"), Vec::new());
    for (api, names) in VARIABLES {
        let own = names.iter().find_map(|name| agent.var(name));
        // A variable would hide this value from a program that loads the file.
        if let Some(name) = names.iter().find(|name| dotenv_var(&dotenv, name).is_some())
            && own.is_none()
            && !routes.is_forced()
        {
            routes.skip_untrusted(&dotenv, name);
            continue;
        }
        for &name in names.iter().filter(|&&it| it == names[0] || agent.var(it).is_some()) {
            variables.push((name, routes.add(api, name, agent.var(name).or(own))));
        }
    }
    Variables(variables)
}

impl Redirect for Variables {
    fn apply(
        &mut self,
        agent: &Agent,
        proxy: Proxy<'_>,
        command: &mut Command,
    ) -> Result<(), Error> {
        command.args(&agent.args).envs(self.0.iter().map(|(name, it)| (name, it.url(proxy))));
        // The program may start Claude Code, as a script or the Agent SDK does.
        command.envs(claude::gateway_variables(agent));
        Ok(())
    }
}
