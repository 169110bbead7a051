//! A session's sub-agents: their states, clocks and budgets.
//!
//! `slots` admits their requests to a provider, `queue` keeps those that wait in order, `plan` admits
//! tasks, and `tasks` takes a task from its start to its verification.

mod plan;
mod queue;
mod slots;
mod status;
mod tasks;

use std::cell::LazyCell;
use std::collections::{BTreeMap, HashSet};
use std::ops::Deref;
use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

pub use self::plan::{Phase, Sizing, Task};
pub use self::queue::Decided;
pub use self::slots::{LEASE, SlotDecision, SlotRequest, TokenUse};
use self::slots::{Lease, Waiter};
pub use self::status::{ChildStatus, TeamStatus};
use crate::stored::{Memoized, as_optional_pair, as_pair, is_default};
use crate::{Action, AgentState, Refusal, Session, SessionRules};

/// Advancing the clocks changes every child, so the changes of a burst share one step.
const CLOCK_RESOLUTION: Duration = Duration::from_millis(50);

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Team {
    children: BTreeMap<String, Memoized<Child>>,
    /// The tokens of all children, forgotten ones included.
    spent: u64,
    budget: Option<u64>,
    leases: Vec<Lease>,
    queue: Vec<Memoized<Waiter>>,
    /// How many plans have been admitted.
    plans: u64,
    /// The clocks have been advanced to this time.
    ticked: Timestamp,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
struct Child {
    #[serde(skip_serializing_if = "is_default")]
    state: AgentState,
    #[serde(skip_serializing_if = "is_default")]
    parent: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    kind: Option<String>,
    /// The time since the child started, not counting its time in the queue.
    #[serde(skip_serializing_if = "is_default", serialize_with = "as_pair")]
    clock: Duration,
    /// The value of `clock` when the child last stopped running.
    #[serde(skip_serializing_if = "is_default", serialize_with = "as_pair")]
    worked: Duration,
    #[serde(skip_serializing_if = "is_default", serialize_with = "as_optional_pair")]
    timeout: Option<Duration>,
    #[serde(skip_serializing_if = "is_default")]
    spent: u64,
    #[serde(skip_serializing_if = "is_default")]
    budget: Option<u64>,
    #[serde(skip_serializing_if = "is_default")]
    announced_end: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    planned: Option<Box<Memoized<PlannedTask>>>,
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
        Some(self.children.get(id)?.planned.as_ref()?)
    }

    fn all_planned(&self) -> impl Iterator<Item = &PlannedTask> {
        self.children.values().filter_map(|child| child.planned.as_deref().map(Deref::deref))
    }

    fn is_live(&self, id: &str) -> bool {
        self.leases.iter().any(|lease| lease.agent == id)
    }
}

/// The children whose clocks are stopped, because they wait in the queue and have nothing in flight.
fn queued<'a>(queue: &'a [Memoized<Waiter>], leases: &[Lease]) -> HashSet<&'a str> {
    let mut agents: HashSet<_> = queue.iter().map(|waiter| waiter.agent.as_str()).collect();
    for lease in leases {
        agents.remove(lease.agent.as_str());
    }
    agents
}

impl Session {
    /// Advances the clocks to `now`. Every change to a session starts with this.
    pub fn tick(&mut self, now: Timestamp) {
        let passed = Duration::try_from(now.duration_since(self.team.ticked)).unwrap_or_default();
        if passed >= CLOCK_RESOLUTION {
            self.team.ticked = now;
            self.advance_clocks(passed);
        }
        self.expire_leases(now);
    }

    fn advance_clocks(&mut self, passed: Duration) {
        let (queued, mut late) = (queued(&self.team.queue, &self.team.leases), Vec::new());
        for (id, child) in &mut self.team.children {
            if child.state == AgentState::Planned || queued.contains(id.as_str()) {
                continue;
            }
            child.clock += passed;
            if child.can_time_out() && child.time_left() == Some(Duration::ZERO) {
                child.clock = child.timeout.unwrap_or_default();
                late.push(id.clone());
            }
        }
        for id in late {
            self.set_state(&id, AgentState::TimedOut);
        }
    }

    /// When a clock will next run out, if nothing else happens.
    pub fn next_timeout(&self) -> Option<Timestamp> {
        let queued = LazyCell::new(|| queued(&self.team.queue, &self.team.leases));
        let running = self.team.children.iter().filter(|(_, child)| child.can_time_out());
        let ticking =
            running.filter(|(id, _)| self.team.is_live(id) || !queued.contains(id.as_str()));
        let left = ticking.filter_map(|(_, child)| child.time_left());
        self.team.ticked.checked_add(left.min()?).ok()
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
