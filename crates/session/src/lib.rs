//! Weir's sessions: how full each agent's context is, and the rules on sub-agents and loops.
//!
//! Nothing here does I/O, and time is an argument. A [`Session`] is a value that the store keeps.

mod ledger;
mod loops;
mod pressure;
mod rules;
mod session;
mod summary;
mod team;

pub use ledger::{Entry, Ledger, NotALedger};
pub use loops::ToolCall;
pub use pressure::{Fill, Level};
pub use rules::{Action, Cause, Refusal, Rules, SessionEvent};
pub use session::{Agent, AgentRef, LevelChange, MAIN_AGENT, Session, Turn};
pub use summary::{AgentSummary, Summary};
pub use team::{
    ChildView, LEASE, Phase, Sizing, SlotDecision, SlotRequest, State, Task, TeamView, TokenUse,
};
