//! Gives each tool result in a provider request the form that it first had, or its first form.

mod admit;

use std::sync::Arc;

use weir_cut::ContinueVia;
use weir_events::Reason;
use weir_gate::{Blocking, Call, Form, FormKey, ModelCall, decision};
use weir_store::StoreError;
use weir_wire::provider::{Position, Request, ToolResult, Transcript};

use crate::call::{DraftForm, NewResult};
use crate::pipeline::Pipeline;

/// What has become of a request's results.
#[derive(Debug, Default)]
pub struct Forms {
    /// The form of each result, in order.
    pub each: Vec<Option<Arc<Form>>>,
    /// A new result is cut, or would be, and its model has no way to read on.
    pub has_cut_out_of_reach: bool,
}

/// The results of one request. The lists are parallel.
struct History<'h, 'a> {
    pipeline: &'h Pipeline,
    io: Blocking,
    results: &'h mut [ToolResult<'a>],
    transcript: Transcript<'a>,
    positions: Vec<Position>,
    keys: Vec<FormKey>,
    forms: Vec<Option<Arc<Form>>>,
}

impl Pipeline {
    /// The form of each of the `results` of `request`. A result that has none yet takes every phase
    /// of a call: `new_call` describes the call of a tool, and how its reader can continue. Each
    /// result is left ready to take its form's page.
    ///
    /// Where the mode lets a request go on without the store, a result may be left with no form.
    pub fn blocking_forms<'a>(
        &self,
        io: Blocking,
        call: &ModelCall,
        request: Request<'a>,
        results: &mut [ToolResult<'a>],
        new_call: impl FnMut(&str) -> (Call, ContinueVia),
    ) -> Result<Forms, StoreError> {
        if results.is_empty() {
            return Ok(Forms::default());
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
            let is_out_of_reach = drafts.iter().any(|(_, draft)| draft.is_out_of_reach());
            history.store(drafts).map(|()| is_out_of_reach)
        });
        match done {
            Ok(has_cut_out_of_reach) => Ok(Forms { each: history.forms, has_cut_out_of_reach }),
            Err(error) if self.behavior().fails_closed => Err(error),
            Err(error) => {
                tracing::warn!(%error, "a request goes to its provider uninspected");
                self.gate().events().count_uninspected(&call.route);
                history.recall();
                Ok(Forms { each: history.forms, has_cut_out_of_reach: false })
            }
        }
    }
}

impl History<'_, '_> {
    fn load(&mut self) -> Result<(), StoreError> {
        let service = self.pipeline.gate().results(self.io);
        for (index, form) in service.forms(&self.keys)?.into_iter().enumerate() {
            let Some(form) = form else { continue };
            let form = self.set(index, form);
            service.restore(&form, |as_text| self.results[index].document(as_text));
        }
        Ok(())
    }

    /// Gives the results without a form those that this process has sent lately.
    fn recall(&mut self) {
        for (index, form) in self.forms.iter_mut().enumerate().filter(|(_, form)| form.is_none()) {
            *form = self.pipeline.shared.recent_forms.get(self.keys[index].id());
            if let Some(form) = form {
                self.results[index].apart = form.apart;
            }
        }
    }

    /// The most bytes that each new result may have. A result of the same turn that an earlier attempt
    /// gave a form still takes its part, so that a retry does not start the budget again.
    fn share(&self, new: &[(usize, NewResult)]) -> Option<u64> {
        let budget = self.pipeline.gate().policy().turn_bytes()?;
        let size = |index: usize| self.results[index].readable_bytes() as u64;
        let wanted = new.iter().map(|(_, new)| new.demand());
        let taken = self.forms.iter().enumerate().filter_map(|(index, form)| {
            let is_scripted = self.results[index].for_script == Some(true);
            let form =
                form.as_ref().filter(|_| !self.positions[index].is_answered && !is_scripted)?;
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
            match result.draft(self.io, &self.keys[index], &self.results[index], share, hints) {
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
                Ok(form) => _ = self.set(index, form),
                Err(error) => {
                    self.pipeline.readmit(admission).blocking_close(io, Reason::StoreUnavailable);
                    return Err(error);
                }
            }
        }
        Ok(())
    }

    fn set(&mut self, index: usize, form: Form) -> Arc<Form> {
        self.results[index].apart = form.apart;
        let form = self.pipeline.shared.recent_forms.remember(self.keys[index].id(), form);
        Arc::clone(self.forms[index].insert(form))
    }

    fn fail(&self, drafts: Vec<(usize, DraftForm)>) {
        for (_, draft) in drafts {
            draft.fail(self.io);
        }
    }
}
