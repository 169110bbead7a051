//! Sends OAuth's own requests over the route's connections. No redirect is followed.

use std::sync::Arc;
use std::time::Duration;

use axum::body::{Body, to_bytes};
use bytes::Bytes;
use http::header::{ACCEPT, USER_AGENT};
use http::{HeaderMap, HeaderValue, Request, Response, StatusCode, request};
use serde_json::Value;
use tokio::time::timeout;
use url::{Host, Url};
use weir_transport::TransportError;
use weir_transport::client::Client;

use crate::error::{Error, ErrorResponse, excerpt};

/// The longest that one request and its whole answer may take.
pub(crate) const TIMEOUT: Duration = Duration::from_secs(20);

const MAX_BYTES: usize = 1 << 20;

#[derive(Debug)]
pub(crate) struct Fetcher {
    pub(crate) client: Arc<Client>,
    upstream: Url,
    route_headers: HeaderMap,
}

impl Fetcher {
    pub(crate) fn new(client: Arc<Client>, upstream: Url, route_headers: HeaderMap) -> Self {
        Self { client, upstream, route_headers }
    }

    /// Parses a URL that a server named as its `role`, and refuses one that is not safe to use.
    pub(crate) fn checked(&self, role: &str, text: &str) -> Result<Url, Error> {
        Url::parse(text).ok().filter(|url| is_safe(url, &self.upstream)).ok_or_else(|| {
            Error::Failed(format!("the {role} `{}` is not an https URL", excerpt(text)))
        })
    }

    pub(crate) async fn get(&self, url: &Url) -> Result<Response<Bytes>, Error> {
        self.fetch(url, Request::builder(), String::new()).await
    }

    /// Sends a request, and reads its whole answer.
    pub(crate) async fn fetch(
        &self,
        url: &Url,
        head: request::Builder,
        body: String,
    ) -> Result<Response<Bytes>, Error> {
        bounded(url, async {
            let (head, body) = self.send(url, head, body).await?.into_parts();
            let body = to_bytes(body, MAX_BYTES).await.map_err(|_| TransportError::Broken)?;
            Ok(Response::from_parts(head, body))
        })
        .await
    }

    /// Sends a request, and reads only the headers of its answer, which may be an endless stream.
    pub(crate) async fn headers(
        &self,
        url: &Url,
        head: request::Builder,
        body: String,
    ) -> Result<HeaderMap, Error> {
        Ok(bounded(url, self.send(url, head, body)).await?.into_parts().0.headers)
    }

    async fn send(
        &self,
        url: &Url,
        head: request::Builder,
        body: String,
    ) -> Result<Response<Body>, TransportError> {
        const AGENT: &str = concat!("weir/", env!("CARGO_PKG_VERSION"));
        let request = head.uri(url.as_str()).header(USER_AGENT, AGENT).body(Body::from(body));
        let mut request = request.map_err(|_| TransportError::Unreachable)?;
        let headers = request.headers_mut();
        headers.entry(ACCEPT).or_insert(HeaderValue::from_static("application/json"));
        if url.origin() != self.upstream.origin() {
            return self.client.follow(request).await;
        }
        for (name, value) in &self.route_headers {
            headers.entry(name).or_insert_with(|| value.clone());
        }
        self.client.send(request).await
    }
}

/// The JSON of an answer that is not an error. Some servers send their errors with the status 200.
pub(crate) fn read_answer(
    response: &Response<Bytes>,
    what: &'static str,
    secrets: &[&str],
) -> Result<Value, Error> {
    let answer: Value = serde_json::from_slice(response.body()).unwrap_or_default();
    let status = response.status();
    // An outage is not a refusal, whatever its body says.
    let is_outage = status.is_server_error() || status == StatusCode::TOO_MANY_REQUESTS;
    if let Some(code) = answer["error"].as_str().filter(|_| !is_outage) {
        let refusal = ErrorResponse::new(code, answer["error_description"].as_str(), secrets);
        Err(Error::Refused { what, refusal })
    } else if status.is_success() {
        Ok(answer)
    } else {
        Err(Error::Failed(format!("the authorization server answered {what} with {status}")))
    }
}

async fn bounded<T>(
    url: &Url,
    exchange: impl Future<Output = Result<T, TransportError>>,
) -> Result<T, Error> {
    let answer = timeout(TIMEOUT, exchange).await.unwrap_or(Err(TransportError::Timeout));
    answer.map_err(|error| {
        Error::Failed(format!("{} gave no answer: {error}", excerpt(url.as_str())))
    })
}

/// OAuth needs TLS. The exceptions are the origin that the operator chose, and loopback if the
/// upstream is there too, so that a remote server cannot point Weir at a plain port of this machine.
fn is_safe(url: &Url, upstream: &Url) -> bool {
    match url.scheme() {
        "https" => true,
        "http" => url.origin() == upstream.origin() || (is_loopback(url) && is_loopback(upstream)),
        _ => false,
    }
}

fn is_loopback(url: &Url) -> bool {
    url.host().is_some_and(|host| match host {
        Host::Domain(name) => name == "localhost",
        Host::Ipv4(address) => address.is_loopback(),
        Host::Ipv6(address) => address.is_loopback(),
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn plain_http_is_only_for_the_upstream_and_its_neighbours_on_loopback() {
        for (url, upstream, expected) in [
            ("https://auth.example/token", "https://mcp.example", true),
            ("http://auth.example/token", "http://mcp.example", false),
            ("http://mcp.example/token", "https://mcp.example", false),
            ("http://mcp.example/token", "http://mcp.example/mcp", true),
            ("http://localhost:2/token", "http://[::1]:1", true),
            ("http://127.0.0.1:2/token", "https://mcp.example", false),
            ("file:///token", "http://127.0.0.1:1", false),
        ] {
            let is_safe = super::is_safe(&url.parse().unwrap(), &upstream.parse().unwrap());
            assert_eq!(is_safe, expected, "{url} from {upstream}");
        }
    }
}
