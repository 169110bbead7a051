//! The queries that a conversation has asked of `read_more`, and that its client may cancel.

use std::collections::HashMap;

use parking_lot::Mutex;
use tokio::sync::oneshot;
use weir_wire::mcp::Id;

use super::read_more::Query;

/// A query holds the receiver of a channel, so the channel is closed once the query has ended.
#[derive(Debug, Default)]
pub(super) struct Queries(Mutex<HashMap<Id, oneshot::Sender<()>>>);

impl Queries {
    /// The receiver gets a value if the request `id` is cancelled.
    pub(super) fn register(&self, id: Id) -> oneshot::Receiver<()> {
        let (cancel, cancelled) = oneshot::channel();
        let mut running = self.0.lock();
        running.retain(|_, cancel| !cancel.is_closed());
        running.insert(id, cancel);
        cancelled
    }

    pub(super) fn cancel(&self, id: &Id) {
        if let Some(cancel) = self.0.lock().remove(id) {
            let _ = cancel.send(());
        }
    }
}

/// A reply that Weir owes to a message, or to one of the messages in a batch.
#[derive(Debug)]
pub(super) enum LocalReply {
    Ready(String),
    Query(Query, oneshot::Receiver<()>),
}

impl LocalReply {
    pub(super) fn is_query(&self) -> bool {
        matches!(self, Self::Query(..))
    }

    pub(super) fn ready(self) -> Option<String> {
        if let Self::Ready(reply) = self { Some(reply) } else { None }
    }

    /// `None` if the client cancels the query, since a cancelled request gets no reply.
    pub(super) async fn wait(self, adapt: impl FnOnce(String) -> String) -> Option<String> {
        match self {
            Self::Ready(reply) => Some(reply),
            Self::Query(query, cancelled) => tokio::select! {
                biased;
                Ok(()) = cancelled => None,
                reply = query.reply() => Some(adapt(reply)),
            },
        }
    }
}
