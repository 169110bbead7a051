//! How an exchange can fail, and whether its connection is good for another.

use std::error::Error;
use std::time::Duration;

use http::Version;
use hyper::body::Incoming;
use tower::BoxError;

/// Below the five seconds after which Node and uvicorn close an idle connection. Reusing one as it
/// closes would fail a call that can never be sent again.
pub(super) const POOL_IDLE_TIMEOUT: Duration = Duration::from_secs(4);

pub(super) enum SendError {
    Unreachable(BoxError),
    Broken(BoxError),
}

impl SendError {
    /// Whether it was the request's own body that failed.
    pub(super) fn is_in_request(&self) -> bool {
        let Self::Broken(error) = self else { return false };
        let from_hyper = causes(&**error).find_map(|cause| cause.downcast_ref::<hyper::Error>());
        from_hyper.is_some_and(hyper::Error::is_user)
    }

    pub(super) fn describe(&self) -> String {
        let (Self::Unreachable(error) | Self::Broken(error)) = self;
        describe(&**error)
    }
}

/// After an answer in HTTP/1.0, hyper would speak that too, and drop any body of unknown length.
pub(super) fn is_reusable(response: &http::Response<Incoming>) -> bool {
    response.version() != Version::HTTP_10
}

/// An error with all its causes. hyper's errors name no URL, so no credential in one reaches the log.
pub(super) fn describe(error: &(dyn Error + 'static)) -> String {
    causes(error).map(ToString::to_string).collect::<Vec<_>>().join(": ")
}

fn causes<'a>(error: &'a (dyn Error + 'static)) -> impl Iterator<Item = &'a (dyn Error + 'static)> {
    std::iter::successors(Some(error), |&error| error.source())
}
