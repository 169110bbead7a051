//! A config as it is written.

use std::collections::BTreeMap;

use serde::Deserialize;
use weir_gate::{Models, ToolCost};
use weir_policy::{Digest, Mode};
use weir_settings::Name;

use super::address::{Address, Host, HostPattern, Origin};
use super::extractor::Api;
use super::oauth::OAuth;
use super::path::FilePath;
use super::route::ToolMapping;
use super::secret::Secret;
use super::{ContinueWith, Kind, Limits, NoticeLocation};

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Config {
    pub(super) listen: Option<Address>,
    pub(super) ops_listen: Option<Address>,
    pub(super) policy: Policy,
    pub(super) mode: Option<Mode>,
    pub(super) state_dir: Option<FilePath>,
    pub(super) receipts: Option<FilePath>,
    pub(super) store: Option<Secret>,
    pub(super) secret_file: Option<FilePath>,
    pub(super) admin_token_file: Option<FilePath>,
    pub(super) callers: Vec<Caller>,
    pub(super) allow_anonymous: bool,
    pub(super) allowed_hosts: Vec<Host>,
    pub(super) allowed_origins: Vec<Origin>,
    pub(super) routes: Vec<Route>,
    pub(super) public_url: Option<String>,
    pub(super) proxy: Option<Secret>,
    pub(super) models: Models,
    pub(super) tool_costs: Vec<ToolCost>,
    pub(super) extractor: Option<Extractor>,
    pub(super) webhooks: Option<Webhooks>,
    pub(super) limits: Limits,
}

impl Config {
    /// The files whose contents become part of the compiled config.
    pub(super) fn files(&self) -> impl Iterator<Item = &FilePath> {
        let headers = self.routes.iter().flat_map(|route| route.headers.values().flatten());
        let headers =
            headers.chain(self.extractor.iter().flat_map(|it| it.headers.values().flatten()));
        let proxies = self.routes.iter().flat_map(|route| &route.proxy).chain(&self.proxy);
        (headers.chain(proxies).filter_map(Secret::file))
            .chain(self.routes.iter().filter_map(|route| route.ca_file.as_ref()))
            .chain(
                self.routes
                    .iter()
                    .filter_map(|route| route.oauth.as_ref()?.client_secret.as_ref()?.file()),
            )
            .chain(self.callers.iter().map(|caller| &caller.key_file))
            .chain(self.webhooks.iter().filter_map(|webhooks| webhooks.secret_file.as_ref()))
            .chain(&self.admin_token_file)
    }
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Policy {
    pub(super) path: Option<FilePath>,
    /// A blank digest is an error, so that a template that left it empty does not drop the pin.
    #[serde(default, deserialize_with = "present")]
    pub(super) digest: Option<Digest>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Webhooks {
    pub(super) subagent_started: Option<String>,
    pub(super) subagent_completed: Option<String>,
    pub(super) secret_file: Option<FilePath>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Extractor {
    /// Parsed later, where an error can be reported without quoting a credential.
    pub(super) url: String,
    #[serde(default)]
    pub(super) api: Api,
    #[serde(default)]
    pub(super) headers: BTreeMap<String, Option<Secret>>,
}

fn present<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Option<Digest>, D::Error> {
    Digest::deserialize(deserializer).map(Some)
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Caller {
    pub(super) name: Name,
    pub(super) key_file: FilePath,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Route {
    pub(super) name: Name,
    #[serde(default)]
    pub(super) kind: Kind,
    #[serde(default)]
    pub(super) prefix: Prefix,
    /// Parsed later, where an error can be reported without quoting a credential.
    pub(super) upstream: String,
    #[serde(default)]
    pub(super) headers: BTreeMap<String, Option<Secret>>,
    #[serde(default, deserialize_with = "OAuth::present")]
    pub(super) oauth: Option<OAuth>,
    #[serde(default)]
    pub(super) tools: Vec<ToolMapping>,
    #[serde(default)]
    pub(super) follow_hosts: Vec<HostPattern>,
    #[serde(default)]
    pub(super) notice: NoticeLocation,
    pub(super) ca_file: Option<FilePath>,
    pub(super) proxy: Option<Secret>,
    #[serde(default)]
    pub(super) http2: bool,
    #[serde(default)]
    pub(super) announce: bool,
    pub(super) continue_with: Option<ContinueWith>,
}

/// A normalised path with no final slash.
#[derive(Default, Deserialize)]
#[serde(try_from = "String")]
pub(super) struct Prefix(pub(super) String);

impl TryFrom<String> for Prefix {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let prefix = text.trim_end_matches('/');
        let mut segments = prefix.split('/').skip(1);
        if !text.starts_with('/') {
            Err(format!("the prefix `{text}` is relative; start it with `/`"))
        } else if let Some(c) =
            prefix.chars().find(|&c| !c.is_ascii_alphanumeric() && !"/-._~:@".contains(c))
        {
            Err(format!(
                "a prefix cannot contain `{c}`; use letters, digits and `-._~:@` between the slashes"
            ))
        } else if segments.clone().any(|segment| matches!(segment, "" | "." | "..")) {
            Err(format!(
                "no normalised path starts with `{text}`; remove its empty, `.` and `..` segments"
            ))
        } else if segments.next() == Some("_weir") {
            Err("`/_weir` holds Weir's own endpoints; choose another prefix".to_owned())
        } else {
            Ok(Self(prefix.to_owned()))
        }
    }
}
