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
    /// The path that last worked, for each [`Form`].
    found: Mutex<[Option<String>; 2]>,
}

/// What a client has put after the route's prefix.
#[derive(Clone, Copy)]
enum Form {
    Root,
    Repeated,
}

impl Address {
    pub(super) fn new(path: &str) -> Self {
        Self { path: path.to_owned(), found: Mutex::default() }
    }

    /// What to append to the upstream in place of `rest`, for a request that can be sent only once.
    pub(super) fn best_rest(&self, rest: &str) -> String {
        let Some(form) = self.form(rest) else { return rest.to_owned() };
        match (&self.found.lock()[form as usize], form) {
            (Some(path), _) => path[self.base().len()..].to_owned(),
            (None, Form::Root) => String::new(),
            (None, Form::Repeated) => rest.to_owned(),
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
        let Some((form, rest)) = rest.and_then(|rest| Some((self.form(rest)?, rest))) else {
            return send(request).await;
        };

        let found = self.found.lock()[form as usize].clone();
        if let Some(path) = found {
            let (uri, response) = send(at(&request, &path)).await?;
            // From a path that has worked, a 404 is MCP's own, as for a session that has ended.
            if !moves_slash(&uri, &response) {
                return Ok((uri, response));
            }
        }
        let mut miss: Option<(Uri, Response)> = None;
        for path in self.candidates(form, rest) {
            let (uri, response) = send(at(&request, &path)).await?;
            if response.status() != StatusCode::NOT_FOUND && !moves_slash(&uri, &response) {
                if response.status().is_success() {
                    self.found.lock()[form as usize] = Some(path);
                }
                return Ok((uri, response));
            }
            // A 404 may be the server's real answer, and a redirect between these paths never is.
            if miss.as_ref().is_none_or(|(_, it)| it.status() != StatusCode::NOT_FOUND) {
                miss = Some((uri, response));
            }
        }
        Ok(miss.expect("each form has a candidate"))
    }

    fn form(&self, rest: &str) -> Option<Form> {
        match rest.strip_suffix('/').unwrap_or(rest) {
            _ if self.base().is_empty() => None,
            "" => Some(Form::Root),
            rest => (rest == self.base()).then_some(Form::Repeated),
        }
    }

    /// A server may really be at `/mcp/mcp`, so a repeated path is first taken as it is written.
    fn candidates(&self, form: Form, rest: &str) -> Vec<String> {
        let base = self.base();
        let other = if self.path == base { format!("{base}/") } else { base.to_owned() };
        let appended = matches!(form, Form::Repeated).then(|| [base, rest].concat());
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
