//! The flags that commands share, and the gate that they describe.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow};
use etcetera::BaseStrategy;
use weir_gate::{Destination, Issuer, Secret, Settings};
use weir_policy::document::printable;
use weir_policy::{Digest, Mode, Policy};
use weir_server::config::{Config, Limits};
use weir_store::{Retention, StateDir};

pub(crate) use weir_gate::today;

use crate::exit::Failure;

const CODING_AGENT: &[u8] = include_bytes!("../../config/coding-agent.yaml");

#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "Policy and state")]
pub(crate) struct Shared {
    /// The policy, as YAML or JSON [default: 16 KiB and 100 items a page]
    #[arg(long, global = true, env = "WEIR_POLICY", value_name = "FILE")]
    pub(crate) policy: Option<PathBuf>,
    /// Stop unless the policy has this digest
    #[arg(long, global = true, env = "WEIR_PIN", value_name = "DIGEST")]
    pub(crate) pin: Option<Digest>,
    /// off, observe or enforce [default: the policy's]
    #[arg(long, global = true, env = "WEIR_MODE")]
    pub(crate) mode: Option<Mode>,
    #[arg(long, global = true, env = "WEIR_STATE_DIR", value_name = "DIR")]
    #[arg(help = "Where results are stored [default: $XDG_STATE_HOME/weir]")]
    pub(crate) state_dir: Option<PathBuf>,
    /// Where receipts go [default: receipts.jsonl in the state directory]
    #[arg(long, global = true, env = "WEIR_RECEIPTS", value_name = "FILE|-")]
    pub(crate) receipts: Option<PathBuf>,
    /// With no policy named, use the one for coding agents.
    #[arg(skip)]
    pub(crate) for_provider: bool,
}

impl Shared {
    /// Lets the config supply what neither a flag nor the environment did.
    pub(crate) fn or_config(self, config: &Config) -> Self {
        Self {
            policy: self.policy.or_else(|| config.policy.clone()),
            pin: self.pin.or(config.pin),
            mode: self.mode.or(config.mode),
            state_dir: self.state_dir.or_else(|| config.state_dir.clone()),
            receipts: self.receipts.or_else(|| config.receipts.clone()),
            ..self
        }
    }

    /// The policy, once it is known to match its pin.
    pub(crate) fn policy(&self) -> Result<Policy, Failure> {
        let policy = match &self.policy {
            Some(path) => read_policy(path)?,
            None if self.for_provider => Policy::parse(CODING_AGENT, "coding-agent.yaml")?,
            None => Policy::embedded(),
        };
        if let Some(pin) = &self.pin {
            policy.verify_pin(pin).map_err(|mismatch| {
                let name =
                    self.policy.as_deref().map_or_else(|| "the embedded policy".to_owned(), shown);
                Failure::usage(anyhow!("{name}: {mismatch}"))
            })?;
        }
        Ok(policy)
    }

    /// The settings of a gate that issues tokens as `issuer`. `dash` is where `--receipts -` leads.
    pub(crate) fn settings(
        &self,
        issuer: String,
        limits: &Limits,
        dash: Destination,
    ) -> Result<Settings, Failure> {
        let policy = self.policy()?;
        let state_dir = StateDir::new(self.state_dir.clone().map_or_else(default_state_dir, Ok)?);
        let receipts = match &self.receipts {
            None => Destination::StateDir(state_dir.clone(), limits.receipts_bytes),
            Some(path) if path.as_os_str() == "-" => dash,
            Some(path) => {
                let file = Destination::File(path.clone(), limits.receipts_bytes);
                file.check()
                    .with_context(|| format!("cannot write receipts to {}", shown(path)))
                    .map_err(Failure::usage)?;
                file
            }
        };
        Ok(Settings {
            mode: self.mode.unwrap_or(policy.mode()),
            issuer: Issuer { name: issuer, digest: *policy.digest() },
            policy,
            state_dir,
            retention: Retention {
                bytes: limits.store_bytes,
                ttl: limits.result_ttl,
                sessions: limits.sessions.get(),
                session_ttl: limits.session_ttl,
            },
            result_bytes: limits.result_bytes,
            secret: None,
            models: Vec::new(),
            receipts,
        })
    }

    /// Tells one issuer's policy from another's, whatever either says at present.
    pub(crate) fn policy_location(&self) -> String {
        self.policy.as_deref().map(located).unwrap_or_default()
    }

    /// What `weir read` needs after its token to find this state directory, as a shell would take it.
    pub(crate) fn read_arguments(&self) -> String {
        let from_environment = std::env::var_os("WEIR_STATE_DIR").map(PathBuf::from);
        let flagged =
            self.state_dir.as_deref().filter(|&dir| Some(dir) != from_environment.as_deref());
        flagged.map(|dir| argument("--state-dir", &located(dir))).unwrap_or_default()
    }
}

/// A flag and its value, quoted for a shell.
pub(crate) fn argument(flag: &str, value: &str) -> String {
    shlex::try_join([flag, value]).unwrap_or_default()
}

pub(crate) fn read_policy(path: &Path) -> Result<Policy, Failure> {
    let source = read_file(path, "policy")?;
    Policy::parse(&source, &path.to_string_lossy()).map_err(Failure::usage)
}

pub(crate) fn read_secret(path: &Path) -> Result<Secret, Failure> {
    let secret = Secret::new(&read_file(path, "secret_file")?);
    secret
        .with_context(|| format!("cannot use the secret_file {}", shown(path)))
        .map_err(Failure::usage)
}

fn read_file(path: &Path, what: &str) -> Result<Vec<u8>, Failure> {
    fs::read(path)
        .with_context(|| format!("cannot read the {what} {}", shown(path)))
        .map_err(Failure::usage)
}

/// A path for a message.
pub(crate) fn shown(path: &Path) -> String {
    printable(&path.to_string_lossy()).into_owned()
}

/// A path that means the same from any working directory.
pub(crate) fn located(path: &Path) -> String {
    std::path::absolute(path).as_deref().unwrap_or(path).to_string_lossy().into_owned()
}

fn default_state_dir() -> Result<PathBuf, Failure> {
    let platform = etcetera::choose_base_strategy()
        .context("there is no home directory to keep state in; name one with --state-dir")
        .map_err(Failure::usage)?;
    Ok(platform.state_dir().unwrap_or_else(|| platform.data_dir()).join("weir"))
}
