//! Notices that the config or the policy has changed, and has the server take it under the pin.
//!
//! It compares the files' contents, because a watcher misses the swap of a link by which Kubernetes
//! updates a mounted `ConfigMap`.

use std::fmt::Debug;
use std::fs;
use std::path::PathBuf;

use sha2::{Digest as _, Sha256};
use weir_gate::{Regime, ReloadError};
use weir_policy::Digest;

use crate::config::Config;
use crate::control::Control;

/// A config and its policy, with flags and variables applied. The pin is yet to be checked.
#[derive(Clone, Debug)]
pub struct Setup {
    /// The config.
    pub config: Config,
    /// What the gate takes from the policy and from the config.
    pub regime: Regime,
}

/// Reads the files again.
pub trait Loader: Debug + Send + 'static {
    /// What they say now, or what is wrong with them.
    fn load(&self) -> Result<Setup, String>;
}

/// Watches the files of a config.
#[derive(Debug)]
pub struct Reloader {
    loader: Box<dyn Loader>,
    /// The config at start-up, some of which holds until a restart.
    first: Config,
    files: Vec<PathBuf>,
    /// The files at the last look, and at the last attempt.
    seen: Fingerprint,
    tried: Fingerprint,
    /// Why the last attempt failed.
    refused: Option<Refused>,
}

type Fingerprint = [u8; 32];

#[derive(Debug, PartialEq, Eq)]
struct Refused {
    reason: ReloadError,
    offered: Option<Digest>,
    cause: String,
}

impl Reloader {
    /// Notes the files as they are now, so make it as soon as `first` has been loaded from them.
    pub fn new(loader: impl Loader, first: &Config) -> Self {
        let (loader, first) = (Box::new(loader), first.clone());
        let files = files_of(&first);
        let seen = fingerprint(&files);
        Self { loader, first, files, seen, tried: seen, refused: None }
    }

    /// Reloads if it is `asked` to, or if the files have changed and then stayed the same for one look,
    /// so that a write in progress is not taken for a whole file.
    pub(crate) fn poll(&mut self, control: &Control, asked: bool) {
        let now = fingerprint(&self.files);
        let is_steady = std::mem::replace(&mut self.seen, now) == now;
        let is_news = asked || now != self.tried;
        // What was refused may name a file that is not watched yet, so it is tried until it loads.
        if !(asked || is_steady && (is_news || self.refused.is_some())) {
            return;
        }
        self.tried = now;
        let refused = self.reload(control).err();
        if let Some(Refused { reason, offered, cause }) = &refused
            && (is_news || refused != self.refused)
        {
            control.app().live.reject(*reason, *offered);
            tracing::error!(cause, "refused a reload, and kept the config and the policy in force");
        }
        self.refused = refused;
    }

    fn reload(&mut self, control: &Control) -> Result<(), Refused> {
        let invalid = |cause| Refused { reason: ReloadError::Invalid, offered: None, cause };
        let Setup { mut config, regime } = self.loader.load().map_err(invalid)?;
        let (digest, files) = (*regime.policy.digest(), files_of(&config));
        control.app().live.vet(&regime, config.pin).map_err(|reason| {
            let pin =
                config.pin.map_or("nothing pins it".to_owned(), |pin| format!("the pin is {pin}"));
            Refused {
                reason,
                offered: Some(digest),
                cause: format!("the policy is {digest}, and {pin}"),
            }
        })?;
        let held_back = config.keep_from_start(&self.first);
        let regime = Regime { mode: config.mode, ..regime };
        config.check_exposure().map_err(|error| invalid(error.to_string()))?;
        control.reconfigure(&config, regime).map_err(|error| invalid(error.to_string()))?;
        if files != self.files {
            self.tried = fingerprint(&files);
            self.files = files;
        }
        if !held_back.is_empty() {
            tracing::warn!(keys = held_back.join(", "), "these change only with a restart");
        }
        tracing::info!(%digest, "reloaded");
        Ok(())
    }
}

fn files_of(config: &Config) -> Vec<PathBuf> {
    config.files.iter().chain(&config.policy).cloned().collect()
}

/// A pipe, which a second read would wait on, counts as a missing file.
fn fingerprint(files: &[PathBuf]) -> Fingerprint {
    let contents = files.iter().map(|path| path.is_file().then(|| fs::read(path).ok())?);
    let hashes = contents.map(|contents| contents.map(Sha256::digest).unwrap_or_default());
    hashes.fold(Sha256::new(), Sha256::chain_update).finalize().into()
}
