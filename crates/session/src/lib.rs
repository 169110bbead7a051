//! Weir's sessions: how full each agent's context is, and the ledger that outlasts it.
//!
//! Nothing here does I/O, and time is an argument. A [`Session`] is a value that the store keeps.

mod ledger;
mod pressure;
mod session;
mod summary;

pub use ledger::{Entry, Ledger, NotALedger};
pub use pressure::{Fill, Level};
pub use session::{Agent, LevelChange, MAIN_AGENT, Session, Speaker, Turn};
pub use summary::{AgentSummary, Summary};
