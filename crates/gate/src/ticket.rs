//! The account of one call, from its admission to its receipt.

use std::sync::Arc;
use std::time::{Duration, Instant};

use weir_cut::Content;
use weir_policy::{Mode, Terms, ViewName};

use crate::admission::{Admission, Call};
use crate::capture::Provenance;
use crate::decision::{Decision, Reason};
use crate::gate::Gate;
use crate::intake::Intake;
use crate::receipt::{Event, ReceiptId};
use crate::result_events::{ClampFields, Outcome, ResultEvent, milliseconds};
use crate::tool_costs;

/// A call that owes a receipt. Dropping it, as when a client hangs up, writes one too.
#[derive(Debug)]
pub struct Ticket {
    pub(crate) gate: Arc<Gate>,
    /// Boxed, since a ticket is moved through every stage of a call.
    pub(crate) admission: Box<Admission>,
    /// Tells the call from others, if the breaker watches it.
    pub(crate) fingerprint: Option<String>,
    /// None unless its result may be captured.
    pub(crate) provenance: Option<Box<Provenance>>,
    /// What its tool charges.
    price: Option<f64>,
    id: ReceiptId,
    admitted: Instant,
    uninspected: bool,
    settled: bool,
}

impl Ticket {
    pub(crate) fn new(gate: Arc<Gate>, admission: Admission) -> Self {
        let is_captured = gate.capture.as_ref().is_some_and(|capture| capture.is_open());
        Self {
            provenance: is_captured.then(Box::default),
            price: tool_costs::price(&gate.regime.tool_costs, &admission.call),
            gate,
            admission: Box::new(admission),
            fingerprint: None,
            id: ReceiptId::random(),
            admitted: Instant::now(),
            uninspected: false,
            settled: false,
        }
    }

    /// The id that its receipt will have.
    pub fn id(&self) -> ReceiptId {
        self.id
    }

    /// What was settled about its call, for a later round or result of the same.
    pub fn admission(&self) -> &Admission {
        &self.admission
    }

    /// Where a seam says more about the call, if its result may be captured.
    pub fn provenance(&mut self) -> Option<&mut Provenance> {
        self.provenance.as_deref_mut()
    }

    /// Whether the policy wants the result read as text, even if it is JSON.
    pub fn reads_as_text(&self) -> bool {
        self.terms().view != ViewName::Auto
    }

    /// Whether the verdict may change the result. If not, the seam should let it stream.
    pub fn enforces(&self) -> bool {
        self.gate.mode == Mode::Enforce
    }

    /// Where to pour the decoded result.
    pub fn intake(&self) -> Intake {
        let is_read = self.gate.mode != Mode::Off || self.provenance.is_some();
        let spool = is_read.then(|| self.gate.spool());
        Intake::new(spool, self.gate.regime.result_bytes, !self.enforces())
    }

    /// No result larger than this passes untouched in `enforce`.
    pub fn largest_pass(&self) -> u64 {
        let terms = self.terms();
        if self.is_exempt() { terms.ceiling } else { terms.initial.bytes.max(terms.media) }
    }

    /// How much of a result may go out before it is judged, which leaves room for a notice. None if
    /// it must arrive whole or not at all.
    pub fn live_room(&self) -> Option<usize> {
        let terms = self.terms();
        let cap = usize::try_from(terms.initial.bytes).unwrap_or(usize::MAX);
        (!self.is_exempt()).then(|| cap - weir_cut::TEXT_NOTICE_ROOM)
    }

    /// Whether a text of this size is sure to be cut.
    pub fn is_over_cap(&self, size: u64) -> bool {
        size > self.terms().initial.bytes
    }

    /// The decision, if it is already settled by the `start` of a result, the bytes `seen` of it so
    /// far and its declared `size`.
    pub fn foresee(&self, start: &[u8], seen: u64, size: Option<u64>) -> Option<Decision> {
        if self.gate.mode == Mode::Off {
            return Some(Decision::Pass);
        }
        let terms = self.terms();
        let known = size.unwrap_or(seen);
        if self.is_exempt() {
            return if known > terms.ceiling {
                Some(Decision::Deny)
            } else {
                size.map(|_| Decision::Exempt)
            };
        }
        match Content::sniff(start, None) {
            _ if start.is_empty() => None,
            Content::Media(_) if known > terms.media => Some(Decision::Deny),
            Content::Media(_) => size.map(|_| self.decision(&Outcome::new(Reason::Media))),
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
        self.settle(Outcome::new(reason), Duration::ZERO)
    }

    /// Ends a call for which another ticket writes the receipt.
    pub(crate) fn void(mut self) {
        self.settled = true;
    }

    /// The policy's terms, with the cap shrunk to suit the agent's level.
    pub(crate) fn terms(&self) -> Terms<'_> {
        let mut terms = self.unscaled_terms();
        if let Some((level, context)) = self.admission.level.zip(self.gate.policy().context()) {
            terms.initial = level.scale(terms.initial, &context);
        }
        terms
    }

    pub(crate) fn unscaled_terms(&self) -> Terms<'_> {
        self.gate.policy().terms(&self.call().route, self.call().tool())
    }

    pub(crate) fn call(&self) -> &Call {
        &self.admission.call
    }

    pub(crate) fn is_exempt(&self) -> bool {
        self.admission.exempt
    }

    /// Whether settling it changes its session, and so waits for the disk.
    pub(crate) fn changes_session(&self) -> bool {
        self.fingerprint.is_some() || (self.price.is_some() && self.call().session.is_some())
    }

    /// Writes the receipt, of which `overhead` was spent in the gate.
    pub(crate) fn settle(&mut self, mut outcome: Outcome, overhead: Duration) -> Decision {
        self.settled = true;
        outcome.decision = self.decision(&outcome);
        self.note_result(&outcome);
        let cost_usd = self.price.filter(|_| outcome.reason.is_billable());
        if let Some((usd, session)) =
            cost_usd.and_then(|usd| Some((usd, self.call().session_key()?)))
        {
            self.gate.charge_session(&session, usd);
        }
        let Call { seam, route, tool, caller, session, agent, .. } = self.call();
        let event = ResultEvent {
            seam: *seam,
            route,
            tool,
            caller: caller.as_deref(),
            session: session.as_deref(),
            agent: agent.as_deref(),
            level: self.admission.level,
            applied: self.enforces(),
            uninspected: self.uninspected,
            outcome: &outcome,
            clamp: self
                .admission
                .clamp
                .as_ref()
                .map(|clamp| ClampFields::new(clamp, self.enforces())),
            cost_usd,
            upstream_ms: milliseconds(self.admitted.elapsed().saturating_sub(overhead)),
            overhead_ms: milliseconds(overhead),
        };
        self.gate.record(self.id, &Event::Result(event));
        outcome.decision
    }

    /// A call whose arguments were lowered never counts as having passed untouched.
    fn decision(&self, outcome: &Outcome) -> Decision {
        match outcome.decision {
            Decision::Pass if self.admission.clamp.is_some() => Decision::Clamp,
            decision => decision,
        }
    }
}

impl Drop for Ticket {
    fn drop(&mut self) {
        if !self.settled {
            let reason =
                if std::thread::panicking() { Reason::Internal } else { Reason::Abandoned };
            self.settle(Outcome::new(reason), Duration::ZERO);
        }
    }
}
