//! Takes a received result through the last four phases, on the thread that suits its size.

use weir_cut::Hints;
use weir_events::{Amount, Decision, Reason, ReceiptId};
use weir_gate::{Blocking, Reply, ResultMeta};
use weir_store::Payload;

use super::CallGuard;
use super::decide::Decided;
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
