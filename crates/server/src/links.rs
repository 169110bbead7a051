//! Keeps a client that follows `Location` or `Link` on the route, and so within its budget.

use http::header::{CONTENT_LOCATION, Entry, LINK, LOCATION};
use http::{HeaderMap, HeaderValue, Uri};

use crate::client::is_https;
use crate::config::Route;
use crate::dispatch::Routed;
use crate::{Request, Response, headers, path};

pub(crate) struct Rewriter<'a> {
    route: &'a Route,
    /// Weir as the client addressed it, such as `http://localhost:8410`.
    origin: String,
    /// The path on Weir that stands for the upstream's base.
    mount: String,
}

impl<'a> Rewriter<'a> {
    pub(crate) fn new(routed: &Routed<'a>, request: &Request) -> Self {
        Self {
            route: &routed.upstream.route,
            origin: headers::origin(request),
            mount: routed.mount(),
        }
    }

    /// Whether `response` redirects to a place outside the route.
    pub(crate) fn leads_away(&self, response: &Response) -> bool {
        let location =
            response.status().is_redirection().then(|| response.headers().get(LOCATION)).flatten();
        let target =
            location.and_then(|location| absolute(location.to_str().ok()?, &self.route.upstream));
        target.is_some_and(|target| self.within_route(&target).is_none())
    }

    pub(crate) fn rewrite(&self, fields: &mut HeaderMap) {
        for name in [LOCATION, CONTENT_LOCATION, LINK] {
            let is_link = name == LINK;
            let Entry::Occupied(lines) = fields.entry(name) else { continue };
            for line in lines {
                let Ok(text) = line.to_str() else { continue };
                let rewritten = if is_link { self.link(text) } else { self.reference(text) };
                if let Ok(rewritten) = HeaderValue::try_from(rewritten) {
                    *line = rewritten;
                }
            }
        }
    }

    fn link(&self, mut rest: &str) -> String {
        let mut rewritten = String::new();
        while let Some((before, tail)) = rest.split_once('<')
            && let Some((reference, after)) = tail.split_once('>')
        {
            rewritten.extend([before, "<", &self.reference(reference), ">"]);
            rest = after;
        }
        rewritten + rest
    }

    /// `reference` as the client must write it. One that is relative to the request needs no change.
    fn reference(&self, reference: &str) -> String {
        let Some(target) = absolute(reference, &self.route.upstream) else {
            return reference.to_owned();
        };
        let fragment = reference.find('#').map_or("", |at| &reference[at..]);
        let from_root = reference.starts_with('/') && !reference.starts_with("//");
        match self.within_route(&target) {
            Some(path) if from_root => format!("{path}{fragment}"),
            Some(path) => format!("{}{path}{fragment}", self.origin),
            // Left as it is, it would be resolved against Weir.
            None if reference.starts_with('/') => format!("{target}{fragment}"),
            None => reference.to_owned(),
        }
    }

    /// The path and query on Weir that lead to `target`.
    fn within_route(&self, target: &Uri) -> Option<String> {
        let upstream = &self.route.upstream;
        let same_origin = target.scheme() == upstream.scheme()
            && target.host()?.eq_ignore_ascii_case(upstream.host()?)
            && port(target) == port(upstream);
        let rest = target.path().strip_prefix(upstream.path().trim_end_matches('/'));
        let rest = rest.filter(|rest| same_origin && (rest.is_empty() || rest.starts_with('/')))?;
        let mut path = format!("{}{rest}", self.mount);
        // With no slash the client would resolve it elsewhere, and with two it would name a host.
        path.replace_range(..path.len() - path.trim_start_matches('/').len(), "/");
        Some(target.query().map_or_else(|| path.clone(), |query| format!("{path}?{query}")))
    }
}

/// Whether a `Link` leads to the tool's own next page.
pub(crate) fn has_next(fields: &HeaderMap) -> bool {
    let parameters = headers::list(fields, &LINK).flat_map(|link| link.split(';'));
    let mut relations = parameters.filter_map(|parameter| parameter.trim().strip_prefix("rel="));
    relations.any(|names| {
        names.trim_matches('"').split(' ').any(|name| name.eq_ignore_ascii_case("next"))
    })
}

/// The URL that `reference` names, if it starts from a scheme, a host or the root of `base`.
fn absolute(reference: &str, base: &Uri) -> Option<Uri> {
    let reference = reference.split('#').next()?;
    let url = match reference.as_bytes() {
        [b'/', b'/', ..] => format!("{}:{reference}", base.scheme()?),
        [b'/', ..] => format!("{}://{}{reference}", base.scheme()?, base.authority()?),
        _ => reference.to_owned(),
    };
    url.parse().ok().filter(|url: &Uri| url.scheme().is_some())
}

/// The URL that any `reference` names.
pub(crate) fn resolve(reference: &str, base: &Uri) -> Option<Uri> {
    absolute(reference, base).or_else(|| {
        let (path, query) = reference.split_at(reference.find('?').unwrap_or(reference.len()));
        let current = base.path();
        let kept = if path.is_empty() { current.len() } else { current.rfind('/')? + 1 };
        absolute(&(path::without_dots(&[&current[..kept], path].concat()) + query), base)
    })
}

pub(crate) fn port(url: &Uri) -> u16 {
    url.port_u16().unwrap_or(if is_https(url) { 443 } else { 80 })
}
