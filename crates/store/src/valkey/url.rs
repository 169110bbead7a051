//! Where the server is. The URL may hold a password, so nothing here ever shows it.

use std::fmt;
use std::str::FromStr;

use redis::Client;

/// A `redis://` or `rediss://` URL.
#[derive(Clone)]
pub struct StoreUrl {
    text: String,
    pub(super) client: Box<Client>,
}

/// Text that is not a [`StoreUrl`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "this is not a store's URL; write one like `redis://127.0.0.1:6379` or `rediss://:PASSWORD@HOST:6379/0`"
)]
pub struct InvalidStoreUrl;

impl FromStr for StoreUrl {
    type Err = InvalidStoreUrl;

    fn from_str(text: &str) -> Result<Self, InvalidStoreUrl> {
        let text = text.trim();
        let scheme = text.split_once("://").map(|(scheme, _)| scheme.to_ascii_lowercase());
        // A fragment would turn off the check of the server's certificate.
        if !matches!(scheme.as_deref(), Some("redis" | "rediss" | "valkey" | "valkeys"))
            || text.contains('#')
        {
            return Err(InvalidStoreUrl);
        }
        Ok(Self {
            client: Client::open(text).map_err(|_| InvalidStoreUrl)?.into(),
            text: text.to_owned(),
        })
    }
}

impl PartialEq for StoreUrl {
    fn eq(&self, other: &Self) -> bool {
        self.text == other.text
    }
}

impl fmt::Debug for StoreUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("StoreUrl").finish_non_exhaustive()
    }
}
