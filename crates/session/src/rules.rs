//! The rules that apply to a session, and the refusals that they lead to.

use jiff::Timestamp;
use weir_policy::{AgentLimits, Breaker, Calls, Delegation};

/// The policy's sections, and the moment at which they are applied.
#[derive(Clone, Copy, Debug, Default)]
pub struct SessionRules<'a> {
    pub delegation: Option<&'a Delegation>,
    pub calls: Option<&'a Calls>,
    pub breaker: Option<&'a Breaker>,
    /// When false, a rule only records what it would refuse.
    pub enforce: bool,
    pub now: Timestamp,
}

impl<'a> SessionRules<'a> {
    /// How many of a turn's input `tokens` count towards a sub-agent's budget.
    pub(crate) fn counted_input(&self, tokens: u64) -> u64 {
        if self.delegation.is_some_and(Delegation::counts_input) { tokens } else { 0 }
    }

    pub(crate) fn limits(&self, kind: Option<&str>) -> AgentLimits<'a> {
        self.delegation.map(|delegation| delegation.limits(kind)).unwrap_or_default()
    }
}

/// A refusal, in words that tell a model what to do next. A message that can reach a provider's
/// client has no digits, because some clients retry when they see one.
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
