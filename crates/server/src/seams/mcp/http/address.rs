//! Finds the server's one URL from the ways in which a client may write it.
//!
//! A server answers at `/mcp` or at `/mcp/`, and redirects or refuses the other. A client asks at the
//! route's root, where a final slash means nothing, or repeats the upstream's path. No redirect can
//! lead that client to the right path, so Weir tries each, and remembers the one that worked.

use bytes::Bytes;
use http::header::LOCATION;
use http::{Request, StatusCode, Uri};
use parking_lot::Mutex;
use weir_transport::url;

use crate::Response;
use crate::upstream::{Upstream, UpstreamError};

#[derive(Debug)]
pub(super) struct Address {
    /// The upstream's path as it is configured.
    path: String,
    /// The path that last worked, for each [`PathStyle`].
    found: Mutex<[Option<String>; 2]>,
}

/// What a client has put after the route's prefix.
#[derive(Clone, Copy)]
enum PathStyle {
    Root,
    Repeated,
}

impl Address {
    pub(super) fn new(path: &str) -> Self {
        Self { path: path.to_owned(), found: Mutex::default() }
    }

    /// What to append to the upstream in place of `rest`, for a request that can be sent only once.
    pub(super) fn best_rest(&self, rest: &str) -> String {
        let Some(style) = self.style(rest) else { return rest.to_owned() };
        match (&self.found.lock()[style as usize], style) {
            (Some(path), _) => path[self.base().len()..].to_owned(),
            (None, PathStyle::Root) => String::new(),
            (None, PathStyle::Repeated) => rest.to_owned(),
        }
    }

    /// Sends `request`, which a client addressed to `rest` or else to a URL that the server gave it.
    /// Returns the URL that answered, too.
    pub(super) async fn send(
        &self,
        upstream: &Upstream,
        request: Request<Bytes>,
        rest: Option<&str>,
    ) -> Result<(Uri, Response), UpstreamError> {
        let send = async |request: Request<Bytes>| {
            Ok((request.uri().clone(), upstream.send(request.map(Into::into)).await?))
        };
        let Some((style, rest)) = rest.and_then(|rest| Some((self.style(rest)?, rest))) else {
            return send(request).await;
        };

        let found = self.found.lock()[style as usize].clone();
        if let Some(path) = found {
            let (uri, response) = send(at(&request, &path)).await?;
            // From a path that has worked, a 404 is MCP's own, as for a session that has ended.
            if !moves_slash(&uri, &response) {
                return Ok((uri, response));
            }
        }
        let mut miss: Option<(Uri, Response)> = None;
        for path in self.candidates(style, rest) {
            let (uri, response) = send(at(&request, &path)).await?;
            if response.status() != StatusCode::NOT_FOUND && !moves_slash(&uri, &response) {
                if response.status().is_success() {
                    self.found.lock()[style as usize] = Some(path);
                }
                return Ok((uri, response));
            }
            // A 404 may be the server's real answer, and a redirect between these paths never is.
            if miss.as_ref().is_none_or(|(_, it)| it.status() != StatusCode::NOT_FOUND) {
                miss = Some((uri, response));
            }
        }
        Ok(miss.expect("each style has a candidate"))
    }

    fn style(&self, rest: &str) -> Option<PathStyle> {
        match rest.strip_suffix('/').unwrap_or(rest) {
            _ if self.base().is_empty() => None,
            "" => Some(PathStyle::Root),
            rest => (rest == self.base()).then_some(PathStyle::Repeated),
        }
    }

    /// A server may really be at `/mcp/mcp`, so a repeated path is first taken as it is written.
    fn candidates(&self, style: PathStyle, rest: &str) -> Vec<String> {
        let base = self.base();
        let other = if self.path == base { format!("{base}/") } else { base.to_owned() };
        let appended = matches!(style, PathStyle::Repeated).then(|| [base, rest].concat());
        appended.into_iter().chain([self.path.clone(), other]).collect()
    }

    fn base(&self) -> &str {
        self.path.trim_end_matches('/')
    }
}

/// A copy of `request` with another path.
fn at(request: &Request<Bytes>, path: &str) -> Request<Bytes> {
    let mut uri = request.uri().clone().into_parts();
    let query = request.uri().query().map(|query| format!("?{query}")).unwrap_or_default();
    uri.path_and_query = [path, &query].concat().parse().ok();
    let mut copy = request.clone();
    *copy.uri_mut() = Uri::from_parts(uri).unwrap_or_else(|_| request.uri().clone());
    copy
}

/// Whether `response` redirects to the path of `asked` with or without a final slash. A server behind
/// a proxy of its own often names the wrong scheme or host, so only the path is compared.
fn moves_slash(asked: &Uri, response: &Response) -> bool {
    let location = response.headers().get(LOCATION).filter(|_| response.status().is_redirection());
    let target = location.and_then(|location| url::resolve(location.to_str().ok()?, asked));
    target.is_some_and(|target| {
        let (to, from) = (target.path(), asked.path());
        to != from && to.trim_end_matches('/') == from.trim_end_matches('/')
    })
}
