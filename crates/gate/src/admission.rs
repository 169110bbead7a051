//! What is settled about a call before its tool runs: its exemption, and any lowered arguments.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use serde::Serialize;
use weir_policy::{Contract, Dimension, Exemption, Mode, Tool};
use weir_session::Level;
use weir_store::SessionKey;
use weir_wire::Arguments;

use crate::gate::{Gate, today};
use crate::receipt::Seam;
use crate::record::to_json;
use crate::ticket::Ticket;

/// A call as its seam sees it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Call {
    /// Where it passes.
    pub seam: Seam,
    /// The route's name.
    pub route: String,
    /// The tool's name.
    pub tool: String,
    /// Who made it, where callers are told apart.
    pub caller: Option<String>,
    /// The session that it names.
    pub session: Option<String>,
    /// The sub-agent that it names.
    pub agent: Option<String>,
    /// It wants everything, so no argument may be lowered.
    pub exhaustive: bool,
}

impl Call {
    /// A call from nobody in particular, in no session.
    pub fn new(seam: Seam, route: &str, tool: &str) -> Self {
        let (route, tool) = (route.to_owned(), tool.to_owned());
        Self { seam, route, tool, caller: None, session: None, agent: None, exhaustive: false }
    }

    pub(crate) fn session_key(&self) -> Option<SessionKey> {
        SessionKey::of(self.caller.as_deref(), self.session.as_deref())
    }

    /// A model knows a tool by the name that its runtime gave it.
    pub(crate) fn tool(&self) -> Tool<'_> {
        if self.seam == Seam::Provider {
            Tool::Prefixed(&self.tool)
        } else {
            Tool::Named(&self.tool)
        }
    }
}

/// The standing of a call. It holds for every round of the call and for its task's result, because a
/// server may refuse a later round whose arguments differ from the first's.
#[derive(Clone, Debug)]
pub struct Admission {
    pub(crate) call: Call,
    pub(crate) exempt: bool,
    /// Its agent's level, if the policy acts on that.
    pub(crate) level: Option<Level>,
    pub(crate) clamp: Option<Clamp>,
}

impl Admission {
    /// Whether it was given to the same tool, caller and session as `call` names.
    pub fn is_for(&self, call: &Call) -> bool {
        self.call == *call
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Clamp {
    pub(crate) original_sha256: String,
    pub(crate) effective_sha256: String,
    pub(crate) changes: Vec<Change>,
}

/// One lowered argument.
#[derive(Clone, Debug, Serialize)]
pub struct Change {
    /// Its JSON pointer.
    pub path: String,
    /// What the call asked for.
    pub from: u128,
    /// What the tool is asked for.
    pub to: u64,
    dimension: Dimension,
}

impl Gate {
    /// Whether [`Self::admit`] may wait for the disk, to count an exemption's calls or to learn a level.
    pub fn admission_may_wait(&self, call: &Call) -> bool {
        self.policy().counts_calls()
            || (call.session.is_some() && self.policy().context().is_some())
    }

    /// Opens the account of one call.
    pub fn admit(self: &Arc<Self>, call: Call) -> Ticket {
        let exempt = self.mode != Mode::Off
            && self
                .policy()
                .exemptions(&call.route, call.tool(), call.session.as_deref(), today())
                .any(|exemption| self.draw_on(exemption));
        let session = call.session_key().filter(|_| self.policy().context().is_some());
        let level = session.map(|key| self.level(&key, call.agent.as_deref()));
        self.readmit(Admission { call, exempt, level, clamp: None })
    }

    /// Opens a further account for a call that was admitted before.
    pub fn readmit(self: &Arc<Self>, admission: Admission) -> Ticket {
        Ticket::new(Arc::clone(self), admission)
    }

    /// Takes one of the exemption's calls, if it counts them. When in doubt the cap holds.
    fn draw_on(&self, exemption: &Exemption) -> bool {
        let Some(calls) = exemption.calls else { return true };
        // An edit elsewhere in the policy does not refill it, and a rehearsal does not drain it.
        let key =
            to_json(&("exemption", self.policy().name(), self.mode, exemption.scope(), exemption));
        let days_left = today().duration_until(exemption.expires).unsigned_abs();
        let drawn =
            self.store.draw(&key, calls, days_left + Duration::from_hours(48), SystemTime::now());
        drawn
            .inspect_err(|error| tracing::error!(%error, "cannot count an exemption's calls"))
            .unwrap_or(false)
    }
}

impl Ticket {
    /// Whether a contract might lower an argument, so that the seam has to read them.
    pub fn has_contracts(&self) -> bool {
        self.contracts().next().is_some()
    }

    /// Applies the contracts for which `possible` holds, and returns the changes that the seam must
    /// send. In `observe` there are none, and the receipt says what they would have been.
    pub fn lower(
        &mut self,
        arguments: &mut Arguments,
        possible: impl Fn(&str) -> bool,
    ) -> Vec<Change> {
        let mut lowered = arguments.clone();
        let changes: Vec<_> = self
            .contracts()
            .filter(|contract| possible(&contract.argument))
            .filter_map(|Contract { argument, maximum, dimension, .. }| {
                let from = lowered.lower(argument, *maximum)?;
                Some(Change { path: argument.clone(), from, to: *maximum, dimension: *dimension })
            })
            .collect();
        self.admission.clamp = (!changes.is_empty()).then(|| Clamp {
            original_sha256: arguments.sha256(),
            effective_sha256: lowered.sha256(),
            changes: changes.clone(),
        });
        if !self.enforces() {
            return Vec::new();
        }
        *arguments = lowered;
        changes
    }

    pub(crate) fn lowering_remarks(&self) -> Vec<String> {
        let remark = |Change { path, from, to, .. }: &Change| {
            format!(
                "Weir lowered {} from {from} to {to}, so the tool may have more.",
                path.trim_start_matches('/')
            )
        };
        self.admission.clamp.iter().flat_map(|clamp| &clamp.changes).map(remark).collect()
    }

    fn contracts(&self) -> impl Iterator<Item = &Contract> {
        let applies = self.gate.mode != Mode::Off && !self.is_exempt() && !self.call().exhaustive;
        self.gate.policy().contracts(&self.call().route, &self.call().tool).filter(move |_| applies)
    }
}
