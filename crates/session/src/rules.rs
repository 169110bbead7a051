//! What a session is held to, how it says no, and what it has to tell afterwards.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use weir_policy::{AgentLimits, Breaker, Calls, Delegation};

use crate::Session;
use crate::team::State;

/// The policy's sections, and the moment at which they are applied.
#[derive(Clone, Copy, Debug, Default)]
pub struct Rules<'a> {
    /// Limits on sub-agents.
    pub delegation: Option<&'a Delegation>,
    /// The budget of calls.
    pub calls: Option<&'a Calls>,
    /// The breaker.
    pub breaker: Option<&'a Breaker>,
    /// If not, a rule only records what it would do.
    pub enforce: bool,
    /// The time.
    pub now: Timestamp,
}

impl Rules<'_> {
    /// How many of a turn's input `tokens` count towards a sub-agent's budget.
    pub(crate) fn counted_input(&self, tokens: u64) -> u64 {
        if self.delegation.is_some_and(Delegation::counts_input) { tokens } else { 0 }
    }
}

impl<'a> Rules<'a> {
    pub(crate) fn limits(&self, kind: Option<&str>) -> AgentLimits<'a> {
        self.delegation.map(|delegation| delegation.limits(kind)).unwrap_or_default()
    }
}

/// A refusal, in words that tell a model what to do next. Those that can reach a provider's client hold
/// no digits, since some clients retry on those.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Refusal {
    #[error(
        "Sub-agents are turned off here. Do not start another; the main agent must do this work itself."
    )]
    DelegationDisabled,
    #[error(
        "This sub-agent's token budget is spent. Do not retry. Use what it has found, and split what is left into smaller tasks."
    )]
    AgentBudgetSpent,
    #[error(
        "The token budget for all sub-agents is spent. Do not start another; the main agent must finish with what it has."
    )]
    DelegationBudgetSpent,
    #[error(
        "This sub-agent has run out of time, and its work is not done. Do not retry it as it is; split it into smaller tasks."
    )]
    TimedOut,
    #[error("{0}")]
    NotReady(&'static str),
    #[error("As many tasks are running as may. Start this one after another has reported.")]
    AtCapacity,
    #[error(
        "Only the reserve of this session's calls is left. Start nothing new: verify what is done, and report."
    )]
    Reserve,
    #[error(
        "A task of the same size and dependencies has failed. Do not retry it. Once it is no longer live, file a postmortem whose tasks change the scope or the graph."
    )]
    Embargo,
    #[error("This session's calls are spent. Make no more: report what is done and what is left.")]
    CallBudgetSpent,
    #[error(
        "This same call has just given the same result several times, and would again. Do not repeat it. Change something first, or take another way."
    )]
    BreakerOpen,
    #[error("This plan was not admitted, and nothing was changed: {}. Split the work into a graph of smaller tasks.", .0.join("; "))]
    NotAdmissible(Vec<String>),
    #[error("Nothing was changed: {0}.")]
    Malformed(String),
    #[error("This session has no task with that id. List its tasks to see which there are.")]
    UnknownTask,
    #[error(
        "Only the parent may do this, with the parent_key that it got for the plan. A child reports, and then stops."
    )]
    NotParent,
}

impl Refusal {
    /// The stable name that programs match on.
    pub fn code(&self) -> &'static str {
        match self {
            Self::DelegationDisabled => "delegation_disabled",
            Self::AgentBudgetSpent => "agent_budget_spent",
            Self::DelegationBudgetSpent => "delegation_budget_spent",
            Self::TimedOut => "timed_out",
            Self::NotReady(_) => "not_ready",
            Self::AtCapacity => "at_capacity",
            Self::Reserve => "reserve",
            Self::Embargo => "embargo",
            Self::CallBudgetSpent => "call_budget_spent",
            Self::BreakerOpen => "breaker_open",
            Self::NotAdmissible(_) => "not_admissible",
            Self::Malformed(_) => "malformed",
            Self::UnknownTask => "unknown_task",
            Self::NotParent => "not_parent",
        }
    }
}

/// Something that happened to an agent.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct SessionEvent {
    /// The agent or the task.
    pub agent: String,
    /// What happened.
    #[serde(flatten)]
    pub action: Action,
}

/// What can happen to an agent.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "action", rename_all = "snake_case")]
pub enum Action {
    Planned,
    Started,
    Queued,
    Lowered {
        from: Option<u64>,
        to: u64,
    },
    ModelSet {
        model: String,
    },
    /// It happens once for each child. `Changed` tells of every change of state.
    Completed {
        outcome: State,
    },
    Changed {
        state: State,
    },
    Postmortem {
        cause: Cause,
    },
    Refused {
        code: &'static str,
    },
}

impl Action {
    /// Its name in receipts and labels.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Planned => "planned",
            Self::Started => "started",
            Self::Queued => "queued",
            Self::Lowered { .. } => "lowered",
            Self::ModelSet { .. } => "model_set",
            Self::Completed { .. } => "completed",
            Self::Changed { .. } => "changed",
            Self::Postmortem { .. } => "postmortem",
            Self::Refused { .. } => "refused",
        }
    }
}

/// Why a task failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    OversizedScope,
    SerialDependency,
    UnboundedCollection,
    ExternalLatency,
    TestDuration,
    ProviderFailure,
    CapacityCap,
}

impl Session {
    /// What has happened since this was last asked.
    pub fn take_happenings(&mut self) -> Vec<SessionEvent> {
        std::mem::take(&mut self.happenings)
    }

    pub(crate) fn tell(&mut self, agent: &str, action: Action) {
        self.happenings.push(SessionEvent { agent: agent.to_owned(), action });
    }

    /// Records that a rule is broken, and stops there if rules are enforced.
    pub(crate) fn object(
        &mut self,
        rules: &Rules<'_>,
        agent: &str,
        stop: Option<Refusal>,
    ) -> Result<(), Refusal> {
        let Some(stop) = stop else { return Ok(()) };
        self.tell(agent, Action::Refused { code: stop.code() });
        if rules.enforce { Err(stop) } else { Ok(()) }
    }
}
