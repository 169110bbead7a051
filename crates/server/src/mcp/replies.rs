//! What a relay does with a message from the server.

use weir_cut::{ContinueVia, Format, Span};
use weir_gate::{About, Decision, Packaging, Reason, ReceiptId, Ticket};
use weir_wire::mcp::{self, McpResult, Message, Mirrors, Rewrite, RpcError, messages};
use weir_wire::splice;

use super::memory::Handle;
use super::relay::{Asked, Relay, Waiting};

const STALE_CLIENT: &str =
    "The call succeeded, though marked as an error; list the tools again to read on.";

/// What goes to the client.
#[derive(Debug, Default)]
pub(super) struct Outbound {
    /// None if the message goes on as it came.
    pub(super) replacement: Option<String>,
    /// The last result that was judged, for the headers of an HTTP response.
    pub(super) judged: Option<Judged>,
    companions: Vec<String>,
}

#[derive(Debug)]
pub(super) struct Judged {
    pub(super) receipt: ReceiptId,
    pub(super) decision: Decision,
    pub(super) token: Option<String>,
}

impl Relay {
    /// Takes a message or a batch. May wait for the disk.
    pub(super) fn on_server(&self, root: Span<'_>) -> Outbound {
        let mut outbound = Outbound::default();
        let rewritten: Vec<_> =
            messages(root).map(|message| (message, self.message(message, &mut outbound))).collect();
        if outbound.companions.is_empty() && rewritten.iter().all(|(_, changed)| changed.is_none())
        {
            return outbound;
        }
        let mut all: Vec<_> = rewritten
            .into_iter()
            .map(|(message, changed)| changed.unwrap_or_else(|| message.0.raw().to_owned()))
            .collect();
        all.append(&mut outbound.companions);
        outbound.replacement =
            if root.is_object() && all.len() == 1 { all.pop() } else { Some(splice::array(all)) };
        outbound
    }

    fn message(&self, message: Message<'_>, outbound: &mut Outbound) -> Option<String> {
        if !message.is_reply() {
            let task = message.0.get("params").filter(|_| {
                message.method().is_some_and(|method| method == "notifications/tasks")
            })?;
            return self.task(message, task, outbound);
        }
        let result = message.0.get("result");
        let Some(Waiting { asked, ticket, companions }) =
            message.id().and_then(|id| self.settle(&id))
        else {
            return self.unknown(message, outbound);
        };
        outbound.companions.extend(companions);
        match asked {
            Asked::Call(admission) => self.call(
                message,
                ticket.unwrap_or_else(|| self.live.current().readmit(admission)),
                outbound,
            ),
            Asked::TaskResult(task) => {
                self.judge(McpResult::find(message.0)?, self.task_ticket(&task), outbound)
            }
            Asked::Task => self.task(message, result?, outbound),
            Asked::Tools { first_page, stateless } => self.tools(message, first_page, stateless),
            Asked::Handshake => {
                let result = result.filter(|_| self.offers_reader())?;
                Some(splice::replaced(message.0, result, &mcp::with_tools_capability(result)?))
            }
            Asked::Unread => self.unknown(message, outbound),
            Asked::Subscription | Asked::Other => None,
        }
    }

    /// A reply to a request from before a restart is known by its shape alone.
    fn unknown(&self, message: Message<'_>, outbound: &mut Outbound) -> Option<String> {
        let Some(carried) = McpResult::find(message.0) else {
            let result = message.0.get("result")?;
            return self.task(message, result, outbound).or_else(|| {
                result.get("tools")?;
                self.tools(message, false, false)
            });
        };
        let fits_any_cap =
            carried.is_rpc_error() && carried.readable_bytes() as u64 <= weir_policy::MIN_CAP_BYTES;
        (!fits_any_cap).then(|| self.judge(carried, self.admit_unknown(), outbound))?
    }

    fn call(
        &self,
        message: Message<'_>,
        ticket: Ticket,
        outbound: &mut Outbound,
    ) -> Option<String> {
        let text_at = |pointer| message.0.pointer(pointer).and_then(Span::as_str);
        let task = text_at("/result/taskId").or_else(|| text_at("/result/task/taskId"));
        let state = text_at("/result/requestState");
        let handle =
            task.as_deref().map(Handle::Task).or(state.as_deref().map(Handle::RequestState));
        if let Some(handle) = handle {
            self.memory.keep(self.opener.caller.as_deref(), handle, ticket.admission().clone());
        }
        if let Some(carried) = McpResult::find(message.0) {
            return self.judge(carried, ticket, outbound);
        }

        let is_interim = handle.is_some()
            || text_at("/result/resultType").is_some_and(|kind| kind != "complete");
        if let Some(carried) = McpResult::shapeless(message.0).filter(|_| !is_interim) {
            return self.judge(carried, ticket, outbound);
        }
        let receipt = ticket.id();
        let decision = ticket.close(if is_interim { Reason::Interim } else { Reason::NoBody });
        outbound.judged = Some(Judged { receipt, decision, token: None });
        // A task may be finished by the time it is announced.
        self.task(message, message.0.get("result")?, outbound)
    }

    /// The message with the outcome in its `task` held to the budget of the call that started it.
    fn task(
        &self,
        message: Message<'_>,
        task: Span<'_>,
        outbound: &mut Outbound,
    ) -> Option<String> {
        let carried = McpResult::find(task)?;
        let id = task.get("taskId").and_then(Span::as_str).unwrap_or_default();
        Some(splice::replaced(
            message.0,
            task,
            &self.judge(carried, self.task_ticket(&id), outbound)?,
        ))
    }

    fn task_ticket(&self, task: &str) -> Ticket {
        let admission = self.memory.recall(self.opener.caller.as_deref(), Handle::Task(task));
        admission.map_or_else(
            || self.admit_unknown(),
            |admission| self.live.current().readmit(admission),
        )
    }

    /// What holds the result, rewritten, unless it passes.
    fn judge(
        &self,
        mut carried: McpResult<'_>,
        ticket: Ticket,
        outbound: &mut Outbound,
    ) -> Option<String> {
        let as_error = ticket.enforces()
            && carried.is_tool_result()
            && !carried.failed()
            && self.lists_plain();
        let structured = carried.structured().map_or(0, Span::compact_len);
        let about = About {
            packaging: Packaging::Parts {
                readable: carried.readable_bytes(),
                structured,
                small_copy: carried
                    .structured()
                    .filter(|_| !ticket.is_over_cap(structured as u64))
                    .map(Span::compact),
                media: carried.media_bytes(),
                is_protocol_error: carried.is_rpc_error(),
            },
            failed: carried.failed(),
            remark: as_error.then_some(STALE_CLIENT),
            ..About::new(ContinueVia::Tool(self.memory.reader_name().to_owned()))
        };
        let intake = ticket.intake().holding(carried.take_document(ticket.reads_as_text()));
        let receipt = ticket.id();
        let verdict = ticket.judge(intake, about);
        let token = verdict.reply.as_ref().and_then(|reply| reply.token.clone());
        outbound.judged = Some(Judged { receipt, decision: verdict.decision, token });

        let page = verdict.reply?.page;
        let media_type =
            if page.format == Format::Json { "application/json" } else { "text/plain" };
        Some(carried.rewritten(&Rewrite {
            page: &page.body,
            media_type,
            keep_media: verdict.keep_media,
            as_error,
        }))
    }

    fn tools(&self, message: Message<'_>, first_page: bool, stateless: bool) -> Option<String> {
        let result = message.0.get("result");
        let mut displaced = false;
        for (name, tool) in result.into_iter().flat_map(mcp::listed_tools) {
            displaced |= self.memory.learn_tool(&name, Mirrors::of(tool));
        }
        self.memory.note_listed();
        self.memory.note_cursor(
            result.and_then(|result| result.get("nextCursor")).is_some_and(|next| next.is("")),
        );
        if first_page {
            self.set_lists_plain(!self.offers_reader());
        }
        if !self.offers_reader() {
            return None;
        }

        let name = self.memory.reader_name();
        let Some(result) = result else {
            // Weir said that the server has tools, so it has to list one.
            let code = message.0.pointer("/error/code")?.raw().parse::<i32>().ok()?;
            let has_none = code == RpcError::MethodNotFound as i32 && first_page;
            return message
                .id()
                .filter(|_| has_none)
                .map(|id| id.result(&mcp::only_read_more(name, Vec::new(), stateless)));
        };
        // Only the first page reaches every client. If a later one takes the name, offer the other.
        let listed = mcp::with_read_more(result, (first_page || displaced).then_some(name))?;
        Some(splice::replaced(message.0, result, &listed))
    }
}
