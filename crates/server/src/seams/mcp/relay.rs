//! The state of one conversation: which requests await which replies.

use std::sync::Arc;

use hashlink::LruCache;
use parking_lot::Mutex;
use weir_pipeline::{Admission, Behavior, Blocking, Call, CallGuard, Pipeline, Reason, Seam};
use weir_wire::mcp::{Id, IdScanner, RpcError, UserContent};

use super::client::ClientIdentity;
use super::queries::Queries;
use super::server_state::ServerState;
use super::tool_list::ToolList;
use crate::requester::Requester;
use crate::upstream::UpstreamError;

/// The most requests that are remembered. A reply to an evicted request is still held to the default cap.
const MAX_PENDING: usize = 4096;

#[derive(Debug)]
pub(super) struct Relay {
    pipeline: Pipeline,
    pub(super) server: Arc<ServerState>,
    /// Who opened the conversation, for results that no known request accounts for.
    pub(super) opener: Requester,
    pub(super) tool_list: ToolList,
    pub(super) client: ClientIdentity,
    pub(super) queries: Queries,
    state: Mutex<State>,
}

#[derive(Debug)]
struct State {
    pending: LruCache<Id, PendingRequest>,
    /// Requests that were answered or cancelled. A resumed stream may still bring their replies.
    finished: LruCache<Id, RequestKind>,
}

/// A request that the server has yet to answer.
#[derive(Debug)]
pub(super) struct PendingRequest {
    pub(super) kind: RequestKind,
    pub(super) guard: Option<CallGuard>,
    /// Weir's own replies to the same batch, which travel with the server's reply to this request.
    pub(super) local_replies: Vec<String>,
}

#[derive(Clone, Debug)]
pub(super) enum RequestKind {
    /// A request whose reply a model reads.
    Call(Box<Admission>, UserContent),
    /// A request for the outcome of this task, as the reply itself.
    TaskResult(String),
    /// A request for the state of a task, which holds its outcome once there is one.
    Task,
    Tools {
        first_page: bool,
        stateless: bool,
    },
    Handshake {
        stateless: bool,
    },
    /// A stream of notifications that has no end.
    Subscription,
    Other,
    /// A request that Weir could not parse.
    Unreadable,
}

/// Requests that ended without a result, and still owe their receipts.
#[must_use]
pub(super) struct EndedRequests {
    guards: Vec<CallGuard>,
    reason: Reason,
    replies: Vec<String>,
}

impl EndedRequests {
    /// Writes the receipts, and returns the replies to send to the client.
    pub(super) async fn close(self) -> Vec<String> {
        CallGuard::close_all(self.guards, self.reason).await;
        self.replies
    }

    pub(super) fn blocking_close(self, io: Blocking) -> Vec<String> {
        for guard in self.guards {
            guard.blocking_close(io, self.reason);
        }
        self.replies
    }
}

impl Relay {
    /// `store_key` names the conversation in the store, if it can outlive this process.
    pub(super) fn new(
        pipeline: Pipeline,
        server: Arc<ServerState>,
        opener: Requester,
        store_key: Option<String>,
    ) -> Self {
        let state = State {
            pending: LruCache::new(MAX_PENDING),
            finished: LruCache::new(MAX_PENDING / 16),
        };
        Self {
            pipeline,
            server,
            opener,
            tool_list: ToolList::new(store_key.clone()),
            client: ClientIdentity::new(store_key),
            queries: Queries::default(),
            state: Mutex::new(state),
        }
    }

    /// A conversation outlasts changes of policy and mode, so each message gets the latest pipeline.
    pub(super) fn pipeline(&self) -> Pipeline {
        self.pipeline.latest()
    }

    pub(super) fn behavior(&self) -> Behavior {
        self.pipeline().behavior()
    }

    /// Stands in for a call that Weir did not see, or has forgotten.
    pub(super) fn unknown_call(&self) -> Call {
        self.opener.call(Seam::Mcp, &self.server.route, "unknown")
    }

    pub(super) fn track(&self, id: Id, kind: RequestKind, guard: Option<CallGuard>) {
        let mut state = self.state.lock();
        state.finished.remove(&id);
        state.pending.insert(id, PendingRequest { kind, guard, local_replies: Vec::new() });
    }

    /// Queues the `replies` that Weir generated, to be sent with the server's reply to `id`.
    pub(super) fn attach(&self, id: &Id, replies: &mut Vec<String>) {
        if let Some(request) = self.state.lock().pending.get_mut(id) {
            request.local_replies.append(replies);
        }
    }

    /// Takes the request that `id` answers.
    pub(super) fn take(&self, id: &Id) -> Option<PendingRequest> {
        let mut state = self.state.lock();
        let found = state.pending.remove_entry(id);
        // Some servers answer the id `1` with `"1"`. A repeated reply must not match that way.
        let found = found.or_else(|| {
            (!state.finished.contains_key(id)).then(|| state.pending.remove_entry(&id.retyped()))?
        });
        if let Some((id, request)) = found {
            state.finished.insert(id, request.kind.clone());
            return Some(request);
        }
        let kind = state.finished.get(id)?.clone();
        Some(PendingRequest { kind, guard: None, local_replies: Vec::new() })
    }

    /// The pending requests among `ids`. `None` stands for all.
    pub(super) fn pending(&self, ids: Option<&[Id]>) -> Vec<Id> {
        let is_named = |id: &&Id| ids.is_none_or(|ids| ids.contains(id));
        self.state.lock().pending.iter().map(|(id, _)| id).filter(is_named).cloned().collect()
    }

    /// Whether a reply to any of `ids` is due. A subscription's reply never is.
    pub(super) fn is_busy(&self, ids: Option<&[Id]>) -> bool {
        self.state.lock().pending.iter().any(|(id, request)| {
            !matches!(request.kind, RequestKind::Subscription)
                && ids.is_none_or(|ids| ids.contains(id))
        })
    }

    pub(super) fn awaits_initialize(&self) -> bool {
        let is_initialize =
            |it: &PendingRequest| matches!(it.kind, RequestKind::Handshake { stateless: false });
        self.state.lock().pending.iter().any(|(_, request)| is_initialize(request))
    }

    /// Ends the pending requests among `ids`, with errors for the client.
    pub(super) fn fail(&self, ids: Option<&[Id]>, reason: Reason) -> EndedRequests {
        self.fail_with(ids, &reason.into())
    }

    /// Like [`Self::fail`], for an error that says more than its reason does.
    pub(super) fn fail_with(&self, ids: Option<&[Id]>, error: &UpstreamError) -> EndedRequests {
        let mut ended =
            EndedRequests { guards: Vec::new(), reason: error.reason, replies: Vec::new() };
        for id in self.pending(ids) {
            let Some(PendingRequest { guard, local_replies, .. }) = self.take(&id) else {
                continue;
            };
            ended.guards.extend(guard);
            ended.replies.push(id.error(RpcError::Relay, &error.problem.to_string()));
            ended.replies.extend(local_replies);
        }
        ended
    }

    /// Fails the requests that an unreadable message answered. If the message does not say which,
    /// any of them may now wait for ever, so all fail.
    pub(super) fn fail_scanned(&self, scanned: &IdScanner, reason: Reason) -> EndedRequests {
        let named: Vec<_> = scanned.replies().cloned().collect();
        self.fail((!scanned.has_nameless_reply()).then_some(&named), reason)
    }

    /// Ends the requests whose replies go to the client without Weir having measured them.
    pub(super) fn pass_uninspected<'a>(
        &self,
        ids: impl IntoIterator<Item = &'a Id>,
        reason: Reason,
    ) -> EndedRequests {
        let mut guards: Vec<_> = ids.into_iter().filter_map(|id| self.take(id)?.guard).collect();
        guards.iter_mut().for_each(CallGuard::mark_uninspected);
        EndedRequests { guards, reason, replies: Vec::new() }
    }
}
