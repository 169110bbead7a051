//! The account of one call, from its admission to its receipt.

use std::sync::Arc;
use std::time::{Duration, Instant};

use jiff::civil::Date;
use weir_cut::{Budget, Content};
use weir_policy::{Mode, Terms};

use crate::gate::{Gate, today};
use crate::intake::Intake;
use crate::receipt::{
    Decision, Event, Outcome, Reason, ReceiptId, ResultEvent, Seam, milliseconds,
};

/// A call as its seam sees it.
#[derive(Clone, Debug)]
pub struct Call {
    /// Where it passes.
    pub seam: Seam,
    /// The route's name.
    pub route: String,
    /// The tool's name.
    pub tool: String,
    /// Who made it, where callers are told apart.
    pub caller: Option<String>,
}

/// A call that owes a receipt. Dropping it, as when a client hangs up, writes one too.
#[derive(Debug)]
pub struct Ticket {
    pub(crate) gate: Arc<Gate>,
    pub(crate) call: Call,
    id: ReceiptId,
    /// Fixed at admission, so that an exemption cannot lapse halfway through a call.
    day: Date,
    admitted: Instant,
    uninspected: bool,
    settled: bool,
}

impl Ticket {
    pub(crate) fn new(gate: Arc<Gate>, call: Call) -> Self {
        Self {
            gate,
            call,
            id: ReceiptId::random(),
            day: today(),
            admitted: Instant::now(),
            uninspected: false,
            settled: false,
        }
    }

    /// The id that its receipt will have.
    pub fn id(&self) -> ReceiptId {
        self.id
    }

    /// Whether the verdict may change the result. If not, the seam should let it stream.
    pub fn enforces(&self) -> bool {
        self.gate.mode == Mode::Enforce
    }

    /// Where to pour the decoded result.
    pub fn intake(&self) -> Intake {
        let spool = (self.gate.mode != Mode::Off).then(|| self.gate.spool());
        Intake::new(spool, self.gate.result_bytes, !self.enforces())
    }

    /// No result larger than this passes untouched in `enforce`.
    pub fn largest_pass(&self) -> u64 {
        let terms = self.terms();
        if terms.exemption.is_some() { terms.ceiling } else { terms.initial.bytes.max(terms.media) }
    }

    /// How much of a result may go out before it is judged, which leaves room for a notice. None if
    /// it must arrive whole or not at all.
    pub fn live_room(&self) -> Option<usize> {
        let terms = self.terms();
        let cap = usize::try_from(terms.initial.bytes).unwrap_or(usize::MAX);
        terms.exemption.is_none().then(|| cap - Budget::NOTICE_BYTES)
    }

    /// Whether a text of this size is sure to be cut.
    pub fn is_over_cap(&self, intake: &Intake) -> bool {
        intake.size() > self.terms().initial.bytes
    }

    /// The decision, if it is already settled by the `start` of a result, the bytes `seen` of it so
    /// far and its declared `size`.
    pub fn foresee(&self, start: &[u8], seen: u64, size: Option<u64>) -> Option<Decision> {
        if self.gate.mode == Mode::Off {
            return Some(Decision::Pass);
        }
        let terms = self.terms();
        let known = size.unwrap_or(seen);
        if terms.exemption.is_some() {
            return if known > terms.ceiling {
                Some(Decision::Deny)
            } else {
                size.map(|_| Decision::Exempt)
            };
        }
        match Content::sniff(start, None) {
            _ if start.is_empty() => None,
            Content::Media(_) if known > terms.media => Some(Decision::Deny),
            Content::Media(_) => size.map(|_| Decision::Pass),
            Content::Utf8 | Content::Encoded(_) => {
                (known > terms.initial.bytes).then_some(Decision::Cut)
            }
        }
    }

    /// Notes that the client will get, or be sent to, something that Weir cannot measure.
    pub fn mark_uninspected(&mut self) {
        self.uninspected = true;
    }

    /// Ends a call that gave no result to judge.
    pub fn close(mut self, reason: Reason) -> Decision {
        self.settle_unjudged(reason)
    }

    pub(crate) fn terms(&self) -> Terms<'_> {
        self.gate.policy.terms(&self.call.route, &self.call.tool, self.day)
    }

    /// Writes the receipt, of which `overhead` was spent in the gate.
    pub(crate) fn settle(&mut self, outcome: &Outcome, overhead: Duration) {
        self.settled = true;
        let event = ResultEvent {
            seam: self.call.seam,
            route: &self.call.route,
            tool: &self.call.tool,
            caller: self.call.caller.as_deref(),
            applied: self.enforces(),
            uninspected: self.uninspected,
            outcome,
            upstream_ms: milliseconds(self.admitted.elapsed().saturating_sub(overhead)),
            overhead_ms: milliseconds(overhead),
        };
        self.gate.record(self.id, &Event::Result(event));
    }

    fn settle_unjudged(&mut self, reason: Reason) -> Decision {
        let outcome = Outcome::new(reason);
        self.settle(&outcome, Duration::ZERO);
        outcome.decision
    }
}

impl Drop for Ticket {
    fn drop(&mut self) {
        if !self.settled {
            let reason =
                if std::thread::panicking() { Reason::Internal } else { Reason::Abandoned };
            self.settle_unjudged(reason);
        }
    }
}
