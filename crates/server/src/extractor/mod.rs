//! The client of the model that answers `ask`.
//!
//! A command may ask with no tokio runtime running, so each question starts its own, and opens its own
//! connection. Beside a model's seconds, that costs nothing.

mod api;

use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::body::Body;
use bytes::Bytes;
use http::header::{CONTENT_TYPE, RETRY_AFTER};
use http::{HeaderValue, Method, StatusCode};
use memchr::memmem;
use weir_gate::{Blocking, Completion, ExtractionError, Extractor, Prompt};
use weir_transport::client::{Client, ClientOptions, Proxy};
use weir_transport::{Request, TransportError};

use self::api::{MAX_COMPLETION_TOKENS, MAX_TOKENS, OVER_WINDOW};
use crate::config::{Api, ExtractorConfig};

/// A longer reply counts as unreadable.
const MAX_REPLY_BYTES: usize = 4 << 20;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

/// The pause before the retry, unless the server names one.
const PAUSE: Duration = Duration::from_millis(250);

#[derive(Debug)]
struct HttpExtractor {
    config: ExtractorConfig,
    proxy: Proxy,
}

pub fn extractor(config: ExtractorConfig, proxy: Proxy) -> Arc<dyn Extractor> {
    Arc::new(HttpExtractor { config, proxy })
}

/// Why an attempt has no reply to read, and how another could do better.
struct Failure {
    error: ExtractionError,
    retry: Option<(Duration, &'static str)>,
}

impl Extractor for HttpExtractor {
    fn complete(&self, _: Blocking, prompt: &Prompt<'_>, deadline: Instant) -> Completion {
        let mut attempts = 0;
        let reply = match tokio::runtime::Builder::new_current_thread().enable_all().build() {
            Ok(runtime) => {
                let reply = runtime.block_on(async {
                    let sending = self.send(prompt, deadline, &mut attempts);
                    tokio::time::timeout_at(deadline.into(), sending).await
                });
                // A lookup of a name may still be under way.
                runtime.shutdown_background();
                reply.unwrap_or(Err(ExtractionError::Timeout))
            }
            Err(_) => Err(ExtractionError::Busy),
        };
        let usage = reply.as_ref().ok().and_then(|reply| api::usage(self.config.api, reply));
        let words = reply.and_then(|reply| api::words(self.config.api, &reply));
        if let Err(error) = words {
            tracing::warn!(%error, "a question has no answer");
        }
        Completion { words, usage, attempts }
    }
}

impl HttpExtractor {
    /// Tries once more after an attempt that cost nothing, if the deadline leaves time for that.
    async fn send(
        &self,
        prompt: &Prompt<'_>,
        deadline: Instant,
        attempts: &mut u32,
    ) -> Result<Bytes, ExtractionError> {
        let client = Client::new(&ClientOptions {
            name: "extractor",
            upstream: &self.config.url,
            http2: false,
            ca_file: None,
            proxy: &self.proxy,
            follows_redirects: false,
            connect_timeout: CONNECT_TIMEOUT,
            response_timeout: deadline.saturating_duration_since(Instant::now()),
        });
        let (client, mut limit) = (client.map_err(|_| ExtractionError::Unreachable)?, MAX_TOKENS);
        loop {
            *attempts += 1;
            let Failure { error, retry } = match self.attempt(&client, prompt, limit).await {
                Ok(reply) => return Ok(reply),
                Err(failure) => failure,
            };
            let left = deadline.saturating_duration_since(Instant::now());
            let pause;
            (pause, limit) =
                retry.filter(|&(pause, _)| *attempts == 1 && pause < left / 2).ok_or(error)?;
            tokio::time::sleep(pause).await;
        }
    }

    async fn attempt(
        &self,
        client: &Client,
        prompt: &Prompt<'_>,
        limit: &'static str,
    ) -> Result<Bytes, Failure> {
        let mut request = Request::new(Body::from(api::request(self.config.api, prompt, limit)));
        (*request.method_mut(), *request.uri_mut()) = (Method::POST, self.config.url.clone());
        let headers = request.headers_mut();
        headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
        if self.config.api == Api::Messages {
            headers.insert("anthropic-version", HeaderValue::from_static("2023-06-01"));
        }
        headers.extend(self.config.headers.clone());

        let (head, body) = client
            .send(request)
            .await
            .map_err(|error| match error {
                TransportError::Unreachable => {
                    Failure { error: ExtractionError::Unreachable, retry: Some((PAUSE, limit)) }
                }
                TransportError::Timeout => ExtractionError::Timeout.into(),
                _ => ExtractionError::Unreadable.into(),
            })?
            .into_parts();
        let body = axum::body::to_bytes(body, MAX_REPLY_BYTES).await;
        let seconds = head
            .headers
            .get(RETRY_AFTER)
            .and_then(|value| value.to_str().ok()?.trim().parse().ok());
        let pause = seconds.and_then(|it| Duration::try_from_secs_f64(it).ok()).unwrap_or(PAUSE);
        let says = |words: &str| {
            body.as_ref().is_ok_and(|it| memmem::find(it, words.as_bytes()).is_some())
        };
        let rejected = ExtractionError::Rejected(head.status.as_u16());
        let (error, retry) = match head.status {
            status if status.is_success() => {
                return body.map_err(|_| ExtractionError::Unreadable.into());
            }
            StatusCode::TOO_MANY_REQUESTS => (ExtractionError::RateLimited, Some((pause, limit))),
            // A gateway has given up, and the model behind it may still be at work.
            StatusCode::GATEWAY_TIMEOUT => (ExtractionError::Timeout, None),
            status if status.is_server_error() => (rejected, Some((pause, limit))),
            _ if OVER_WINDOW.into_iter().any(says) => (ExtractionError::OverWindow, None),
            _ if says(MAX_COMPLETION_TOKENS) => {
                (rejected, Some((Duration::ZERO, MAX_COMPLETION_TOKENS)))
            }
            _ => (rejected, None),
        };
        Err(Failure { error, retry })
    }
}

impl From<ExtractionError> for Failure {
    fn from(error: ExtractionError) -> Self {
        Self { error, retry: None }
    }
}
