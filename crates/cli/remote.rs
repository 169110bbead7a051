//! Asks a running Weir, for the commands that otherwise use the state directory.

use std::time::Duration;

use anyhow::{Context, anyhow};
use bytes::Bytes;
use http::Method;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Deserialize;
use weir_settings::printable;
use weir_transport::client::{Proxy, fetch};

use crate::executor;
use crate::exit::Failure;

/// A token or an id must not be able to change the path that it is put in.
const SEGMENT_ESCAPES: &AsciiSet = &NON_ALPHANUMERIC.remove(b'_').remove(b'-');

#[derive(Debug, clap::Args)]
pub(crate) struct Remote {
    /// Ask the Weir at this URL, instead of the state directory
    #[arg(long, env = "WEIR_URL", global = true)]
    url: Option<String>,
    /// The caller's key, if that Weir has callers
    #[arg(long, env = "WEIR_KEY", hide_env_values = true, global = true)]
    key: Option<String>,
}

#[derive(Debug, clap::Args)]
pub(crate) struct OpsUrl {
    /// The ops port of the running Weir
    #[arg(id = "ops_url", long = "ops-url", env = "WEIR_OPS_URL", value_name = "URL")]
    #[arg(default_value = "http://127.0.0.1:9410")]
    pub(crate) url: String,
}

impl OpsUrl {
    pub(crate) const HINT: &str = "--ops-url must be like http://127.0.0.1:9410";

    pub(crate) fn join(&self, path: &str) -> String {
        format!("{}/{path}", self.url.trim_end_matches('/'))
    }
}

/// Long enough for a search of the largest result.
pub(crate) const TIMEOUT: Duration = Duration::from_mins(5);

/// The body of an error response from a running Weir.
#[derive(Debug, Deserialize, thiserror::Error)]
#[error("{}: {}", printable(.code), printable(.detail))]
pub(crate) struct ApiError {
    pub(crate) code: String,
    pub(crate) detail: String,
}

impl ApiError {
    /// Replaces the detail of the error `code`, which is meant for HTTP clients, with command-line advice.
    pub(crate) fn with_advice(self, code: &str, advice: &str) -> Self {
        if self.code == code { Self { detail: advice.to_owned(), ..self } } else { self }
    }
}

impl Remote {
    pub(crate) fn has_url(&self) -> bool {
        self.url.is_some()
    }

    /// The body of the answer to a request for `path` under `/_weir`, or Weir's error.
    pub(crate) fn request(
        &self,
        method: Method,
        path: &str,
        body: Bytes,
    ) -> Result<Result<Bytes, ApiError>, Failure> {
        let url = self.url.as_deref().unwrap_or_default();
        let mut request = http::Request::builder()
            .method(method)
            .header("weir-read-url", url)
            .uri(format!("{}/_weir/{path}", url.trim_end_matches('/')));
        if let Some(key) = &self.key {
            request = request.header("weir-key", key);
        }
        let hint = "--url must be like http://127.0.0.1:8410, and --key printable";
        let answer = exchange(url, request.body(body), hint, |response| {
            response.headers().contains_key("weir-policy")
        })?;
        Ok(answer.map_err(|error| {
            error.with_advice(
                "unknown_caller",
                "That Weir needs a caller's key. Give one with --key or WEIR_KEY.",
            )
        }))
    }
}

/// The body of the answer to `request`, or the error from the Weir at `url`. `hint` says what is wrong
/// if the request could not be made, and `is_from_weir` tells Weir's response from another server's.
pub(crate) fn exchange(
    url: &str,
    request: http::Result<http::Request<Bytes>>,
    hint: &str,
    is_from_weir: impl Fn(&http::Response<Bytes>) -> bool,
) -> Result<Result<Bytes, ApiError>, Failure> {
    let response = send(url, request, hint, TIMEOUT)?;
    if response.status().is_success() && is_from_weir(&response) {
        return Ok(Ok(response.into_body()));
    }
    let not_weir =
        |_| anyhow!("{} answered {}, and not as Weir does", printable(url), response.status());
    Ok(Err(serde_json::from_slice(response.body()).map_err(not_weir)?))
}

pub(crate) fn send(
    url: &str,
    request: http::Result<http::Request<Bytes>>,
    hint: &str,
    timeout: Duration,
) -> Result<http::Response<Bytes>, Failure> {
    let request = request.ok().filter(|request| request.uri().scheme().is_some());
    let request = request.with_context(|| hint.to_owned()).map_err(Failure::usage)?;
    let response = executor::current_thread()?.block_on(fetch(request, &Proxy::default(), timeout));
    Ok(response.with_context(|| format!("no answer from {}", printable(url)))?)
}

/// `text` as one segment of a path.
pub(crate) fn segment(text: &str) -> String {
    utf8_percent_encode(text, SEGMENT_ESCAPES).to_string()
}
