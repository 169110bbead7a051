//! A session's sub-agents: their states, clocks and budgets.
//!
//! `slots` admits their requests to a provider, `plan` admits tasks, and `tasks` takes a task from its
//! start to its verification.

mod plan;
mod slots;
mod status;
mod tasks;

use std::collections::BTreeMap;
use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

pub use self::plan::{Phase, Sizing, Task};
pub use self::slots::{LEASE, SlotDecision, SlotRequest, TokenUse};
use self::slots::{Lease, Waiter};
pub use self::status::{ChildStatus, TeamStatus};
use crate::{Action, AgentState, Refusal, Session, SessionRules};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Team {
    children: BTreeMap<String, Child>,
    /// The tokens of all children, forgotten ones included.
    spent: u64,
    budget: Option<u64>,
    leases: Vec<Lease>,
    queue: Vec<Waiter>,
    /// How many plans have been admitted.
    plans: u64,
    /// The clocks have been advanced to this time.
    ticked: Timestamp,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
struct Child {
    state: AgentState,
    parent: Option<String>,
    kind: Option<String>,
    /// The time since the child started, not counting its time in the queue.
    clock: Duration,
    /// The value of `clock` when the child last stopped running.
    worked: Duration,
    timeout: Option<Duration>,
    spent: u64,
    budget: Option<u64>,
    announced_end: bool,
    planned: Option<PlannedTask>,
}

/// The part of a child that only a task of a plan has.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct PlannedTask {
    task: Task,
    /// The number of the plan that added the task.
    plan: u64,
    parent_key_sha256: String,
    /// Set while the task has failed and has no postmortem. The same work is then embargoed in
    /// every plan with a higher number.
    embargoes_after: Option<u64>,
}

impl Child {
    /// Whether running out of time would change the state. A task can time out until it reports.
    fn can_time_out(&self) -> bool {
        self.state == AgentState::Running
            || (self.state == AgentState::Completed && self.planned.is_some())
    }

    fn is_embargoed(&self) -> bool {
        self.planned.as_ref().is_some_and(|planned| planned.embargoes_after.is_some())
    }

    fn time_left(&self) -> Option<Duration> {
        self.timeout.map(|timeout| timeout.saturating_sub(self.clock))
    }
}

impl Team {
    fn state(&self, id: &str) -> Option<AgentState> {
        Some(self.children.get(id)?.state)
    }

    fn kind(&self, id: &str) -> Option<&str> {
        self.children.get(id)?.kind.as_deref()
    }

    fn planned(&self, id: &str) -> Option<&PlannedTask> {
        self.children.get(id)?.planned.as_ref()
    }

    fn all_planned(&self) -> impl Iterator<Item = &PlannedTask> {
        self.children.values().filter_map(|child| child.planned.as_ref())
    }

    /// The children that are not waiting in the queue, which stops a clock.
    fn unqueued(&self) -> impl Iterator<Item = (&String, &Child)> {
        self.children.iter().filter(|(id, _)| !self.is_queued(id))
    }

    fn is_live(&self, id: &str) -> bool {
        self.leases.iter().any(|lease| lease.agent == id)
    }

    fn is_queued(&self, id: &str) -> bool {
        !self.is_live(id) && self.queue.iter().any(|waiter| waiter.agent == id)
    }
}

impl Session {
    /// Advances the clocks to `now`. Every change to a session starts with this.
    pub fn tick(&mut self, now: Timestamp) {
        let passed = Duration::try_from(now.duration_since(self.team.ticked)).unwrap_or_default();
        self.team.ticked = self.team.ticked.max(now);
        let started = self.team.unqueued().filter(|(_, child)| child.state != AgentState::Planned);
        for id in started.map(|(id, _)| id.clone()).collect::<Vec<_>>() {
            let Some(child) = self.team.children.get_mut(&id) else { continue };
            child.clock += passed;
            if child.can_time_out() && child.time_left() == Some(Duration::ZERO) {
                child.clock = child.timeout.unwrap_or_default();
                self.set_state(&id, AgentState::TimedOut);
            }
        }
        self.expire_leases(now);
    }

    /// When a clock will next run out, if nothing else happens.
    pub fn next_timeout(&self) -> Option<Timestamp> {
        let running = self.team.unqueued().filter(|(_, child)| child.can_time_out());
        self.team.ticked.checked_add(running.filter_map(|(_, child)| child.time_left()).min()?).ok()
    }

    /// How many children are in each state.
    pub fn states(&self) -> BTreeMap<AgentState, u64> {
        let mut counts = BTreeMap::new();
        self.team.children.values().for_each(|child| *counts.entry(child.state).or_default() += 1);
        counts
    }

    /// Why a child that has not started, or was rejected, may not start now.
    fn start_violation(&self, id: &str, rules: &SessionRules<'_>) -> Option<Refusal> {
        if rules.calls.is_some_and(|calls| calls.is_in_reserve(self.loops.calls)) {
            return Some(Refusal::Reserve);
        }
        rules.delegation?;
        let own = self.team.planned(id)?;
        let embargoes = |other: &PlannedTask| {
            other.embargoes_after.is_some_and(|plans| own.plan > plans)
                && other.task.is_same_work(&own.task)
        };
        if self.team.all_planned().any(embargoes) {
            return Some(Refusal::Embargo);
        }
        let is_verified = |id: &String| self.team.state(id) == Some(AgentState::Verified);
        (!own.task.depends_on.iter().all(is_verified)).then_some(Refusal::NotReady(
            "This task depends on one that is not verified. Have the parent verify that one first.",
        ))
    }

    fn start_child(&mut self, id: &str, rules: &SessionRules<'_>) {
        let Some(child) = self.team.children.get_mut(id) else { return };
        let limits = rules.limits(child.kind.as_deref());
        (child.clock, child.timeout, child.budget, child.announced_end) =
            (Duration::ZERO, limits.timeout, limits.max_tokens, false);
        child.state = AgentState::Running;
        self.emit(id, Action::Started);
    }

    fn set_state(&mut self, id: &str, state: AgentState) {
        let child = self.team.children.get_mut(id);
        let Some(child) = child.filter(|child| child.state != state) else { return };
        if child.state == AgentState::Running {
            child.worked = child.clock;
        }
        let has_started = std::mem::replace(&mut child.state, state) != AgentState::Planned;
        if let Some(planned) = &mut child.planned {
            planned.embargoes_after = state.has_failed().then_some(self.team.plans);
        }
        let ends = has_started
            && state != AgentState::Running
            && !std::mem::replace(&mut child.announced_end, true);
        let action =
            if ends { Action::Completed { outcome: state } } else { Action::Changed { state } };
        self.emit(id, action);
    }
}
