//! Takes a received result through the last four phases: decode, decide, commit and record.

use weir_cut::Hints;
use weir_events::{Amount, Continuation, Decision, Outcome, Reason, ReceiptId};
use weir_gate::decision::{self, Action, PagePlan, Plan};
use weir_gate::{Blocking, BranchError, FormKey, PendingResult, Reply, ResultMeta, Room};
use weir_hash::sha256;
use weir_store::{Payload, ResultId, StoreError};

use super::CallGuard;
use super::decode::Received;
use super::receive::ResultBuffer;
use crate::capture::{Capture, Sample};
use crate::threads::{self, SMALL_BYTES};

/// What the seam must do with a result.
#[derive(Debug)]
pub struct Verdict {
    pub receipt: ReceiptId,
    /// What `enforce` does, or would do.
    pub decision: Decision,
    /// What to send instead of the result. `None` lets the result go on untouched.
    pub reply: Option<Reply>,
    /// Whether the media among the result's parts may go with the reply.
    pub keep_media: bool,
    /// The buffered result, for a seam that kept no copy. `off` may have kept none either.
    pub original: Option<Payload>,
}

/// A result between the decide phase and the record phase.
pub(super) struct Decided {
    pub(super) guard: CallGuard,
    result: Received,
    pub(super) outcome: Outcome,
    /// What `enforce` sends, or would send.
    pub(super) reply: Option<Reply>,
    /// A page that becomes the reply once its result is stored.
    uncommitted: Option<Box<PagePlan>>,
    pub(super) keep_media: bool,
}

impl CallGuard {
    /// Decides on the result in `buffer`, stores it if it is cut, and writes the receipt.
    pub async fn finish(self, buffer: ResultBuffer, meta: ResultMeta) -> Verdict {
        let size = buffer.size();
        if size > SMALL_BYTES {
            let whole = move |io| self.blocking_finish(io, buffer, meta);
            return Box::pin(threads::run_sized(size, whole)).await;
        }
        // A small result that passes is the commonest case, and never leaves this thread.
        let result = Received::new(buffer, meta);
        if self.needs_decoding(&result) {
            let rest =
                move |io| self.decode_and_decide(io, result, Hints::default).commit_and_record(io);
            return Box::pin(threads::run(rest)).await;
        }
        let decided = self.decide(result, Hints::default);
        if decided.needs_io() {
            return Box::pin(threads::run(move |io| decided.commit_and_record(io))).await;
        }
        decided.record()
    }

    pub fn blocking_finish(self, io: Blocking, buffer: ResultBuffer, meta: ResultMeta) -> Verdict {
        self.blocking_finish_with(io, buffer, meta, Hints::default)
    }

    /// As [`Self::blocking_finish`]. `history` gives further hints, and is called only to aim an
    /// overview.
    pub fn blocking_finish_with(
        self,
        io: Blocking,
        buffer: ResultBuffer,
        meta: ResultMeta,
        history: impl FnOnce() -> Hints,
    ) -> Verdict {
        self.decode_and_decide(io, Received::new(buffer, meta), history).commit_and_record(io)
    }

    fn decode_and_decide(
        self,
        io: Blocking,
        mut result: Received,
        history: impl FnOnce() -> Hints,
    ) -> Decided {
        self.decode(io, &mut result);
        self.decide(result, history)
    }

    pub(super) fn decide(self, result: Received, history: impl FnOnce() -> Hints) -> Decided {
        let behavior = self.behavior();
        let input = result.decoded().filter(|_| behavior.applies_policy);
        let plan =
            input.map(|input| decision::decide(&self.terms(), &self.admission, &input, history));
        if result.is_damaged() {
            return self.decide(result.without_bytes(), Hints::default);
        }
        let (outcome, action) = if let Some(Plan { reason, requested, cap, action }) = plan {
            let hash = result.original.as_ref().map(|bytes| hex::encode(sha256(bytes)));
            let (requested, cap) = (Some(requested), Some(cap));
            (Outcome { requested, cap, result_sha256: hash, ..reason.into() }, action)
        } else {
            let requested = Some(Amount::new(result.size, None));
            (Outcome { requested, ..Reason::ModeOff.into() }, Action::Pass)
        };
        let mut decided = Decided {
            guard: self,
            result,
            outcome,
            reply: None,
            uncommitted: None,
            keep_media: true,
        };
        match action {
            Action::Pass => {}
            Action::Withhold(notice) => (decided.reply, decided.keep_media) = (Some(notice), false),
            Action::Page(page) if behavior.alters_traffic => {
                (decided.keep_media, decided.uncommitted) = (page.keep_media, Some(page));
            }
            Action::Page(page) => {
                decided.keep_media = page.keep_media;
                decided.reply = Some(page.preview(&decided.result.meta));
                decided.outcome.continuation = Some(Continuation::to(None));
            }
        }
        decided
    }
}

impl Decided {
    fn needs_io(&self) -> bool {
        self.uncommitted.is_some() || self.guard.updates_session() || self.sample().is_some()
    }

    fn commit_and_record(mut self, io: Blocking) -> Verdict {
        if self.wants_answer(io) {
            threads::release_permits();
            self.ask_unprompted(io);
        }
        let (is_cut, pipeline) = (self.commit(io), self.guard.pipeline.clone());
        let verdict = self.conclude(io);
        if is_cut {
            // A page must not get out ahead of its receipt.
            pipeline.gate().events().wait_for_writer();
        }
        verdict
    }

    pub(super) fn conclude(self, io: Blocking) -> Verdict {
        if let Some((capture, sample)) = self.sample() {
            capture.keep(io, &sample);
        }
        self.guard.update_session(io, &self.outcome, self.result.meta.failed);
        self.record()
    }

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
        let Some(_permit) = guard.pipeline.shared.branches.try_enter_unprompted() else {
            return page.note_failure(BranchError::Busy);
        };
        let results = guard.pipeline.gate().results(io);
        // Storing a damaged result fails, so nothing that was read from one goes out with a token.
        text.unless_damaged(|| results.answer_unprompted(guard.call(), guard.receipt, page, text));
    }

    /// Stores the result if it is cut, and says whether it is.
    fn commit(&mut self, io: Blocking) -> bool {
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
        room: &mut Room,
    ) -> Option<Result<PendingResult, StoreError>> {
        let (page, text) = self.uncommitted.take().zip(self.result.text())?;
        let results = self.guard.pipeline.gate().results(io);
        let (reply, staged) =
            results.stage(self.guard.call(), *page, text, &self.result.meta, (form, room));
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

    fn record(self) -> Verdict {
        let Self { mut guard, result, mut outcome, reply, keep_media, .. } = self;
        let replaced = reply.as_ref().map(Reply::amount);
        let replaced = replaced.map(|page| Amount::new(result.streamed + page.bytes, page.items));
        outcome.effective = replaced.or(outcome.requested);
        let reply = reply.filter(|_| guard.behavior().alters_traffic);
        let delivered = if reply.is_some() { outcome.effective } else { outcome.requested };
        outcome.delivered = delivered.map(Amount::with_token_estimate);
        let decision = guard.write_receipt(outcome, result.at.elapsed());
        Verdict { receipt: guard.receipt, decision, reply, keep_media, original: result.original }
    }

    /// The result as a replay case, if the capture wants it.
    fn sample(&self) -> Option<(&Capture, Sample<'_>)> {
        let Self { guard, result, outcome, .. } = self;
        let (capture, body) =
            (guard.pipeline.shared.capture.as_ref()?, result.original.as_deref()?);
        let is_over = outcome.decision == Decision::Cut || guard.is_over_cap(body.len() as u64);
        let sample = Sample { call: guard.call(), meta: &result.meta, body, is_over };
        let is_case = result.truncation.is_none()
            && !matches!(outcome.reason, Reason::IssuedPage | Reason::ForScript);
        (is_case && capture.wants(&sample)).then_some((capture, sample))
    }
}
