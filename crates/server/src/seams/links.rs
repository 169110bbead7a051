//! Keeps a client that follows `Location` or `Link` on the route, and so within its budget.

use http::header::{CONTENT_LOCATION, Entry, LINK, LOCATION};
use http::{HeaderMap, HeaderValue, Uri};
use weir_transport::url::{port, resolve};

use super::Routed;
use crate::config::Route;
use crate::{Request, Response, headers};

pub(super) struct LinkRewriter<'a> {
    route: &'a Route,
    /// Weir as the client addressed it, such as `http://localhost:8410`.
    origin: String,
    /// The path on Weir that stands for the upstream's base.
    base_path: String,
}

impl<'a> LinkRewriter<'a> {
    pub(super) fn new(routed: &Routed<'a>, request: &Request) -> Self {
        let origin = routed.app.front_proxy().map(|(origin, _)| origin.to_owned());
        Self {
            route: &routed.upstream.route,
            origin: origin.unwrap_or_else(|| headers::origin(request)),
            base_path: routed.base_path(),
        }
    }

    /// Whether `response` redirects to a place outside the route.
    pub(super) fn leads_away(&self, response: &Response) -> bool {
        let location =
            response.status().is_redirection().then(|| response.headers().get(LOCATION)).flatten();
        let target =
            location.and_then(|location| absolute(location.to_str().ok()?, &self.route.upstream));
        target.is_some_and(|target| self.within_route(&target).is_none())
    }

    pub(super) fn rewrite(&self, headers: &mut HeaderMap) {
        for name in [LOCATION, CONTENT_LOCATION, LINK] {
            let is_link = name == LINK;
            let Entry::Occupied(lines) = headers.entry(name) else { continue };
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
            // The client would resolve this reference against Weir.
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
        let mut path = format!("{}{rest}", self.base_path);
        // With no slash the client would resolve it elsewhere, and with two it would name a host.
        path.replace_range(..path.len() - path.trim_start_matches('/').len(), "/");
        Some(target.query().map_or_else(|| path.clone(), |query| format!("{path}?{query}")))
    }
}

/// Whether a `Link` leads to the tool's own next page.
pub(super) fn has_next(headers: &HeaderMap) -> bool {
    let parameters = headers::list(headers, &LINK).flat_map(|link| link.split(';'));
    let mut relations = parameters.filter_map(|parameter| parameter.trim().strip_prefix("rel="));
    relations.any(|names| {
        names.trim_matches('"').split(' ').any(|name| name.eq_ignore_ascii_case("next"))
    })
}

/// The URL that `reference` names, if it starts from a scheme, a host or the root of `base`.
fn absolute(reference: &str, base: &Uri) -> Option<Uri> {
    let has_scheme = reference.split(['/', '?', '#']).next()?.ends_with(':');
    (has_scheme || reference.starts_with('/')).then(|| resolve(reference, base))?
}
