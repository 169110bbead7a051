//! Gives each tool result in a provider request the form that it first had, or its first form.

use std::sync::Arc;

use weir_cut::ContinueVia;
use weir_events::Reason;
use weir_gate::{Blocking, Call, Form, FormKey, ModelCall, Packaging, ResultMeta, decision};
use weir_store::StoreError;
use weir_wire::provider::{Position, Request, ToolResult, Transcript};

use crate::TOOL_OF_CALL;
use crate::call::{DraftForm, NewResult};
use crate::pipeline::Pipeline;

/// The results of one request. The lists are parallel.
struct History<'a> {
    pipeline: &'a Pipeline,
    io: Blocking,
    results: &'a [ToolResult<'a>],
    transcript: Transcript<'a>,
    positions: Vec<Position>,
    keys: Vec<FormKey>,
    forms: Vec<Option<Arc<Form>>>,
}

impl Pipeline {
    /// The form of each of the `results` of `request`. A result that has none yet takes every phase
    /// of a call: `new_call` describes the call of a tool, and how its reader can continue.
    ///
    /// Where the mode lets a request go on without the store, a result may be left with no form.
    pub fn blocking_forms<'a>(
        &'a self,
        io: Blocking,
        call: &ModelCall,
        request: Request<'a>,
        results: &'a [ToolResult<'a>],
        new_call: impl FnMut(&str) -> (Call, ContinueVia),
    ) -> Result<Vec<Option<Arc<Form>>>, StoreError> {
        if results.is_empty() {
            return Ok(Vec::new());
        }
        let (caller, transcript) = (call.caller.as_deref(), request.transcript(results));
        let positions = request.positions(&transcript, results);
        let key = |(result, &position)| FormKey::new(caller, result, position);
        let keys: Vec<_> = results.iter().zip(&positions).map(key).collect();
        let forms = vec![None; results.len()];
        let mut history =
            History { pipeline: self, io, results, transcript, positions, keys, forms };

        let done = history.load().and_then(|()| {
            let new = history.admit(caller, new_call);
            let drafts = history.draft(new)?;
            history.store(drafts)
        });
        match done {
            Ok(()) => Ok(history.forms),
            Err(error) if self.behavior().fails_closed => Err(error),
            Err(error) => {
                tracing::warn!(%error, "a request goes to its provider uninspected");
                self.gate().events().count_uninspected(&call.route);
                let known = history.forms.into_iter().zip(&history.keys);
                Ok(known
                    .map(|(form, key)| form.or_else(|| self.shared.recent_forms.get(key.id())))
                    .collect())
            }
        }
    }
}

impl History<'_> {
    fn load(&mut self) -> Result<(), StoreError> {
        let service = self.pipeline.gate().results(self.io);
        for (index, form) in service.forms(&self.keys)?.into_iter().enumerate() {
            let Some(form) = form else { continue };
            service.restore(&form, |as_text| self.results[index].document(as_text));
            self.set(index, form);
        }
        Ok(())
    }

    fn admit(
        &self,
        caller: Option<&str>,
        mut new_call: impl FnMut(&str) -> (Call, ContinueVia),
    ) -> Vec<(usize, NewResult)> {
        let notes = self.pipeline.gate().notes(self.io);
        let admit = |index: usize| {
            let result = &self.results[index];
            let remembered = || notes.get(caller, TOOL_OF_CALL, result.call_id.as_deref()?);
            let tool = result.tool.clone().or_else(remembered);
            let (call, continue_via) = new_call(tool.as_deref().unwrap_or("unknown"));
            let guard = self.pipeline.blocking_admit(self.io, call);
            let packaging = Packaging::Parts {
                readable: result.readable_bytes(),
                structured: 0,
                small_copy: None,
                media: result.media_bytes(),
                is_protocol_error: false,
            };
            let failed = result.failed;
            let meta = ResultMeta { packaging, failed, ..ResultMeta::new(continue_via) };
            let text = result.document(guard.reads_as_text());
            (index, NewResult::decode(self.io, guard, text, meta))
        };
        (0..self.forms.len()).filter(|&index| self.forms[index].is_none()).map(admit).collect()
    }

    /// The most bytes that each new result may have. A result of the same turn that an earlier attempt
    /// gave a form still takes its part, so that a retry does not start the budget again.
    fn share(&self, new: &[(usize, NewResult)]) -> Option<u64> {
        let budget = self.pipeline.gate().policy().turn_bytes()?;
        let size = |index: usize| self.results[index].readable_bytes() as u64;
        let wanted = new.iter().map(|(_, new)| new.demand());
        let taken = self.forms.iter().enumerate().filter_map(|(index, form)| {
            let form = form.as_ref().filter(|_| !self.positions[index].is_answered)?;
            Some(form.page().map_or_else(|| size(index), |page| page.len() as u64))
        });
        decision::fair_share(wanted.chain(taken).collect(), budget)
    }

    /// Decides on each new result, and stores those that are cut.
    fn draft(&self, new: Vec<(usize, NewResult)>) -> Result<Vec<(usize, DraftForm)>, StoreError> {
        let (share, mut drafts) = (self.share(&new), Vec::new());
        let mut new = new.into_iter();
        while let Some((index, result)) = new.next() {
            let hints = || self.transcript.hints(&self.results[index]);
            match result.draft(self.io, &self.keys[index], share, hints) {
                Ok(draft) => drafts.push((index, draft)),
                Err(error) => {
                    self.fail(drafts);
                    new.for_each(|(_, result)| result.fail(self.io));
                    return Err(error);
                }
            }
        }
        Ok(drafts)
    }

    /// Writes the receipts and then the forms, so that no crash leaves a form without its receipt.
    fn store(&mut self, drafts: Vec<(usize, DraftForm)>) -> Result<(), StoreError> {
        let (gate, io) = (self.pipeline.gate(), self.io);
        let keys: Vec<_> = drafts.iter().map(|&(index, _)| self.keys[index]).collect();
        let Some(last) = keys.last() else { return Ok(()) };
        let service = gate.results(io);
        let raced = match service.lease_forms(last).and_then(|()| service.forms(&keys)) {
            Ok(raced) => raced,
            Err(error) => {
                self.fail(drafts);
                return Err(error);
            }
        };
        let mut recorded = Vec::new();
        for ((index, draft), raced) in drafts.into_iter().zip(raced) {
            if let Some(form) = raced {
                draft.discard();
                self.set(index, form);
            } else {
                recorded.push((index, draft.record(io)));
            }
        }
        gate.events().wait_for_writer();
        for (index, (form, admission)) in recorded {
            match service.put_form(&self.keys[index], &form) {
                Ok(form) => self.set(index, form),
                Err(error) => {
                    self.pipeline.readmit(admission).blocking_close(io, Reason::StoreUnavailable);
                    return Err(error);
                }
            }
        }
        Ok(())
    }

    fn set(&mut self, index: usize, form: Form) {
        let recent = &self.pipeline.shared.recent_forms;
        self.forms[index] = Some(recent.remember(self.keys[index].id(), form));
    }

    fn fail(&self, drafts: Vec<(usize, DraftForm)>) {
        for (_, draft) in drafts {
            draft.fail(self.io);
        }
    }
}
