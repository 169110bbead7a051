//! What a client is told of the server's tools.

use weir_json::{Span, splice};
use weir_pipeline::{Behavior, Blocking};
use weir_wire::mcp::{self, ListEdit, Message, Mirrors, ReadMoreTool, RpcError, TOOLS_CHANGED};

use super::relay::Relay;

impl Relay {
    /// Whether lists of tools are as pages need them: with `read_more`, and without output schemas.
    pub(super) fn lists_for_pages(&self) -> bool {
        let Behavior { applies_policy, alters_traffic, .. } = self.behavior();
        alters_traffic || (applies_policy && self.server.announce)
    }

    /// Whether lists have `read_more`, which outlasts a rollback while a token does.
    fn offers_read_more(&self, io: Blocking) -> bool {
        let caller = self.opener.caller.as_deref();
        self.lists_for_pages() || self.server.live_tokens.exist(self.pipeline().gate(), io, caller)
    }

    /// Records that a token has just been issued or read, if it `is_live`.
    pub(super) fn record_token(&self, io: Blocking, is_live: impl FnOnce() -> bool) {
        let caller = self.opener.caller.as_deref();
        self.server.live_tokens.record(self.pipeline().gate(), io, caller, is_live);
    }

    /// The reply to a handshake, if it has to declare more.
    pub(super) fn on_handshake(
        &self,
        io: Blocking,
        reply: Message<'_>,
        stateless: bool,
    ) -> Option<String> {
        let result = reply.0.get("result")?;
        let notifies = !stateless && self.lists_for_pages();
        if !(stateless || notifies || mcp::declares_list_changed(result)) {
            self.tool_list.record_undeclared(self.pipeline().gate().notes(io));
        }
        let declared =
            mcp::with_tools_capability(result, notifies).filter(|_| self.offers_read_more(io))?;
        Some(splice::replaced(reply.0, result, &declared))
    }

    /// The reply to `tools/list`, if it has to change.
    pub(super) fn on_tools(
        &self,
        io: Blocking,
        reply: Message<'_>,
        first_page: bool,
        stateless: bool,
    ) -> Option<String> {
        let result = reply.0.get("result");
        let displaced = self.record_tools(result);
        let strips_schemas = self.lists_for_pages();
        if first_page {
            self.tool_list.record(self.pipeline().gate().notes(io), !strips_schemas, stateless);
        }
        if !self.offers_read_more(io) {
            return None;
        }

        let offers_ask = self.pipeline().gate().offers_ask();
        let tool = ReadMoreTool { name: self.server.read_more_name(), offers_ask };
        let Some(result) = result else {
            // Weir said that the server has tools, so the list must succeed, with `read_more` alone.
            let code = reply.0.pointer("/error/code")?.raw().parse::<i32>().ok()?;
            let has_none = code == RpcError::MethodNotFound as i32 && first_page;
            let id = reply.id().filter(|_| has_none)?;
            return Some(id.result(&mcp::only_read_more(tool, Vec::new(), stateless)));
        };
        // Only the first page reaches every client. If a later page takes the name, offer the fallback.
        let read_more = (first_page || displaced).then_some(tool);
        let listed = ListEdit { read_more, strips_schemas }.apply(result)?;
        Some(splice::replaced(reply.0, result, &listed))
    }

    /// Returns whether one of the tools has just taken the name of Weir's `read_more`.
    fn record_tools(&self, result: Option<Span<'_>>) -> bool {
        let mut displaced = false;
        for (name, tool) in result.into_iter().flat_map(mcp::listed_tools) {
            displaced |= self.server.record_tool(&name, Mirrors::of(tool));
        }
        self.server.mark_listed();
        let cursor = result.and_then(|result| result.get("nextCursor"));
        self.server.record_cursor(cursor.is_some_and(|next| next.is("")));
        displaced
    }

    /// Whether the client holds output schemas that a page would not satisfy.
    pub(super) fn has_stale_tools(&self, io: Blocking) -> bool {
        self.tool_list.is_stale(self.pipeline().gate().notes(io))
    }

    /// The notification that tells the client to list its tools again, at most once for each stale list.
    pub(super) fn list_changed(&self, io: Blocking) -> Option<String> {
        let is_due = self.has_stale_tools(io) && self.lists_for_pages();
        (is_due && self.tool_list.take_notification(self.pipeline().gate().notes(io)))
            .then(|| TOOLS_CHANGED.to_owned())
    }
}
