//! What a relay does with a message from the server.

use weir_cut::Format;
use weir_json::{Span, splice};
use weir_pipeline::{
    Blocking, CallGuard, ContinueVia, Decision, Packaging, Reason, ReceiptId, ResultMeta, Verdict,
};
use weir_wire::mcp::{self, McpResult, Message, Mirrors, Rewrite, RpcError, messages};

use super::relay::{PendingRequest, Relay, RequestKind};
use super::task::Task;

const STALE_CLIENT: &str =
    "The call succeeded, though marked as an error; list the tools again to read on.";

/// What goes to the client.
#[derive(Debug, Default)]
pub(super) struct ForClient {
    /// `None` if the message is forwarded unchanged.
    pub(super) replacement: Option<String>,
    pub(super) last_result: Option<ResultHeaders>,
    local_replies: Vec<String>,
}

/// What the headers of an HTTP response say about a result.
#[derive(Debug)]
pub(super) struct ResultHeaders {
    pub(super) receipt: ReceiptId,
    pub(super) decision: Decision,
    pub(super) token: Option<String>,
}

/// Handles the messages of one batch from the server.
struct Batch<'a> {
    relay: &'a Relay,
    io: Blocking,
    out: ForClient,
}

impl Relay {
    /// Handles a message or a batch.
    pub(super) fn on_server_message(&self, io: Blocking, root: Span<'_>) -> ForClient {
        let mut batch = Batch { relay: self, io, out: ForClient::default() };
        let rewritten: Vec<_> =
            messages(root).map(|message| (message, batch.message(message))).collect();
        let mut out = batch.out;
        if out.local_replies.is_empty() && rewritten.iter().all(|(_, changed)| changed.is_none()) {
            return out;
        }
        let mut all: Vec<_> = rewritten
            .into_iter()
            .map(|(message, changed)| changed.unwrap_or_else(|| message.0.raw().to_owned()))
            .collect();
        all.append(&mut out.local_replies);
        out.replacement =
            if root.is_object() && all.len() == 1 { all.pop() } else { Some(splice::array(all)) };
        out
    }
}

/// Each method returns the message that replaces the one it is given, if any.
impl Batch<'_> {
    fn message(&mut self, message: Message<'_>) -> Option<String> {
        if !message.is_reply() {
            let task = message.0.get("params").filter(|_| {
                message.method().is_some_and(|method| method == "notifications/tasks")
            })?;
            return self.task(message, task);
        }
        let result = message.0.get("result");
        let Some(PendingRequest { kind, guard, local_replies }) =
            message.id().and_then(|id| self.relay.take(&id))
        else {
            return self.unknown(message);
        };
        self.out.local_replies.extend(local_replies);
        match kind {
            RequestKind::Call(admission) => self
                .call(message, guard.unwrap_or_else(|| self.relay.pipeline().readmit(*admission))),
            RequestKind::TaskResult(id) => self.finish_task(McpResult::outcome(message.0)?, &id),
            RequestKind::Task => self.task(message, result?),
            RequestKind::Tools { first_page, stateless } => {
                self.tools(message, first_page, stateless)
            }
            RequestKind::Handshake => {
                let result = result.filter(|_| self.relay.offers_read_more())?;
                Some(splice::replaced(message.0, result, &mcp::with_tools_capability(result)?))
            }
            RequestKind::Unreadable => self.unknown(message),
            RequestKind::Subscription | RequestKind::Other => None,
        }
    }

    /// A reply to a request from before a restart is recognised by its shape alone.
    fn unknown(&mut self, message: Message<'_>) -> Option<String> {
        let Some(result_parts) = McpResult::find(message.0) else {
            let result = message.0.get("result")?;
            return self.task(message, result).or_else(|| {
                result.get("tools")?;
                self.tools(message, false, false)
            });
        };
        let fits_any_cap = result_parts.is_rpc_error()
            && result_parts.readable_bytes() as u64 <= weir_policy::MIN_CAP_BYTES;
        (!fits_any_cap).then(|| self.finish(result_parts, self.admit_unknown(), None))?
    }

    fn call(&mut self, message: Message<'_>, guard: CallGuard) -> Option<String> {
        let text_at = |pointer| message.0.pointer(pointer).and_then(Span::as_str);
        let task = text_at("/result/taskId").or_else(|| text_at("/result/task/taskId"));
        let state = text_at("/result/requestState");
        let (server, caller) = (&self.relay.server, self.relay.opener.caller.as_deref());
        let task = task.map(|id| server.keep_task(caller, &id, Task::begun_by(&guard)));
        if let (None, Some(state)) = (&task, &state) {
            server.keep_round(caller, state, guard.admission());
        }
        if let Some(result_parts) = McpResult::find(message.0) {
            return self.finish(result_parts, guard, task.as_deref());
        }

        let is_interim = task.is_some()
            || state.is_some()
            || text_at("/result/resultType")
                .is_some_and(|kind| kind == "input_required" || kind == "task");
        let other = if is_interim { McpResult::interim } else { McpResult::shapeless };
        if let Some(result_parts) = other(message.0) {
            return self.finish(result_parts, guard, task.as_deref());
        }
        let receipt = guard.receipt();
        let decision = guard
            .blocking_close(self.io, if is_interim { Reason::Interim } else { Reason::NoBody });
        self.out.last_result = Some(ResultHeaders { receipt, decision, token: None });
        // A task may be finished by the time it is announced.
        self.task(message, message.0.get("result")?)
    }

    /// Holds the outcome in `task` to the budget of the call that started it.
    fn task(&mut self, message: Message<'_>, task: Span<'_>) -> Option<String> {
        let find = if task.get("taskId").is_some() { McpResult::outcome } else { McpResult::find };
        let result_parts = find(task)?;
        let id = task.get("taskId").and_then(Span::as_str).unwrap_or_default();
        Some(splice::replaced(message.0, task, &self.finish_task(result_parts, &id)?))
    }

    fn admit_unknown(&self) -> CallGuard {
        self.relay.pipeline().blocking_admit(self.io, self.relay.unknown_call())
    }

    fn finish_task(&mut self, result_parts: McpResult<'_>, id: &str) -> Option<String> {
        let (server, caller) = (&self.relay.server, self.relay.opener.caller.as_deref());
        if let Some(task) = server.task(caller, id) {
            let guard = self.relay.pipeline().readmit(task.admission.clone());
            return self.finish(result_parts, guard, Some(&task));
        }
        let guard = self.admit_unknown();
        // Results that name no task are not copies of one another.
        let task = (!id.is_empty()).then(|| server.keep_task(caller, id, Task::begun_by(&guard)));
        self.finish(result_parts, guard, task.as_deref())
    }

    /// Takes a result through the pipeline.
    fn finish(
        &mut self,
        mut result_parts: McpResult<'_>,
        mut guard: CallGuard,
        task: Option<&Task>,
    ) -> Option<String> {
        if let Some(task) = task {
            task.charge_once(&mut guard);
        }
        let as_error = guard.behavior().alters_traffic
            && result_parts.is_tool_result()
            && !result_parts.failed()
            && self.relay.has_stale_tools(self.io);
        let structured = result_parts.structured().map_or(0, Span::compact_len);
        let meta = ResultMeta {
            packaging: Packaging::Parts {
                readable: result_parts.readable_bytes(),
                structured,
                small_copy: result_parts
                    .structured()
                    .filter(|_| !guard.is_over_cap(structured as u64))
                    .map(Span::compact),
                media: result_parts.media_bytes(),
                is_protocol_error: result_parts.is_rpc_error(),
            },
            failed: result_parts.failed(),
            origin: task.map(|task| task.origin),
            remark: as_error.then_some(STALE_CLIENT),
            ..ResultMeta::new(ContinueVia::Tool(self.relay.server.read_more_name().to_owned()))
        };
        let buffer = guard.buffer_with(result_parts.take_document(guard.reads_as_text()));
        let Verdict { receipt, decision, reply, keep_media, .. } =
            guard.blocking_finish(self.io, buffer, meta);
        let token = reply.as_ref().and_then(|reply| reply.token.clone());
        self.out.last_result = Some(ResultHeaders { receipt, decision, token });

        let page = reply?.page;
        let media_type =
            if page.format == Format::Json { "application/json" } else { "text/plain" };
        let rewrite = Rewrite { page: &page.body, media_type, keep_media, as_error };
        Some(self.relay.adapt(result_parts.rewritten(&rewrite)))
    }

    fn tools(&self, message: Message<'_>, first_page: bool, stateless: bool) -> Option<String> {
        let result = message.0.get("result");
        let mut displaced = false;
        for (name, tool) in result.into_iter().flat_map(mcp::listed_tools) {
            displaced |= self.relay.server.record_tool(&name, Mirrors::of(tool));
        }
        self.relay.server.mark_listed();
        self.relay.server.record_cursor(
            result.and_then(|result| result.get("nextCursor")).is_some_and(|next| next.is("")),
        );
        if first_page {
            self.relay.set_stale_tools(self.io, !self.relay.offers_read_more());
        }
        if !self.relay.offers_read_more() {
            return None;
        }

        let name = self.relay.server.read_more_name();
        let Some(result) = result else {
            // Weir said that the server has tools, so the list must succeed, with `read_more` alone.
            let code = message.0.pointer("/error/code")?.raw().parse::<i32>().ok()?;
            let has_none = code == RpcError::MethodNotFound as i32 && first_page;
            return message
                .id()
                .filter(|_| has_none)
                .map(|id| id.result(&mcp::only_read_more(name, Vec::new(), stateless)));
        };
        // Only the first page reaches every client. If a later page takes the name, offer the fallback.
        let listed = mcp::with_read_more(result, (first_page || displaced).then_some(name))?;
        Some(splice::replaced(message.0, result, &listed))
    }
}
