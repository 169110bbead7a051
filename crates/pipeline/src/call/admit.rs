//! The admit phase: finds a call's exemption and its agent's level.

use std::time::Instant;

use weir_events::ReceiptId;
use weir_gate::{Admission, Blocking, Call};
use weir_policy::Exemption;
use weir_session::Level;
use weir_store::SessionKey;

use super::CallGuard;
use crate::pipeline::Pipeline;

impl Pipeline {
    pub async fn admit(&self, call: Call) -> CallGuard {
        if self.gate().policy().counts_calls() || self.pressured_session(&call).is_some() {
            return Box::pin(self.run(|pipeline, io| pipeline.blocking_admit(io, call))).await;
        }
        let exempt =
            self.behavior().applies_policy && self.gate().exemptions(&call).next().is_some();
        self.readmit(Admission { call, exempt, level: None, clamp: None })
    }

    /// As [`Self::admit`], for a call that can have no result, and so uses up no exemption.
    pub async fn admit_without_result(&self, call: Call) -> CallGuard {
        if !self.gate().policy().counts_calls() {
            return self.admit(call).await;
        }
        let admit = |pipeline: &Self, io| {
            let level = pipeline.level(io, &call);
            pipeline.admit_with(call, level, |it| it.calls.is_none())
        };
        Box::pin(self.run(admit)).await
    }

    pub fn blocking_admit(&self, io: Blocking, call: Call) -> CallGuard {
        let level = self.level(io, &call);
        self.admit_at(io, call, level, true)
    }

    /// As [`Self::blocking_admit`], at a `level` that is known. A result that no cap holds uses up no
    /// exemption.
    pub(crate) fn admit_at(
        &self,
        io: Blocking,
        call: Call,
        level: Option<Level>,
        is_capped: bool,
    ) -> CallGuard {
        self.admit_with(call, level, |it| is_capped && self.gate().results(io).use_exemption(it))
    }

    /// The level of the agent that makes `call`, if the policy scales caps by it.
    pub(crate) fn level(&self, io: Blocking, call: &Call) -> Option<Level> {
        let session = self.pressured_session(call)?;
        Some(self.gate().sessions(io).level(&session, call.agent.as_deref()))
    }

    /// Admits `call` under the first of its exemptions that `applies`.
    fn admit_with(
        &self,
        call: Call,
        level: Option<Level>,
        applies: impl Fn(&Exemption) -> bool,
    ) -> CallGuard {
        let gate = self.gate();
        let exemption =
            gate.exemptions(&call).find(|it| self.behavior().applies_policy && applies(it));
        let exempt = exemption.is_some();
        let counted = exemption.filter(|it| it.calls.is_some()).cloned().map(Box::new);
        let mut guard = self.readmit(Admission { call, exempt, level, clamp: None });
        guard.counted_exemption = counted;
        guard
    }

    /// Opens a guard for a further round, or the task's result, of a call that was admitted before.
    pub fn readmit(&self, admission: Admission) -> CallGuard {
        CallGuard {
            price: self.gate().config().price(&admission.call),
            pipeline: self.clone(),
            admission: Box::new(admission),
            counted_exemption: None,
            fingerprint: None,
            receipt: ReceiptId::random(),
            admitted_at: Instant::now(),
            uninspected: false,
            recorded: false,
        }
    }

    /// The call's session, if the policy scales caps by context pressure.
    fn pressured_session(&self, call: &Call) -> Option<SessionKey> {
        self.gate().policy().context().and_then(|_| call.session_key())
    }
}
