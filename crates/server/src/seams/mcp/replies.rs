//! What a relay does with a message from the server.

use weir_cut::Format;
use weir_json::{Span, splice};
use weir_pipeline::{
    Blocking, CallGuard, ContinueVia, Decision, Packaging, Reason, ReceiptId, ResultMeta, Verdict,
};
use weir_wire::mcp::{McpResult, Message, Rewrite, UserContent, messages};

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
        self.client.load(&self.pipeline(), io);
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
            RequestKind::Call(admission, for_user) => {
                let guard = guard.unwrap_or_else(|| self.relay.pipeline().readmit(*admission));
                self.call(message, guard, for_user)
            }
            RequestKind::TaskResult(id) => self.finish_task(McpResult::outcome(message.0)?, &id),
            RequestKind::Task => self.task(message, result?),
            RequestKind::Tools { first_page, stateless } => {
                self.relay.on_tools(self.io, message, first_page, stateless)
            }
            RequestKind::Handshake { stateless } => {
                self.relay.on_handshake(self.io, message, stateless)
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
                self.relay.on_tools(self.io, message, false, false)
            });
        };
        let fits_any_cap = result_parts.is_rpc_error()
            && result_parts.readable_bytes() as u64 <= weir_policy::MIN_CAP_BYTES;
        let result_parts = self.for_model(result_parts, UserContent::MarkedBlocks);
        (!fits_any_cap).then(|| self.finish(result_parts, self.admit_unknown(), None))?
    }

    fn call(
        &mut self,
        message: Message<'_>,
        guard: CallGuard,
        for_user: UserContent,
    ) -> Option<String> {
        let text_at = |pointer| message.0.pointer(pointer).and_then(Span::as_str);
        let task = text_at("/result/taskId").or_else(|| text_at("/result/task/taskId"));
        let state = text_at("/result/requestState");
        let (server, caller) = (&self.relay.server, self.relay.opener.caller.as_deref());
        let task = task.map(|id| server.keep_task(caller, &id, Task::begun_by(&guard)));
        if let (None, Some(state)) = (&task, &state) {
            server.keep_round(caller, state, guard.admission());
        }
        if let Some(result_parts) = McpResult::find(message.0) {
            return self.finish(self.for_model(result_parts, for_user), guard, task.as_deref());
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

    /// Sets aside what is `for_user`, unless the client is known to show that to its model too.
    fn for_model<'r>(&self, result_parts: McpResult<'r>, for_user: UserContent) -> McpResult<'r> {
        match self.relay.client.get() {
            Some(_) => result_parts,
            None => result_parts.apart_from(for_user),
        }
    }

    fn admit_unknown(&self) -> CallGuard {
        self.relay.pipeline().blocking_admit(self.io, self.relay.unknown_call())
    }

    fn finish_task(&mut self, result_parts: McpResult<'_>, id: &str) -> Option<String> {
        let result_parts = self.for_model(result_parts, UserContent::MarkedBlocks);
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
        if token.is_some() {
            self.relay.record_token(self.io, || true);
        }
        self.out.last_result = Some(ResultHeaders { receipt, decision, token });

        let page = reply?.page;
        let media_type =
            if page.format == Format::Json { "application/json" } else { "text/plain" };
        let rewrite = Rewrite { page: &page.body, media_type, keep_media, as_error };
        Some(self.relay.client.adapt(result_parts.rewritten(&rewrite)))
    }
}
