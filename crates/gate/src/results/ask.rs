//! Answers an agent's `ask`: from the result's annex if the question has been asked before, and otherwise
//! from the model.

use std::thread;
use std::time::{Duration, Instant};

use weir_cut::{BadQuery, Cutter, Draft};
use weir_events::{Continuation, ExtractionOrigin, Seam};
use weir_policy::Mode;
use weir_store::ResultId;

use super::Results;
use super::annex::{Claim, question_key};
use super::error::ReadError;
use super::read::Reservation;
use crate::extraction::{Answered, ExtractionCall};
use crate::extractor::{ExtractionError, Extractor};
use crate::mode::ModeOverride;

/// How often a reader looks whether another has got the answer to the same question.
const POLL: Duration = Duration::from_millis(50);

/// How long after its deadline a question's asker is taken to have died.
const GRACE: Duration = Duration::from_secs(1);

impl<'a> Results<'a> {
    /// The page that answers the reservation's `ask`. This waits for the model, unless the question has been
    /// answered before.
    pub fn ask(
        self,
        reservation: &Reservation,
        seam: Seam,
        asked_at: Instant,
    ) -> Result<Draft, ReadError> {
        let &Reservation { result, ref found, ref record, ref query, cap, .. } = reservation;
        let Some(terms) = &record.ask else {
            return Err(
                BadQuery::not_offered("the policy does not allow it for this result").into()
            );
        };
        let (payload, cutter) = (&found.payload, Cutter::new(&found.payload, &record.layout, cap));
        payload.unless_damaged(|| cutter.check_ask(query)).ok_or(ReadError::Expired)??;

        // A reader that may call no model still gets an answer that is stored.
        let extractor = self.extractor_for(record.policy.as_deref());
        let calls = if extractor.is_ok() { terms.extraction.calls } else { 0 };
        let (question, deadline) = (question_key(query), asked_at + terms.extraction.timeout);
        let answer = match self.await_claim(result, &question, calls, deadline)? {
            Claim::Answered(answer) => *answer,
            Claim::Wait => return Err(ReadError::ExtractionFailed(ExtractionError::Timeout)),
            Claim::Spent => {
                return Err(extractor.map_or_else(Into::into, |_| ReadError::CallsSpent));
            }
            Claim::Ask => {
                let origin = ExtractionOrigin {
                    seam,
                    route: record.route.clone(),
                    tool: record.tool.clone(),
                    caller: record.caller.clone(),
                    session: terms.session.clone(),
                    unprompted: false,
                    continuation: Some(Continuation::to(Some(result))),
                    result_receipt: None,
                };
                let extraction = ExtractionCall {
                    gate: self.gate,
                    extractor: extractor?,
                    terms,
                    origin,
                    asked_at,
                };
                let outcome = payload.unless_damaged(|| extraction.run(self.io, &cutter, query));
                self.end_call(result, &question, &outcome.ok_or(ReadError::Expired)??)?
            }
        };
        payload.unless_damaged(|| answer.page(&cutter)).ok_or(ReadError::Expired)
    }

    /// The model, if one may be called about a result that was cut under the `policy` of this name.
    pub(super) fn extractor_for(self, policy: Option<&str>) -> Result<&'a dyn Extractor, BadQuery> {
        let Some(extractor) = self.gate.config.extractor.as_deref() else {
            return Err(BadQuery::not_offered("no extractor is set up"));
        };
        // A reader that has no policy of its own still follows a rollback of the result's.
        let is_rolled_back = || {
            policy
                .filter(|&name| name != self.gate.policy().name())
                .and_then(|name| ModeOverride::load(self.store(), name).ok()?.into_override())
                .is_some_and(|set| set.mode != Mode::Enforce)
        };
        if self.gate.mode() != Mode::Enforce || is_rolled_back() {
            return Err(BadQuery::not_offered("Weir calls a model only in the mode enforce"));
        }
        Ok(extractor)
    }

    /// Claims `question`, once no other reader is asking it. [`Claim::Wait`] means that `deadline` has passed.
    fn await_claim(
        self,
        result: ResultId,
        question: &str,
        calls: u64,
        deadline: Instant,
    ) -> Result<Claim, ReadError> {
        loop {
            let (now, left) =
                (self.store().now(), deadline.saturating_duration_since(Instant::now()));
            // With no time left, a call would be spent for nothing.
            let calls = if left.is_zero() { 0 } else { calls };
            let until = now + left + GRACE;
            match self.change_annex(result, |annex| annex.claim(question, calls, now, until))? {
                Claim::Wait | Claim::Spent if left.is_zero() => return Ok(Claim::Wait),
                Claim::Wait => thread::sleep(POLL.min(left)),
                claim => return Ok(claim),
            }
        }
    }

    /// Ends the call that was claimed for `question`, and returns the answer that stands.
    fn end_call(
        self,
        result: ResultId,
        question: &str,
        outcome: &Result<Answered, ExtractionError>,
    ) -> Result<Answered, ReadError> {
        self.change_annex(result, |annex| annex.end_call(question, outcome.clone()))?
            .map_err(ReadError::ExtractionFailed)
    }
}
