//! Gets a model's answer: to an agent's `ask`, or for the first page of a result of no known shape.

use std::time::{Duration, Instant};

use sha2::{Digest, Sha256};
use weir_cut::{BadQuery, Cutter, Draft, Query};
use weir_events::{Continuation, ExtractionOrigin, ReceiptId, Seam};
use weir_policy::Mode;
use weir_store::ResultId;

use super::Results;
use super::annex::{Annex, Claim};
use super::error::ReadError;
use super::read::Reservation;
use crate::call::Call;
use crate::decision::PagePlan;
use crate::extraction::{Branch, BranchError, Extractor};
use crate::mode::ModeOverride;
use crate::to_json;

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
        let Reservation { result, found, record, query, .. } = reservation;
        let cutter = Cutter::new(&found.payload, &record.layout, reservation.cap);
        let readable = |work: &dyn Fn() -> Result<Draft, ReadError>| {
            found.payload.unless_damaged(work).ok_or(ReadError::Expired)?
        };
        let terms = record
            .ask
            .as_ref()
            .ok_or(BadQuery::not_offered("the policy does not allow it for this result"))?;
        found.payload.unless_damaged(|| cutter.check_ask(query)).ok_or(ReadError::Expired)??;
        let question = question_key(query);
        let (extractor, deadline) =
            (self.extractor_for(record.policy.as_deref()), asked_at + terms.extraction.timeout);
        let calls = if extractor.is_ok() { terms.extraction.calls } else { 0 };
        loop {
            let (now, left) =
                (self.store().now(), deadline.saturating_duration_since(Instant::now()));
            let calls = if left.is_zero() { 0 } else { calls };
            match self.change_annex(*result, |annex| {
                annex.claim(&question, calls, now, now + left + GRACE)
            })? {
                Claim::Answered(answer) => return readable(&|| Ok(answer.page(&cutter))),
                Claim::Ask => break,
                _ if left.is_zero() => return Err(ReadError::BranchFailed(BranchError::Timeout)),
                Claim::Wait => std::thread::sleep(POLL.min(left)),
                Claim::Spent => {
                    return Err(extractor.map_or_else(Into::into, |_| ReadError::CallsSpent));
                }
            }
        }

        let origin = ExtractionOrigin {
            seam,
            route: record.route.clone(),
            tool: record.tool.clone(),
            caller: record.caller.clone(),
            session: terms.session.clone(),
            unprompted: false,
            continuation: Some(Continuation::to(Some(*result))),
            result_receipt: None,
        };
        let branch = Branch { gate: self.gate, extractor: extractor?, terms, origin, asked_at };
        let answered = found.payload.unless_damaged(|| branch.run(self.io, &cutter, query));
        let answered = answered.ok_or(ReadError::Expired)??;
        let was_free = answered.as_ref().is_err_and(|error| error.is_free());
        let stored = self.change_annex(*result, |annex| {
            annex.settle(&question, answered.as_ref().ok(), was_free)
        })?;
        let answer = stored.map_or(answered, Ok).map_err(ReadError::BranchFailed)?;
        readable(&|| Ok(answer.page(&cutter)))
    }

    /// Whether [`Self::answer_unprompted`] would ask the model.
    pub fn would_ask(self, page: &PagePlan) -> bool {
        page.answer_cap.is_some() && self.extractor_for(None).is_ok()
    }

    /// Puts the model's answer in the place of a first page. If there is none, the page says so.
    pub fn answer_unprompted(
        self,
        call: &Call,
        receipt: ReceiptId,
        page: &mut PagePlan,
        text: &[u8],
    ) {
        let (Some(terms), Some(cap), Ok(extractor)) =
            (&mut page.ask, page.answer_cap, self.extractor_for(None))
        else {
            return;
        };
        let origin = ExtractionOrigin {
            seam: call.seam,
            route: call.route.clone(),
            tool: call.tool.clone(),
            caller: call.caller.clone(),
            session: call.session.clone(),
            unprompted: true,
            continuation: None,
            result_receipt: Some(receipt.to_string()),
        };
        let cutter = Cutter::new(text, &page.layout, cap);
        let branch = Branch { gate: self.gate, extractor, terms, origin, asked_at: Instant::now() };
        let Ok(answered) = branch.run(self.io, &cutter, &Query::default()) else { return };
        terms.extraction.calls -= u64::from(!answered.as_ref().is_err_and(|error| error.is_free()));
        match answered {
            Ok(answer) => page.draft = answer.page(&cutter),
            Err(error) => page.note_failure(error),
        }
    }

    /// The model, if one may be called about a result that was cut under the `policy` of this name.
    fn extractor_for(self, policy: Option<&str>) -> Result<&'a dyn Extractor, BadQuery> {
        let extractor = self
            .gate
            .config
            .extractor
            .as_deref()
            .ok_or(BadQuery::not_offered("no extractor is set up"))?;
        // A reader that has no policy of its own still follows a rollback of the result's.
        let other = policy.filter(|&name| name != self.gate.policy().name());
        let set =
            other.and_then(|name| ModeOverride::load(self.store(), name).ok()?.into_override());
        if self.gate.mode() == Mode::Enforce && set.is_none_or(|set| set.mode == Mode::Enforce) {
            Ok(extractor)
        } else {
            Err(BadQuery::not_offered("Weir calls a model only in the mode enforce"))
        }
    }

    /// Applies `change` atomically. It runs again if another reader has got in between.
    fn change_annex<T>(
        self,
        id: ResultId,
        change: impl Fn(&mut Annex) -> T,
    ) -> Result<T, ReadError> {
        let store = self.store();
        loop {
            let stored = store
                .annex(id, store.now())
                .map_err(ReadError::store_failed)?
                .ok_or(ReadError::Expired)?;
            let parsed = if stored.is_empty() {
                Ok(Annex::default())
            } else {
                serde_json::from_str(&stored)
            };
            let mut annex =
                parsed.map_err(|_| ReadError::store_failed("a result's annex is damaged"))?;
            let (before, outcome, after) = (to_json(&annex), change(&mut annex), to_json(&annex));
            if after == before
                || store
                    .swap_annex(id, &stored, &after, store.now())
                    .map_err(ReadError::store_failed)?
            {
                return Ok(outcome);
            }
        }
    }
}

/// The same for the same question through any of the result's tokens.
fn question_key(query: &Query) -> String {
    let words: Vec<_> = query.ask.iter().flat_map(|question| question.split_whitespace()).collect();
    hex::encode(&Sha256::digest(to_json(&(words, &query.select)))[..16])
}
