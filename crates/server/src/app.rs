//! What every handler needs, as of one config, one policy and one mode.

use tokio::sync::watch;
use tokio_util::sync::CancellationToken;
use tracing::Instrument;
use weir_pipeline::{ContinueVia, Pipeline};

use crate::config::Limits;

/// A request keeps the `App` that it started with, so a change never reaches it halfway.
#[derive(Clone, Debug)]
pub(crate) struct App {
    pub(crate) pipeline: Pipeline,
    pub(crate) limits: Limits,
    pub(crate) public_url: Option<String>,
    pub(crate) shares_store: bool,
    /// Tells open streams that the config or the mode has changed.
    pub(crate) changes: watch::Sender<()>,
    /// Cancelled when the server starts to shut down.
    pub(crate) draining: CancellationToken,
    /// Cancelled when the drain has run out of time, which ends the turns that are still open.
    pub(crate) drain_expired: CancellationToken,
}

impl App {
    /// Runs the rest of a request, such as its stream, as work that a shutdown waits for.
    pub(crate) fn spawn(&self, rest: impl Future<Output = ()> + Send + 'static) {
        self.pipeline.tasks().spawn(rest.in_current_span());
    }

    /// The continuation route, under the public URL if there is one.
    pub(crate) fn continue_via_http(&self) -> ContinueVia {
        ContinueVia::Http(self.public_url.clone().unwrap_or_default())
    }

    /// The origin and the path of the public URL, if it shows that a proxy stands in front of Weir:
    /// Weir itself serves neither TLS nor a base path. A request then does not say how it was addressed.
    pub(crate) fn front_proxy(&self) -> Option<(&str, &str)> {
        let url = self.public_url.as_deref()?;
        let path_start = url.match_indices('/').nth(2).map_or(url.len(), |(at, _)| at);
        let (origin, path) = url.split_at(path_start);
        (origin.starts_with("https:") || !path.is_empty()).then_some((origin, path))
    }

    pub(crate) fn count_refusal(&self, code: &'static str) {
        self.pipeline.gate().events().count_refusal(code);
    }
}
