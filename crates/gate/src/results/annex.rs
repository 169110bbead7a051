//! The questions that have been asked about one result. Every replica changes the same document, so a
//! question goes to the model once, and `calls` holds for them all.

use std::collections::BTreeMap;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};
use weir_cut::Query;
use weir_hash::sha256;
use weir_store::ResultId;

use super::Results;
use super::error::ReadError;
use crate::extraction::Answered;
use crate::extractor::ExtractionError;
use crate::to_json;

/// Questions are known by their hashes.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Annex {
    /// The questions that have gone to the model, answered or not.
    calls: u64,
    /// When each question that is with the model will have timed out.
    running: BTreeMap<String, SystemTime>,
    answers: BTreeMap<String, Answered>,
}

/// What a reader with a question has to do.
#[derive(Debug)]
pub(super) enum Claim {
    Answered(Box<Answered>),
    /// Another reader is asking the same.
    Wait,
    /// The reader has a call, and must [end](Annex::end_call) it.
    Ask,
    Spent,
}

impl Annex {
    /// Takes one of `calls` for `question` until `deadline`, if it needs one.
    pub(super) fn claim(
        &mut self,
        question: &str,
        calls: u64,
        now: SystemTime,
        deadline: SystemTime,
    ) -> Claim {
        if let Some(answer) = self.answers.get(question) {
            Claim::Answered(Box::new(answer.clone()))
        } else if self.running.get(question).is_some_and(|&until| now < until) {
            Claim::Wait
        } else if self.calls >= calls {
            Claim::Spent
        } else {
            self.calls += 1;
            self.running.insert(question.to_owned(), deadline);
            Claim::Ask
        }
    }

    /// Ends a call, and returns the answer that stands. A call that cost nothing is given back.
    pub(super) fn end_call(
        &mut self,
        question: &str,
        outcome: Result<Answered, ExtractionError>,
    ) -> Result<Answered, ExtractionError> {
        self.running.remove(question);
        if outcome.as_ref().is_err_and(|error| error.is_free()) {
            self.calls = self.calls.saturating_sub(1);
        }
        outcome.map(|answer| self.answers.entry(question.to_owned()).or_insert(answer).clone())
    }
}

impl Results<'_> {
    /// Applies `change` atomically. It runs again if another reader has got in between.
    pub(super) fn change_annex<T>(
        self,
        id: ResultId,
        change: impl Fn(&mut Annex) -> T,
    ) -> Result<T, ReadError> {
        let store = self.store();
        loop {
            let stored = store.annex(id, store.now()).map_err(ReadError::store_failed)?;
            let stored = stored.ok_or(ReadError::Expired)?;
            let mut annex = match stored.as_str() {
                "" => Annex::default(),
                // The parser's own error could quote an answer.
                json => serde_json::from_str(json)
                    .map_err(|_| ReadError::store_failed("a result's annex is damaged"))?,
            };
            let before = to_json(&annex);
            let outcome = change(&mut annex);
            let after = to_json(&annex);
            let swap = || store.swap_annex(id, &stored, &after, store.now());
            if after == before || swap().map_err(ReadError::store_failed)? {
                return Ok(outcome);
            }
        }
    }
}

/// The same for the same question through any of the result's tokens.
pub(super) fn question_key(query: &Query) -> String {
    let words: Vec<_> = query.ask.iter().flat_map(|question| question.split_whitespace()).collect();
    hex::encode(&sha256(to_json(&(words, &query.select)))[..16])
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn a_question_is_asked_again_only_once_its_asker_has_failed_or_died() {
        let at = |second| SystemTime::UNIX_EPOCH + Duration::from_secs(second);
        let mut annex = Annex::default();
        assert!(matches!(annex.claim("a", 2, at(0), at(20)), Claim::Ask));
        assert!(matches!(annex.claim("a", 2, at(19), at(39)), Claim::Wait));
        assert!(matches!(annex.claim("a", 2, at(20), at(40)), Claim::Ask));
        assert!(matches!(annex.claim("b", 2, at(21), at(41)), Claim::Spent));

        annex.end_call("a", Err(ExtractionError::RateLimited)).unwrap_err();
        assert!(matches!(annex.claim("a", 2, at(22), at(42)), Claim::Ask));
        annex.end_call("a", Err(ExtractionError::Timeout)).unwrap_err();
        assert!(matches!(annex.claim("a", 2, at(23), at(43)), Claim::Spent));
    }
}
