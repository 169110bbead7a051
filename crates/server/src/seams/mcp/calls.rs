//! Takes a call through the pipeline's first phases, before it goes to the server.

use http::HeaderMap;
use weir_json::{Span, splice};
use weir_pipeline::{Blocking, CallGuard, Seam};
use weir_session::Refusal;
use weir_wire::Arguments;
use weir_wire::mcp::{Message, Mirrors};

use super::relay::Relay;
use crate::requester::Requester;

impl Relay {
    /// Admits a call. Returns its guard, and the message to send instead if an argument was lowered.
    pub(super) fn begin_call(
        &self,
        io: Blocking,
        tool: &str,
        message: Message<'_>,
        requester: &Requester,
        headers: Option<&mut HeaderMap>,
    ) -> Result<(CallGuard, Option<String>), Refusal> {
        let mut guard = self.admit(io, tool, message, requester)?;
        guard.set_arguments(message.param("arguments").map(Span::raw));
        if let Some(arguments) = message.param("arguments").or_else(|| message.param("uri"))
            && guard.uses_hints()
        {
            guard.hint_arguments(arguments.raw());
        }
        let lowered = guard.has_contracts().then(|| self.lower(&mut guard, tool, message, headers));
        Ok((guard, lowered.flatten()))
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
