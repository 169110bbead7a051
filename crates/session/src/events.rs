//! The states of a sub-agent, and the events that a session records about it.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum AgentState {
    #[default]
    Planned,
    Running,
    /// The agent ended a turn with no tool call. A task in this state still has to report.
    Completed,
    /// The task has reported, and waits for its parent to verify the report.
    Reported,
    Verified,
    /// The parent's checks failed. The task may start again.
    Rejected,
    TimedOut,
    /// A request was refused because too few tokens were left.
    BudgetSpent,
}

impl AgentState {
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

    /// The state's name in JSON and labels.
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

    pub(crate) fn has_failed(self) -> bool {
        matches!(self, Self::TimedOut | Self::BudgetSpent)
    }
}

/// Something that happened to an agent.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct SessionEvent {
    /// The id of the agent or the task.
    pub agent: String,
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
    /// A child's run has ended, which happens once for each start. Other changes are `Changed`.
    Completed {
        outcome: AgentState,
    },
    Changed {
        state: AgentState,
    },
    Postmortem {
        cause: FailureCause,
    },
    Refused {
        code: &'static str,
    },
}

impl Action {
    /// The action's name in receipts and labels.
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

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FailureCause {
    OversizedScope,
    SerialDependency,
    UnboundedCollection,
    ExternalLatency,
    TestDuration,
    ProviderFailure,
    CapacityCap,
}
