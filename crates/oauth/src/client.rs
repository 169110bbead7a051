//! What a route's login and its requests have in common.

use std::path::Path;
use std::sync::Arc;

use http::HeaderMap;
use url::Url;
use weir_store::StateDir;
use weir_transport::client::Client;

use crate::error::Error;
use crate::fetch::Fetcher;
use crate::settings::Settings;
use crate::storage::LoginFile;

/// One route's settings, connections and stored login.
#[derive(Debug)]
pub struct OAuthClient {
    pub(crate) route: String,
    pub(crate) settings: Settings,
    pub(crate) fetcher: Fetcher,
    pub(crate) file: LoginFile,
    state_dir: StateDir,
}

impl OAuthClient {
    /// `headers` are the route's own, which only the upstream's origin gets.
    pub fn new(
        route: &str,
        settings: &Settings,
        client: Arc<Client>,
        headers: &HeaderMap,
        state_dir: &StateDir,
    ) -> Self {
        let Settings { upstream, client_id, issuer, .. } = settings;
        // A login is found only under the settings that it was made with.
        let issuer = issuer.as_ref().map(Url::as_str);
        let key = serde_json::json!([route, upstream.as_str(), client_id, issuer]);
        Self {
            route: route.to_owned(),
            settings: settings.clone(),
            fetcher: Fetcher::new(client, upstream.clone(), headers.clone()),
            file: LoginFile::new(state_dir.clone(), &key.to_string()),
            state_dir: state_dir.clone(),
        }
    }

    /// The configured scopes, or else those that the server `suggested`.
    pub(crate) fn scopes<'a>(&'a self, suggested: &'a [String]) -> &'a [String] {
        if self.settings.scopes.is_empty() { suggested } else { &self.settings.scopes }
    }

    /// An error with the command that logs in from any directory, and asks for `scopes` too.
    pub(crate) fn login_required(&self, cause: impl Into<String>, scopes: &[String]) -> Error {
        let absolute = |path: &Path| {
            std::path::absolute(path).as_deref().unwrap_or(path).to_string_lossy().into_owned()
        };
        let (config, state) =
            (absolute(&self.settings.config_file), absolute(self.state_dir.path()));
        let words = ["weir", "login", &self.route, "--config", &config, "--state-dir", &state];
        let command = shlex::try_join(words).unwrap_or_default() + &scope_flags(scopes);
        Error::LoginRequired { cause: cause.into(), command }
    }
}

/// What asks for `scopes` at the end of a command.
pub(crate) fn scope_flags(scopes: &[String]) -> String {
    let quoted = scopes.iter().filter_map(|scope| shlex::try_quote(scope).ok());
    quoted.map(|scope| [" --scope ", &scope].concat()).collect()
}

/// The scopes of all `lists`, each once.
pub(crate) fn union(lists: &[&[String]]) -> Vec<String> {
    let mut scopes = lists.concat();
    scopes.sort_unstable();
    scopes.dedup();
    scopes
}
