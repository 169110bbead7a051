//! What a client is told of the server's tools.

use weir_json::{Span, splice};
use weir_pipeline::{Behavior, Blocking};
use weir_wire::mcp::{self, ListEdit, Message, Mirrors, RpcError, TOOLS_CHANGED};

use super::read_more;
use super::relay::Relay;

/// The topic of the note that holds the token which a route has last issued or read.
const LAST_TOKEN: &str = "last mcp token";

impl Relay {
    /// Whether lists of tools are as pages need them: with `read_more`, and without output schemas.
    pub(super) fn lists_for_pages(&self) -> bool {
        let Behavior { applies_policy, alters_traffic, .. } = self.behavior();
        alters_traffic || (applies_policy && self.server.announce)
    }

    /// Whether lists have `read_more`, which outlasts a rollback while a token does.
    fn offers_read_more(&self, io: Blocking) -> bool {
        self.lists_for_pages() || {
            let (pipeline, caller) = (self.pipeline(), self.opener.caller.as_deref());
            let token = pipeline.gate().notes(io).get(caller, LAST_TOKEN, &self.server.route);
            token.is_some_and(|token| read_more::is_live(&pipeline, io, &self.opener, token))
        }
    }

    /// Notes a token that has just been issued or read. Its result is the route's last to expire.
    pub(super) fn note_token(&self, io: Blocking, token: &str) {
        let caller = self.opener.caller.as_deref();
        self.pipeline().gate().notes(io).put(caller, LAST_TOKEN, &self.server.route, token);
    }

    /// The reply to a handshake, if it has to declare more. The mode may change while the client is
    /// connected, so `listChanged` is declared in every mode.
    pub(super) fn on_handshake(
        &self,
        io: Blocking,
        reply: Message<'_>,
        stateless: bool,
    ) -> Option<String> {
        let result = reply.0.get("result")?;
        let declared = mcp::with_tools_capability(result, self.offers_read_more(io), !stateless)?;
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

        let name = self.server.read_more_name();
        let Some(result) = result else {
            // Weir said that the server has tools, so the list must succeed, with `read_more` alone.
            let code = reply.0.pointer("/error/code")?.raw().parse::<i32>().ok()?;
            let has_none = code == RpcError::MethodNotFound as i32 && first_page;
            let id = reply.id().filter(|_| has_none)?;
            return Some(id.result(&mcp::only_read_more(name, Vec::new(), stateless)));
        };
        // Only the first page reaches every client. If a later page takes the name, offer the fallback.
        let read_more = (first_page || displaced).then_some(name);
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
        (is_due && self.tool_list.take_notification()).then(|| TOOLS_CHANGED.to_owned())
    }
}
