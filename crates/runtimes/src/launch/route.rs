//! The routes that an agent needs, one for each base URL.

use std::path::Path;

use weir_settings::printable;

use super::Proxy;

/// A provider's API, as one kind of client addresses it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Api {
    pub(super) origin: &'static str,
    /// The path that the client expects its base URL to end in. It adds the rest itself.
    pub(super) base_path: &'static str,
}

impl Api {
    pub(super) const ANTHROPIC: Self = Self { origin: "https://api.anthropic.com", base_path: "" };
    pub(super) const OPENAI: Self = Self { origin: "https://api.openai.com", base_path: "/v1" };
    pub(super) const GEMINI: Self =
        Self { origin: "https://generativelanguage.googleapis.com", base_path: "" };

    /// The client's base URL for a server at `url`. One `--upstream` serves clients that differ on
    /// whether a base URL ends in `/v1`.
    fn base_url(self, url: &str) -> String {
        match split(url.trim_end_matches('/')) {
            (origin, "") => [origin, self.base_path].concat(),
            (origin, path) if self.base_path.is_empty() => {
                [origin, path.strip_suffix("/v1").unwrap_or(path)].concat()
            }
            (origin, path) => [origin, path].concat(),
        }
    }
}

/// A path on the proxy, and the provider that it leads to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Route {
    pub prefix: String,
    /// A scheme and a host. The rest of the base URL stays with the agent, which may act on it.
    pub upstream: String,
    /// The setting that the upstream came from, for a message.
    pub setting: String,
    pub(super) path: String,
}

impl Route {
    /// The base URL that the agent gets in place of its own.
    pub(super) fn url(&self, proxy: Proxy<'_>) -> String {
        [proxy.url, &self.prefix, &self.path].concat()
    }
}

#[derive(Debug)]
pub(super) struct Routes {
    /// The value of `--upstream`.
    forced: Option<String>,
    pub(super) added: Vec<Route>,
    pub(super) warnings: Vec<String>,
}

impl Routes {
    pub(super) fn new(forced: Option<&str>) -> Self {
        Self { forced: forced.map(str::to_owned), added: Vec::new(), warnings: Vec::new() }
    }

    pub(super) fn is_forced(&self) -> bool {
        self.forced.is_some()
    }

    /// Adds a route in place of the user's `setting`, whose value is `own`.
    pub(super) fn add(&mut self, api: Api, setting: &str, own: Option<&str>) -> Route {
        let (base_url, setting) = match (&self.forced, own) {
            (Some(url), _) => (api.base_url(url.trim()), "--upstream"),
            (None, Some(url)) => (url.trim().to_owned(), setting),
            (None, None) => (api.base_url(api.origin), setting),
        };
        let (upstream, path) = split(&base_url);
        let route = Route {
            prefix: format!("/{}", self.added.len()),
            upstream: upstream.to_owned(),
            setting: setting.to_owned(),
            path: path.to_owned(),
        };
        self.added.push(route.clone());
        route
    }

    /// Leaves some requests to go straight to their provider.
    pub(super) fn skip(&mut self, reason: &str, remedy: &str) {
        let warning = format!("{reason}, so those requests will bypass Weir; {remedy}");
        self.warnings.push(printable(&warning).into_owned());
    }

    /// Leaves alone a base URL that a project's `file` sets. Weir must not send the user's key to a
    /// host that the agent might have declined.
    pub(super) fn skip_untrusted(&mut self, file: &Path, setting: &str) {
        let reason = format!("{} sets {setting} and is not known to be trusted", file.display());
        self.skip(&reason, "name that URL with --upstream");
    }
}

/// The scheme and the host of `url`, and what follows them.
fn split(url: &str) -> (&str, &str) {
    let host = url.find("://").map_or(0, |at| at + "://".len());
    url.split_at(url[host..].find(['/', '?']).map_or(url.len(), |at| host + at))
}
