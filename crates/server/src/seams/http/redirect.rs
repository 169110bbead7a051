//! Follows a redirect to one of the route's `follow_hosts`, so that a download is budgeted too.

use http::header::LOCATION;
use http::{HeaderMap, HeaderName, Method, StatusCode, Uri};
use weir_transport::TransportError;
use weir_transport::url::{is_https, port, resolve};

use crate::upstream::{Upstream, UpstreamError};
use crate::{Request, Response};

const MAX_HOPS: usize = 5;

/// Any header can be a credential, so only these go to another host.
const SAFE_HEADERS: [&str; 6] =
    ["accept", "accept-encoding", "accept-language", "range", "traceparent", "user-agent"];

pub(super) struct RedirectFollower<'a> {
    upstream: &'a Upstream,
    method: Method,
    headers: HeaderMap,
    url: Uri,
}

impl<'a> RedirectFollower<'a> {
    /// `None` if the route follows no redirects.
    pub(super) fn new(upstream: &'a Upstream, request: &Request) -> Option<Self> {
        if upstream.route.follow_hosts.is_empty() {
            return None;
        }
        let safe = request
            .headers()
            .iter()
            .filter(|(name, _)| SAFE_HEADERS.contains(&HeaderName::as_str(name)));
        Some(Self {
            upstream,
            method: request.method().clone(),
            headers: safe.map(|(name, value)| (name.clone(), value.clone())).collect(),
            url: request.uri().clone(),
        })
    }

    /// The first response to `request` that is not a redirect to follow.
    pub(super) async fn send(mut self, request: Request) -> Result<Response, UpstreamError> {
        let mut response = self.upstream.send(request).await?;
        for _ in 0..MAX_HOPS {
            let Some(next) = self.hop(&response) else { break };
            response = self.upstream.client.follow(next).await.map_err(|error| match error {
                // The tool has run, so the error must not say that the call was never sent.
                TransportError::Unreachable => TransportError::Broken,
                other => other,
            })?;
            // From here on, a relative location would be mistaken for one on the upstream.
            if let Some(target) = self.target(&response) {
                response.headers_mut().insert(
                    LOCATION,
                    target.to_string().try_into().map_err(|_| TransportError::Broken)?,
                );
            }
        }
        Ok(response)
    }

    fn hop(&mut self, response: &Response) -> Option<Request> {
        let reads = matches!(self.method, Method::GET | Method::HEAD);
        let may_follow = match response.status() {
            StatusCode::MOVED_PERMANENTLY | StatusCode::FOUND | StatusCode::SEE_OTHER => true,
            // 307 and 308 ask for the same request again, and a call with effects is never sent twice.
            StatusCode::TEMPORARY_REDIRECT | StatusCode::PERMANENT_REDIRECT => reads,
            _ => false,
        };
        self.url = self.target(response).filter(|target| may_follow && self.allows(target))?;
        if !reads {
            self.method = Method::GET;
        }
        let mut request = Request::default();
        *request.method_mut() = self.method.clone();
        *request.uri_mut() = self.url.clone();
        *request.headers_mut() = self.headers.clone();
        Some(request)
    }

    fn target(&self, response: &Response) -> Option<Uri> {
        let location = response.headers().get(LOCATION)?.to_str().ok()?;
        resolve(location, &self.url)
    }

    fn allows(&self, target: &Uri) -> bool {
        let secure_enough =
            is_https(target) || (target.scheme_str() == Some("http") && !is_https(&self.url));
        let host = target.host().unwrap_or_default().to_ascii_lowercase();
        let with_port = format!("{host}:{}", port(target));
        let names = |pattern: &String| {
            [&host, &with_port].into_iter().any(|name| match pattern.strip_prefix('*') {
                Some(suffix) => name.ends_with(suffix),
                None => name == pattern,
            })
        };
        secure_enough && self.upstream.route.follow_hosts.iter().any(names)
    }
}
