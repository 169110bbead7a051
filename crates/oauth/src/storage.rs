//! A login's file in the state directory, and the lock that lets one process at a time change it.

use std::fs::File;
use std::os::unix::fs::OpenOptionsExt;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use weir_hash::sha256;
use weir_store::{StateDir, StoreError};

use crate::error::Error;
use crate::fetch;
use crate::token::{TokenEndpoint, Tokens};

const FOLDER: &str = "oauth";

/// Longer than the two requests that the lock's holder may make.
const LOCK_TIMEOUT: Duration = fetch::TIMEOUT.saturating_mul(3);
const LOCK_INTERVAL: Duration = Duration::from_millis(20);

/// Everything that a refresh needs, so that a refresh token goes only to the server that issued it.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub(crate) struct StoredLogin {
    pub(crate) endpoint: TokenEndpoint,
    /// The scopes that the user added to the route's, which the next login should have too.
    pub(crate) extra_scopes: Vec<String>,
    pub(crate) tokens: Tokens,
}

#[derive(Debug)]
pub(crate) enum LoginState {
    Nothing,
    Damaged,
    Login(Box<StoredLogin>),
}

#[derive(Clone, Debug)]
pub(crate) struct LoginFile {
    state_dir: StateDir,
    stem: String,
}

/// The right to write the file. It ends on drop, or with the process.
pub(crate) struct Lock<'a> {
    file: &'a LoginFile,
    _held: File,
}

impl LoginFile {
    pub(crate) fn new(state_dir: StateDir, key: &str) -> Self {
        Self { state_dir, stem: hex::encode(&sha256(key)[..16]) }
    }

    pub(crate) fn path(&self) -> PathBuf {
        self.state_dir.path().join(self.name())
    }

    fn name(&self) -> String {
        format!("{FOLDER}/{}.json", self.stem)
    }

    /// A reader needs no lock, since the file is replaced atomically.
    pub(crate) async fn read(&self) -> Result<LoginState, Error> {
        let contents = self.blocking(|file| file.state_dir.read(&file.name())).await?;
        Ok(contents.map_or(LoginState::Nothing, |json| {
            serde_json::from_slice(&json).map_or(LoginState::Damaged, LoginState::Login)
        }))
    }

    pub(crate) async fn lock(&self) -> Result<Lock<'_>, Error> {
        let deadline = Instant::now() + LOCK_TIMEOUT;
        while Instant::now() < deadline {
            if let Some(held) = self.blocking(Self::try_lock).await? {
                return Ok(Lock { file: self, _held: held });
            }
            tokio::time::sleep(LOCK_INTERVAL).await;
        }
        Err(Error::Failed(
            "another process has kept the login locked for too long; resume or end any Weir \
             process that is stopped"
                .to_owned(),
        ))
    }

    fn try_lock(&self) -> Result<Option<File>, StoreError> {
        let folder = StateDir::new(self.state_dir.path().join(FOLDER));
        let path = folder.prepare(&format!("{}.lock", self.stem))?;
        let opened = File::options().create(true).append(true).mode(0o600).open(&path);
        let locked = opened.and_then(|file| Ok(weir_store::try_lock(&file)?.then_some(file)));
        locked.map_err(|cause| StoreError::File { path, cause })
    }

    async fn blocking<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Self) -> Result<T, StoreError> + Send + 'static,
    ) -> Result<T, Error> {
        let file = self.clone();
        Ok(tokio::task::spawn_blocking(move || work(&file)).await??)
    }
}

impl Lock<'_> {
    pub(crate) async fn write(&self, login: &StoredLogin) -> Result<(), Error> {
        let json = serde_json::to_vec_pretty(login).expect("a login has only strings for keys");
        self.file.blocking(move |file| file.state_dir.replace(&file.name(), &json)).await
    }
}
