//! Which forward proxy, if any, leads to a URL.

use std::env;
use std::str::FromStr;
use std::sync::Arc;

use http::Uri;
use hyper_util::client::proxy::matcher::{Intercept, Matcher};

use crate::url::is_host;

/// A choice of forward proxies. The default is to connect directly. `Debug` shows no credential.
#[derive(Clone, Debug, Default)]
pub struct Proxy(Option<Arc<Matcher>>);

/// Why a setting names no proxy. The message never quotes the URL, which may hold a password.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum InvalidProxy {
    #[error(
        "this is not a proxy; write `env`, `none` or a URL like `http://proxy.example.com:3128`"
    )]
    Setting,
    #[error("{0} is not an `http://` or `https://` URL, and Weir uses no other kind of proxy")]
    Scheme(&'static str),
    #[error(
        "{0} is malformed; write it like `http://USER:PASSWORD@proxy.example.com:3128`, \
         with each `@`, `/`, `?`, `#` and space in the user and the password percent-encoded"
    )]
    Malformed(&'static str),
}

impl Proxy {
    /// The proxies in `HTTPS_PROXY` and `HTTP_PROXY`, for the hosts that are not in `NO_PROXY`.
    pub fn from_env() -> Result<Self, InvalidProxy> {
        Self::from_variables(variable)
    }

    /// What to add to the report of a failed connection, if the environment names a proxy.
    pub fn hint() -> Option<&'static str> {
        ["HTTPS_PROXY", "HTTP_PROXY"].into_iter().find_map(variable).map(|_| {
            "Weir's environment names a forward proxy, so check Weir's `proxy` setting: \
             `proxy: env` or `--proxy env` follows the environment."
        })
    }

    fn from_variables(variable: impl Fn(&str) -> Option<String>) -> Result<Self, InvalidProxy> {
        let url = |name| {
            let url = variable(name).map(|url| check(&url, name).map(|()| url));
            url.transpose().map(Option::unwrap_or_default)
        };
        let (https, http) = (url("HTTPS_PROXY")?, url("HTTP_PROXY")?);
        let except = variable("NO_PROXY").unwrap_or_default();
        // To the matcher, `*` stands for every name but for no address.
        if (https.is_empty() && http.is_empty()) || except == "*" {
            return Ok(Self::default());
        }
        Ok(Self(Some(Arc::new(Matcher::builder().https(https).http(http).no(except).build()))))
    }

    pub fn is_direct(&self) -> bool {
        self.0.is_none()
    }

    pub(super) fn for_url(&self, url: &Uri) -> Option<Intercept> {
        self.0.as_ref()?.intercept(url)
    }
}

/// Parses `env`, `none` or the URL of a proxy for every host.
impl FromStr for Proxy {
    type Err = InvalidProxy;

    fn from_str(text: &str) -> Result<Self, InvalidProxy> {
        match text.trim() {
            word if word.eq_ignore_ascii_case("env") => Self::from_env(),
            word if word.eq_ignore_ascii_case("none") => Ok(Self::default()),
            // A mistyped word must not be taken for the name of a host.
            word if !word.contains(':') => Err(InvalidProxy::Setting),
            url => {
                check(url, "the proxy")?;
                Ok(Self(Some(Arc::new(Matcher::builder().all(url).build()))))
            }
        }
    }
}

/// The variable's value. As in curl, its name in lower case is tried first.
fn variable(name: &str) -> Option<String> {
    let values = [&name.to_ascii_lowercase(), name].map(env::var);
    values.into_iter().flatten().map(|value| value.trim().to_owned()).find(|it| !it.is_empty())
}

/// The matcher ignores a URL that it cannot use, and Weir would then connect directly.
fn check(url: &str, source: &'static str) -> Result<(), InvalidProxy> {
    let (scheme, rest) = url.split_once("://").unwrap_or(("http", url));
    if !["http", "https"].iter().any(|known| scheme.eq_ignore_ascii_case(known)) {
        return Err(InvalidProxy::Scheme(source));
    }
    let authority = rest.trim_end_matches('/');
    let host = authority.split_once('@').map_or(authority, |(_, host)| host);
    let is_whole =
        url.parse::<Uri>().is_ok_and(|it| it.authority().is_some_and(|it| it == authority));
    if is_whole && is_host(host) { Ok(()) } else { Err(InvalidProxy::Malformed(source)) }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn via(proxy: &Proxy, url: &str) -> Option<String> {
        proxy.for_url(&url.parse().unwrap()).map(|it| it.uri().to_string())
    }

    fn environment(variables: &[(&str, &str)]) -> Result<Proxy, InvalidProxy> {
        Proxy::from_variables(|name| {
            variables.iter().find(|(set, _)| *set == name).map(|(_, value)| (*value).to_owned())
        })
    }

    #[test]
    fn a_url_serves_every_host_and_keeps_its_password_out_of_sight() {
        for setting in [
            "http://me:p%40ss@proxy:3128",
            " HTTP://me:p%40ss@proxy:3128/\n",
            "me:p%40ss@proxy:3128",
        ] {
            let proxy: Proxy = setting.parse().unwrap();
            for url in ["http://127.0.0.1:1/a", "https://api.example.com"] {
                assert_eq!(via(&proxy, url).as_deref(), Some("http://proxy:3128/"), "{setting}");
            }
            let intercept = proxy.for_url(&Uri::from_static("http://a")).unwrap();
            assert_eq!(intercept.basic_auth().unwrap(), "Basic bWU6cEBzcw==");
            let shown = format!("{proxy:?}");
            assert!(!shown.contains("p%40ss") && !shown.contains("bWU6"), "{shown}");
        }
        assert!("None".parse::<Proxy>().unwrap().is_direct());
    }

    #[test]
    fn a_setting_that_the_matcher_would_ignore_or_misread_is_refused() {
        let malformed = InvalidProxy::Malformed("the proxy");
        for (setting, error) in [
            ("", InvalidProxy::Setting),
            ("environment", InvalidProxy::Setting),
            ("socks5://proxy:1080", InvalidProxy::Scheme("the proxy")),
            ("http://", malformed),
            ("http://proxy:port", malformed),
            ("http://proxy:99999", malformed),
            ("http://proxy/proxy.pac", malformed),
            ("http://me:p@ss@proxy:3128", malformed),
            ("http://me:12#34@proxy:3128", malformed),
            ("http://me:12/34@proxy:3128", malformed),
            ("http://me:a b@proxy:3128", malformed),
        ] {
            assert_eq!(setting.parse::<Proxy>().unwrap_err(), error, "{setting}");
        }
    }

    #[test]
    fn the_environment_chooses_by_scheme_and_host() {
        let (https, http) = (("HTTPS_PROXY", "secure:1"), ("HTTP_PROXY", "http://plain:2"));
        let proxy = environment(&[https, http, ("NO_PROXY", ".corp, 10.0.0.0/8")]).unwrap();
        for (url, expected) in [
            ("https://api.example.com", Some("http://secure:1/")),
            ("http://api.example.com", Some("http://plain:2/")),
            ("https://git.corp:8443", None),
            ("http://10.1.2.3", None),
        ] {
            assert_eq!(via(&proxy, url).as_deref(), expected, "{url}");
        }
        assert_eq!(via(&environment(&[https]).unwrap(), "http://a"), None);
        assert_eq!(via(&environment(&[http, ("NO_PROXY", "*")]).unwrap(), "http://10.1.2.3"), None);
        let socks = environment(&[("HTTP_PROXY", "socks5h://proxy")]);
        assert_eq!(socks.unwrap_err(), InvalidProxy::Scheme("HTTP_PROXY"));
    }
}
