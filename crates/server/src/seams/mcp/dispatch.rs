//! Decides who answers one message from the client: the server, or Weir.

use http::HeaderMap;
use weir_json::splice;
use weir_pipeline::Blocking;
use weir_wire::mcp::{
    FALLBACK_NAME, Id, KnownClient, Message, ReadMore, RpcError, UserContent, text_result,
};

use super::queries::LocalReply;
use super::read_more::{self, Answer};
use super::relay::{Relay, RequestKind};
use crate::requester::Requester;

pub(super) enum Action {
    Pass,
    Change(String),
    Answer(String),
    Query(LocalReply),
    Refuse(String),
    /// The message passes, and this reply goes to the client.
    Release(String),
}

impl Relay {
    /// Adds the message's id to `awaited` if the server is to answer it.
    pub(super) fn dispatch(
        &self,
        io: Blocking,
        message: Message<'_>,
        requester: &Requester,
        headers: Option<&mut HeaderMap>,
        awaited: &mut Vec<Id>,
    ) -> Action {
        let Some(method) = message.method() else { return Action::Pass };
        let Some(id) = message.id() else {
            if method == "notifications/cancelled"
                && let Some(cancelled) = message.param("requestId")
            {
                self.queries.cancel(&Id::of(cancelled));
                // Weir's own replies to the same batch were waiting for the server's reply to this request.
                let stranded = self.take(&Id::of(cancelled)).map(|request| request.local_replies);
                return stranded
                    .filter(|replies| !replies.is_empty())
                    .map_or(Action::Pass, |replies| Action::Release(splice::array(replies)));
            }
            return Action::Pass;
        };

        if let Some(client) = KnownClient::of(message) {
            self.client.set(client);
        }
        let tool = match &*method {
            "tools/call" => Some(message.text_param("name").unwrap_or_default()),
            "resources/read" | "prompts/get" => Some(method.clone()),
            _ => None,
        };
        let Some(tool) = tool else {
            self.track(id.clone(), self.kind_of(&method, message), None);
            awaited.push(id);
            return Action::Pass;
        };
        if self.is_read_more(&tool, message) {
            return self.read_more(io, id, &tool, message, requester, headers.as_deref());
        }

        match self.begin_call(io, &tool, message, requester, headers) {
            Ok((guard, lowered)) => {
                let for_user = UserContent::in_reply_to(message);
                let kind = RequestKind::Call(Box::new(guard.admission()), for_user);
                self.track(id.clone(), kind, Some(guard));
                awaited.push(id);
                lowered.map_or(Action::Pass, Action::Change)
            }
            Err(refusal) => {
                let text = format!("{}: {refusal}", refusal.code());
                Action::Answer(if method == "tools/call" {
                    id.result(&text_result(&text, true, message.revision().is_some()))
                } else {
                    id.error(RpcError::Relay, &text)
                })
            }
        }
    }

    /// The kind of a request that is no call.
    fn kind_of(&self, method: &str, message: Message<'_>) -> RequestKind {
        match method {
            "tasks/result" => {
                RequestKind::TaskResult(message.text_param("taskId").unwrap_or_default().into())
            }
            "tasks/get" => RequestKind::Task,
            "tools/list" => RequestKind::Tools {
                first_page: self.server.is_first_page(message.param("cursor")),
                stateless: message.revision().is_some(),
            },
            "initialize" => RequestKind::Handshake { stateless: false },
            "server/discover" => RequestKind::Handshake { stateless: true },
            "subscriptions/listen" => RequestKind::Subscription,
            _ => RequestKind::Other,
        }
    }

    /// Whether a call of `name` is for Weir. Clients cache lists, so the server may have a tool of
    /// that name which Weir has not seen, and a token may outlive a rollback.
    fn is_read_more(&self, name: &str, call: Message<'_>) -> bool {
        (name == self.server.read_more_name() || name == FALLBACK_NAME)
            && (ReadMore::parse(call.param("arguments")).has_weir_token()
                || (self.lists_for_pages()
                    && self.server.has_listed()
                    && name == self.server.read_more_name()))
    }

    fn read_more(
        &self,
        io: Blocking,
        id: Id,
        name: &str,
        call: Message<'_>,
        requester: &Requester,
        headers: Option<&HeaderMap>,
    ) -> Action {
        if let Some(Err(mismatch)) = headers.map(|it| read_more::check_headers(&id, call, it)) {
            return Action::Refuse(mismatch);
        }
        let pipeline = self.pipeline();
        self.record_token(io, || read_more::is_live(&pipeline, io, requester, call));
        match read_more::answer(&pipeline, io, requester, &id, call, name) {
            Answer::Ready(reply) => Action::Answer(self.client.adapt(reply)),
            Answer::Query(query) => {
                Action::Query(LocalReply::Query(query, self.queries.register(id)))
            }
        }
    }
}
