//! Addresses to listen on, and the URLs and hosts of other parties.

use std::net::{Ipv4Addr, SocketAddr};

use http::Uri;
use serde::Deserialize;
use weir_settings::printable;
use weir_transport::url::is_host;

/// Text that is not an address to listen on.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "`{}` is not an address to listen on; write an IP address or `localhost` and a port, such as `127.0.0.1:8410`",
    printable(.0)
)]
pub struct InvalidAddress(String);

/// Why a URL cannot be an upstream. The message never quotes the URL, which may hold a credential.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum InvalidUpstream {
    #[error("the upstream is not an HTTP URL; start it with `http://` or `https://`")]
    Scheme,
    #[error(
        "the upstream URL has a user name or password; send credentials through a route's `headers`"
    )]
    Userinfo,
    #[error("the upstream URL has a query or a fragment; end it at the base path")]
    Query,
    #[error(
        "the upstream URL has a malformed host, port or path; write it like `https://api.example.com:8443/v1`"
    )]
    Malformed,
}

/// Parses `IP:PORT` or `localhost:PORT`.
pub fn parse_address(text: &str) -> Result<SocketAddr, InvalidAddress> {
    let address = match text.trim().split_once(':') {
        Some((host, port)) if host.eq_ignore_ascii_case("localhost") => {
            port.parse::<u16>().ok().map(|port| (Ipv4Addr::LOCALHOST, port).into())
        }
        _ => text.trim().parse().ok(),
    };
    address.ok_or_else(|| InvalidAddress(text.to_owned()))
}

pub(super) fn parse_upstream(text: &str) -> Result<Uri, InvalidUpstream> {
    let text = text.trim();
    let scheme = text.split_once("://").map(|(scheme, _)| scheme.to_ascii_lowercase());
    if !matches!(scheme.as_deref(), Some("http" | "https")) {
        return Err(InvalidUpstream::Scheme);
    }
    // Checked on the text, because `Uri` silently drops a fragment.
    if text.contains(['?', '#']) {
        return Err(InvalidUpstream::Query);
    }
    let uri: Uri = text.parse().map_err(|_| InvalidUpstream::Malformed)?;
    match uri.authority() {
        Some(authority) if authority.as_str().contains('@') => Err(InvalidUpstream::Userinfo),
        Some(authority) if is_host(authority.as_str()) => Ok(uri),
        _ => Err(InvalidUpstream::Malformed),
    }
}

#[derive(Deserialize)]
#[serde(try_from = "String")]
pub(super) struct Address(pub(super) SocketAddr);

impl TryFrom<String> for Address {
    type Error = InvalidAddress;

    fn try_from(text: String) -> Result<Self, InvalidAddress> {
        parse_address(&text).map(Self)
    }
}

/// `host` or `host:port`, in lower case.
#[derive(Deserialize)]
#[serde(try_from = "String")]
pub(super) struct Host(pub(super) String);

impl TryFrom<String> for Host {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        is_host(&text)
            .then(|| Self(text.to_ascii_lowercase()))
            .ok_or("this is not a host; write `host` or `host:port`, with no scheme, path or `*`")
    }
}

/// A [`Host`] or `*.suffix`, in lower case.
#[derive(Deserialize)]
#[serde(try_from = "String")]
pub(super) struct HostPattern(pub(super) String);

impl TryFrom<String> for HostPattern {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.strip_prefix("*.")
            .map_or_else(|| is_host(&text), |suffix| is_host(suffix) && !suffix.contains(':'))
            .then(|| Self(text.to_ascii_lowercase()))
            .ok_or("this is not a host pattern; write `host`, `host:port` or `*.suffix`, with no scheme or path")
    }
}

/// An origin as a browser sends it: lower case, with no final slash and no default port.
#[derive(Deserialize)]
#[serde(try_from = "String")]
pub(super) struct Origin(pub(super) String);

impl TryFrom<String> for Origin {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let text = text.trim_end_matches('/').to_ascii_lowercase();
        let default_port = match text
            .split_once("://")
            .filter(|(scheme, host)| !scheme.is_empty() && is_host(host))
        {
            Some(("http", _)) => ":80",
            Some(("https", _)) => ":443",
            Some(_) => "",
            None => {
                return Err(
                    "this is not an origin; write a scheme and a host, such as `https://app.example.com`",
                );
            }
        };
        Ok(Self(text.strip_suffix(default_port).unwrap_or(&text).to_owned()))
    }
}
