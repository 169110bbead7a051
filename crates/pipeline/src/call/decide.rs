//! The decide phase: asks the gate for a plan, and keeps as much of it as the mode carries out.

use weir_cut::Hints;
use weir_events::{Amount, Continuation, Outcome, Reason};
use weir_gate::Reply;
use weir_gate::decision::{self, Action, PagePlan, Plan};
use weir_hash::sha256;

use super::CallGuard;
use super::decode::Received;

/// A result between the decide phase and the record phase.
pub(super) struct Decided {
    pub(super) guard: CallGuard,
    pub(super) result: Received,
    pub(super) outcome: Outcome,
    /// What `enforce` sends, or would send.
    pub(super) reply: Option<Reply>,
    /// A page that becomes the reply once its result is stored.
    pub(super) uncommitted: Option<Box<PagePlan>>,
    pub(super) keep_media: bool,
}

impl CallGuard {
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
