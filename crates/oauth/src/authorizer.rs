//! Sends a route's requests with its access token, and answers the upstream's challenges itself.

use std::sync::Arc;

use axum::body::{Body, HttpBody};
use bytes::Bytes;
use futures_util::{FutureExt, StreamExt, stream};
use http::header::{AUTHORIZATION, WWW_AUTHENTICATE};
use http::{HeaderMap, StatusCode};
use http_body_util::{BodyExt, BodyStream, StreamBody};
use tokio_util::task::TaskTracker;
use weir_transport::{Request, Response, TransportError};

use crate::challenge::Challenge;
use crate::client::{OAuthClient, scope_flags, union};
use crate::error::{Error, excerpt};
use crate::token_source::{Access, TokenSource};

/// The most bytes that the upstream's scopes add to a command. A model may read the error, so it
/// has to fit the smallest cap.
const MAX_SCOPE_BYTES: usize = 512;

#[derive(Debug, thiserror::Error)]
pub enum SendError {
    #[error(transparent)]
    Transport(#[from] TransportError),
    /// The request was not sent, or the upstream refused to run it.
    #[error(transparent)]
    Unauthorized(#[from] Error),
}

#[derive(Debug)]
pub struct Authorizer(Arc<TokenSource>);

impl Authorizer {
    /// Renewals run in `tasks`, so that a shutdown can wait for their tokens to be stored.
    pub fn new(client: OAuthClient, tasks: TaskTracker) -> Self {
        Self(Arc::new(TokenSource::new(client, tasks)))
    }

    /// Sends a request to the upstream. The response is never a 401, and holds no challenge, since
    /// either would send the client into an OAuth flow of its own.
    pub async fn send(&self, request: Request) -> Result<Response, SendError> {
        let (head, body) = request.into_parts();
        let (body, copy) = with_copy(body);
        let mut access = self.0.current().await?;
        let mut response = self.attempt(Request::from_parts(head.clone(), body), &access).await?;
        // A 401 says that the request did not run, so it is safe to send it again.
        if response.status() == StatusCode::UNAUTHORIZED {
            access = self.0.replace(Some(&access)).await?;
            let copy = copy.ok_or_else(|| {
                let cause = "the access token had to be renewed, and Weir kept no copy of this \
                             request's body; send it again";
                Error::Failed(cause.to_owned())
            })?;
            response = self.attempt(Request::from_parts(head, copy.into()), &access).await?;
        }
        if let Some(error) = self.refusal(response.status(), response.headers(), &access) {
            return Err(error.into());
        }
        response.headers_mut().remove(WWW_AUTHENTICATE);
        Ok(response)
    }

    async fn attempt(&self, mut request: Request, access: &Access) -> Result<Response, SendError> {
        request.headers_mut().insert(AUTHORIZATION, access.tokens.bearer()?);
        Ok(self.0.client.fetcher.client.send(request).await?)
    }

    /// The error for an answer that refuses the token itself.
    fn refusal(&self, status: StatusCode, headers: &HeaderMap, access: &Access) -> Option<Error> {
        let Challenge { error, mut scopes, .. } = Challenge::of(headers);
        let lacks_scope = error.as_deref() == Some("insufficient_scope");
        let cause = match status {
            StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN if lacks_scope => {
                "the access token has too little scope"
            }
            StatusCode::UNAUTHORIZED => "the upstream refuses even a new access token",
            _ => return None,
        };
        if !lacks_scope || scope_flags(&scopes).len() > MAX_SCOPE_BYTES {
            scopes.clear();
        }
        Some(match &access.login_scopes {
            Some(extra) => self.0.client.login_required(cause, &union(&[extra, &scopes])),
            None if scopes.is_empty() => Error::Failed(format!("{cause}; check `oauth`")),
            None => {
                let needed = excerpt(&scopes.join(" "));
                Error::Failed(format!("{cause}; put `{needed}` in the route's `oauth.scopes`"))
            }
        })
    }
}

/// The same body, and a copy if all of it is in memory, as an MCP message is.
fn with_copy(mut body: Body) -> (Body, Option<Bytes>) {
    if body.is_end_stream() {
        return (body, Some(Bytes::new()));
    }
    let first = body.frame().now_or_never().flatten();
    let data = first.as_ref().and_then(|frame| frame.as_ref().ok()?.data_ref());
    if let Some(whole) = data.filter(|_| body.is_end_stream()) {
        return (whole.clone().into(), Some(whole.clone()));
    }
    (Body::new(StreamBody::new(stream::iter(first).chain(BodyStream::new(body)))), None)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn only_a_whole_body_is_copied_and_none_loses_a_byte() {
        let parts = stream::iter(["a", "b"].map(Ok::<_, TransportError>));
        for (body, sent, copied) in [
            (Body::empty(), "", true),
            (Body::from("ab"), "ab", true),
            (Body::from_stream(parts), "ab", false),
        ] {
            let (body, copy) = with_copy(body);
            assert_eq!(body.collect().await.unwrap().to_bytes(), sent);
            assert_eq!(copy, copied.then_some(sent.into()));
        }
    }
}
