//! The phases of a tool call, one module for each, in the order `admit`, `prepare`, `receive`,
//! `decode`, `decide`, `commit` and `record`. `finish` takes a result through the last four. `draft`
//! does so for a result in a conversation, with pauses for the other results of its request.

mod admit;
mod commit;
mod decide;
mod decode;
mod draft;
mod finish;
mod prepare;
mod receive;
mod record;

use std::time::Instant;

use weir_cut::{Hints, TEXT_NOTICE_ROOM};
use weir_events::{Decision, ReceiptId};
use weir_gate::{Admission, Call, decision};
use weir_policy::{Exemption, Terms, ViewName};

pub(crate) use self::draft::{DecidedResult, DraftForm, NewResult};
pub use self::finish::Verdict;
pub use self::receive::ResultBuffer;
use crate::behavior::Behavior;
use crate::pipeline::Pipeline;

/// A call that owes a receipt. Dropping the guard, as when a client hangs up, writes one too.
#[derive(Debug)]
pub struct CallGuard {
    pipeline: Pipeline,
    /// Boxed, since the guard is moved through every phase.
    admission: Box<Admission>,
    /// The exemption of which the call has used up one of its `calls`.
    counted_exemption: Option<Box<Exemption>>,
    /// Tells the call from others, if the breaker watches it.
    fingerprint: Option<String>,
    price: Option<f64>,
    receipt: ReceiptId,
    admitted_at: Instant,
    uninspected: bool,
    recorded: bool,
}

impl CallGuard {
    /// The id that the call's receipt will have.
    pub fn receipt(&self) -> ReceiptId {
        self.receipt
    }

    /// The behavior of the mode that the call was admitted in.
    pub fn behavior(&self) -> Behavior {
        self.pipeline.behavior()
    }

    /// The admission to [reuse](Pipeline::readmit) for a later round of the call. It may be kept for
    /// long, so it has the arguments only as a bounded hint.
    pub fn admission(&self) -> Admission {
        let mut admission = Admission::clone(&self.admission);
        admission.call.arguments = None;
        admission
    }

    pub fn set_arguments(&mut self, json: Option<&str>) {
        self.admission.call.set_arguments(json);
    }

    /// Whether a cut result would get an overview or may meet a model, so that hints are worth collecting.
    pub fn uses_hints(&self) -> bool {
        self.behavior().applies_policy && {
            let terms = self.terms();
            terms.view == ViewName::Overview || terms.extraction.is_some()
        }
    }

    /// Aims the overview with the call's arguments. Unlike those of [`Self::set_arguments`], these
    /// never reach a capture, so they may hold a credential.
    pub fn hint_arguments(&mut self, arguments: &str) {
        let bounded = &arguments[..arguments.floor_char_boundary(Hints::MAX_BYTES)];
        bounded.clone_into(&mut self.admission.call.hints.arguments);
    }

    /// Notes that the client will get, or be sent to, something that Weir cannot measure.
    pub fn mark_uninspected(&mut self) {
        self.uninspected = true;
    }

    /// Charges nothing for the tool, which did not run or has been paid for.
    pub fn waive_price(&mut self) {
        self.price = None;
    }

    /// Whether the policy asks for the result as text, even if it is JSON.
    pub fn reads_as_text(&self) -> bool {
        self.terms().view.reads_as_text()
    }

    /// The most bytes that the first page may have.
    pub fn cap_bytes(&self) -> u64 {
        self.terms().initial.bytes
    }

    /// Whether a text of this size is sure to be cut.
    pub fn is_over_cap(&self, size: u64) -> bool {
        size > self.cap_bytes()
    }

    /// The size of the largest text that could pass untouched.
    pub fn largest_text(&self) -> u64 {
        if self.admission.exempt { self.terms().ceiling } else { self.cap_bytes() }
    }

    /// The size of the largest result that could pass untouched.
    pub fn largest_pass(&self) -> u64 {
        let terms = self.terms();
        if self.admission.exempt { terms.ceiling } else { terms.initial.bytes.max(terms.media) }
    }

    /// How much of a stream may go out before it is decided, which leaves room for a notice. `None`
    /// if the result must arrive whole or not at all.
    pub fn stream_room(&self) -> Option<usize> {
        let cap = usize::try_from(self.terms().initial.bytes).unwrap_or(usize::MAX);
        (!self.admission.exempt).then(|| cap - TEXT_NOTICE_ROOM)
    }

    /// See [`decision::forecast`].
    pub fn forecast(&self, start: &[u8], seen: u64, size: Option<u64>) -> Option<Decision> {
        if !self.behavior().applies_policy {
            return Some(Decision::Pass);
        }
        decision::forecast(&self.terms(), &self.admission, start, seen, size)
    }

    fn call(&self) -> &Call {
        &self.admission.call
    }

    fn terms(&self) -> Terms<'_> {
        self.pipeline.gate().terms(&self.admission)
    }
}
