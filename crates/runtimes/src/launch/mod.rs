//! Starts an agent so that its requests to a model pass through a proxy, with no change to its files.
//!
//! A [`Launch`] first finds the base URLs that the agent would have used. Once the proxy has a route
//! to each, the launch makes the command that points the agent at those routes.

mod agent;
mod claude;
mod codex;
mod gemini;
mod opencode;
mod route;
mod sdk;
mod settings;
#[cfg(test)]
mod tests;

use std::fmt::Debug;
use std::path::Path;
use std::process::Command;

pub use self::agent::Agent;
pub use self::route::Route;
use self::route::Routes;
use crate::{Error, Runtime};

/// The running proxy, as an agent must know it.
#[derive(Clone, Copy, Debug)]
pub struct Proxy<'a> {
    /// The URL that each route's prefix is under.
    pub url: &'a str,
    /// The directory that the agent's `weir read` writes to.
    pub state_dir: &'a Path,
}

/// How one kind of agent is pointed at its routes.
trait Redirect: Debug {
    /// Adds the arguments and the variables to a `command` that has none yet.
    fn apply(
        &mut self,
        agent: &Agent,
        proxy: Proxy<'_>,
        command: &mut Command,
    ) -> Result<(), Error>;
}

/// An agent that is about to start. The launch may own a temporary file that the agent reads, so it
/// must outlive the agent.
#[derive(Debug)]
pub struct Launch {
    agent: Agent,
    routes: Routes,
    redirect: Box<dyn Redirect>,
}

impl Launch {
    /// Reads the agent's settings. `upstream` outranks every base URL in them.
    pub fn new(agent: Agent, upstream: Option<&str>) -> Result<Self, Error> {
        let mut routes = Routes::new(upstream);
        let redirect: Box<dyn Redirect> = match agent.runtime() {
            Some(Runtime::Claude) => Box::new(claude::Claude::new(&agent, &mut routes)?),
            Some(Runtime::Codex) => Box::new(codex::Codex::new(&agent, &mut routes)?),
            Some(Runtime::OpenCode) => Box::new(opencode::OpenCode::new(&agent, &mut routes)?),
            Some(Runtime::Gemini) => Box::new(gemini::variables(&agent, &mut routes)?),
            None => Box::new(sdk::variables(&agent, &mut routes)),
        };
        Ok(Self { agent, routes, redirect })
    }

    pub fn routes(&self) -> &[Route] {
        &self.routes.added
    }

    /// Why some of the agent's requests will not pass through the proxy.
    pub fn warnings(&self) -> &[String] {
        &self.routes.warnings
    }

    /// Whether the agent's requests say which session they belong to.
    pub fn names_its_session(&self) -> bool {
        !matches!(self.agent.runtime(), Some(Runtime::Gemini) | None)
    }

    pub fn command(&mut self, proxy: Proxy<'_>) -> Result<Command, Error> {
        let mut command = Command::new(&self.agent.program);
        self.redirect.apply(&self.agent, proxy, &mut command)?;
        Ok(command)
    }
}
