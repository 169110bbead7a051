//! A route's `oauth`.

use std::path::Path;

use http::header::AUTHORIZATION;
use serde::{Deserialize, Deserializer};
use url::Url;
use weir_oauth::Settings;
use weir_settings::{Diagnostic, Name, Place};

use super::address::{InvalidUpstream, parse_upstream};
use super::secret::Secret;
use super::{Kind, Route};

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct OAuth {
    scopes: Vec<Scope>,
    client_id: Option<Name>,
    pub(super) client_secret: Option<Secret>,
    issuer: Option<String>,
}

impl OAuth {
    /// A blank `oauth:` turns OAuth on, as `oauth: {}` does.
    pub(super) fn present<'de, D: Deserializer<'de>>(from: D) -> Result<Option<Self>, D::Error> {
        Option::deserialize(from).map(|oauth| Some(oauth.unwrap_or_default()))
    }

    /// The settings for `route`, which is written at `place` in the config `file`.
    pub(super) fn compile(
        self,
        route: &Route,
        file: &Path,
        place: Place<'_>,
    ) -> Result<Settings, Diagnostic> {
        let own = place.key("oauth");
        if route.kind != Kind::Mcp {
            return Err(own.secret_error("`oauth` is for `kind: mcp`; remove it, or set the kind"));
        }
        if route.headers.contains_key(AUTHORIZATION) {
            let message = "`oauth` sets the header `Authorization`; remove one of the two";
            return Err(own.secret_error(message));
        }
        let secret = own.key("client_secret");
        if self.client_secret.is_some() && self.client_id.is_none() {
            return Err(secret.secret_error("a `client_secret` needs its `client_id`; add it"));
        }
        let dir = super::directory(file);
        let client_secret = self.client_secret.map(|it| it.read(dir, secret)).transpose()?;
        let issuer = self.issuer.map(|issuer| {
            let message = "this is not an issuer; write a URL like `https://auth.example.com`";
            let url = parse_upstream(&issuer).ok().and_then(|_| Url::parse(&issuer).ok());
            url.ok_or_else(|| own.key("issuer").secret_error(message))
        });
        Ok(Settings {
            upstream: Url::parse(&route.upstream.to_string())
                .map_err(|_| place.key("upstream").secret_error(InvalidUpstream::Malformed))?,
            scopes: self.scopes.into_iter().map(|scope| scope.0).collect(),
            client_id: self.client_id.map(|id| id.0),
            client_secret: client_secret
                .map(|secret| weir_oauth::Secret::new(String::from_utf8_lossy(secret.as_bytes()))),
            issuer: issuer.transpose()?,
            config_file: file.to_owned(),
        })
    }
}

#[derive(Deserialize)]
#[serde(try_from = "String")]
struct Scope(String);

impl TryFrom<String> for Scope {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let is_scope = !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_graphic());
        is_scope
            .then_some(Self(text))
            .ok_or("a scope is one word of ASCII; write several as a list, like `[read, write]`")
    }
}
