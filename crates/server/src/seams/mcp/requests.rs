//! What a relay does with a message from the client.

use futures_util::future::join_all;
use http::HeaderMap;
use weir_json::{Span, splice};
use weir_pipeline::{Blocking, CallGuard, Seam};
use weir_session::Refusal;
use weir_wire::Arguments;
use weir_wire::mcp::{
    FALLBACK_NAME, Id, IdScanner, Message, Mirrors, ReadMore, RpcError, messages, text_result,
};

use super::queries::LocalReply;
use super::read_more::{self, Answer};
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

enum Action {
    Pass,
    Change(String),
    Answer(String),
    Query(LocalReply),
    Refuse(String),
    /// The message passes, and this reply goes to the client.
    Release(String),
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
        let (mut kept, mut replies, mut awaited) = (Vec::new(), Vec::new(), Vec::new());
        let (mut changed, mut refused, mut released) = (false, false, None);
        for message in messages(root) {
            let action = self.request(io, message, requester, headers.as_deref_mut(), &mut awaited);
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
        let replies = join_all(unfinished.map(|it| it.wait(|reply| self.adapt(reply)))).await;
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

    fn request(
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

        if method == "initialize" {
            self.identify_client(message);
        }
        let tool = match &*method {
            "tools/call" => Some(message.text_param("name").unwrap_or_default()),
            "resources/read" | "prompts/get" => Some(method.clone()),
            _ => None,
        };
        if let Some(name) = tool.as_deref().filter(|name| self.is_read_more(name, message)) {
            if let Some(Err(mismatch)) =
                headers.map(|it| read_more::check_headers(&id, message, it))
            {
                return Action::Refuse(mismatch);
            }
            return match read_more::answer(&self.pipeline(), io, requester, &id, message, name) {
                Answer::Ready(reply) => Action::Answer(self.adapt(reply)),
                Answer::Query(query) => {
                    Action::Query(LocalReply::Query(query, self.queries.register(id)))
                }
            };
        }

        let mut guard = match tool
            .as_deref()
            .map(|tool| self.admit(io, tool, message, requester))
            .transpose()
        {
            Ok(guard) => guard,
            Err(refusal) => {
                let text = format!("{}: {refusal}", refusal.code());
                let as_result =
                    || id.result(&text_result(&text, true, message.revision().is_some()));
                return Action::Answer(if method == "tools/call" {
                    as_result()
                } else {
                    id.error(RpcError::Relay, &text)
                });
            }
        };
        let lowered = guard.as_mut().zip(tool.as_deref()).and_then(|(guard, tool)| {
            guard.set_arguments(message.param("arguments").map(Span::raw));
            if let Some(arguments) = message.param("arguments").or_else(|| message.param("uri"))
                && guard.uses_hints()
            {
                guard.hint_arguments(arguments.raw());
            }
            guard.has_contracts().then(|| self.lower(guard, tool, message, headers))?
        });
        let kind = match (&guard, &*method) {
            (Some(guard), _) => RequestKind::Call(Box::new(guard.admission())),
            (_, "tasks/result") => {
                RequestKind::TaskResult(message.text_param("taskId").unwrap_or_default().into())
            }
            (_, "tasks/get") => RequestKind::Task,
            (_, "tools/list") => RequestKind::Tools {
                first_page: self.server.is_first_page(message.param("cursor")),
                stateless: message.revision().is_some(),
            },
            (_, "initialize" | "server/discover") => RequestKind::Handshake,
            (_, "subscriptions/listen") => RequestKind::Subscription,
            _ => RequestKind::Other,
        };
        self.track(id.clone(), kind, guard);
        awaited.push(id);
        lowered.map_or(Action::Pass, Action::Change)
    }

    /// Whether a call of `name` is for Weir. Clients cache lists, so the server may have a tool of
    /// that name which Weir has not seen, and a token may outlive a rollback.
    fn is_read_more(&self, name: &str, call: Message<'_>) -> bool {
        (name == self.server.read_more_name() || name == FALLBACK_NAME)
            && (ReadMore::parse(call.param("arguments")).has_weir_token()
                || (self.offers_read_more()
                    && self.server.has_listed()
                    && name == self.server.read_more_name()))
    }

    fn admit(
        &self,
        io: Blocking,
        tool: &str,
        message: Message<'_>,
        requester: &Requester,
    ) -> Result<CallGuard, Refusal> {
        let mut call = requester.call(Seam::Mcp, &self.server.route, tool);
        call.exhaustive |= message.is_exhaustive();
        let state = message.text_param("requestState");
        let earlier =
            state.and_then(|state| self.server.take_round(requester.caller.as_deref(), &state));
        if let Some(admission) = earlier.filter(|earlier| earlier.call.is_continued_by(&call)) {
            return Ok(self.pipeline().readmit(admission));
        }
        let guard = self.pipeline().blocking_admit(io, call);
        if !guard.is_counted() {
            return Ok(guard);
        }
        let part = |name| {
            Arguments { json: message.param(name).map(|value| value.raw().to_owned()), query: None }
                .sha256()
        };
        guard.blocking_count(io, &["name", "uri", "arguments"].map(part))
    }

    /// The message with its arguments lowered, if any were.
    fn lower(
        &self,
        guard: &mut CallGuard,
        tool: &str,
        message: Message<'_>,
        headers: Option<&mut HeaderMap>,
    ) -> Option<String> {
        let given = message.param("arguments")?;
        let mut none = HeaderMap::new();
        let headers = headers.unwrap_or(&mut none);
        let listed = self.server.mirrors(tool);
        let mirrors = |pointer: &str, headers: &HeaderMap| {
            let value = given.pointer(pointer)?.raw();
            let same = headers.iter().filter(|(name, header)| {
                name.as_str().starts_with("mcp-param-") && *header == value
            });
            let same: Vec<_> = same.map(|(name, _)| name.as_str()).collect();
            let mirrors = listed.clone().or_else(|| Mirrors::guess(given, pointer, &same))?;
            // A header that is already out of step is left for the server to refuse.
            Some(mirrors.header(pointer).filter(|header| same.contains(header)).map(str::to_owned))
        };

        let mut arguments = Arguments { json: Some(given.raw().to_owned()), query: None };
        let changes = guard.lower(&mut arguments, |pointer| mirrors(pointer, headers).is_some());
        for change in &changes {
            if let Some(value) =
                mirrors(&change.path, headers).flatten().and_then(|header| headers.get_mut(header))
            {
                *value = change.to.into();
            }
        }
        arguments
            .json
            .filter(|_| !changes.is_empty())
            .map(|json| splice::replaced(message.0, given, &json))
    }
}
