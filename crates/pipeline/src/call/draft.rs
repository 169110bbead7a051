//! Takes a result in a conversation through the last four phases, one step at a time. The results of
//! a request share a budget, and all their receipts come before any of their forms.

use weir_cut::{ContinueVia, Hints};
use weir_events::{Decision, Reason};
use weir_gate::{
    Admission, Blocking, FormKey, NewForm, PendingResult, ResultMeta, StoreQuota, decision,
};
use weir_store::{Payload, StoreError};
use weir_wire::provider::ToolResult;

use super::CallGuard;
use super::decide::Decided;
use super::decode::Received;

/// A decoded result that has no form yet.
pub(crate) struct NewResult {
    guard: CallGuard,
    result: Received,
    /// What follows the page, if there is to be one.
    reminders: String,
}

/// A result whose page, if it is to have one, has no token yet.
pub(crate) struct DecidedResult {
    decided: Decided,
    reminders: String,
}

/// A first form that has neither its receipt nor its place in the store yet.
pub(crate) struct DraftForm {
    form: NewForm,
    /// The result behind the page, which must be stored first.
    result: Option<PendingResult>,
    decided: Decided,
}

impl NewResult {
    pub(crate) fn decode(
        io: Blocking,
        guard: CallGuard,
        source: &ToolResult<'_>,
        meta: ResultMeta,
        reminders: String,
    ) -> Self {
        let text = source.document(guard.reads_as_text());
        let mut result = Received::new(guard.buffer_with(text), meta);
        guard.decode(io, &mut result);
        Self { guard, result, reminders }
    }

    /// See [`decision::demand`].
    pub(crate) fn demand(&self) -> u64 {
        let Self { guard, result, .. } = self;
        result.decoded().map_or(0, |it| decision::demand(&guard.terms(), &guard.admission, &it))
    }

    pub(crate) fn decide(
        mut self,
        source: &ToolResult<'_>,
        share: Option<u64>,
        history: impl FnOnce() -> Hints,
    ) -> DecidedResult {
        (self.result.meta.share, self.result.meta.appended) = (share, self.reminders.len() as u64);
        // The way to more tools is another search.
        let is_dead_end =
            self.result.meta.continue_via == ContinueVia::Nowhere && !source.loads_tools;
        let mut decided = self.guard.decide(self.result, history);
        decided.outcome.out_of_reach = is_dead_end && decided.outcome.decision == Decision::Cut;
        DecidedResult { decided, reminders: self.reminders }
    }
}

impl DecidedResult {
    pub(crate) fn wants_answer(&self, io: Blocking) -> bool {
        self.decided.wants_answer(io)
    }

    pub(crate) fn ask_unprompted(&mut self, io: Blocking) {
        self.decided.ask_unprompted(io);
    }

    /// Gives the page a token, if the result is cut. The page would last as long as the conversation, so a
    /// failure to issue the token is an error, unless it must recur.
    pub(crate) fn draft(
        self,
        io: Blocking,
        key: &FormKey,
        source: &ToolResult<'_>,
        quota: &mut StoreQuota,
    ) -> Result<DraftForm, StoreError> {
        let Self { mut decided, reminders } = self;
        let result = match decided.stage(io, key, quota) {
            Some(Ok(pending)) => Some(pending),
            None | Some(Err(StoreError::TooLarge(_))) => None,
            Some(Err(error)) => {
                decided.guard.blocking_close(io, Reason::StoreUnavailable);
                return Err(error);
            }
        };
        if let Some((reply, cap)) = decided.reply.as_mut().zip(decided.outcome.cap) {
            let [bytes, items] = [Some(cap.bytes), cap.items]
                .map(|limit| limit.and_then(|it| it.try_into().ok()).unwrap_or(usize::MAX));
            match source.tools_within(bytes, items, reply.token.as_deref()) {
                Some(tools) => reply.replace_body(tools),
                None => reply.page.body.push_str(&reminders),
            }
        }
        let sent = decided.reply.as_ref().filter(|_| decided.guard.behavior().alters_traffic);
        let page = sent.map(|reply| reply.page.body.clone());
        let stored = result.as_ref().map(|pending| pending.result.clone());
        let form = NewForm::new(key, page, decided.keep_media, source.apart, stored);
        Ok(DraftForm { form, result, decided })
    }

    pub(crate) fn fail(self, io: Blocking) {
        self.decided.guard.blocking_close(io, Reason::StoreUnavailable);
    }
}

impl DraftForm {
    /// The result that has to be stored before the page goes out, and its text.
    pub(crate) fn pending(&self) -> Option<(&PendingResult, &Payload)> {
        self.result.as_ref().zip(self.decided.text())
    }

    pub(crate) fn is_out_of_reach(&self) -> bool {
        self.decided.outcome.out_of_reach
    }

    /// Writes the receipt. The admission is for a second one, should the form not be stored.
    pub(crate) fn record(self, io: Blocking) -> (NewForm, Admission) {
        let admission = self.decided.guard.admission();
        self.decided.conclude(io);
        (self.form, admission)
    }

    /// Drops a form that a parallel request has stored, with a receipt of its own.
    pub(crate) fn discard(mut self) {
        self.decided.guard.recorded = true;
    }

    pub(crate) fn fail(self, io: Blocking) {
        self.decided.guard.blocking_close(io, Reason::StoreUnavailable);
    }
}
