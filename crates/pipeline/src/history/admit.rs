//! Admits the results of a request that have no form yet.

use weir_cut::ContinueVia;
use weir_gate::{Call, Packaging, Recipient, ResultMeta};
use weir_wire::provider::Apart;

use super::History;
use crate::call::NewResult;
use crate::{SCRIPT_CALL, TOOL_OF_CALL};

/// The room for reminders beside the new results of one request.
const REMINDER_BYTES: usize = 8 * 1024;

impl History<'_, '_> {
    pub(super) fn admit(
        &mut self,
        caller: Option<&str>,
        mut new_call: impl FnMut(&str) -> (Call, ContinueVia),
    ) -> Vec<(usize, NewResult)> {
        let reminders = self.take_reminders();
        let notes = self.pipeline.gate().notes(self.io);
        let admit = |(index, reminders): (usize, String)| {
            let result = &self.results[index];
            let remembered = |topic| notes.get(caller, topic, result.call_id.as_deref()?);
            let tool = result.tool.clone().or_else(|| remembered(TOOL_OF_CALL));
            let for_script = result.for_script.unwrap_or_else(|| remembered(SCRIPT_CALL).is_some());
            let (call, continue_via) = new_call(tool.as_deref().unwrap_or("unknown"));
            let (guard, recipient) = if for_script {
                (self.pipeline.admit_uncapped(self.io, call), Recipient::Script)
            } else {
                (self.pipeline.blocking_admit(self.io, call), Recipient::Model)
            };
            let packaging = Packaging::Parts {
                readable: result.readable_bytes(),
                structured: 0,
                small_copy: None,
                media: result.media_bytes(),
                is_protocol_error: false,
            };
            let failed = result.failed;
            let meta = ResultMeta { packaging, failed, recipient, ..ResultMeta::new(continue_via) };
            (index, NewResult::decode(self.io, guard, result, meta, reminders))
        };
        reminders.into_iter().map(admit).collect()
    }

    /// The index of each new result, and the reminders that it keeps. What the user typed follows a
    /// turn's last result, so that result takes its room first.
    fn take_reminders(&mut self) -> Vec<(usize, String)> {
        let (mut room, mut taken) = (REMINDER_BYTES, Vec::new());
        for index in (0..self.forms.len()).rev().filter(|&index| self.forms[index].is_none()) {
            let reminders = self.results[index].reminders(room);
            if reminders.is_whole {
                self.results[index].apart = Apart::Reminders;
            }
            room -= reminders.text.len();
            taken.push((index, reminders.text));
        }
        taken.reverse();
        taken
    }
}
