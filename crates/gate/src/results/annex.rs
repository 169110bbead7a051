//! The questions that have been asked about one result. Every replica changes the same document, so a
//! question goes to the model once, and `calls` holds for them all.

use std::collections::BTreeMap;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use crate::extraction::Answered;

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
    /// The reader has a call, and must [settle](Annex::settle) it.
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

    /// Ends a call, and returns the answer that stands. A call that `was_free` is given back.
    pub(super) fn settle(
        &mut self,
        question: &str,
        answer: Option<&Answered>,
        was_free: bool,
    ) -> Option<Answered> {
        self.running.remove(question);
        self.calls = self.calls.saturating_sub(was_free.into());
        let answer = answer?.clone();
        Some(self.answers.entry(question.to_owned()).or_insert(answer).clone())
    }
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

        annex.settle("a", None, true);
        assert!(matches!(annex.claim("a", 2, at(22), at(42)), Claim::Ask));
        annex.settle("a", None, false);
        assert!(matches!(annex.claim("a", 2, at(23), at(43)), Claim::Spent));
    }
}
