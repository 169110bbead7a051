//! What the config says about a route's OAuth.

use std::path::PathBuf;

use url::Url;

use crate::secret::Secret;

/// A route's `oauth`.
#[derive(Clone, Debug)]
pub struct Settings {
    /// The server that the tokens are for.
    pub upstream: Url,
    /// If there are none, Weir asks for the scopes that the server names.
    pub scopes: Vec<String>,
    /// If there is none, a login registers a client.
    pub client_id: Option<String>,
    pub client_secret: Option<Secret>,
    /// The only authorization server to deal with. If there is none, the upstream names one.
    pub issuer: Option<Url>,
    /// The config that these settings are from, for the command that an error tells a user to run.
    pub config_file: PathBuf,
}
