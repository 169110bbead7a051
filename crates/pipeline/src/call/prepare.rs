//! The prepare phase: counts a call against its session, and lowers its arguments.

use weir_events::{Change, Reason};
use weir_gate::{Admission, Blocking, decision};
use weir_policy::Contract;
use weir_session::Refusal;
use weir_wire::Arguments;

use super::CallGuard;
use crate::threads;

impl CallGuard {
    /// Whether a budget of calls or a breaker applies, so that the seam must [`count`](Self::count).
    pub fn is_counted(&self) -> bool {
        let policy = self.pipeline.gate().policy();
        self.call().session.is_some()
            && self.behavior().applies_policy
            && (policy.calls().is_some() || policy.breaker().is_some())
    }

    /// Counts the call, or refuses it. `request_parts` tell it from other calls of its tool.
    pub async fn count(
        self,
        request_parts: Vec<impl AsRef<[u8]> + Send + 'static>,
    ) -> Result<Self, Refusal> {
        threads::run(move |io| self.blocking_count(io, &request_parts)).await
    }

    pub fn blocking_count(
        mut self,
        io: Blocking,
        request_parts: &[impl AsRef<[u8]>],
    ) -> Result<Self, Refusal> {
        let Some(key) = self.call().session_key() else { return Ok(self) };
        let gate = self.pipeline.gate();
        match gate.sessions(io).count_call(&key, self.call(), request_parts) {
            Ok(fingerprint) => {
                self.fingerprint = gate.policy().breaker().map(|_| fingerprint);
                Ok(self)
            }
            Err(refusal) => {
                self.blocking_close(io, Reason::Refused);
                Err(refusal)
            }
        }
    }

    /// Whether a contract might lower an argument, so that the seam must [`lower`](Self::lower).
    pub fn has_contracts(&self) -> bool {
        self.contracts().next().is_some()
    }

    /// Applies the contracts on the arguments for which `can_change` holds, and returns the changes
    /// that the seam must send. `observe` changes nothing, and its receipt says what it would change.
    pub fn lower(
        &mut self,
        arguments: &mut Arguments,
        can_change: impl Fn(&str) -> bool,
    ) -> Vec<Change> {
        let contracts = self.contracts().filter(|contract| can_change(&contract.argument));
        let (lowered, clamp) = decision::lower(contracts, arguments).unzip();
        self.admission.clamp = clamp;
        let Some(lowered) = lowered.filter(|_| self.behavior().alters_traffic) else {
            return Vec::new();
        };
        *arguments = lowered;
        self.admission.clamp.iter().flat_map(|clamp| clamp.changes.clone()).collect()
    }

    fn contracts(&self) -> impl Iterator<Item = &Contract> {
        let Admission { call, exempt, .. } = &*self.admission;
        let applies = self.behavior().applies_policy && !exempt && !call.exhaustive;
        self.pipeline.gate().policy().contracts(&call.route, &call.tool).filter(move |_| applies)
    }
}
