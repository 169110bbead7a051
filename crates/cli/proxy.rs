//! The flag that names a forward proxy.

use anyhow::Context;
use weir_server::config::Config;

use crate::exit::Failure;

#[derive(Debug, clap::Args)]
pub(crate) struct ProxyArgs {
    /// The forward proxy for upstreams: a URL, env or none [default: none; for run, env]
    // This is parsed later, because clap's errors would quote its password.
    #[arg(long, env = "WEIR_PROXY", hide_env_values = true, value_name = "URL")]
    proxy: Option<String>,
}

impl ProxyArgs {
    /// Follows the environment unless the flag says otherwise.
    pub(crate) fn or_env(self) -> Self {
        Self { proxy: Some(self.setting().unwrap_or("env").to_owned()) }
    }

    /// Replaces the config's proxy. A route that names its own keeps it.
    pub(crate) fn apply(&self, config: &mut Config) -> Result<(), Failure> {
        if let Some(setting) = self.setting() {
            config.proxy = setting.parse().context("check --proxy").map_err(Failure::usage)?;
        }
        Ok(())
    }

    fn setting(&self) -> Option<&str> {
        self.proxy.as_deref().filter(|setting| !setting.is_empty())
    }
}
