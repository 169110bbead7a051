//! One request to the server, and the errors that stand in for its replies.

use std::sync::Arc;

use axum::body::Body;
use http::StatusCode;
use http::response::Parts;
use weir_json::splice;
use weir_pipeline::Reason;
use weir_wire::mcp::Id;

use crate::seams::mcp::relay::Relay;
use crate::upstream::UpstreamError;
use crate::{Response, response};

/// One request to the server, and what its response owes the client.
pub(super) struct Exchange {
    pub(super) relay: Arc<Relay>,
    /// The relay outlives this exchange, so a reply may still arrive in another exchange.
    pub(super) has_session: bool,
    pub(super) awaited: Vec<Id>,
    pub(super) batch: bool,
    /// A reply that Weir generated, and that is not attached to a reply from the server.
    pub(super) reply: Option<String>,
}

impl Exchange {
    /// Answers each waiting request with an error. Clients end the whole session on an HTTP error, so
    /// an HTTP error is used only where there is no request to answer.
    pub(super) async fn fail(&self, error: impl Into<UpstreamError>) -> Response {
        let error = error.into();
        let mut errors = self.relay.fail_with(Some(&self.awaited), &error).close().await;
        match errors.len() {
            0 => error.problem.into(),
            _ if self.batch => response::json(StatusCode::OK, splice::array(errors)),
            _ => response::json(StatusCode::OK, errors.swap_remove(0)),
        }
    }

    /// Ends an exchange whose response Weir cannot read, as the mode requires.
    pub(super) async fn unreadable(&self, head: Parts, body: Body, reason: Reason) -> Response {
        if self.relay.behavior().fails_closed {
            return self.fail(reason).await;
        }
        self.relay.pass_uninspected(&self.awaited, reason).close().await;
        Response::from_parts(head, body)
    }
}
