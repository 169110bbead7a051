//! Who may use the agents' port.

use std::net::IpAddr;

use http::Uri;
use http::header::ORIGIN;
use http::uri::Authority;

use crate::config::{Caller, Config, Key};
use crate::problem::Problem;
use crate::{Request, headers};

#[derive(Debug)]
pub(crate) struct Access {
    callers: Vec<Caller>,
    /// Further hosts to accept. `None` accepts any host.
    hosts: Option<Vec<String>>,
    origins: Vec<String>,
}

impl Access {
    pub(crate) fn new(config: &Config) -> Self {
        let on_loopback = config.listen.ip().to_canonical().is_loopback();
        Self {
            callers: config.callers.clone(),
            hosts: (on_loopback || !config.allowed_hosts.is_empty())
                .then(|| config.allowed_hosts.clone()),
            origins: config.allowed_origins.clone(),
        }
    }

    /// Returns the caller's name, where callers are told apart. The checks of the host and the origin
    /// keep a web page from
    /// using a route's credentials, directly or by rebinding its own name to loopback.
    pub(crate) fn authorize(&self, request: &Request) -> Result<Option<&str>, Problem> {
        if headers::authority(request).is_some_and(|host| !self.accepts_host(host)) {
            return Err(Problem::FOREIGN_HOST);
        }
        let mut origins = request.headers().get_all(ORIGIN).iter();
        if !origins.all(|origin| origin.to_str().is_ok_and(|origin| self.accepts_origin(origin))) {
            return Err(Problem::FOREIGN_ORIGIN);
        }
        if self.callers.is_empty() {
            return Ok(None);
        }
        let key = request.headers().get(headers::KEY).ok_or(Problem::UNKNOWN_CALLER)?;
        let key = Key::new(key.as_bytes());
        let caller = self.callers.iter().find(|caller| caller.key == key);
        caller.map(|caller| Some(caller.name.as_str())).ok_or(Problem::UNKNOWN_CALLER)
    }

    fn accepts_host(&self, host: &[u8]) -> bool {
        let Some(allowed) = &self.hosts else { return true };
        Authority::try_from(host).is_ok_and(|host| {
            let names = |entry: &String| entry.eq_ignore_ascii_case(host.host()) || host == **entry;
            is_loopback(host.host()) || allowed.iter().any(names)
        })
    }

    fn accepts_origin(&self, origin: &str) -> bool {
        self.origins.iter().any(|allowed| allowed.eq_ignore_ascii_case(origin))
            || origin.parse::<Uri>().is_ok_and(|uri| uri.host().is_some_and(is_loopback))
    }
}

fn is_loopback(host: &str) -> bool {
    let address = host.trim_start_matches('[').trim_end_matches(']').parse::<IpAddr>();
    host.eq_ignore_ascii_case("localhost")
        || address.is_ok_and(|ip| ip.to_canonical().is_loopback())
}
