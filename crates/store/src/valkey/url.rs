//! Where the servers are. The URL may hold a password, so nothing here ever shows it.

use std::fmt;
use std::str::FromStr;

use percent_encoding::percent_decode_str;
use redis::sentinel::SentinelNodeConnectionInfo;
use redis::{
    Client, ConnectionAddr, ConnectionInfo, IntoConnectionInfo, RedisConnectionInfo, TlsMode,
};

const SENTINEL_PORT: u16 = 26379;

/// The URL of a server, of a cluster or of a set of sentinels.
#[derive(Clone)]
pub struct StoreUrl {
    text: String,
    pub(super) topology: Box<Topology>,
}

#[derive(Clone)]
pub(super) enum Topology {
    Server(Client),
    Cluster(Vec<ConnectionInfo>),
    Sentinel { sentinels: Vec<ConnectionInfo>, name: String, primary: SentinelNodeConnectionInfo },
}

/// Text that is not a [`StoreUrl`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum InvalidStoreUrl {
    #[error(
        "this is not a store's URL; write one like `redis://127.0.0.1:6379` or `rediss://:PASSWORD@HOST:6379/0`"
    )]
    Server,
    #[error(
        "this is not a cluster's URL; write one like `redis+cluster://:PASSWORD@HOST:6379,HOST:6379`, with no database"
    )]
    Cluster,
    #[error(
        "this is not a URL for Sentinel; write one like `redis+sentinel://:PASSWORD@HOST:26379,HOST:26379/NAME`, \
         perhaps with `/DATABASE`, `?sentinel_password=` and `&sentinel_username=` after it"
    )]
    Sentinel,
}

impl FromStr for StoreUrl {
    type Err = InvalidStoreUrl;

    fn from_str(text: &str) -> Result<Self, InvalidStoreUrl> {
        let text = text.trim();
        let (scheme, rest) = text.split_once("://").ok_or(InvalidStoreUrl::Server)?;
        let scheme = scheme.to_ascii_lowercase();
        let (scheme, kind) = scheme.split_once('+').map_or((&*scheme, None), |(a, b)| (a, Some(b)));
        // A fragment would turn off the check of the server's certificate.
        if !matches!(scheme, "redis" | "rediss" | "valkey" | "valkeys") || text.contains('#') {
            return Err(InvalidStoreUrl::Server);
        }
        let parts = Parts::split(scheme, rest);
        let topology = match kind {
            None => {
                Client::open(text).map(Topology::Server).map_err(|_| InvalidStoreUrl::Server)?
            }
            Some("cluster") => parts.cluster().ok_or(InvalidStoreUrl::Cluster)?,
            Some("sentinel") => parts.sentinel().ok_or(InvalidStoreUrl::Sentinel)?,
            Some(_) => return Err(InvalidStoreUrl::Server),
        };
        Ok(Self { text: text.to_owned(), topology: Box::new(topology) })
    }
}

/// A URL with a list of hosts, which no URL parser takes.
struct Parts<'a> {
    scheme: &'a str,
    /// Empty, or ends with `@`.
    userinfo: &'a str,
    hosts: &'a str,
    path: &'a str,
    query: &'a str,
}

impl<'a> Parts<'a> {
    fn split(scheme: &'a str, rest: &'a str) -> Self {
        let (rest, query) = rest.split_once('?').unwrap_or((rest, ""));
        let (authority, path) = rest.split_once('/').unwrap_or((rest, ""));
        let (userinfo, hosts) = authority.split_at(authority.rfind('@').map_or(0, |at| at + 1));
        Self { scheme, userinfo, hosts, path: path.trim_end_matches('/'), query }
    }

    /// Each host with the URL's credentials, and with this `database`.
    fn nodes(&self, default_port: u16, database: &str) -> Option<Vec<ConnectionInfo>> {
        let Self { scheme, userinfo, hosts, .. } = self;
        let node = |host: &str| {
            let has_port = host.rsplit(']').next()?.contains(':');
            let port = if has_port { String::new() } else { format!(":{default_port}") };
            format!("{scheme}://{userinfo}{host}{port}/{database}").into_connection_info().ok()
        };
        hosts.split(',').map(str::trim).map(node).collect()
    }

    fn cluster(&self) -> Option<Topology> {
        let is_plain = matches!(self.path, "" | "0") && self.query.is_empty();
        self.nodes(6379, "").filter(|_| is_plain).map(Topology::Cluster)
    }

    /// The URL's own credentials and database are the primary's.
    fn sentinel(&self) -> Option<Topology> {
        let decode = |text| percent_decode_str(text).decode_utf8().ok();
        let (name, database) = self.path.split_once('/').unwrap_or((self.path, ""));
        let name = decode(name).filter(|name| !name.is_empty())?.into_owned();
        let nodes = self.nodes(SENTINEL_PORT, database)?;

        let settings = nodes[0].redis_settings().clone();
        let mut primary = SentinelNodeConnectionInfo::default().set_redis_connection_info(settings);
        if matches!(nodes[0].addr(), ConnectionAddr::TcpTls { .. }) {
            primary = primary.set_tls_mode(TlsMode::Secure);
        }
        let mut own = RedisConnectionInfo::default();
        for pair in self.query.split_terminator('&') {
            own = match pair.split_once('=')? {
                ("sentinel_username", value) => own.set_username(decode(value)?),
                ("sentinel_password", value) => own.set_password(decode(value)?),
                _ => return None,
            };
        }
        let sentinels =
            nodes.into_iter().map(|node| node.set_redis_settings(own.clone())).collect();
        Some(Topology::Sentinel { sentinels, name, primary })
    }
}

impl PartialEq for StoreUrl {
    fn eq(&self, other: &Self) -> bool {
        self.text == other.text
    }
}

impl fmt::Debug for StoreUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("StoreUrl").finish_non_exhaustive()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn nodes(text: &str) -> Vec<(String, Option<String>)> {
        let (Topology::Cluster(nodes) | Topology::Sentinel { sentinels: nodes, .. }) =
            *text.parse::<StoreUrl>().unwrap().topology
        else {
            panic!("{text} names one server");
        };
        let password = |node: &ConnectionInfo| node.redis_settings().password().map(str::to_owned);
        nodes.iter().map(|node| (node.addr().to_string(), password(node))).collect()
    }

    #[test]
    fn each_node_of_a_cluster_gets_the_password_and_a_sentinel_its_own() {
        let node = |address: &str, password: &str| (address.to_owned(), Some(password.to_owned()));
        assert_eq!(
            nodes("Rediss+Cluster://:a%2Cb@one:7000, two/0"),
            [node("one:7000", "a,b"), node("two:6379", "a,b")]
        );
        assert_eq!(
            nodes("redis+sentinel://:primary@one,two:5000/main/3?sentinel_password=s%26"),
            [node("one:26379", "s&"), node("two:5000", "s&")]
        );
        assert_eq!(nodes("valkey+sentinel://:primary@one/main/")[0].1, None);
    }

    #[test]
    fn a_bad_url_is_refused_with_an_example_of_its_kind() {
        use InvalidStoreUrl::{Cluster, Sentinel, Server};
        for (text, error) in [
            ("", Server),
            ("127.0.0.1:6379", Server),
            ("http://host", Server),
            ("redis://host:port", Server),
            ("redis://one:1,two:2", Server),
            ("redis+unix:///socket", Server),
            ("rediss+cluster://host/#insecure", Server),
            ("redis+cluster://", Cluster),
            ("redis+cluster://one:1,", Cluster),
            ("redis+cluster://host/1", Cluster),
            ("redis+sentinel://host:26379", Sentinel),
            ("redis+sentinel://host/main/first", Sentinel),
            ("redis+sentinel://host/main?password=x", Sentinel),
        ] {
            assert_eq!(text.parse::<StoreUrl>().unwrap_err(), error, "{text}");
        }
        let url: StoreUrl = "rediss://:hunter2@host:6380/1".parse().unwrap();
        assert!(!format!("{url:?}").contains("hunter2"));
    }
}
