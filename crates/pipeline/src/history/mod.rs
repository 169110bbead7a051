//! Gives each tool result in a provider request the form that it first had, or its first form.

mod new_results;

use std::sync::Arc;

use weir_cut::ContinueVia;
use weir_events::Reason;
use weir_gate::{Blocking, Call, Form, FormKey, ModelCall};
use weir_store::StoreError;
use weir_wire::provider::{Request, ToolResult, Transcript};

use crate::call::DraftForm;
use crate::capture::Conversation;
use crate::pipeline::Pipeline;

/// What has become of a request's results.
#[derive(Debug, Default)]
pub struct RequestForms {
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
    ) -> Result<RequestForms, StoreError> {
        if results.is_empty() {
            return Ok(RequestForms::default());
        }
        let (caller, transcript) = (call.caller.as_deref(), request.transcript(results));
        let positions = request.positions(&transcript, results);
        let key = |(result, &position)| FormKey::new(caller, result, position);
        let keys: Vec<_> = results.iter().zip(&positions).map(key).collect();
        let forms = vec![None; results.len()];
        let mut history = History { pipeline: self, io, results, transcript, keys, forms };

        let done = history.load().and_then(|()| {
            let is_new: Vec<_> = history.forms.iter().map(Option::is_none).collect();
            let new = history.admit(caller, new_call);
            let drafts = history.draft(new)?;
            let is_out_of_reach = drafts.iter().any(|(_, draft)| draft.is_out_of_reach());
            history.store(drafts)?;
            if let Some(capture) = &self.shared.capture {
                let (route, transcript, results) =
                    (&*call.route, &history.transcript, &*history.results);
                capture.label(
                    io,
                    &Conversation { route, request, transcript, results, is_new: &is_new },
                );
            }
            Ok(is_out_of_reach)
        });
        match done {
            Ok(has_cut_out_of_reach) => {
                Ok(RequestForms { each: history.forms, has_cut_out_of_reach })
            }
            Err(error) if self.behavior().fails_closed => Err(error),
            Err(error) => {
                tracing::warn!(%error, "a request goes to its provider uninspected");
                self.gate().events().count_uninspected(&call.route);
                history.recall();
                Ok(RequestForms { each: history.forms, has_cut_out_of_reach: false })
            }
        }
    }
}

impl History<'_, '_> {
    fn load(&mut self) -> Result<(), StoreError> {
        let service = self.pipeline.gate().results(self.io);
        for (index, form) in service.forms(&self.keys)?.into_iter().enumerate() {
            if let Some(form) = form {
                self.set(index, form);
            }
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

    /// Stores the results, then writes the receipts, and then stores the forms, so that no crash leaves a
    /// form without its result or its receipt.
    fn store(&mut self, drafts: Vec<(usize, DraftForm)>) -> Result<(), StoreError> {
        let (gate, io) = (self.pipeline.gate(), self.io);
        let service = gate.results(io);
        let pending: Vec<_> = drafts.iter().filter_map(|(_, draft)| draft.pending()).collect();
        let known: Vec<_> = self.forms.iter().map(Option::as_deref).collect();
        let committed = service
            .commit_turn(&pending, &known, |index, as_text| self.results[index].document(as_text));
        let keys: Vec<_> = drafts.iter().map(|&(index, _)| self.keys[index]).collect();
        let Some(last) = keys.last() else { return committed };
        let leased = committed.and_then(|()| service.lease_forms(last));
        let raced = match leased.and_then(|()| service.forms(&keys)) {
            Ok(raced) => raced,
            Err(error) => {
                self.fail(drafts);
                return Err(error);
            }
        };
        let (mut new, mut recorded) = (Vec::new(), Vec::new());
        for ((index, draft), raced) in drafts.into_iter().zip(raced) {
            if let Some(form) = raced {
                draft.discard();
                self.set(index, form);
            } else {
                let (form, admission) = draft.record(io);
                new.push((self.keys[index], form));
                recorded.push((index, admission));
            }
        }
        gate.events().wait_for_writer();
        match service.put_forms(&new) {
            Ok(forms) => {
                recorded
                    .into_iter()
                    .zip(forms)
                    .for_each(|((index, _), form)| self.set(index, form));
                Ok(())
            }
            Err(error) => {
                for (_, admission) in recorded {
                    self.pipeline.readmit(admission).blocking_close(io, Reason::StoreUnavailable);
                }
                Err(error)
            }
        }
    }

    fn set(&mut self, index: usize, form: Form) {
        self.results[index].apart = form.apart;
        let recent = &self.pipeline.shared.recent_forms;
        self.forms[index] = Some(recent.remember(self.keys[index].id(), form));
    }

    fn fail(&self, drafts: Vec<(usize, DraftForm)>) {
        for (_, draft) in drafts {
            draft.fail(self.io);
        }
    }
}
