//! Admits the results of a request that have no form yet, and decides on them.

use std::thread;

use weir_cut::ContinueVia;
use weir_gate::{Call, Form, Packaging, Recipient, ResultMeta, decision};
use weir_store::StoreError;
use weir_wire::provider::{Apart, ToolResult};

use super::History;
use crate::call::{DecidedResult, DraftForm, NewResult};
use crate::{SCRIPT_CALL, TOOL_OF_CALL, threads};

/// The room for reminders beside the new results of one request.
const REMINDER_BYTES: usize = 8 * 1024;

/// The room for whole `browser_state` blocks beside them.
const BROWSER_STATE_BYTES: usize = 8 * 1024;

impl History<'_, '_> {
    pub(super) fn admit(
        &mut self,
        caller: Option<&str>,
        mut new_call: impl FnMut(&str) -> (Call, ContinueVia),
    ) -> Vec<(usize, NewResult)> {
        self.bound_browser_states();
        let reminders = self.take_reminders();
        let noted = |topic, is_unknown: fn(&ToolResult<'_>) -> bool| {
            let new = reminders.iter().map(|&(index, _)| &self.results[index]);
            let ids: Vec<_> =
                new.filter(|it| is_unknown(it)).filter_map(|it| it.call_id.as_deref()).collect();
            self.pipeline.gate().notes(self.io).get_all(caller, topic, &ids)
        };
        let tools = noted(TOOL_OF_CALL, |result| result.tool.is_none());
        let scripts = noted(SCRIPT_CALL, |result| result.for_script.is_none());
        let mut level = None;
        let admit = |(index, reminders): (usize, String)| {
            let result = &self.results[index];
            let id = result.call_id.as_deref().unwrap_or_default();
            let tool = result.tool.as_deref().or(tools.get(id).map(String::as_str));
            let for_script = result.for_script.unwrap_or(scripts.contains_key(id));
            let (call, continue_via) = new_call(tool.unwrap_or("unknown"));
            // All of a request's calls are one agent's.
            let level = *level.get_or_insert_with(|| self.pipeline.level(self.io, &call));
            let guard = self.pipeline.admit_at(self.io, call, level, !for_script);
            let packaging = Packaging::Parts {
                readable: result.readable_bytes(),
                structured: 0,
                small_copy: None,
                media: result.media_bytes(),
                is_protocol_error: false,
            };
            let recipient = if for_script { Recipient::Script } else { Recipient::Model };
            let failed = result.failed;
            let meta = ResultMeta { packaging, failed, recipient, ..ResultMeta::new(continue_via) };
            (index, NewResult::decode(self.io, guard, result, meta, reminders))
        };
        reminders.into_iter().map(admit).collect()
    }

    /// The last result has the browser as it now is, so that result takes its room first.
    fn bound_browser_states(&mut self) {
        let mut room = BROWSER_STATE_BYTES;
        let new = self.results.iter_mut().zip(&self.forms).filter(|(_, form)| form.is_none());
        for (result, _) in new.rev() {
            match room.checked_sub(result.browser_state_bytes()) {
                Some(left) => room = left,
                None => result.apart = Apart::ActiveTab,
            }
        }
    }

    /// The index of each new result, and the reminders that it keeps. What the user typed follows a
    /// turn's last result, so that result takes its room first.
    fn take_reminders(&mut self) -> Vec<(usize, String)> {
        let (mut room, mut taken) = (REMINDER_BYTES, Vec::new());
        for index in (0..self.forms.len()).rev().filter(|&index| self.forms[index].is_none()) {
            let reminders = self.results[index].reminders(room);
            if reminders.is_whole && self.results[index].apart == Apart::Blocks {
                self.results[index].apart = Apart::Reminders;
            }
            room -= reminders.text.len();
            taken.push((index, reminders.text));
        }
        taken.reverse();
        taken
    }

    /// The most bytes that each new result may have. A result of the same turn that an earlier attempt
    /// gave a form still takes its part, so that a retry does not start the budget again.
    fn share(&self, new: &[(usize, NewResult)]) -> Option<u64> {
        let budget = self.pipeline.gate().policy().turn_bytes()?;
        let size = |index: usize| self.results[index].readable_bytes() as u64;
        let wanted = new.iter().map(|(_, new)| new.demand());
        let for_model =
            self.latest_turn().filter(|&(index, _)| self.results[index].for_script != Some(true));
        let taken = for_model
            .map(|(index, form)| form.page().map_or_else(|| size(index), |page| page.len() as u64));
        decision::fair_share(wanted.chain(taken).collect(), budget)
    }

    /// The forms that an earlier attempt gave to results that the model has yet to answer.
    fn latest_turn(&self) -> impl Iterator<Item = (usize, &Form)> {
        let forms =
            self.forms.iter().enumerate().filter(|&(index, _)| !self.keys[index].is_answered());
        forms.filter_map(|(index, form)| Some((index, form.as_deref()?)))
    }

    /// Decides on each new result. If they do not all fit the store, the latest get their tokens.
    pub(super) fn draft(
        &self,
        new: Vec<(usize, NewResult)>,
    ) -> Result<Vec<(usize, DraftForm)>, StoreError> {
        let (share, mut drafts) = (self.share(&new), Vec::new());
        let mut quota =
            self.pipeline.gate().results(self.io).quota(self.latest_turn().map(|(_, form)| form));
        let decide = |(index, result): (usize, NewResult)| {
            let source = &self.results[index];
            (index, result.decide(source, share, || self.transcript.hints(source)))
        };
        let mut new: Vec<_> = new.into_iter().rev().map(decide).collect();
        self.ask_unprompted(&mut new);
        let mut new = new.into_iter();
        while let Some((index, result)) = new.next() {
            match result.draft(self.io, &self.keys[index], &self.results[index], &mut quota) {
                Ok(draft) => drafts.push((index, draft)),
                Err(error) => {
                    self.fail(drafts);
                    new.for_each(|(_, result)| result.fail(self.io));
                    return Err(error);
                }
            }
        }
        drafts.reverse();
        Ok(drafts)
    }

    /// Gets a model's answer for each result of the latest turn that wants one, all at the same time.
    fn ask_unprompted(&self, new: &mut [(usize, DecidedResult)]) {
        let is_wanted = |(index, result): &&mut (usize, DecidedResult)| {
            !self.keys[*index].is_answered()
                && !self.results[*index].loads_tools
                && result.wants_answer(self.io)
        };
        thread::scope(|scope| {
            for (_, result) in new.iter_mut().filter(is_wanted) {
                threads::release_permits();
                threads::spawn_scoped(scope, |io| result.ask_unprompted(io));
            }
        });
    }
}
