//! The record phase: tells the session what a call came to, and writes its receipt.

use std::mem::take;
use std::time::Duration;

use weir_events::{Decision, Event, Outcome, Reason, ResultEvent, milliseconds};
use weir_gate::{Blocking, decision};

use super::CallGuard;
use crate::threads;

impl CallGuard {
    /// Ends a call that gave no result to decide on.
    pub async fn close(mut self, reason: Reason) -> Decision {
        if self.updates_session() || self.counted_exemption.is_some() {
            return Box::pin(threads::run(move |io| self.blocking_close(io, reason))).await;
        }
        self.write_receipt(reason.into(), Duration::ZERO)
    }

    /// Ends several calls, all of them even if this future is dropped halfway.
    pub async fn close_all(guards: Vec<Self>, reason: Reason) {
        if !guards.is_empty() {
            let close =
                move |io| guards.into_iter().map(|it| it.blocking_close(io, reason)).collect();
            let _: Vec<_> = threads::run(close).await;
        }
    }

    pub fn blocking_close(mut self, io: Blocking, reason: Reason) -> Decision {
        // A call that a client abandons, or that breaks off, may have shown part of a result.
        if let Some(exemption) = &self.counted_exemption
            && matches!(
                reason,
                Reason::NoBody
                    | Reason::Refused
                    | Reason::UpstreamUnreachable
                    | Reason::UpstreamUnauthorized
            )
        {
            self.pipeline.gate().results(io).refund_exemption(exemption);
        }
        let outcome = reason.into();
        self.update_session(io, &outcome, false);
        self.write_receipt(outcome, Duration::ZERO)
    }

    pub(super) fn updates_session(&self) -> bool {
        self.fingerprint.is_some() || (self.price.is_some() && self.call().session.is_some())
    }

    /// Tells the breaker of the outcome, and adds the tool's price to the session's cost.
    pub(super) fn update_session(&self, io: Blocking, outcome: &Outcome, tool_failed: bool) {
        let Some(key) = self.updates_session().then(|| self.call().session_key()).flatten() else {
            return;
        };
        let sessions = self.pipeline.gate().sessions(io);
        if let Some(fingerprint) = &self.fingerprint
            && !matches!(outcome.reason, Reason::Abandoned | Reason::Interim | Reason::Internal)
        {
            let reason = || serde_json::json!(outcome.reason).to_string();
            let result = outcome.result_sha256.clone().unwrap_or_else(reason);
            let failed = tool_failed || outcome.decision == Decision::Error;
            sessions.record_call_result(&key, self.call(), fingerprint, &result, failed);
        }
        if let Some(usd) = self.cost(outcome.reason) {
            sessions.add_cost(&key, usd);
        }
    }

    /// `overhead` is the part of the call's time that Weir spent on its result.
    pub(super) fn write_receipt(&mut self, mut outcome: Outcome, overhead: Duration) -> Decision {
        self.recorded = true;
        let decision = decision::decision(&self.admission, outcome.reason);
        outcome.decision = decision;
        let (applied, cost_usd) = (self.behavior().alters_traffic, self.cost(outcome.reason));
        let mut clamp = self.admission.clamp.take();
        if let Some(clamp) = clamp.as_mut().filter(|_| !applied) {
            clamp.proposed_changes = take(&mut clamp.changes);
        }
        let call = &mut self.admission.call;
        let event = ResultEvent {
            seam: call.seam,
            route: take(&mut call.route),
            tool: take(&mut call.tool),
            caller: call.caller.take(),
            session: call.session.take(),
            agent: call.agent.take(),
            level: self.admission.level,
            applied,
            uninspected: self.uninspected,
            outcome,
            clamp,
            cost_usd,
            upstream_ms: milliseconds(self.admitted_at.elapsed().saturating_sub(overhead)),
            overhead_ms: milliseconds(overhead),
        };
        self.pipeline.gate().events().record_as(self.receipt, Event::Result(event));
        decision
    }

    fn cost(&self, reason: Reason) -> Option<f64> {
        self.price.filter(|_| reason.is_billable())
    }
}

impl Drop for CallGuard {
    fn drop(&mut self) {
        if self.recorded {
            return;
        }
        let reason = if std::thread::panicking() { Reason::Internal } else { Reason::Abandoned };
        if let Some((usd, key)) = self.cost(reason).zip(self.call().session_key()) {
            self.pipeline
                .defer(move |pipeline, io| pipeline.gate().sessions(io).add_cost(&key, usd));
        }
        self.write_receipt(reason.into(), Duration::ZERO);
    }
}
