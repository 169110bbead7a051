//! A session's sub-agents: their states, clocks and budgets.
//!
//! `slots` admits their requests to a provider, `plan` admits tasks, and `tasks` takes a task from its
//! start to its verification.

mod plan;
mod slots;
mod tasks;
mod view;

use std::collections::BTreeMap;
use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

pub use self::plan::{Phase, Sizing, Task};
pub use self::slots::{LEASE, SlotDecision, SlotRequest, TokenUse};
use self::slots::{Lease, Waiter};
pub use self::view::{ChildView, TeamView};
use crate::{Action, Refusal, Rules, Session};

/// Where a sub-agent stands.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum State {
    /// It has not started.
    #[default]
    Planned,
    /// It has started.
    Running,
    /// It ended a turn with no tool call. For a task that is not success: it has yet to report.
    Completed,
    /// It has reported, and waits for its parent.
    Reported,
    /// Its parent has checked its report.
    Verified,
    /// Its parent's checks failed. It may start again.
    Rejected,
    /// It ran out of time.
    TimedOut,
    /// It was refused for want of tokens.
    BudgetSpent,
}

impl State {
    /// Every state.
    pub const ALL: [Self; 8] = [
        Self::Planned,
        Self::Running,
        Self::Completed,
        Self::Reported,
        Self::Verified,
        Self::Rejected,
        Self::TimedOut,
        Self::BudgetSpent,
    ];

    /// Its name in documents and labels.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Planned => "planned",
            Self::Running => "running",
            Self::Completed => "completed",
            Self::Reported => "reported",
            Self::Verified => "verified",
            Self::Rejected => "rejected",
            Self::TimedOut => "timed_out",
            Self::BudgetSpent => "budget_spent",
        }
    }

    fn has_failed(self) -> bool {
        matches!(self, Self::TimedOut | Self::BudgetSpent)
    }
}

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
    state: State,
    parent: Option<String>,
    kind: Option<String>,
    /// Its time since it started, less its time in the queue.
    clock: Duration,
    /// What that clock showed when it last stopped work.
    worked: Duration,
    timeout: Option<Duration>,
    spent: u64,
    budget: Option<u64>,
    announced_end: bool,
    planned: Option<Planned>,
}

/// What a child has if it is a task of a plan.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Planned {
    task: Task,
    /// The number of its plan.
    plan: u64,
    parent_key_sha256: String,
    /// It has failed with no postmortem yet, and holds back its like from plans after this many.
    embargoes_after: Option<u64>,
}

impl Child {
    /// Whether running out of time would change its state. A task that has gone silent has not finished.
    fn can_time_out(&self) -> bool {
        self.state == State::Running || (self.state == State::Completed && self.planned.is_some())
    }

    fn time_left(&self) -> Option<Duration> {
        self.timeout.map(|timeout| timeout.saturating_sub(self.clock))
    }
}

impl Team {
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
        let started = self
            .team
            .children
            .iter()
            .filter(|(id, child)| child.state != State::Planned && !self.team.is_queued(id));
        for id in started.map(|(id, _)| id.clone()).collect::<Vec<_>>() {
            let Some(child) = self.team.children.get_mut(&id) else { continue };
            child.clock += passed;
            if child.can_time_out() && child.time_left() == Some(Duration::ZERO) {
                child.clock = child.timeout.unwrap_or_default();
                self.set_state(&id, State::TimedOut);
            }
        }
        self.expire_leases(now);
    }

    /// When a clock will next run out, if nothing else happens.
    pub fn next_timeout(&self) -> Option<Timestamp> {
        let running = self
            .team
            .children
            .iter()
            .filter(|(id, child)| child.can_time_out() && !self.team.is_queued(id));
        self.team.ticked.checked_add(running.filter_map(|(_, child)| child.time_left()).min()?).ok()
    }

    /// How many children are in each state.
    pub fn states(&self) -> BTreeMap<State, u64> {
        let mut counts = BTreeMap::new();
        self.team.children.values().for_each(|child| *counts.entry(child.state).or_default() += 1);
        counts
    }

    /// Why a child that has not started, or was rejected, may not start now.
    fn objection_to_start(&self, id: &str, rules: &Rules<'_>) -> Option<Refusal> {
        if rules.calls.is_some_and(|calls| calls.is_in_reserve(self.loops.calls)) {
            return Some(Refusal::Reserve);
        }
        rules.delegation?;
        let own = self.team.children.get(id)?.planned.as_ref()?;
        let holds = |other: &Planned| {
            other.embargoes_after.is_some_and(|plans| own.plan > plans)
                && other.task.is_like(&own.task)
        };
        if self.team.children.values().filter_map(|child| child.planned.as_ref()).any(holds) {
            return Some(Refusal::Embargo);
        }
        let is_verified = |id: &String| {
            self.team.children.get(id).is_some_and(|child| child.state == State::Verified)
        };
        (!own.task.depends_on.iter().all(is_verified)).then_some(Refusal::NotReady(
            "This task depends on one that is not verified. Have the parent verify that one first.",
        ))
    }

    fn begin(&mut self, id: &str, rules: &Rules<'_>) {
        let Some(child) = self.team.children.get_mut(id) else { return };
        let limits = rules.limits(child.kind.as_deref());
        (child.clock, child.timeout, child.budget, child.announced_end) =
            (Duration::ZERO, limits.timeout, limits.max_tokens, false);
        child.state = State::Running;
        self.tell(id, Action::Started);
    }

    fn set_state(&mut self, id: &str, state: State) {
        let Some(child) = self.team.children.get_mut(id).filter(|child| child.state != state)
        else {
            return;
        };
        if child.state == State::Running {
            child.worked = child.clock;
        }
        let has_started = std::mem::replace(&mut child.state, state) != State::Planned;
        if let Some(planned) = &mut child.planned {
            planned.embargoes_after = state.has_failed().then_some(self.team.plans);
        }
        let ends = has_started
            && state != State::Running
            && !std::mem::replace(&mut child.announced_end, true);
        self.tell(
            id,
            if ends { Action::Completed { outcome: state } } else { Action::Changed { state } },
        );
    }
}
