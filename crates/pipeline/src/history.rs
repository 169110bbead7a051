//! Gives each tool result in a provider request the form that it first had, or its first form.

use std::cell::LazyCell;

use weir_cut::{ContinueVia, Hints};
use weir_gate::{Blocking, Call, Form, FormKey, Packaging, ResultMeta};
use weir_store::StoreError;
use weir_wire::provider::{Request, ToolResult};

use crate::TOOL_OF_CALL;
use crate::pipeline::Pipeline;

impl Pipeline {
    /// The form of each of the `results` of `request`. A result that has none yet takes every phase
    /// of a call: `new_call` describes the call of a tool, and how its reader can continue.
    pub fn blocking_forms(
        &self,
        io: Blocking,
        caller: Option<&str>,
        request: Request<'_>,
        results: &[ToolResult<'_>],
        mut new_call: impl FnMut(&str) -> (Call, ContinueVia),
    ) -> Result<Vec<Form>, StoreError> {
        let service = self.gate().results(io);
        let keys: Vec<_> =
            results.iter().map(|it| FormKey::new(caller, it.fingerprint())).collect();
        let stored = service.forms(&keys)?;
        let transcript = LazyCell::new(|| request.transcript(results));
        let form = |((result, key), stored): ((&ToolResult<'_>, _), Option<Form>)| {
            if let Some(form) = stored {
                service.restore(&form, |as_text| result.document(as_text));
                return Ok(form);
            }
            let noted =
                || self.gate().notes(io).get(caller, TOOL_OF_CALL, result.call_id.as_deref()?);
            let tool = result.tool.clone().or_else(noted);
            let (call, continue_via) = new_call(tool.as_deref().unwrap_or("unknown"));
            match self.first_form(io, key, result, call, continue_via, || transcript.hints(result))
            {
                // The results that do have a form must still be given it.
                Err(_) if !self.behavior().fails_closed => Ok(Form::default()),
                form => form,
            }
        };
        results.iter().zip(&keys).zip(stored).map(form).collect()
    }

    fn first_form(
        &self,
        io: Blocking,
        key: &FormKey,
        result: &ToolResult<'_>,
        call: Call,
        continue_via: ContinueVia,
        history: impl FnOnce() -> Hints,
    ) -> Result<Form, StoreError> {
        let packaging = Packaging::Parts {
            readable: result.readable_bytes(),
            structured: 0,
            small_copy: None,
            media: result.media_bytes(),
            is_protocol_error: false,
        };
        let meta = ResultMeta { packaging, failed: result.failed, ..ResultMeta::new(continue_via) };
        let guard = self.blocking_admit(io, call);
        let buffer = guard.buffer_with(result.document(guard.reads_as_text()));
        guard.finish_as_form(io, key, buffer, meta, history)
    }
}
