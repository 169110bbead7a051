//! The authorization code flow, with PKCE.

use std::path::PathBuf;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use url::Url;
use weir_hash::sha256;

use crate::callback::{Callback, Redirect};
use crate::client::{OAuthClient, union};
use crate::discovery::{Discovered, ServerMetadata, discover};
use crate::error::{Error, ErrorResponse};
use crate::registration::Credentials;
use crate::secret::Secret;
use crate::storage::StoredLogin;
use crate::token::{Grant, TokenEndpoint};

/// The scope without which an OpenID provider issues no refresh token.
const OFFLINE_ACCESS: &str = "offline_access";

/// A login that waits for the user's browser.
#[derive(Debug)]
pub struct Login {
    client: OAuthClient,
    server: ServerMetadata,
    endpoint: TokenEndpoint,
    extra_scopes: Vec<String>,
    callback: Callback,
    state: Secret,
    verifier: Secret,
    url: Url,
}

impl Login {
    /// Finds the authorization server, and listens on `port` of loopback. `0` takes a free port.
    pub async fn start(
        client: OAuthClient,
        extra_scopes: Vec<String>,
        port: u16,
    ) -> Result<Self, Error> {
        // A state directory that cannot be written should not cost the user a login.
        drop(client.file.lock().await?);
        let Discovered { resource, scopes, server } =
            discover(&client.fetcher, &client.settings).await?;
        let mut url = authorization_endpoint(&client, &server)?;
        client.fetcher.checked("token endpoint", &server.token_endpoint)?;

        let mut scopes = union(&[client.scopes(&scopes), &extra_scopes]);
        // Asking for this scope alone would displace the server's default scopes.
        if !scopes.is_empty() && lists(server.scopes_supported.as_deref(), OFFLINE_ACCESS) {
            scopes = union(&[&scopes, &[OFFLINE_ACCESS.to_owned()]]);
        }
        let (scope, state, verifier) = (scopes.join(" "), Secret::random(), Secret::random());
        let callback = Callback::listen(port, state.clone()).map_err(|error| {
            Error::Failed(format!("cannot listen on port {port} of loopback: {error}"))
        })?;
        let credentials = match &client.settings.client_id {
            Some(id) => Credentials::configured(id, &server),
            None => {
                Credentials::register(&client.fetcher, &server, &callback.uri(), &scope).await?
            }
        };

        let is_offline = lists(Some(&scopes), OFFLINE_ACCESS);
        let parameters = [
            ("response_type", "code"),
            ("client_id", &credentials.id),
            ("redirect_uri", &callback.uri()),
            ("state", state.expose()),
            ("code_challenge", &URL_SAFE_NO_PAD.encode(sha256(verifier.expose()))),
            ("code_challenge_method", "S256"),
            ("resource", &resource),
            ("scope", &scope),
            // OpenID Connect grants offline access only with this prompt.
            ("prompt", if is_offline { "consent" } else { "" }),
        ];
        url.query_pairs_mut().extend_pairs(parameters.iter().filter(|(_, it)| !it.is_empty()));
        let endpoint = TokenEndpoint { url: server.token_endpoint.clone(), resource, credentials };
        Ok(Self { client, server, endpoint, extra_scopes, callback, state, verifier, url })
    }

    /// Where the user logs in.
    pub fn url(&self) -> &str {
        self.url.as_str()
    }

    /// Waits for the browser to come back. It is safe to drop this future and to ask again.
    pub async fn redirected(&mut self) -> Option<Redirect> {
        self.callback.next().await
    }

    /// Reads the URL that a browser on another machine ended at. `None` if it is not this login's.
    pub fn pasted(&self, url: &str) -> Option<Redirect> {
        Redirect::parse(url, &self.state)
    }

    /// Exchanges the code for tokens, and returns the file that now holds them.
    pub async fn finish(self, redirect: &Redirect) -> Result<PathBuf, Error> {
        self.callback.close().await;
        let code = self.code(redirect)?;
        let Self { client, endpoint, extra_scopes, callback, verifier, .. } = self;
        let grant = Grant::Code { code: &code, verifier: &verifier, redirect_uri: &callback.uri() };
        let secret = client.settings.client_secret.as_ref();
        let tokens = endpoint.request(&client.fetcher, secret, grant).await?;
        client.file.lock().await?.write(&StoredLogin { endpoint, extra_scopes, tokens }).await?;
        Ok(client.file.path())
    }

    fn code(&self, redirect: &Redirect) -> Result<Secret, Error> {
        // RFC 9207: a code from another server must not be sent to this one.
        let names_itself = self.server.authorization_response_iss_parameter_supported == Some(true);
        if redirect.get("iss").map_or(names_itself, |issuer| issuer != self.server.issuer) {
            let cause = "the redirect's `iss` does not name the authorization server";
            return Err(Error::Failed(cause.to_owned()));
        }
        if let Some(code) = redirect.get("error") {
            let refusal = ErrorResponse::new(code, redirect.get("error_description"), &[]);
            return Err(Error::Refused { what: "the login", refusal });
        }
        let code = redirect.get("code").map(Secret::new);
        code.ok_or_else(|| Error::Failed("the redirect has no `code`".to_owned()))
    }
}

fn authorization_endpoint(client: &OAuthClient, server: &ServerMetadata) -> Result<Url, Error> {
    let lacks = |what: &str| Error::Failed(format!("the authorization server {what}"));
    let url = server.authorization_endpoint.as_ref().ok_or_else(|| {
        lacks("offers no login; set `oauth.client_id` and `oauth.client_secret` instead")
    })?;
    if !lists(server.code_challenge_methods_supported.as_deref(), "S256") {
        return Err(lacks("does not list PKCE with S256, which MCP requires"));
    }
    client.fetcher.checked("authorization endpoint", url)
}

fn lists(list: Option<&[String]>, item: &str) -> bool {
    list.unwrap_or_default().iter().any(|listed| listed == item)
}
