//! Who Weir is to an authorization server: a configured client, or one that it registers (RFC 7591).

use http::Request;
use http::header::CONTENT_TYPE;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::discovery::ServerMetadata;
use crate::error::Error;
use crate::fetch::{Fetcher, read_answer};
use crate::secret::Secret;

const BASIC: &str = "client_secret_basic";
const POST: &str = "client_secret_post";

/// Where a request to the token endpoint carries the client's secret, if there is one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum AuthMethod {
    Basic,
    Post,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
pub(crate) struct Credentials {
    pub(crate) id: String,
    /// The secret that a registration gave.
    pub(crate) secret: Option<Secret>,
    pub(crate) method: AuthMethod,
    /// A server that lists both methods may hold each client to one, and does not say which.
    pub(crate) fallback: Option<AuthMethod>,
}

impl Credentials {
    pub(crate) fn configured(id: &str, server: &ServerMetadata) -> Self {
        let (method, fallback) = match (supports(server, BASIC), supports(server, POST)) {
            (true, true) => (AuthMethod::Basic, Some(AuthMethod::Post)),
            (false, true) => (AuthMethod::Post, None),
            (_, false) => (AuthMethod::Basic, None),
        };
        Self { id: id.to_owned(), secret: None, method, fallback }
    }

    pub(crate) async fn register(
        fetcher: &Fetcher,
        server: &ServerMetadata,
        redirect_uri: &str,
        scope: &str,
    ) -> Result<Self, Error> {
        let Some(url) = &server.registration_endpoint else {
            return Err(Error::Failed(format!(
                "the authorization server does not register clients; register one by hand with \
                 the redirect URI {redirect_uri}, set `oauth.client_id`, and keep the port with --port"
            )));
        };
        let asked = ["none", BASIC, POST].into_iter().find(|method| supports(server, method));
        let mut metadata = json!({
            "client_name": "Weir",
            "application_type": "native",
            "redirect_uris": [redirect_uri],
            "grant_types": ["authorization_code", "refresh_token"],
            "response_types": ["code"],
            "token_endpoint_auth_method": asked.unwrap_or("none"),
        });
        if !scope.is_empty() {
            metadata["scope"] = scope.into();
        }
        let url = fetcher.checked("registration endpoint", url)?;
        let head = Request::builder().method("POST").header(CONTENT_TYPE, "application/json");
        let response = fetcher.fetch(&url, head, metadata.to_string()).await?;
        let answer = read_answer(&response, "the registration", &[])?;

        let id = answer["client_id"].as_str().ok_or_else(|| {
            Error::Failed("the authorization server's registration has no client_id".to_owned())
        })?;
        let secret = answer["client_secret"].as_str().filter(|secret| !secret.is_empty());
        let registered = Self { secret: secret.map(Secret::new), ..Self::configured(id, server) };
        Ok(match answer["token_endpoint_auth_method"].as_str() {
            Some(BASIC) => Self { method: AuthMethod::Basic, fallback: None, ..registered },
            Some(POST) => Self { method: AuthMethod::Post, fallback: None, ..registered },
            Some("none") => Self { secret: None, ..registered },
            _ => registered,
        })
    }
}

/// A server that lists no methods may take any.
fn supports(server: &ServerMetadata, method: &str) -> bool {
    let listed = server.token_endpoint_auth_methods_supported.as_ref();
    listed.is_none_or(|listed| listed.iter().any(|it| it == method))
}
