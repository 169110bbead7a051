//! The one path that every seam takes through the gate.
//!
//! A tool call passes these phases, and ends in exactly one receipt:
//!
//! | Phase | Method | Work |
//! |---|---|---|
//! | Admit | [`Pipeline::admit`] | Finds the exemption and the agent's level, and opens a [`CallGuard`] |
//! | Prepare | [`CallGuard::count`], [`CallGuard::lower`] | Applies the session's rules and the tool's contracts |
//! | Receive | [`ResultBuffer::write`] | Collects the result in bounded memory |
//! | Decode | [`CallGuard::finish`] | Tells media from text, and converts text to UTF-8 |
//! | Decide | [`CallGuard::finish`] | Asks [`weir_gate::decision`] for a plan |
//! | Commit | [`CallGuard::finish`] | Stores a cut result, and gives its page a token |
//! | Record | [`CallGuard::finish`] | Updates the session, and writes the receipt |
//!
//! [`Pipeline::read`] serves later pages, and [`TurnGuard`] accounts for a model's turn.
//!
//! Only this crate moves work between threads ([`threads`]) and knows what each mode does
//! ([`Behavior`]). An async method leaves its thread when it has to. Its `blocking_` twin is for a
//! caller that already holds a [`Blocking`] token.

mod barrier;
mod behavior;
mod call;
mod capture;
mod extraction_limits;
mod history;
mod pipeline;
mod query_pool;
mod read;
mod recent_forms;
mod slot_queue;
mod tasks;
pub mod threads;
mod turn;

pub use behavior::Behavior;
pub use call::{CallGuard, ResultBuffer, Verdict};
pub use capture::Capture;
pub use history::RequestForms;
pub use pipeline::Pipeline;
pub use read::{PendingQuery, ReadOutcome, ReadProgress};
pub use turn::{SlotGrant, SlotGuard, TurnGuard};
// A seam needs only this crate, so the types in its signatures are here too.
pub use weir_cut::{ContinueVia, Hints};
pub use weir_events::{Decision, Reason, ReceiptId, Seam};
pub use weir_gate::{
    Admission, Blocking, Call, ModelCall, Orchestrator, Packaging, ReadError, ReadRequest, Reader,
    Reply, ResultMeta, SessionError, TaskCommand,
};

/// The topic of the notes that say which session a sub-agent belongs to, for a runtime that gives
/// each sub-agent a session of its own.
pub const SESSION_OF_AGENT: &str = "session";

/// The topic of the notes that say which tool a call id stands for. A provider that keeps the
/// conversation itself is sent a result without its call.
const TOOL_OF_CALL: &str = "tool";

/// The topic of the notes that mark such a call as a script's.
const SCRIPT_CALL: &str = "script";
