//! The flags that commands share, and the gate that they describe.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow};
use clap::builder::TypedValueParser;
use clap::error::ErrorKind;
use etcetera::BaseStrategy;
use weir_events::Destination;
pub(crate) use weir_gate::today;
use weir_gate::{GateConfig, Secret, Settings, Storage};
use weir_policy::{Digest, Mode, Policy};
use weir_server::config::{Config, Limits};
use weir_settings::display_path;
use weir_store::{StateDir, StoreUrl};

use crate::exit::Failure;
use crate::files::{absolute_path, read_file, read_policy};
use crate::{builtin, extractor};

#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "Policy and state")]
pub(crate) struct CommonArgs {
    /// The policy: a YAML or JSON file, or builtin:NAME [default: for a runtime, its own; for exec
    /// and run, builtin:agent; for serve --kind provider, builtin:coding-agent; otherwise
    /// 16 KiB and 100 items a page]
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
    /// A Valkey or Redis server to store them in instead, as redis://HOST:PORT
    #[arg(long, global = true, env = "WEIR_STORE", hide_env_values = true, value_name = "URL")]
    #[arg(value_parser = StoreUrlParser)]
    pub(crate) store: Option<StoreUrl>,
    /// Holds the key that signs tokens [default: one that the state directory generates]
    #[arg(long, global = true, env = "WEIR_SECRET_FILE", value_name = "FILE")]
    pub(crate) secret_file: Option<PathBuf>,
    /// Where receipts go [default: receipts.jsonl in the state directory]
    #[arg(long, global = true, env = "WEIR_RECEIPTS", value_name = "FILE|-")]
    pub(crate) receipts: Option<PathBuf>,
    /// The built-in policy that applies if none is named, in place of the embedded one.
    #[arg(skip)]
    pub(crate) default_policy: Option<&'static str>,
}

impl CommonArgs {
    /// Fills unset flags from `config`, and writes the flags that are set into `config`.
    pub(crate) fn merged_with(&self, config: &mut Config) -> Self {
        fn merge<T: Clone>(flag: Option<&T>, key: &mut Option<T>) -> Option<T> {
            *key = flag.cloned().or(key.take());
            key.clone()
        }
        Self {
            policy: merge(self.policy.as_ref(), &mut config.policy),
            pin: merge(self.pin.as_ref(), &mut config.pin),
            mode: merge(self.mode.as_ref(), &mut config.mode),
            state_dir: merge(self.state_dir.as_ref(), &mut config.state_dir),
            receipts: merge(self.receipts.as_ref(), &mut config.receipts),
            store: merge(self.store.as_ref(), &mut config.store),
            secret_file: merge(self.secret_file.as_ref(), &mut config.secret_file),
            default_policy: self.default_policy,
        }
    }

    /// The policy, once it is known to match its pin.
    pub(crate) fn policy(&self) -> Result<Policy, Failure> {
        let policy = self.unverified_policy()?;
        self.verify(&policy)?;
        Ok(policy)
    }

    pub(crate) fn unverified_policy(&self) -> Result<Policy, Failure> {
        Ok(match (&self.policy, self.default_policy) {
            (Some(path), _) => read_policy(path)?,
            (None, Some(name)) => builtin::policy(name)?,
            (None, None) => Policy::embedded(),
        })
    }

    pub(crate) fn verify(&self, policy: &Policy) -> Result<(), Failure> {
        if let Some(pin) = &self.pin {
            policy.verify_pin(pin).map_err(|mismatch| {
                let name = self
                    .policy
                    .as_deref()
                    .map_or_else(|| "the embedded policy".to_owned(), display_path);
                Failure::usage(anyhow!("{name}: {mismatch}"))
            })?;
        }
        Ok(())
    }

    /// The settings of a command's gate, which has the default limits and issues tokens as `issuer`.
    pub(crate) fn settings(&self, issuer: String) -> Result<Settings, Failure> {
        let limits = Limits::default();
        let config = GateConfig {
            mode: self.mode,
            extractor: extractor::find(None)?,
            ..GateConfig::new(self.policy()?, issuer, limits.result_bytes)
        };
        self.settings_with(config, &limits, Destination::Stderr)
    }

    /// `dash` is where `--receipts -` leads.
    pub(crate) fn settings_with(
        &self,
        config: GateConfig,
        limits: &Limits,
        dash: Destination,
    ) -> Result<Settings, Failure> {
        let state_dir = self.state_dir()?;
        let receipts = self.receipts_destination(limits, dash)?;
        if let Destination::File(path, _) = &receipts {
            receipts
                .check()
                .with_context(|| format!("cannot write receipts to {}", display_path(path)))
                .map_err(Failure::usage)?;
        }
        Ok(Settings {
            config,
            state_dir,
            retention: limits.retention(),
            storage: self.storage()?,
            receipts,
        })
    }

    pub(crate) fn receipts_destination(
        &self,
        limits: &Limits,
        dash: Destination,
    ) -> Result<Destination, Failure> {
        Ok(match &self.receipts {
            None => Destination::StateDir(self.state_dir()?, limits.receipts_bytes),
            Some(path) if path.as_os_str() == "-" => dash,
            Some(path) => Destination::File(path.clone(), limits.receipts_bytes),
        })
    }

    pub(crate) fn storage(&self) -> Result<Storage, Failure> {
        match (&self.store, self.secret_file.as_deref().map(read_secret).transpose()?) {
            (None, secret) => Ok(Storage::Embedded(secret)),
            (Some(url), Some(secret)) => Ok(Storage::Shared(url.clone(), secret)),
            (Some(_), None) => Err(Failure::usage(anyhow!(
                "replicas on one store must sign with one secret; give each the same secret_file \
                 (or --secret-file), which `openssl rand -hex 32` can fill"
            ))),
        }
    }

    pub(crate) fn state_dir(&self) -> Result<StateDir, Failure> {
        Ok(StateDir::new(self.state_dir.clone().map_or_else(default_state_dir, Ok)?))
    }

    /// The policy's absolute path, which identifies an issuer even after the policy is edited. A
    /// built-in policy's name is the same in every folder.
    pub(crate) fn policy_location(&self) -> String {
        match self.policy.as_deref() {
            Some(path) if Policy::builtin_name(path).is_some() => display_path(path),
            path => path.map(absolute_path).unwrap_or_default(),
        }
    }

    /// What `weir read` needs after its token to find this state directory, quoted for a shell.
    pub(crate) fn read_arguments(&self) -> String {
        let from_environment = std::env::var_os("WEIR_STATE_DIR").map(PathBuf::from);
        let flagged =
            self.state_dir.as_deref().filter(|&dir| Some(dir) != from_environment.as_deref());
        flagged.map(|dir| argument("--state-dir", &absolute_path(dir))).unwrap_or_default()
    }
}

/// clap's default parser would echo a bad URL, including its password.
#[derive(Clone)]
struct StoreUrlParser;

impl TypedValueParser for StoreUrlParser {
    type Value = StoreUrl;

    fn parse_ref(
        &self,
        _: &clap::Command,
        _: Option<&clap::Arg>,
        value: &OsStr,
    ) -> Result<StoreUrl, clap::Error> {
        let invalid =
            |error| clap::Error::raw(ErrorKind::InvalidValue, format!("--store: {error}\n"));
        value.to_string_lossy().parse().map_err(invalid)
    }
}

/// Whether a store exists. Opening a missing state directory would create one.
pub(crate) fn has_store(settings: &Settings) -> bool {
    matches!(settings.storage, Storage::Shared(..)) || settings.state_dir.path().exists()
}

/// A flag and its value, quoted for a shell.
pub(crate) fn argument(flag: &str, value: &str) -> String {
    shlex::try_join([flag, value]).unwrap_or_default()
}

fn read_secret(path: &Path) -> Result<Secret, Failure> {
    let secret = Secret::new(&read_file(path, "secret_file")?);
    secret
        .with_context(|| format!("cannot use the secret_file {}", display_path(path)))
        .map_err(Failure::usage)
}

pub(crate) fn default_state_dir() -> Result<PathBuf, Failure> {
    let platform = etcetera::choose_base_strategy()
        .context("there is no home directory to keep state in; name one with --state-dir")
        .map_err(Failure::usage)?;
    Ok(platform.state_dir().unwrap_or_else(|| platform.data_dir()).join("weir"))
}
