//! Weir's sessions: how full each agent's context is, and the rules on sub-agents and loops.
//!
//! Nothing here does I/O, and time is an argument. A [`Session`] is a value that the store keeps.

mod agents;
mod events;
mod extraction;
mod ledger;
mod loops;
mod pressure;
mod report;
mod rules;
mod stored;
mod summary;
mod team;

use std::collections::BTreeMap;

pub use agents::{Agent, AgentRef, LevelChange, MAIN_AGENT, Turn};
pub use events::{Action, AgentState, FailureCause, SessionEvent};
pub use extraction::ExtractionTotals;
use jiff::Timestamp;
pub use ledger::{InvalidLedger, Ledger, LedgerEntry};
pub use loops::ToolCall;
pub use pressure::{ContextUsage, Level};
pub use rules::{Refusal, SessionRules};
use serde::{Deserialize, Serialize};
pub use summary::{AgentSummary, SessionSummary};
pub use team::{
    ChildStatus, Decided, LEASE, Phase, Sizing, SlotDecision, SlotRequest, Task, TeamStatus,
    TokenUse,
};

/// Everything that is known of one session. Each module adds the methods for its own fields.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Session {
    /// The time of the last activity.
    pub updated: Timestamp,
    /// The turns and side calls of all agents.
    pub requests: u64,
    /// The input tokens of those requests, cached or not.
    pub input_tokens: u64,
    pub output_tokens: u64,
    /// The total cost, if any request or tool call had a price.
    pub cost_usd: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    extraction: Option<ExtractionTotals>,
    /// The agents by id, the main one included.
    agents: BTreeMap<String, stored::Memoized<Agent>>,
    pub ledger: Ledger,
    #[serde(skip_serializing_if = "Option::is_none")]
    report: Option<report::Report>,
    team: team::Team,
    loops: loops::Loops,
    #[serde(skip)]
    events: Vec<SessionEvent>,
}

impl Session {
    /// The events since the last call of this method.
    pub fn take_events(&mut self) -> Vec<SessionEvent> {
        std::mem::take(&mut self.events)
    }

    fn emit(&mut self, agent: &str, action: Action) {
        self.events.push(SessionEvent { agent: agent.to_owned(), action });
    }

    /// Records the `violation` of a rule, if there is one, and returns it as an error if `enforce`.
    fn check(
        &mut self,
        agent: &str,
        violation: Option<Refusal>,
        enforce: bool,
    ) -> Result<(), Refusal> {
        let Some(refusal) = violation else { return Ok(()) };
        self.emit(agent, Action::Refused { code: refusal.code() });
        if enforce { Err(refusal) } else { Ok(()) }
    }
}
