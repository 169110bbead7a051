//! A route, and how it names the tool behind a request.

use std::path::PathBuf;
use std::str::FromStr;

use http::{HeaderMap, Method, Uri};
use regex::Regex;
use serde::Deserialize;
use weir_settings::{Name, printable};
use weir_transport::client::Proxy;

/// Sends the requests under one path prefix to one upstream.
#[derive(Clone, Debug)]
pub struct Route {
    /// Names the route in policies and receipts.
    pub name: String,
    pub kind: Kind,
    /// The path prefix, with no final slash, so the root is `""`. It is never under `/_weir`.
    pub prefix: String,
    /// An `http` or `https` URL, perhaps with a base path, and with no query or userinfo.
    pub upstream: Uri,
    /// Headers set on each request to the upstream. Every value is marked sensitive.
    pub headers: HeaderMap,
    /// Makes Weir the OAuth client of an `mcp` route's upstream.
    pub oauth: Option<weir_oauth::Settings>,
    /// Where Weir follows redirects itself: `host`, `host:port` or `*.suffix`, in lower case.
    pub follow_hosts: Vec<String>,
    /// Where a cut JSON result's notice goes.
    pub notice: NoticeLocation,
    /// Further root certificates, as PEM.
    pub ca_file: Option<PathBuf>,
    /// Replaces the config's forward proxy.
    pub proxy: Option<Proxy>,
    /// Speak HTTP/2 to a cleartext upstream without asking.
    pub http2: bool,
    /// On an `mcp` route, list tools in `observe` as `enforce` does.
    pub announce: bool,
    /// On a `provider` route, what a notice tells an agent that has no `read_more`.
    pub continue_with: ContinueWith,
    pub(super) tools: Vec<ToolMapping>,
}

impl Route {
    /// The tool that a request calls, given its normalised path after the prefix.
    pub fn tool(&self, method: &Method, path: &str) -> &str {
        let tool = self
            .tools
            .iter()
            .find(|tool| tool.matches_method(method) && tool.path.0.is_match(path));
        tool.map_or(&self.name, |tool| &tool.name.0)
    }
}

/// The protocol that a route speaks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub enum Kind {
    /// Plain HTTP: each response is a result.
    #[default]
    Http,
    /// The Model Context Protocol, over any of its HTTP transports.
    Mcp,
    Provider,
}

/// Text that is not a [`Kind`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("unknown route kind `{}`; use `http`, `mcp` or `provider`", printable(.0))]
pub struct InvalidKind(String);

impl FromStr for Kind {
    type Err = InvalidKind;

    fn from_str(text: &str) -> Result<Self, InvalidKind> {
        match text.to_ascii_lowercase().as_str() {
            "http" => Ok(Self::Http),
            "mcp" => Ok(Self::Mcp),
            "provider" => Ok(Self::Provider),
            _ => Err(InvalidKind(text.to_owned())),
        }
    }
}

impl TryFrom<String> for Kind {
    type Error = InvalidKind;

    fn try_from(text: String) -> Result<Self, InvalidKind> {
        text.parse()
    }
}

/// How an agent at the provider seam continues a cut result.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub enum ContinueWith {
    /// As `Cli` if the request offers a shell, and otherwise as `None`.
    #[default]
    Auto,
    /// The agent can run `weir read`.
    Cli,
    /// The agent can fetch a URL.
    Url,
    None,
}

impl TryFrom<String> for ContinueWith {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        match text.to_ascii_lowercase().as_str() {
            "auto" => Ok(Self::Auto),
            "cli" => Ok(Self::Cli),
            "url" => Ok(Self::Url),
            "none" => Ok(Self::None),
            _ => {
                Err(format!("unknown way to continue `{text}`; use `auto`, `cli`, `url` or `none`"))
            }
        }
    }
}

/// Where a cut JSON result's notice goes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub enum NoticeLocation {
    /// In the JSON, where a model reads it.
    #[default]
    Body,
    /// Only in the response headers, for clients that parse the body into fixed types.
    Header,
}

impl TryFrom<String> for NoticeLocation {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        match text.to_ascii_lowercase().as_str() {
            "body" => Ok(Self::Body),
            "header" => Ok(Self::Header),
            _ => Err(format!("unknown place `{text}` for the notice; write `body` or `header`")),
        }
    }
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct ToolMapping {
    name: Name,
    method: Option<ToolMethod>,
    path: PathPattern,
}

impl ToolMapping {
    fn matches_method(&self, method: &Method) -> bool {
        self.method.as_ref().is_none_or(|expected| {
            expected.0 == method || (expected.0 == Method::GET && method == Method::HEAD)
        })
    }
}

#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
struct ToolMethod(Method);

impl TryFrom<String> for ToolMethod {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        // `*` and `GET|POST` are legal methods to HTTP, and would quietly match nothing.
        let is_word = text.bytes().all(|b| b.is_ascii_alphabetic() || b == b'-');
        let method = text.to_ascii_uppercase().parse().ok().filter(|_| is_word);
        method.map(Self).ok_or_else(|| {
            format!("`{text}` is not a method; name one, or omit `method` to match all")
        })
    }
}

/// A path in which `*` stays within a segment and `**` crosses segments.
///
/// This is not a file glob: `[`, `]` and `,` are ordinary in URLs.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
struct PathPattern(Regex);

impl TryFrom<String> for PathPattern {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        if !text.starts_with('/') {
            return Err(format!("the path `{text}` is relative; start it with `/`"));
        }
        if text.contains(['{', '}']) {
            return Err(format!(
                "the path `{text}` has a template parameter; write `*` in its place"
            ));
        }
        if text.contains(['?', '#']) {
            return Err(
                "a tool is matched by its path alone; remove the query or fragment".to_owned()
            );
        }
        let segments =
            text.split('/').filter(|segment| !segment.is_empty()).map(|segment| match segment {
                "**" => "(?:/.*)?".to_owned(),
                "*" => "/[^/]+".to_owned(),
                _ => format!(
                    "/{}",
                    regex::escape(segment).replace(r"\*\*", ".*").replace(r"\*", "[^/]*")
                ),
            });
        // Most servers ignore a final slash, so adding one must not select another budget.
        let regex = Regex::new(&format!("(?s)^{}/?$", segments.collect::<String>()));
        regex.map(Self).map_err(|_| "this path is too long; shorten it with `**`".to_owned())
    }
}
