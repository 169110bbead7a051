//! Notices that the config or the policy has changed, and has the server take it under the pin.
//!
//! Weir compares the files' contents, because a watcher misses the swap of a link by which Kubernetes
//! updates a mounted `ConfigMap`.

use std::fmt::Debug;
use std::fs;
use std::path::PathBuf;

use weir_events::ReloadError;
use weir_gate::GateConfig;
use weir_hash::{Sha256, sha256};
use weir_pipeline::Blocking;
use weir_policy::Digest;

use crate::config::Config;
use crate::live::LiveRouter;

/// A config and its policy, with flags and variables applied. The pin is yet to be checked.
#[derive(Clone, Debug)]
pub struct Setup {
    pub config: Config,
    pub gate: GateConfig,
}

pub trait Loader: Debug + Send + 'static {
    /// What the files say now, or what is wrong with them.
    fn load(&self) -> Result<Setup, String>;
}

/// Watches the files of a config.
#[derive(Debug)]
pub struct Reloader {
    loader: Box<dyn Loader>,
    /// The config at start-up, some of which holds until a restart.
    initial: Config,
    files: Vec<PathBuf>,
    /// The files at the last look, and at the last attempt.
    seen: Fingerprint,
    tried: Fingerprint,
    refused: Option<FailedReload>,
}

type Fingerprint = [u8; 32];

#[derive(Debug, PartialEq, Eq)]
struct FailedReload {
    reason: ReloadError,
    offered: Option<Digest>,
    cause: String,
}

impl Reloader {
    /// Notes the files as they are now, so make it as soon as `initial` has been loaded from them.
    pub fn new(loader: impl Loader, initial: &Config) -> Self {
        let (loader, initial) = (Box::new(loader), initial.clone());
        let files = files_of(&initial);
        let seen = fingerprint(&files);
        Self { loader, initial, files, seen, tried: seen, refused: None }
    }

    /// Reloads on request, or if the files have changed and then stayed the same for one look,
    /// so that a write in progress is not taken for a whole file.
    pub(crate) fn poll(&mut self, io: Blocking, live: &LiveRouter, is_requested: bool) {
        let now = fingerprint(&self.files);
        let is_steady = std::mem::replace(&mut self.seen, now) == now;
        let is_new = is_requested || now != self.tried;
        // A refused config may name a file that is not watched yet, so it is tried until it loads.
        if !(is_requested || is_steady && (is_new || self.refused.is_some())) {
            return;
        }
        self.tried = now;
        let refused = self.reload(io, live).err();
        if let Some(FailedReload { reason, offered, cause }) = &refused
            && (is_new || refused != self.refused)
        {
            live.control().record_failed_reload(*reason, *offered);
            tracing::error!(cause, "refused a reload, and kept the config and the policy in force");
        }
        self.refused = refused;
    }

    fn reload(&mut self, io: Blocking, live: &LiveRouter) -> Result<(), FailedReload> {
        let invalid = |cause| FailedReload { reason: ReloadError::Invalid, offered: None, cause };
        let Setup { mut config, gate } = self.loader.load().map_err(invalid)?;
        let (digest, files) = (*gate.policy.base_digest(), files_of(&config));
        live.control().check_pin(&gate, config.pin).map_err(|reason| {
            let pin =
                config.pin.map_or("nothing pins it".to_owned(), |pin| format!("the pin is {pin}"));
            FailedReload {
                reason,
                offered: Some(digest),
                cause: format!("the policy is {digest}, and {pin}"),
            }
        })?;
        let needs_restart = config.keep_startup_values(&self.initial);
        let gate = GateConfig { mode: config.mode, ..gate };
        config.check_exposure().map_err(|error| invalid(error.to_string()))?;
        live.reload(io, &config, gate).map_err(|error| invalid(error.to_string()))?;
        if files != self.files {
            self.tried = fingerprint(&files);
            self.files = files;
        }
        if !needs_restart.is_empty() {
            tracing::warn!(keys = needs_restart.join(", "), "these change only with a restart");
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
    let hashes = contents.map(|contents| contents.map(sha256).unwrap_or_default());
    hashes.fold(Sha256::new(), Sha256::chain_update).finalize()
}
