//! What a relay does with a message or a batch from the client.

use futures_util::future::join_all;
use http::HeaderMap;
use weir_json::{Span, splice};
use weir_pipeline::Blocking;
use weir_wire::mcp::{Id, IdScanner, messages};

use super::dispatch::Action;
use super::queries::LocalReply;
use super::relay::{Relay, RequestKind};
use crate::requester::Requester;

/// What goes to the server, and what Weir answers itself.
#[derive(Debug)]
pub(super) struct ForServer {
    pub(super) forward: Forward,
    /// A reply that Weir generated, unless it is attached to a pending reply from the server.
    pub(super) reply: Option<String>,
    /// Weir's reply refuses the request as malformed.
    pub(super) refused: bool,
    /// The requests that now wait for the server.
    pub(super) awaited: Vec<Id>,
    /// Weir's replies, if a query is among them. Then [`Relay::run_queries`] has to come first.
    pub(super) unfinished: Vec<LocalReply>,
    is_batch: bool,
}

#[derive(Debug)]
pub(super) enum Forward {
    Unchanged,
    Changed(String),
    Nothing,
}

impl Relay {
    /// Handles a message or a batch. Over HTTP, `headers` are updated to match any lowered argument.
    pub(super) fn on_client_message(
        &self,
        io: Blocking,
        root: Span<'_>,
        requester: &Requester,
        mut headers: Option<&mut HeaderMap>,
    ) -> ForServer {
        self.client.load(&self.pipeline(), io);
        let (mut kept, mut replies, mut awaited) = (Vec::new(), Vec::new(), Vec::new());
        let (mut changed, mut refused, mut released) = (false, false, None);
        for message in messages(root) {
            let action =
                self.dispatch(io, message, requester, headers.as_deref_mut(), &mut awaited);
            changed |= !matches!(action, Action::Pass | Action::Release(_));
            refused |= matches!(action, Action::Refuse(_));
            match action {
                Action::Pass => kept.push(message.0.raw().into()),
                Action::Release(reply) => {
                    kept.push(message.0.raw().into());
                    released = Some(reply);
                }
                Action::Change(json) => kept.push(std::borrow::Cow::Owned(json)),
                Action::Answer(reply) | Action::Refuse(reply) => {
                    replies.push(LocalReply::Ready(reply));
                }
                Action::Query(query) => replies.push(query),
            }
        }

        let forward = match &kept[..] {
            _ if !changed => Forward::Unchanged,
            [] => Forward::Nothing,
            [only] if root.is_object() => Forward::Changed(only.to_string()),
            _ => Forward::Changed(splice::array(kept)),
        };
        let mut for_server = ForServer {
            forward,
            reply: released,
            refused,
            awaited,
            unfinished: Vec::new(),
            is_batch: root.is_array(),
        };
        if replies.iter().any(LocalReply::is_query) {
            for_server.unfinished = replies;
        } else {
            self.place(
                replies.into_iter().filter_map(LocalReply::ready).collect(),
                &mut for_server,
            );
        }
        for_server
    }

    /// Waits for the queries that a message asked, if any. Dropping the future cancels them.
    pub(super) async fn run_queries(&self, mut for_server: ForServer) -> ForServer {
        let unfinished = std::mem::take(&mut for_server.unfinished).into_iter();
        let replies =
            join_all(unfinished.map(|it| it.wait(|reply| self.client.adapt(reply)))).await;
        self.place(replies.into_iter().flatten().collect(), &mut for_server);
        for_server
    }

    /// Has Weir's own `replies` travel with the server's, or else on their own.
    fn place(&self, mut replies: Vec<String>, for_server: &mut ForServer) {
        if let Some(first) = for_server.awaited.first() {
            self.attach(first, &mut replies);
        }
        if !replies.is_empty() {
            for_server.reply =
                if for_server.is_batch { Some(splice::array(replies)) } else { replies.pop() };
        }
    }

    /// Handles a message that Weir cannot parse. The server may still parse it, and the reply is then
    /// recognised by its shape.
    pub(super) fn on_unreadable(&self, bytes: &[u8]) -> ForServer {
        let awaited: Vec<_> = IdScanner::of(bytes).requests().cloned().collect();
        for id in &awaited {
            self.track(id.clone(), RequestKind::Unreadable, None);
        }
        ForServer {
            forward: Forward::Unchanged,
            reply: None,
            refused: false,
            awaited,
            unfinished: Vec::new(),
            is_batch: false,
        }
    }
}
