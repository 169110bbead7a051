//! Turns a raw config into a [`Config`], with the checks that span several values.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt::Display;
use std::path::Path;
use std::str::FromStr;

use http::header::{CONTENT_LENGTH, TRAILER};
use http::uri::Scheme;
use http::{HeaderMap, HeaderName};
use weir_settings::{Diagnostic, Place, SettingsFile};
use weir_transport::client::Proxy;

use super::address::parse_upstream;
use super::path::FilePath;
use super::secret::Secret;
use super::{Caller, Config, ExtractorConfig, Key, Kind, Route, Webhooks, directory, raw};
use crate::headers::is_local;

pub(super) fn config(settings: &SettingsFile, file: &Path) -> Result<Config, Diagnostic> {
    let (root, dir) = (settings.root(), directory(file));

    let raw: raw::Config = settings.read()?;
    Ok(Config {
        files: raw.files().map(|path| path.resolve(dir)).collect(),
        listen: raw.listen.map_or(Config::LISTEN, |address| address.0),
        ops_listen: raw.ops_listen.map_or(Config::OPS_LISTEN, |address| address.0),
        policy: raw.policy.path.map(|path| path.resolve_policy(dir)),
        pin: raw.policy.digest,
        mode: raw.mode,
        state_dir: raw.state_dir.map(|path| path.resolve(dir)),
        receipts: raw
            .receipts
            .map(|path| if path.is_dash() { "-".into() } else { path.resolve(dir) }),
        store: raw.store.map(|url| parse(&url, dir, root.key("store"))).transpose()?,
        secret_file: raw.secret_file.map(|path| path.resolve(dir)),
        callers: callers(raw.callers, dir, root.key("callers"))?,
        allow_anonymous: raw.allow_anonymous,
        allowed_hosts: raw.allowed_hosts.into_iter().map(|host| host.0).collect(),
        allowed_origins: raw.allowed_origins.into_iter().map(|origin| origin.0).collect(),
        routes: routes(raw.routes, file, root.key("routes"))?,
        public_url: raw
            .public_url
            .map(|url| public_url(&url, root.key("public_url")))
            .transpose()?,
        proxy: raw.proxy.map_or(Ok(Proxy::default()), |url| parse(&url, dir, root.key("proxy")))?,
        models: raw.models,
        tool_costs: raw.tool_costs,
        admin_token_file: raw.admin_token_file.as_ref().map(|path| path.resolve(dir)),
        admin_token: raw
            .admin_token_file
            .map(|file| key(file, dir, root.key("admin_token_file")))
            .transpose()?,
        webhooks: raw.webhooks.map(|raw| webhooks(raw, dir, root.key("webhooks"))).transpose()?,
        extractor: raw
            .extractor
            .map(|raw| extractor(&raw, dir, root.key("extractor")))
            .transpose()?,
        limits: raw.limits,
        provider_limits: raw.limits.for_providers(root.key("limits")),
    })
}

/// Parses a URL that may hold a password.
fn parse<T: FromStr<Err: Display>>(
    raw: &Secret,
    dir: &Path,
    place: Place<'_>,
) -> Result<T, Diagnostic> {
    let url = raw.read(dir, place)?;
    url.to_str().unwrap_or_default().parse().map_err(|error| place.secret_error(error))
}

fn public_url(raw: &str, place: Place<'_>) -> Result<String, Diagnostic> {
    let message = "this is not a base URL; write one like `http://127.0.0.1:8410`";
    let url = parse_upstream(raw).map_err(|_| place.secret_error(message))?;
    Ok(url.to_string().trim_end_matches('/').to_owned())
}

fn webhooks(raw: raw::Webhooks, dir: &Path, place: Place<'_>) -> Result<Webhooks, Diagnostic> {
    let url = |key, raw: Option<String>| {
        let is_http = |url: &http::Uri| matches!(url.scheme_str(), Some("http" | "https"));
        let message = || {
            place
                .key(key)
                .secret_error("this is not a URL; write one like `http://127.0.0.1:3000/hook`")
        };
        raw.map(|url| url.parse().ok().filter(is_http).ok_or_else(message)).transpose()
    };
    Ok(Webhooks {
        started: url("subagent_started", raw.subagent_started)?,
        completed: url("subagent_completed", raw.subagent_completed)?,
        secret: raw
            .secret_file
            .map(|file| Secret::File(file).read(dir, place.key("secret_file")))
            .transpose()?,
    })
}

fn extractor(
    raw: &raw::Extractor,
    dir: &Path,
    place: Place<'_>,
) -> Result<ExtractorConfig, Diagnostic> {
    let headers = headers(&raw.headers, dir, place.key("headers"))?;
    ExtractorConfig::new(&raw.url, raw.api, headers)
        .map_err(|error| place.key("url").secret_error(error))
}

fn key(file: FilePath, dir: &Path, place: Place<'_>) -> Result<Key, Diagnostic> {
    Ok(Key::new(Secret::File(file).read(dir, place)?.as_bytes()))
}

fn callers(raw: Vec<raw::Caller>, dir: &Path, list: Place<'_>) -> Result<Vec<Caller>, Diagnostic> {
    let mut callers: Vec<Caller> = Vec::new();
    for (raw, place) in raw.into_iter().zip(list.items()) {
        let name = raw.name.0;
        if callers.iter().any(|other| other.name == name) {
            return Err(place
                .key("name")
                .error(format!("two callers are named `{name}`; rename one")));
        }
        let key = key(raw.key_file, dir, place.key("key_file"))?;
        if let Some(other) = callers.iter().find(|other| other.key == key) {
            let message = format!(
                "`{}` and `{name}` have the same key; give each caller its own",
                other.name
            );
            return Err(place.key("key_file").error(message));
        }
        callers.push(Caller { name, key });
    }
    Ok(callers)
}

fn routes(raw: Vec<raw::Route>, file: &Path, list: Place<'_>) -> Result<Vec<Route>, Diagnostic> {
    if raw.is_empty() {
        return Err(
            list.error("the config has no routes; add `routes: [{name: NAME, upstream: URL}]`")
        );
    }
    let mut routes: Vec<Route> = Vec::new();
    for (raw, place) in raw.into_iter().zip(list.items()) {
        let route = route(raw, file, place)?;
        if routes.iter().any(|other| other.name == route.name) {
            return Err(place
                .key("name")
                .error(format!("two routes are named `{}`; rename one", route.name)));
        }
        if let Some(other) = routes.iter().find(|other| other.prefix == route.prefix) {
            let message = format!(
                "`{}` and `{}` have the same prefix; give each route its own",
                other.name, route.name
            );
            return Err(place.key("prefix").error(message));
        }
        routes.push(route);
    }
    routes.sort_by_key(|route| Reverse(route.prefix.len()));
    Ok(routes)
}

fn route(raw: raw::Route, file: &Path, place: Place<'_>) -> Result<Route, Diagnostic> {
    let dir = directory(file);
    let upstream =
        parse_upstream(&raw.upstream).map_err(|error| place.key("upstream").secret_error(error))?;
    if raw.http2 && upstream.scheme() == Some(&Scheme::HTTPS) {
        let message = "`http2` is for `http://` upstreams, since TLS negotiates it; remove it";
        return Err(place.key("http2").error(message));
    }
    if raw.announce && raw.kind != Kind::Mcp {
        return Err(place
            .key("announce")
            .error("`announce` is for `kind: mcp`; remove it, or set the kind"));
    }
    if raw.continue_with.is_some() && raw.kind != Kind::Provider {
        return Err(place
            .key("continue_with")
            .error("`continue_with` is for `kind: provider`; remove it, or set the kind"));
    }
    let route = Route {
        name: raw.name.0,
        kind: raw.kind,
        prefix: raw.prefix.0,
        upstream,
        headers: headers(&raw.headers, dir, place.key("headers"))?,
        oauth: None,
        follow_hosts: raw.follow_hosts.into_iter().map(|host| host.0).collect(),
        notice: raw.notice,
        ca_file: raw.ca_file.map(|path| path.resolve(dir)),
        proxy: raw.proxy.map(|url| parse(&url, dir, place.key("proxy"))).transpose()?,
        http2: raw.http2,
        announce: raw.announce,
        continue_with: raw.continue_with.unwrap_or_default(),
        tools: raw.tools,
    };
    let oauth = raw.oauth.map(|oauth| oauth.compile(&route, file, place)).transpose()?;
    Ok(Route { oauth, ..route })
}

/// Whether a header describes one connection or frames one message, so that a fixed value would
/// corrupt requests. The operator may still set a credential for an intermediate proxy.
fn is_managed(name: &HeaderName) -> bool {
    name == CONTENT_LENGTH
        || name == TRAILER
        || (is_local(name) && !name.as_str().starts_with("proxy-"))
}

fn headers(
    raw: &BTreeMap<String, Option<Secret>>,
    dir: &Path,
    mapping: Place<'_>,
) -> Result<HeaderMap, Diagnostic> {
    let mut headers = HeaderMap::new();
    for (key, secret) in raw {
        let place = mapping.key(key);
        // The key is not quoted until it is known to be a name: `{Name:secret}` is all key.
        let (Ok(name), Some(secret)) = (HeaderName::try_from(key), secret) else {
            let message = "this is not a header; write `Name: value`, with a space after the colon";
            return Err(place.secret_error(message));
        };
        if is_managed(&name) {
            return Err(
                place.secret_error(format!("Weir manages the header `{key}` itself; remove it"))
            );
        }
        if headers.insert(name, secret.read(dir, place)?).is_some() {
            return Err(
                place.secret_error(format!("the header `{key}` is set twice; keep only one"))
            );
        }
    }
    Ok(headers)
}
