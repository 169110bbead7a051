//! Finds the upstream's authorization server: RFC 9728, and then RFC 8414 or OpenID Connect Discovery.

use http::Request;
use http::header::{ACCEPT, CONTENT_TYPE};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use url::Url;

use crate::challenge::Challenge;
use crate::error::{Error, excerpt};
use crate::fetch::Fetcher;
use crate::settings::Settings;

#[derive(Debug)]
pub(crate) struct Discovered {
    /// The resource indicator (RFC 8707), as the server spells it.
    pub(crate) resource: String,
    /// The scopes that the upstream asks for.
    pub(crate) scopes: Vec<String>,
    pub(crate) server: ServerMetadata,
}

#[derive(Deserialize)]
struct ResourceMetadata {
    resource: String,
    authorization_servers: Option<Vec<String>>,
    scopes_supported: Option<Vec<String>>,
}

#[derive(Debug, Deserialize)]
pub(crate) struct ServerMetadata {
    pub(crate) issuer: String,
    pub(crate) authorization_endpoint: Option<String>,
    pub(crate) token_endpoint: String,
    pub(crate) registration_endpoint: Option<String>,
    pub(crate) scopes_supported: Option<Vec<String>>,
    pub(crate) code_challenge_methods_supported: Option<Vec<String>>,
    pub(crate) token_endpoint_auth_methods_supported: Option<Vec<String>>,
    pub(crate) authorization_response_iss_parameter_supported: Option<bool>,
}

pub(crate) async fn discover(fetcher: &Fetcher, settings: &Settings) -> Result<Discovered, Error> {
    let upstream = &settings.upstream;
    let challenge = challenge(fetcher, upstream).await?;
    let named = challenge.resource_metadata.map(|url| fetcher.checked("resource_metadata", &url));
    let urls = named.transpose()?.into_iter().chain(resource_metadata_urls(upstream)).collect();
    // A server of the revision 2025-03-26 has no such document.
    let metadata = first(fetcher, urls).await?.unwrap_or_else(|| ResourceMetadata {
        resource: upstream.to_string(),
        authorization_servers: None,
        scopes_supported: None,
    });
    if !covers(&metadata.resource, upstream) {
        return Err(Error::Failed(format!(
            "the server's metadata is for the resource `{}`, which is not the route's upstream",
            excerpt(&metadata.resource)
        )));
    }

    let issuer = issuer(fetcher, settings, &metadata.authorization_servers.unwrap_or_default())?;
    let shown = excerpt(issuer.as_str());
    let server: ServerMetadata =
        first(fetcher, server_metadata_urls(&issuer)).await?.ok_or_else(|| {
            Error::Failed(format!(
                "{shown} publishes no metadata of an authorization server; check that the \
                 route's upstream is the MCP endpoint, and that it uses OAuth"
            ))
        })?;
    if !is_same(&server.issuer, &issuer) {
        let other = excerpt(&server.issuer);
        return Err(Error::Failed(format!(
            "the metadata of {shown} names another issuer, `{other}`"
        )));
    }
    let scopes = Some(challenge.scopes).filter(|scopes| !scopes.is_empty());
    let scopes = scopes.or(metadata.scopes_supported).unwrap_or_default();
    Ok(Discovered { resource: metadata.resource, scopes, server })
}

/// How the upstream answers a request that has no token and no effect.
async fn challenge(fetcher: &Fetcher, upstream: &Url) -> Result<Challenge, Error> {
    let head = Request::builder()
        .method("POST")
        .header(CONTENT_TYPE, "application/json")
        .header(ACCEPT, "application/json, text/event-stream");
    let ping = r#"{"jsonrpc":"2.0","id":0,"method":"ping"}"#.to_owned();
    Ok(Challenge::of(&fetcher.headers(upstream, head, ping).await?))
}

/// Chooses among the authorization servers that the upstream `named`.
fn issuer(fetcher: &Fetcher, settings: &Settings, named: &[String]) -> Result<Url, Error> {
    let origin = settings.upstream.origin().ascii_serialization();
    let chosen = match (&settings.issuer, named.first()) {
        (Some(issuer), Some(other)) if !named.iter().any(|it| is_same(it, issuer)) => {
            return Err(Error::Failed(format!(
                "the upstream names the authorization server `{}`, which is not `oauth.issuer`",
                excerpt(other)
            )));
        }
        (Some(issuer), _) => issuer.as_str(),
        (None, first) => first.unwrap_or(&origin),
    };
    fetcher.checked("authorization server", chosen)
}

/// The first of `urls` that holds such a document. An outage is an error, so that it is not taken
/// for a server that has none.
async fn first<T: DeserializeOwned>(
    fetcher: &Fetcher,
    mut urls: Vec<Url>,
) -> Result<Option<T>, Error> {
    urls.dedup();
    for url in urls {
        let response = fetcher.get(&url).await?;
        let status = response.status();
        if status.is_server_error() {
            return Err(Error::Failed(format!("{} answered {status}", excerpt(url.as_str()))));
        }
        if status.is_success()
            && let Ok(document) = serde_json::from_slice(response.body())
        {
            return Ok(Some(document));
        }
    }
    Ok(None)
}

fn resource_metadata_urls(upstream: &Url) -> [Url; 2] {
    const NAME: &str = "/.well-known/oauth-protected-resource";
    let path = if upstream.path() == "/" { "" } else { upstream.path() };
    [[NAME, path], [NAME, ""]].map(|parts| with_path(upstream, parts))
}

fn server_metadata_urls(issuer: &Url) -> Vec<Url> {
    const OAUTH: &str = "/.well-known/oauth-authorization-server";
    const OPENID: &str = "/.well-known/openid-configuration";
    let path = issuer.path().trim_end_matches('/');
    [[OAUTH, path], [OPENID, path], [path, OPENID]].map(|parts| with_path(issuer, parts)).into()
}

fn with_path(url: &Url, parts: [&str; 2]) -> Url {
    let mut url = url.clone();
    url.set_path(&parts.concat());
    url
}

fn is_same(text: &str, url: &Url) -> bool {
    Url::parse(text).is_ok_and(|parsed| parsed == *url)
}

/// Whether `resource` is the upstream, or a path above it.
fn covers(resource: &str, upstream: &Url) -> bool {
    Url::parse(resource).is_ok_and(|resource| {
        let rest = upstream.path().strip_prefix(resource.path().trim_end_matches('/'));
        resource.origin() == upstream.origin()
            && rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_resource_covers_only_its_own_origin_and_the_paths_below_it() {
        let upstream = "https://mcp.example/v1/mcp".parse().unwrap();
        for (resource, expected) in [
            ("https://MCP.example:443/v1/mcp/", true),
            ("https://mcp.example", true),
            ("https://mcp.example/v1/m", false),
            ("https://mcp.example/v1/mcp/more", false),
            ("https://mcp.example:8443/v1/mcp", false),
            ("http://mcp.example/v1/mcp", false),
            ("mcp", false),
        ] {
            assert_eq!(covers(resource, &upstream), expected, "{resource}");
        }
    }

    #[test]
    fn an_issuer_with_a_path_has_three_places_for_its_metadata() {
        let urls = server_metadata_urls(&"https://auth.example/tenant/".parse().unwrap());
        assert_eq!(
            urls.iter().map(Url::path).collect::<Vec<_>>(),
            [
                "/.well-known/oauth-authorization-server/tenant",
                "/.well-known/openid-configuration/tenant",
                "/tenant/.well-known/openid-configuration",
            ]
        );
    }
}
