//! What a relay does with a message from the client.

use http::HeaderMap;
use weir_cut::Span;
use weir_gate::{Seam, Ticket};
use weir_session::Refusal;
use weir_wire::mcp::{
    FALLBACK_NAME, Id, IdScanner, Message, Mirrors, ReadMore, RpcError, messages, text_result,
};
use weir_wire::{Arguments, splice};

use super::memory::Handle;
use super::reading;
use super::relay::{Asked, Relay, Waiting};
use crate::sender::Sender;

/// What is to be done with it.
#[derive(Debug)]
pub(super) struct Inbound {
    pub(super) forward: Forward,
    /// Weir's own reply, if there is none from the server for it to travel with.
    pub(super) reply: Option<String>,
    /// That reply refuses the request as malformed.
    pub(super) refused: bool,
    /// The requests that now wait for the server.
    pub(super) awaited: Vec<Id>,
}

#[derive(Debug)]
pub(super) enum Forward {
    AsItCame,
    Changed(String),
    Nothing,
}

enum Step {
    Pass,
    Change(String),
    Answer(String),
    Refuse(String),
    /// The message passes, and this goes to the client.
    Release(String),
}

impl Relay {
    /// Takes a message or a batch. Over HTTP, `fields` are its headers, which are kept in step with it.
    pub(super) fn on_client(
        &self,
        root: Span<'_>,
        sender: &Sender,
        mut fields: Option<&mut HeaderMap>,
    ) -> Inbound {
        let (mut kept, mut replies, mut awaited) = (Vec::new(), Vec::new(), Vec::new());
        let (mut changed, mut refused, mut released) = (false, false, None);
        for message in messages(root) {
            let step = self.request(message, sender, fields.as_deref_mut(), &mut awaited);
            changed |= !matches!(step, Step::Pass | Step::Release(_));
            refused |= matches!(step, Step::Refuse(_));
            match step {
                Step::Pass => kept.push(message.0.raw().into()),
                Step::Release(reply) => {
                    kept.push(message.0.raw().into());
                    released = Some(reply);
                }
                Step::Change(json) => kept.push(std::borrow::Cow::Owned(json)),
                Step::Answer(reply) | Step::Refuse(reply) => replies.push(reply),
            }
        }

        if let Some(first) = awaited.first() {
            self.accompany(first, &mut replies);
        }
        let forward = match &kept[..] {
            _ if !changed => Forward::AsItCame,
            [] => Forward::Nothing,
            [only] if root.is_object() => Forward::Changed(only.to_string()),
            _ => Forward::Changed(splice::array(kept)),
        };
        let reply = if root.is_array() && !replies.is_empty() {
            Some(splice::array(replies))
        } else {
            replies.pop()
        };
        Inbound { forward, reply: reply.or(released), refused, awaited }
    }

    /// Takes a message that Weir cannot parse. The server may make more of it, and its reply is then
    /// judged by its shape.
    pub(super) fn on_unreadable(&self, bytes: &[u8]) -> Inbound {
        let awaited: Vec<_> = IdScanner::of(bytes).requests().cloned().collect();
        for id in &awaited {
            self.expect(
                id.clone(),
                Waiting { asked: Asked::Unread, ticket: None, companions: Vec::new() },
            );
        }
        Inbound { forward: Forward::AsItCame, reply: None, refused: false, awaited }
    }

    fn request(
        &self,
        message: Message<'_>,
        sender: &Sender,
        fields: Option<&mut HeaderMap>,
        awaited: &mut Vec<Id>,
    ) -> Step {
        let Some(method) = message.method() else { return Step::Pass };
        let Some(id) = message.id() else {
            if method == "notifications/cancelled"
                && let Some(cancelled) = message.param("requestId")
            {
                // Weir's own replies to its batch have lost their carrier.
                let stranded = self.settle(&Id::of(cancelled)).map(|waiting| waiting.companions);
                return stranded
                    .filter(|replies| !replies.is_empty())
                    .map_or(Step::Pass, |replies| Step::Release(splice::array(replies)));
            }
            return Step::Pass;
        };

        let tool = match &*method {
            "tools/call" => Some(message.text_param("name").unwrap_or_default()),
            "resources/read" | "prompts/get" => Some(method.clone()),
            _ => None,
        };
        if let Some(name) = tool.as_deref().filter(|name| self.is_reader(name, message)) {
            return match fields
                .map_or(Ok(()), |fields| reading::check_headers(&id, message, fields))
            {
                Ok(()) => Step::Answer(reading::answer(
                    &self.live.current(),
                    sender.caller.as_deref(),
                    &id,
                    message,
                    name,
                )),
                Err(mismatch) => Step::Refuse(mismatch),
            };
        }

        let mut ticket =
            match tool.as_deref().map(|tool| self.admit(tool, message, sender)).transpose() {
                Ok(ticket) => ticket,
                Err(stop) => {
                    let text = format!("{}: {stop}", stop.code());
                    let as_result =
                        || id.result(&text_result(&text, true, message.revision().is_some()));
                    return Step::Answer(if method == "tools/call" {
                        as_result()
                    } else {
                        id.error(RpcError::Relay, &text)
                    });
                }
            };
        let lowered = ticket.as_mut().zip(tool.as_deref()).and_then(|(ticket, tool)| {
            if let Some(provenance) = ticket.provenance() {
                provenance.arguments = message.param("arguments").map(|json| json.raw().to_owned());
            }
            ticket.has_contracts().then(|| self.lower(ticket, tool, message, fields))?
        });
        let asked = match (&ticket, &*method) {
            (Some(ticket), _) => Asked::Call(ticket.admission().clone()),
            (_, "tasks/result") => {
                Asked::TaskResult(message.text_param("taskId").unwrap_or_default().into())
            }
            (_, "tasks/get") => Asked::Task,
            (_, "tools/list") => Asked::Tools {
                first_page: self.memory.is_first_page(message.param("cursor")),
                stateless: message.revision().is_some(),
            },
            (_, "initialize" | "server/discover") => Asked::Handshake,
            (_, "subscriptions/listen") => Asked::Subscription,
            _ => Asked::Other,
        };
        self.expect(id.clone(), Waiting { asked, ticket, companions: Vec::new() });
        awaited.push(id);
        lowered.map_or(Step::Pass, Step::Change)
    }

    /// Whether a call of `name` is for Weir. Clients cache lists, so the server may have a tool of
    /// that name which Weir has not seen, and a token may outlive a rollback.
    fn is_reader(&self, name: &str, call: Message<'_>) -> bool {
        (name == self.memory.reader_name() || name == FALLBACK_NAME)
            && (ReadMore::parse(call.param("arguments")).has_weir_token()
                || (self.offers_reader()
                    && self.memory.has_listed()
                    && name == self.memory.reader_name()))
    }

    fn admit(&self, tool: &str, message: Message<'_>, sender: &Sender) -> Result<Ticket, Refusal> {
        let mut call = sender.call(Seam::Mcp, &self.memory.route, tool);
        call.exhaustive |= message.is_exhaustive();
        let state = message.text_param("requestState");
        let earlier = state.and_then(|state| {
            self.memory.take(sender.caller.as_deref(), Handle::RequestState(&state))
        });
        if let Some(admission) = earlier.filter(|earlier| earlier.is_for(&call)) {
            return Ok(self.live.current().readmit(admission));
        }
        let ticket = self.live.current().admit(call);
        if !ticket.is_counted() {
            return Ok(ticket);
        }
        let part = |name| {
            Arguments { json: message.param(name).map(|value| value.raw().to_owned()), query: None }
                .sha256()
        };
        ticket.check(&["name", "uri", "arguments"].map(part).each_ref().map(String::as_bytes))
    }

    /// The message with its arguments lowered, if any were.
    fn lower(
        &self,
        ticket: &mut Ticket,
        tool: &str,
        message: Message<'_>,
        fields: Option<&mut HeaderMap>,
    ) -> Option<String> {
        let given = message.param("arguments")?;
        let mut none = HeaderMap::new();
        let fields = fields.unwrap_or(&mut none);
        let listed = self.memory.mirrors(tool);
        let mirrors = |pointer: &str, fields: &HeaderMap| {
            let value = given.pointer(pointer)?.raw();
            let same = fields
                .iter()
                .filter(|(name, own)| name.as_str().starts_with("mcp-param-") && *own == value);
            let same: Vec<_> = same.map(|(name, _)| name.as_str()).collect();
            let mirrors = listed.clone().or_else(|| Mirrors::guess(given, pointer, &same))?;
            // A header that is already out of step is the server's to refuse, and not Weir's to mend.
            Some(mirrors.header(pointer).filter(|header| same.contains(header)).map(str::to_owned))
        };

        let mut arguments = Arguments { json: Some(given.raw().to_owned()), query: None };
        let changes = ticket.lower(&mut arguments, |pointer| mirrors(pointer, fields).is_some());
        for change in &changes {
            if let Some(value) =
                mirrors(&change.path, fields).flatten().and_then(|header| fields.get_mut(header))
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
