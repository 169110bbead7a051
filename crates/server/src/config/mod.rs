//! The server's settings: read from a file, checked, and ready for requests to use.
//!
//! `docs/reference/config.md` describes every key.

mod address;
mod compile;
mod extractor;
mod key;
mod limits;
mod oauth;
mod path;
mod raw;
mod route;
mod secret;
#[cfg(test)]
mod tests;

use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::path::{Path, PathBuf};
use std::{fmt, fs, io};

use weir_gate::{Models, ToolCost};
use weir_policy::{Digest, Mode};
use weir_settings::{Diagnostic, SettingsFile, display_path};
use weir_store::StoreUrl;
use weir_transport::client::Proxy;

pub use self::address::{InvalidAddress, InvalidUpstream, parse_address};
pub(crate) use self::extractor::Api;
pub use self::extractor::{ExtractorConfig, InvalidVariable};
pub use self::key::Key;
pub use self::limits::{Limits, parse_duration};
pub use self::route::{ContinueWith, InvalidKind, Kind, NoticeLocation, Route};

/// Validated settings. Paths from a file are already resolved against its directory.
#[derive(Clone, Debug)]
pub struct Config {
    pub listen: SocketAddr,
    /// Where metrics and health checks are served.
    pub ops_listen: SocketAddr,
    /// A file, or `builtin:NAME`.
    pub policy: Option<PathBuf>,
    /// The digest that the policy must have.
    pub pin: Option<Digest>,
    /// Replaces the policy's mode.
    pub mode: Option<Mode>,
    /// Holds the store and whatever else Weir generates.
    pub state_dir: Option<PathBuf>,
    /// The receipts' file, or `-` for standard output.
    pub receipts: Option<PathBuf>,
    /// The server that replicas share, in place of the embedded store.
    pub store: Option<StoreUrl>,
    /// Holds the key that signs tokens.
    pub secret_file: Option<PathBuf>,
    /// Holds the token that opens `/admin`. The default is in the state directory.
    pub admin_token_file: Option<PathBuf>,
    /// The token in `admin_token_file`.
    pub admin_token: Option<Key>,
    /// Who may call. When there are none, no key is asked for.
    pub callers: Vec<Caller>,
    /// Permits listening beyond loopback with no callers.
    pub allow_anonymous: bool,
    /// Further `Host` values to accept, in lower case.
    pub allowed_hosts: Vec<String>,
    /// Further `Origin` values to accept, in lower case.
    pub allowed_origins: Vec<String>,
    /// Longest prefix first. A config file has at least one.
    pub routes: Vec<Route>,
    /// Where agents reach this Weir, with no final slash.
    pub public_url: Option<String>,
    /// The forward proxy for webhooks, and for each route that names none.
    pub proxy: Proxy,
    /// The context windows and prices of models.
    pub models: Models,
    /// What tools charge for a call.
    pub tool_costs: Vec<ToolCost>,
    /// The model that answers `ask`.
    pub extractor: Option<ExtractorConfig>,
    pub webhooks: Option<Webhooks>,
    /// The bounds on sizes and waits.
    pub limits: Limits,
    /// `limits`, with the longer waits that a model's provider gets.
    pub provider_limits: Limits,
    /// The config file, and the files whose contents it includes.
    pub files: Vec<PathBuf>,
}

/// The URLs to notify about sub-agents. A URL may hold a credential, so `Debug` shows none.
#[derive(Clone)]
pub struct Webhooks {
    pub(crate) started: Option<http::Uri>,
    pub(crate) completed: Option<http::Uri>,
    /// The key that signs each notification. Weir generates one if this is `None`.
    pub(crate) secret: Option<http::HeaderValue>,
}

impl fmt::Debug for Webhooks {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Webhooks").finish_non_exhaustive()
    }
}

/// A client that identifies itself with `Weir-Key`.
#[derive(Clone, Debug)]
pub struct Caller {
    /// Owns the tokens issued to this client.
    pub name: String,
    pub key: Key,
}

#[derive(Debug, thiserror::Error)]
pub enum ConfigError {
    #[error("cannot read the config {}: {cause}", display_path(.path))]
    Read { path: PathBuf, cause: io::Error },
    #[error(transparent)]
    Invalid(#[from] Diagnostic),
    /// The upstream given to [`Config::single`] is wrong.
    #[error(transparent)]
    Upstream(#[from] InvalidUpstream),
    /// Other machines could use the routes and their credentials.
    #[error(
        "listening on {0} would let other machines use every route without a key; \
         listen on 127.0.0.1, or set `callers` or `allow_anonymous: true` in a config file"
    )]
    Exposed(SocketAddr),
}

impl Config {
    const LISTEN: SocketAddr = SocketAddr::new(IpAddr::V4(Ipv4Addr::LOCALHOST), 8410);
    const OPS_LISTEN: SocketAddr = SocketAddr::new(Self::LISTEN.ip(), 9410);

    /// Reads the file at `path`, and the header values and callers' keys that it refers to.
    pub fn load(path: &Path) -> Result<Self, ConfigError> {
        let source =
            fs::read(path).map_err(|cause| ConfigError::Read { path: path.to_owned(), cause })?;
        let settings = SettingsFile::parse_confidential(&source, &path.to_string_lossy())?;
        let mut config = compile::config(&settings, path)?;
        config.files.push(path.to_owned());
        Ok(config)
    }

    /// The default settings, with one route named `default` at `/`.
    pub fn single(upstream: &str, kind: Kind) -> Result<Self, ConfigError> {
        let mut config = Self::defaults()?;
        (config.routes[0].kind, config.routes[0].upstream) =
            (kind, address::parse_upstream(upstream)?);
        Ok(config)
    }

    /// The default settings, with no route. Only Weir's own paths answer.
    pub fn without_routes() -> Result<Self, ConfigError> {
        Ok(Self { routes: Vec::new(), ..Self::defaults()? })
    }

    /// The limits on the upstream of a route of this `kind`.
    pub(crate) fn limits_for(&self, kind: Kind) -> Limits {
        if kind == Kind::Provider { self.provider_limits } else { self.limits }
    }

    fn defaults() -> Result<Self, Diagnostic> {
        const ONE_ROUTE: &[u8] = b"routes: [{name: default, upstream: 'http://localhost'}]";
        compile::config(&SettingsFile::parse(ONE_ROUTE, "defaults")?, Path::new(""))
    }

    /// Restores from `startup` the values that a running process cannot change, and returns the
    /// keys that differed.
    pub(crate) fn keep_startup_values(&mut self, startup: &Self) -> Vec<&'static str> {
        let mut differed = Vec::new();
        macro_rules! keep {
            ($($($key:ident).+),+ $(,)?) => {$(
                if self.$($key).+ != startup.$($key).+ {
                    self.$($key).+.clone_from(&startup.$($key).+);
                    differed.push(stringify!($($key).+));
                }
            )+};
        }
        // By changing the mode or the token, whoever can write the config could bypass any pin.
        if self.admin_token_file != startup.admin_token_file {
            self.admin_token = startup.admin_token;
        }
        keep!(mode, admin_token_file);
        keep!(listen, ops_listen, state_dir, store, receipts, secret_file);
        keep!(limits.store_bytes, limits.result_ttl, limits.sessions, limits.session_ttl);
        keep!(
            limits.forms_bytes,
            limits.receipts_bytes,
            limits.header_timeout,
            limits.send_timeout
        );
        keep!(limits.connections, limits.requests, limits.in_flight_bytes, limits.spool_bytes);
        differed
    }

    /// Refuses to listen beyond loopback unless callers need a key or anonymity is allowed.
    ///
    /// This check is separate from [`load`](Self::load) because a flag can still change `listen`.
    pub fn check_exposure(&self) -> Result<(), ConfigError> {
        let local = self.listen.ip().to_canonical().is_loopback();
        if local || self.allow_anonymous || !self.callers.is_empty() {
            Ok(())
        } else {
            Err(ConfigError::Exposed(self.listen))
        }
    }
}

/// Where the relative paths in the config `file` start.
fn directory(file: &Path) -> &Path {
    file.parent().unwrap_or(Path::new(""))
}
