//! The commit phase: gets any unprompted answer, stores a cut result, and gives its page a token.

use weir_events::Continuation;
use weir_gate::{Blocking, ExtractionError, FormKey, PendingResult, Reply, StoreQuota};
use weir_store::{Payload, ResultId, StoreError};

use super::decide::Decided;

impl Decided {
    /// Whether the page should give way to a model's answer.
    pub(super) fn wants_answer(&self, io: Blocking) -> bool {
        self.uncommitted
            .as_ref()
            .is_some_and(|page| self.guard.pipeline.gate().results(io).would_ask(page))
    }

    /// Waits for that answer, unless too many calls are waiting already.
    pub(super) fn ask_unprompted(&mut self, io: Blocking) {
        let Self { guard, result, uncommitted, .. } = self;
        let Some((page, text)) = uncommitted.as_mut().zip(result.text()) else { return };
        let Some(_permit) = guard.pipeline.shared.extraction_limits.try_enter_unprompted() else {
            return page.note_failure(ExtractionError::Busy);
        };
        let results = guard.pipeline.gate().results(io);
        // Storing a damaged result fails, so nothing that was read from one goes out with a token.
        text.unless_damaged(|| results.answer_unprompted(guard.call(), guard.receipt, page, text));
    }

    /// Stores the result if it is cut, and says whether it is.
    pub(super) fn commit(&mut self, io: Blocking) -> bool {
        let Some((page, text)) = self.uncommitted.take().zip(self.result.text()) else {
            return false;
        };
        let results = self.guard.pipeline.gate().results(io);
        let (reply, stored) = results.commit(self.guard.call(), *page, text, &self.result.meta);
        self.set_page(reply, stored.ok());
        true
    }

    /// As [`Self::commit`], but leaves the result to be stored with the others of its turn.
    pub(super) fn stage(
        &mut self,
        io: Blocking,
        form: &FormKey,
        quota: &mut StoreQuota,
    ) -> Option<Result<PendingResult, StoreError>> {
        let (page, text) = self.uncommitted.take().zip(self.result.text())?;
        let results = self.guard.pipeline.gate().results(io);
        let (reply, staged) =
            results.stage(self.guard.call(), *page, text, &self.result.meta, (form, quota));
        self.set_page(reply, staged.as_ref().ok().map(|pending| pending.result.id()));
        Some(staged)
    }

    pub(super) fn text(&self) -> Option<&Payload> {
        self.result.text()
    }

    fn set_page(&mut self, reply: Reply, result: Option<ResultId>) {
        self.outcome.continuation = Some(Continuation::to(result));
        self.reply = Some(reply);
    }
}
